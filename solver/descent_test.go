package solver_test

import (
	"context"
	"errors"
	"flag"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/combin"
	"pgregory.net/rapid"

	"coot/internal/testprob"
	"coot/solver"
	"coot/solver/ot"
)

func init() { flag.Set("rapid.seed", "2020") }

var bcd = solver.Options{Search: solver.BCD}

var lossDefinitions = map[solver.Loss]func(x, y float64) float64{
	solver.Squared:    testprob.Squared,
	solver.Absolute:   func(x, y float64) float64 { return math.Abs(x - y) },
	solver.Power(2.5): func(x, y float64) float64 { return math.Pow(math.Abs(x-y), 2.5) },
	solver.KL:         func(x, y float64) float64 { return x*math.Log(x/y) - x + y },
}

func mustSolve(t *testing.T, p solver.Problem, opt solver.Options) solver.Result {
	t.Helper()
	res, err := solver.Solve(t.Context(), p, opt)
	if err != nil {
		t.Fatal(err)
	}
	return res
}

// objective evaluates the definition on a checked problem.
func objective(p solver.Problem, samples, features ot.Plan) float64 {
	value := testprob.FourIndex(p.X, p.Y, samples.Dense(), features.Dense(), lossDefinitions[p.Loss])
	for _, plan := range []ot.Plan{samples, features} {
		value += p.EpsSamples * testprob.Divergence(plan, p.RowWeightsX, p.RowWeightsY)
		for e := range plan.All() {
			if p.PriorSamples != nil {
				value += e.Mass * p.PriorSamples.At(e.Row, e.Col)
			}
		}
		p = p.Transpose()
	}
	return value
}

