package solver_test

import (
	"context"
	"errors"
	"maps"
	"math"
	"math/bits"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/combin"
	"pgregory.net/rapid"

	"coot/internal/prep"
	"coot/internal/testprob"
	"coot/solver"
	"coot/solver/ot"
)

// entryTransport solves transport between the entries of a checked problem as a plain linear problem.
func entryTransport(ctx context.Context, p solver.Problem) float64 {
	flatten := func(m mat.Matrix, rows, cols []float64) (values, weights []float64) {
		for i := range rows {
			for k := range cols {
				values, weights = append(values, m.At(i, k)), append(weights, rows[i]*cols[k])
			}
		}
		return values, weights
	}
	xs, a := flatten(p.X, p.RowWeightsX, p.ColWeightsX)
	ys, b := flatten(p.Y, p.RowWeightsY, p.ColWeightsY)
	cost := mat.NewDense(len(xs), len(ys), nil)
	cost.Apply(func(i, j int, _ float64) float64 { return p.Loss.At(xs[i], ys[j]) }, cost)
	res, _ := ot.Solve(ctx, a, b, ot.Cost{Offset: cost}, 0)
	return res.Cost
}

func TestSearchProperties(t *testing.T) {
	ctx := t.Context()
	rapid.Check(t, func(t *rapid.T) {
		p := anyProblem(t)
		plain, _ := solver.Solve(ctx, p, bcd)
		res, err := solver.Solve(ctx, p, solver.Options{Effort: 0.004})
		if err != nil || res.Status == solver.InnerLimit {
			t.Fatal(res.Status, err)
		}
		want := objective(p, res.Samples, res.Features)
		tol := 1e-8 * (1 + math.Abs(want))
		off := max(res.Samples.MarginalError(p.RowWeightsX, p.RowWeightsY), res.Features.MarginalError(p.ColWeightsX, p.ColWeightsY))
		if !(math.Abs(res.Value-want) <= tol) || res.Value > plain.Value || off > 2e-9 || res.Agreed < 1 {
			t.Fatalf("value %v, definition %v, one descent %v; marginals off by %v; %d of %v agree", res.Value, want, plain.Value, off, res.Agreed, res.Starts)
		}
		if p.PriorSamples == nil && p.PriorFeatures == nil && res.LowerBound < entryTransport(ctx, p)-tol {
			t.Fatalf("bound %v, transport between entries %v", res.LowerBound, entryTransport(ctx, p))
		}
		// A bound that was too high would end this search early, or be undercut.
		if other, _ := solver.Solve(ctx, p, solver.Options{Search: solver.BCD, Start: solver.Start{Samples: ot.Product(p.RowWeightsX, p.RowWeightsY)}}); other.Value < res.LowerBound-tol {
			t.Fatalf("bound %v, but a descent reaches %v", res.LowerBound, other.Value)
		}
	})
}

// allValues lists the values of all pairs of permutations, in order.
func allValues(p solver.Problem) (values []float64) {
	n, d := p.X.Dims()
	for _, cols := range combin.Permutations(d, d) {
		for _, rows := range combin.Permutations(n, n) {
			var value float64
			for i, j := range rows {
				for k, l := range cols {
					value += p.Loss.At(p.X.At(i, k), p.Y.At(j, l)) / float64(n*d)
				}
				if p.PriorSamples != nil {
					value += p.PriorSamples.At(i, j) / float64(n)
				}
			}
			for k := 0; k < d && p.PriorFeatures != nil; k++ {
				value += p.PriorFeatures.At(k, cols[k]) / float64(d)
			}
			values = append(values, value)
		}
	}
	slices.Sort(values)
	return values
}

func smallSquareProblem(rng *rand.Rand) solver.Problem {
	entry := []func() float64{rng.ExpFloat64, func() float64 { return float64(1 + rng.IntN(2)) }}[rng.IntN(2)]
	n, d := 1+rng.IntN(5), 1+rng.IntN(5)
	p := solver.Problem{X: testprob.Fill(n, d, entry), Y: testprob.Fill(n, d, entry),
		Loss: []solver.Loss{solver.Squared, solver.Absolute, solver.KL, solver.Power(3), solver.Power(0.5)}[rng.IntN(5)]}
	for range 2 {
		if n, _ := p.X.Dims(); rng.IntN(3) == 0 {
			p.PriorSamples = testprob.Fill(n, n, func() float64 { return []float64{0, 0, 0.25, -1, 1e18, math.Inf(1)}[rng.IntN(6)] })
			for i, j := range rng.Perm(n) {
				p.PriorSamples.Set(i, j, 0)
			}
		}
		p = p.Transpose()
	}
	return p
}

func TestExactAndCensusAgainstEnumeration(t *testing.T) {
	rng := testprob.Rand(20)
	for trial := range 400 {
		p := smallSquareProblem(rng)
		values := allValues(p)
		ties, _ := slices.BinarySearch(values, values[0]+1e-10)
		// With next to no local search, the proof has to find the optimum itself.
		res := mustSolve(t, p, solver.Options{Search: solver.Exact, Effort: 1e-4})
		if math.Abs(res.Value-values[0]) > 1e-10 || !res.Optimal || res.Gap() != 0 {
			t.Fatalf("trial %d: value %v, optimal %v; want %v", trial, res.Value, res.Optimal, values[0])
		}
		if weak := mustSolve(t, p, solver.Options{Effort: 1e-9}); weak.LowerBound > values[0]+1e-10 {
			t.Fatalf("trial %d: bound %v, optimum %v", trial, weak.LowerBound, values[0])
		}
		census, err := solver.TakeCensus(t.Context(), p, mustSolve(t, p, bcd))
		if err != nil || !census.Proven || census.Optima.Int64() != int64(ties) {
			t.Fatalf("trial %d: %v optima (%v), want %d", trial, census.Optima, err, ties)
		}
		for place, pair := range []solver.Start{census.Best, census.Second} {
			if place == len(values) || values[place] > 1e17 {
				break
			}
			if terms, err := solver.Evaluate(t.Context(), p, pair.Samples, pair.Features); err != nil || math.Abs(terms.Sum()-values[place]) > 1e-10 {
				t.Fatalf("trial %d: pair %d has value %v (%v), want %v", trial, place+1, terms.Sum(), err, values[place])
			}
		}
		if census.Best.Samples.Same(census.Second.Samples) && census.Best.Features.Same(census.Second.Features) {
			t.Fatalf("trial %d: the second pair is the first", trial)
		}
	}
}

// Larger problems exercise the bounds. The check tries every column permutation with a transport solve.
func TestProofsAgainstColumnEnumeration(t *testing.T) {
	rng := testprob.Rand(21)
	type shape struct {
		n, m, d int
		noise   float64
	}
	shapes := slices.Repeat([]shape{{12, 12, 5, 0.5}, {12, 12, 5, 1}, {12, 12, 6, 2}, {20, 20, 5, 9}}, 12)
	for trial, c := range append(shapes, shape{7, 7, 7, 9}, shape{210, 210, 4, 9}, shape{9, 14, 5, 9}) {
		x := testprob.Gaussian(rng, c.m, c.d)
		y, _, _ := testprob.Shuffle(rng, testprob.Map(x, func(v float64) float64 { return (v + c.noise*rng.NormFloat64()) / math.Hypot(1, c.noise) }))
		p := solver.Problem{X: x.Slice(0, c.n, 0, c.d), Y: y}
		d, _ := solver.NewDescent(t.Context(), p)
		want := math.Inf(1)
		for _, cols := range combin.Permutations(c.d, c.d) {
			d.SetPlan(solver.Features, ot.Permutation(cols))
			if err := d.Step(t.Context(), solver.Samples, 0); err != nil {
				t.Fatal(err)
			}
			want = min(want, d.Value())
		}
		for _, p := range []solver.Problem{p, p.Transpose()} {
			if res := mustSolve(t, p, solver.Options{}); math.Abs(res.Value-want) > 1e-9 || !res.Optimal {
				t.Errorf("trial %d: value %v, optimal %v; want %v", trial, res.Value, res.Optimal, want)
			}
		}
	}
}

// Zeros and ones tie in tangled ways. The check counts by dynamic programming over sets of rows.
func TestCountingTangledTies(t *testing.T) {
	const n, d = 12, 4
	rng := testprob.Rand(27)
	bit := func() float64 { return float64(rng.IntN(2)) }
	for range 5 {
		x, y := testprob.Fill(n, d, bit), testprob.Fill(n, d, bit)
		ways := map[float64]int64{}
		for _, cols := range combin.Permutations(d, d) {
			least, count := slices.Repeat([]float64{math.Inf(1)}, 1<<n), make([]int64, 1<<n)
			least[0], count[0] = 0, 1
			for set := range uint(1<<n - 1) {
				for j := range n {
					next, total := set|1<<j, least[set]
					for k, l := range cols {
						total += math.Abs(x.At(bits.OnesCount(set), k) - y.At(j, l))
					}
					if next != set && total < least[next] {
						least[next], count[next] = total, 0
					}
					if next != set && total == least[next] {
						count[next] += count[set]
					}
				}
			}
			ways[least[1<<n-1]] += count[1<<n-1]
		}
		p, want := solver.Problem{X: x, Y: y}, ways[slices.Min(slices.Collect(maps.Keys(ways)))]
		if census, err := solver.TakeCensus(t.Context(), p, solver.Result{}); err != nil || census.Optima.Int64() != want {
			t.Errorf("%v optima (%v), want %d", census.Optima, err, want)
		}
	}
}