func anyProblem(t *rapid.T) solver.Problem {
	rng := testprob.Rand(rapid.Uint64().Draw(t, "seed"))
	entry := func() float64 { return math.Exp(rng.NormFloat64()) }
	if rapid.Bool().Draw(t, "ties") {
		entry = func() float64 { return float64(1 + rng.IntN(2)) }
	}
	p := solver.Problem{
		X:    testprob.Fill(1+rng.IntN(14), 1+rng.IntN(14), entry),
		Y:    testprob.Fill(1+rng.IntN(14), 1+rng.IntN(14), entry),
		Loss: rapid.SampledFrom([]solver.Loss{solver.Squared, solver.Absolute, solver.Power(2.5), solver.KL}).Draw(t, "loss"),
	}
	weights := func(n int) []float64 {
		w := testprob.Fill(1, n, func() float64 { return float64(rng.IntN(4)) }).RawRowView(0)
		w[rng.IntN(n)]++
		return w
	}
	for range 2 {
		n, _ := p.X.Dims()
		m, _ := p.Y.Dims()
		p.EpsSamples = rapid.SampledFrom([]float64{0, 1, 0.05, 1e-4}).Draw(t, "eps")
		if rapid.Bool().Draw(t, "weighted") {
			p.RowWeightsX, p.RowWeightsY = weights(n), weights(m)
		}
		if rapid.Bool().Draw(t, "prior") {
			p.PriorSamples = testprob.Gaussian(rng, n, m)
		}
		p = p.Transpose()
	}
	p, err := p.Checked()
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestDescentProperties(t *testing.T) {
	ctx := t.Context()
	for range 4 {
		rapid.Check(t, func(t *rapid.T) {
			p := anyProblem(t)
			res, err := solver.Solve(ctx, p, bcd)
			if err != nil || res.Status == solver.InnerLimit {
				t.Fatal(res.Status, err)
			}
			want := objective(p, res.Samples, res.Features)
			tol := 1e-8 * (1 + math.Abs(want))
			terms, _ := solver.Evaluate(ctx, p, res.Samples, res.Features)
			if !(math.Abs(res.Value-want) <= tol && math.Abs(terms.Sum()-want) <= tol) {
				t.Fatalf("value %v, evaluated %v, definition %v", res.Value, terms.Sum(), want)
			}
			for _, plan := range []ot.Plan{res.Samples, res.Features, res.Samples.Transpose(), res.Features.Transpose()} {
				for i, weight := range p.RowWeightsX {
					if got := mat.Sum(plan.Dense().RowView(i)); math.Abs(got-weight) > 2e-9 {
						t.Fatalf("marginal %v, want %v", got, weight)
					}
				}
				p.RowWeightsX, p.ColWeightsX, p.RowWeightsY, p.ColWeightsY = p.ColWeightsX, p.RowWeightsY, p.ColWeightsY, p.RowWeightsX
			}
			for round := 1; round < res.Rounds; round++ {
				if res.Trace[round] > res.Trace[round-1]+10*tol {
					t.Fatalf("the value rose: %v", res.Trace)
				}
			}
			// The trace must be the value of each round's plans, not only fall.
			early, _ := solver.Solve(ctx, p, solver.Options{Search: solver.BCD, MaxRounds: 1})
			if want := objective(p, early.Samples, early.Features); math.Abs(res.Trace[0]-want) > 10*tol {
				t.Fatalf("first round traced as %v, definition %v", res.Trace[0], want)
			}
		})
	}
}

func TestNoPermutationImprovesOneConvergedPlan(t *testing.T) {
	rng := testprob.Rand(1)
	for range 20 {
		p := solver.Problem{X: testprob.Gaussian(rng, 5, 4), Y: testprob.Gaussian(rng, 5, 4)}
		res := mustSolve(t, p, solver.Options{Search: solver.BCD, Tol: solver.UntilStable})
		for _, fixed := range []ot.Plan{res.Features, res.Samples} {
			n, _ := p.X.Dims()
			best := math.Inf(1)
			for _, to := range combin.Permutations(n, n) {
				best = min(best, testprob.FourIndex(p.X, p.Y, ot.Permutation(to), fixed, testprob.Squared))
			}
			if math.Abs(best-res.Value) > 1e-12 {
				t.Fatalf("value %v, best by enumeration %v", res.Value, best)
			}
			p = p.Transpose()
		}
	}
}

func TestEvaluateTakesAnyPlans(t *testing.T) {
	rng := testprob.Rand(2)
	positive := func(n, m int) *mat.Dense { return testprob.Fill(n, m, rng.ExpFloat64) }
	for loss, definition := range lossDefinitions {
		p := solver.Problem{X: positive(12, 9), Y: positive(11, 8), Loss: loss}
		dense := ot.NewDense(positive(12, 11))
		for _, features := range []ot.Plan{ot.NewDense(positive(9, 8)), ot.Product(ot.Uniform(9), ot.Uniform(8))} {
			terms, err := solver.Evaluate(t.Context(), p, dense, features)
			want := testprob.FourIndex(p.X, p.Y, dense, features, definition)
			if err != nil || math.Abs(terms.Transport/want-1) > 1e-12 {
				t.Errorf("%v: got %v, want %v (%v)", loss, terms.Transport, want, err)
			}
		}
	}
}

func TestStartFromEitherPlan(t *testing.T) {
	rng := testprob.Rand(3)
	x := testprob.Gaussian(rng, 30, 8)
	y, rows, cols := testprob.Shuffle(rng, x)
	for _, start := range []solver.Start{{Samples: ot.Permutation(rows)}, {Features: ot.Permutation(cols)}} {
		res := mustSolve(t, solver.Problem{X: x, Y: y}, solver.Options{Search: solver.BCD, Start: start})
		if res.Value != 0 || res.Rounds != 1 || !slices.Equal(res.Samples.Best(), rows) || !slices.Equal(res.Features.Best(), cols) {
			t.Errorf("value %v after %d rounds", res.Value, res.Rounds)
		}
	}
}

func TestCancellingKeepsThePlansSoFar(t *testing.T) {
	rng := testprob.Rand(4)
	p, _ := solver.Problem{X: testprob.Gaussian(rng, 40, 12), Y: testprob.Gaussian(rng, 30, 15), EpsSamples: 0.05}.Checked()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	res, err := solver.Solve(ctx, p, solver.Options{Search: solver.BCD, Progress: func(round int, _ float64) {
		if round == 2 {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) || res.Status != solver.Cancelled || res.Rounds != 2 {
		t.Fatalf("%v after %d rounds: %v", res.Status, res.Rounds, err)
	}
	if want := objective(p, res.Samples, res.Features); math.Abs(res.Value-want) > 1e-8 {
		t.Errorf("value %v, definition %v", res.Value, want)
	}
}

func TestThreadsDoNotChangeTheResult(t *testing.T) {
	rng := testprob.Rand(5)
	p := solver.Problem{X: testprob.Gaussian(rng, 600, 300), Y: testprob.Gaussian(rng, 500, 150), EpsSamples: 0.01}
	one := mustSolve(t, p, solver.Options{Search: solver.BCD, MaxRounds: 4, Threads: 1})
	many := mustSolve(t, p, solver.Options{Search: solver.BCD, MaxRounds: 4, Threads: 5})
	if !slices.Equal(one.Trace, many.Trace) || !one.Samples.Same(many.Samples) || !one.Features.Same(many.Features) {
		t.Errorf("traces %v and %v", one.Trace, many.Trace)
	}
}