func TestExactRefusesOrAdmitsAGap(t *testing.T) {
	for want, p := range map[string]solver.Problem{
		"X is 3×3 and Y is 2×3": {X: matA, Y: matB.Slice(0, 2, 0, 3)},
		"uniform weights":       {X: matA, Y: matB, ColWeightsY: []float64{1, 2, 1}},
		"epsilons to be 0":      {X: matA, Y: matB, EpsSamples: 0.1},
	} {
		if _, err := solver.Solve(t.Context(), p, solver.Options{Search: solver.Exact}); !errors.Is(err, solver.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	rng := testprob.Rand(22)
	p := solver.Problem{X: testprob.Gaussian(rng, 30, 14), Y: testprob.Gaussian(rng, 30, 14)}
	res := mustSolve(t, p, solver.Options{Search: solver.Exact, Effort: 0.005})
	if res.Optimal || !(res.Gap() > 0) || !(res.LowerBound > 0) || res.Value > mustSolve(t, p, bcd).Value {
		t.Errorf("value %v, bound %v, optimal %v", res.Value, res.LowerBound, res.Optimal)
	}
}

func TestConcaveLossBound(t *testing.T) {
	rng := testprob.Rand(23)
	p, _ := solver.Problem{X: testprob.Gaussian(rng, 9, 4), Y: testprob.Gaussian(rng, 7, 5), Loss: solver.Power(0.5)}.Checked()
	if got, want := mustSolve(t, p, brief).LowerBound, entryTransport(t.Context(), p); math.Abs(got-want) > 1e-12 {
		t.Errorf("bound %v, want %v", got, want)
	}
}

func TestNoisyCopiesAreRecovered(t *testing.T) {
	rng := testprob.Rand(24)
	for _, loss := range []solver.Loss{solver.Squared, solver.Absolute} {
		for _, normalise := range []string{"none", "zscore-rows", "center,center-rows"} {
			x := testprob.Gaussian(rng, 60, 12)
			y, _, cols := testprob.Shuffle(rng, testprob.Map(x, func(v float64) float64 { return v + 0.3*rng.NormFloat64() }))
			x, _ = prep.Normalize(x, normalise)
			y, _ = prep.Normalize(y, normalise)
			if res := mustSolve(t, solver.Problem{X: x, Y: y, Loss: loss}, brief); !slices.Equal(res.Features.Best(), cols) {
				t.Errorf("%v, %s: ended at %v", loss, normalise, res.Starts)
			}
		}
	}
}

// Both axes are long enough to be subsampled, and forbidden pairs must not trip that.
func TestLargeSearchRepeatsOnAnyThreads(t *testing.T) {
	rng := testprob.Rand(25)
	p := solver.Problem{X: testprob.Gaussian(rng, 260, 230), Y: testprob.Gaussian(rng, 240, 120),
		PriorSamples: testprob.Fill(260, 240, func() float64 { return []float64{0, math.Inf(1)}[rng.IntN(2)] })}
	one, many := mustSolve(t, p, solver.Options{Effort: 0.2, Threads: 1}), mustSolve(t, p, solver.Options{Effort: 0.2, Threads: 4})
	checkValid(t, p, one)
	annealed := slices.ContainsFunc(one.Starts, func(a solver.Attempt) bool { return a.Name == "annealing" })
	if !reflect.DeepEqual(one, many) || !annealed || one.Terms.Prior != 0 {
		t.Errorf("starts %v and %v, prior %v", one.Starts, many.Starts, one.Terms.Prior)
	}
}

func TestCancellingASearchKeepsItsBest(t *testing.T) {
	rng := testprob.Rand(26)
	p, _ := solver.Problem{X: testprob.Gaussian(rng, 30, 12), Y: testprob.Gaussian(rng, 30, 12)}.Checked()
	for _, last := range []int{1, 9, 25, 200} {
		ctx, cancel := context.WithCancel(t.Context())
		var rounds int
		var seen float64
		res, err := solver.Solve(ctx, p, solver.Options{Search: solver.Exact, Progress: func(round int, value float64) {
			if rounds, seen = round, value; round == last {
				cancel()
			}
		}})
		cancel()
		want := objective(p, res.Samples, res.Features)
		if !errors.Is(err, context.Canceled) || res.Status != solver.Cancelled || rounds != last || math.Abs(res.Value-want) > 1e-12 || res.Value > seen+1e-12 {
			t.Errorf("cancelled in round %d: %v (%v) in round %d; value %v, definition %v, last seen %v", last, res.Status, err, rounds, res.Value, want, seen)
		}
	}
}
