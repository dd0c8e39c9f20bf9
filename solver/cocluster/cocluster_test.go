package cocluster_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"coot/internal/stream"
	"coot/internal/thin"
	"coot/solver"
	"coot/solver/cocluster"
	"coot/solver/ot"
)

// planted is a matrix with known clusters.
type planted struct {
	x          *mat.Dense
	rows, cols []int
	k, m       int
}

func plant(rng *rand.Rand, heights, widths []int, entry func(i, j, k, l int) float64) planted {
	shuffled := func(sizes []int) (labels []int) {
		for label, size := range sizes {
			labels = append(labels, slices.Repeat([]int{label}, size)...)
		}
		rng.Shuffle(len(labels), func(a, b int) { labels[a], labels[b] = labels[b], labels[a] })
		return labels
	}
	p := planted{rows: shuffled(heights), cols: shuffled(widths), k: len(heights), m: len(widths)}
	p.x = mat.NewDense(len(p.rows), len(p.cols), nil)
	p.x.Apply(func(i, j int, _ float64) float64 { return entry(i, j, p.rows[i], p.cols[j]) }, p.x)
	return p
}

func noisy(seed uint64, heights, widths []int, sd float64) planted {
	rng := stream.New(seed)
	means := thin.Gaussian(rng, len(heights), len(widths))
	return plant(rng, heights, widths, func(_, _, k, l int) float64 { return 2*means.At(k, l) + sd*rng.NormFloat64() })
}

// documents has rows of very different lengths and columns of very different frequencies.
func documents(seed uint64) planted {
	rng := stream.New(seed)
	sizes := thin.Gaussian(rng, 2, 300)
	return plant(rng, []int{30, 50, 100}, []int{100, 100, 100}, func(i, j, k, l int) float64 {
		rate := 0.03 * math.Exp(0.5*sizes.At(0, i)+sizes.At(1, j))
		if k == l {
			rate *= 8
		}
		return distuv.Poisson{Lambda: rate, Src: rng}.Rand()
	})
}

func mustFit(t *testing.T, x mat.Matrix, opt cocluster.Options) cocluster.Result {
	t.Helper()
	res, err := cocluster.Fit(t.Context(), x, opt)
	if err != nil {
		t.Fatal(err)
	}
	return res
}

// disagreement is the share of pairs that one labelling joins and the other parts.
func disagreement(a, b []int) float64 {
	wrong := 0
	for i := range a {
		for j := range i {
			if (a[i] == a[j]) != (b[i] == b[j]) {
				wrong++
			}
		}
	}
	return float64(wrong) / float64(len(a)*(len(a)-1)/2)
}

func (p planted) checkFound(t *testing.T, res cocluster.Result) {
	t.Helper()
	if r, c := disagreement(p.rows, res.RowLabels), disagreement(p.cols, res.ColLabels); r+c > 0 {
		t.Errorf("%.3f of row pairs and %.3f of column pairs are wrong (model %v)", r, c, res.Model)
	}
}

// checkResult recomputes the marginals, the block means and the value from their definitions.
func checkResult(t *testing.T, x *mat.Dense, opt cocluster.Options, res cocluster.Result) {
	t.Helper()
	n, d := x.Dims()
	a, v := ot.Uniform(n), ot.Uniform(d)
	if off := max(res.Rows.MarginalError(a, res.RowShares), res.Cols.MarginalError(v, res.ColShares)); !(off < 1e-8) {
		t.Errorf("the marginals are off by %g", off)
	}
	value, means := opt.EpsRows*res.Rows.KL(a, res.RowShares)+opt.EpsCols*res.Cols.KL(v, res.ColShares), mat.NewDense(opt.K, opt.M, nil)
	for p := range res.Rows.All() {
		for q := range res.Cols.All() {
			entry, mass := x.At(p.Row, q.Row), p.Mass*q.Mass
			value += mass * math.Pow(entry-res.Summary.At(p.Col, q.Col), 2)
			means.Set(p.Col, q.Col, means.At(p.Col, q.Col)+mass*entry/res.RowShares[p.Col]/res.ColShares[q.Col])
		}
	}
	if !mat.EqualApprox(means, res.Summary, 1e-7) {
		t.Errorf("the summary is %v, but the block means are %v", res.Summary, means)
	}
	if res.Model == cocluster.Levels && !(math.Abs(value-res.Value) <= 1e-6*(1e-3+value)) {
		t.Errorf("the value is %v, but its definition gives %v", res.Value, value)
	}
	for clusters, labels := range map[*int][]int{&opt.K: res.RowLabels, &opt.M: res.ColLabels} {
		if used := len(slices.Compact(slices.Sorted(slices.Values(labels)))); opt.Method == cocluster.Auto && used != *clusters {
			t.Errorf("%d of %d clusters have members", used, *clusters)
		}
	}
}

func TestCleanBlocksOfUnequalSize(t *testing.T) {
	entries := map[string]func(k, l int) float64{
		"distinct":     func(k, l int) float64 { return float64((k*5 + l*l*3 + k*l) % 11) },
		"diagonal":     func(k, l int) float64 { return float64(1 - min(1, (k-l)*(k-l))) },
		"proportional": func(k, l int) float64 { return float64((2 - k) * (2 - l)) },
		"far from 0":   func(k, l int) float64 { return 1e9 + float64(k+3*l) },
		"tiny":         func(k, l int) float64 { return 1e-100 * float64(k+3*l) },
		"huge":         func(k, l int) float64 { return 1e100 * float64(k+3*l) },
	}
	for name, entry := range entries {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(3) {
				p := plant(stream.New(seed), []int{10, 20, 60}, []int{4, 8, 18}, func(_, _, k, l int) float64 { return entry(k, l) })
				res := mustFit(t, p.x, cocluster.Options{K: 3, M: 3, Seed: seed})
				p.checkFound(t, res)
				if want := []float64{6. / 9, 2. / 9, 1. / 9}; !floats.EqualApprox(res.RowShares, want, 1e-12) || res.Value != 0 || res.Status != solver.Converged {
					t.Errorf("shares %v, value %v, status %v", res.RowShares, res.Value, res.Status)
				}
			}
		})
	}
}

func TestResultsMatchTheirDefinition(t *testing.T) {
	p := noisy(1, []int{7, 12, 21}, []int{9, 14}, 1.5)
	for _, method := range []cocluster.Method{cocluster.Auto, cocluster.Paper} {
		for i, opt := range []cocluster.Options{
			{}, {EpsRows: 0.3}, {EpsRows: 0.2, EpsCols: 0.5}, {EpsRows: 100, EpsCols: 100}, {MaxRounds: 1},
			{RowShares: []float64{1, 5, 3}}, {RowShares: []float64{1, 1, 1e-3}, ColShares: []float64{2, 1}, EpsCols: 0.1},
		} {
			t.Run(fmt.Sprint(method, i), func(t *testing.T) {
				opt.K, opt.M, opt.Method = 3, 2, method
				res := mustFit(t, p.x, opt)
				checkResult(t, p.x, opt, res)
				for k, share := range opt.RowShares {
					if want := share / floats.Sum(opt.RowShares); math.Abs(res.RowShares[k]-want) > 1e-12 {
						t.Errorf("share %d is %v, not %v", k, res.RowShares[k], want)
					}
				}
			})
		}
	}
}

func TestGivenSharesNameTheirClusters(t *testing.T) {
	p := noisy(2, []int{20, 60, 10}, []int{25, 15}, 0.3)
	res := mustFit(t, p.x, cocluster.Options{K: 3, M: 2, RowShares: []float64{2, 6, 1}})
	if !slices.Equal(res.RowLabels, p.rows) {
		t.Errorf("labels %v, want %v", res.RowLabels, p.rows)
	}
}

func TestPaperFindsEqualBlocks(t *testing.T) {
	p := noisy(3, []int{20, 20, 20}, []int{15, 15}, 0.2)
	res := mustFit(t, p.x, cocluster.Options{K: 3, M: 2, Method: cocluster.Paper})
	if p.checkFound(t, res); res.Status != solver.Converged {
		t.Errorf("status %v", res.Status)
	}
	again := mustFit(t, p.x, cocluster.Options{K: 3, M: 2, Method: cocluster.Paper, Start: res.Summary, MaxRounds: 1, Seed: 9})
	if !slices.Equal(again.RowLabels, res.RowLabels) || again.Status != solver.RoundLimit {
		t.Errorf("one round from the answer gives status %v and labels %v", again.Status, again.RowLabels)
	}
}

func TestAutoFindsManySkewedBlocks(t *testing.T) {
	for seed := range uint64(4) {
		p := noisy(seed, []int{3, 5, 8, 10, 14, 20, 30, 60}, []int{4, 6, 10, 15, 25, 40}, 0.5)
		p.checkFound(t, mustFit(t, p.x, cocluster.Options{K: p.k, M: p.m}))
	}
}

func TestAutoEndsAtACOOTOptimumOnASmallMatrix(t *testing.T) {
	p := noisy(4, []int{15, 25, 40}, []int{6, 12}, 6)
	res := mustFit(t, p.x, cocluster.Options{K: 3, M: 2})
	again, err := solver.Solve(t.Context(), solver.Problem{X: p.x, Y: res.Summary, RowWeightsY: res.RowShares, ColWeightsY: res.ColShares},
		solver.Options{Search: solver.BCD, Start: solver.Start{Features: res.Cols}})
	if err != nil || math.Abs(again.Value-res.Value) > 1e-9*res.Value {
		t.Errorf("block descent moves the value from %v to %v (%v)", res.Value, again.Value, err)
	}
}

func TestAwkwardMatricesLeaveNoClusterEmpty(t *testing.T) {
	rng := stream.New(5)
	lone := mat.NewDense(8, 6, nil)
	lone.Set(2, 3, 1)
	for name, x := range map[string]*mat.Dense{
		"noise": thin.Gaussian(rng, 30, 12), "zeros": mat.NewDense(6, 5, nil), "one entry": lone,
		"constant": mat.NewDense(5, 4, slices.Repeat([]float64{0.1}, 20)), "one row": thin.Gaussian(rng, 1, 9),
		"one column": thin.Gaussian(rng, 9, 1), "two blocks": noisy(1, []int{5, 5}, []int{4, 4}, 0).x,
	} {
		n, d := x.Dims()
		for _, size := range [][2]int{{1, 1}, {min(n, 4), min(d, 3)}, {n, d}} {
			for _, model := range []cocluster.Model{cocluster.Detect, cocluster.Counts} {
				if model == cocluster.Counts && (mat.Min(x) < 0 || mat.Max(x) == 0) {
					continue
				}
				t.Run(fmt.Sprint(name, size, model), func(t *testing.T) {
					opt := cocluster.Options{K: size[0], M: size[1], Model: model}
					res := mustFit(t, x, opt)
					if checkResult(t, x, opt, res); !(res.Value >= 0) || size == [2]int{n, d} && res.Value > 1e-12 {
						t.Errorf("value %v", res.Value)
					}
				})
			}
		}
	}
}

func TestSparseCountsAreGroupedByProportions(t *testing.T) {
	p := documents(6)
	opt := cocluster.Options{K: 3, M: 3}
	res := mustFit(t, p.x, opt)
	checkResult(t, p.x, opt, res)
	if wrong := disagreement(p.rows, res.RowLabels); res.Model != cocluster.Counts || wrong > 0.03 {
		t.Fatalf("model %v gets %.3f of row pairs wrong", res.Model, wrong)
	}

	// The value is COOT's under the KL loss, with the totals as weights.
	total, stored := mat.Sum(p.x), thin.New(t.Context(), p.x)
	a, v := stored.RowSums(), stored.T().RowSums()
	sums, heights, widths := mat.NewDense(3, 3, nil), make([]float64, 3), make([]float64, 3)
	for i, k := range res.RowLabels {
		for j, l := range res.ColLabels {
			sums.Set(k, l, sums.At(k, l)+p.x.At(i, j))
			heights[k], widths[l] = heights[k]+p.x.At(i, j), widths[l]+p.x.At(i, j)
		}
	}
	value := 0.0
	for i, k := range res.RowLabels {
		for j, l := range res.ColLabels {
			weight, summary := a[i]*v[j]/total/total, total*sums.At(k, l)/heights[k]/widths[l]
			if value += weight * summary; p.x.At(i, j) > 0 {
				lift := p.x.At(i, j) / total / weight
				value += weight * (lift*math.Log(lift/summary) - lift)
			}
		}
	}
	if math.Abs(value-res.Value) > 1e-9 {
		t.Errorf("the value is %v, but its definition gives %v", res.Value, value)
	}
}

func TestCountsSurviveAHugeEntryAndEmptyLines(t *testing.T) {
	p := documents(6)
	p.x.Set(0, 0, 300)
	clear(p.x.RawRowView(1))
	p.x.SetCol(1, make([]float64, len(p.rows)))
	opt := cocluster.Options{K: 3, M: 3, Model: cocluster.Counts}
	res := mustFit(t, p.x, opt)
	if checkResult(t, p.x, opt, res); !(res.Value > 0) {
		t.Errorf("value %v", res.Value)
	}
}

func TestSparseBlocksThatDifferOnlyInLevel(t *testing.T) {
	rng := stream.New(7)
	p := plant(rng, []int{60, 140}, []int{80, 160}, func(_, _, k, l int) float64 {
		return distuv.Bernoulli{P: 0.9 / float64((1+4*k)*(1+4*l)), Src: rng}.Rand()
	})
	p.checkFound(t, mustFit(t, p.x, cocluster.Options{K: 2, M: 2}))
}

func TestThreadsDoNotChangeTheResult(t *testing.T) {
	for _, x := range []*mat.Dense{noisy(8, []int{100, 200}, []int{90, 150}, 9).x, documents(8).x} {
		one, many := mustFit(t, x, cocluster.Options{K: 3, M: 2, Threads: 1}), mustFit(t, x, cocluster.Options{K: 3, M: 2, Threads: 4})
		if !reflect.DeepEqual(one, many) {
			t.Errorf("values %v and %v", one.Value, many.Value)
		}
	}
}

func TestCancellationKeepsTheBestSoFar(t *testing.T) {
	p := noisy(9, []int{10, 20, 30}, []int{10, 20}, 2)
	for _, method := range []cocluster.Method{cocluster.Auto, cocluster.Paper} {
		ctx, cancel := context.WithCancel(t.Context())
		opt := cocluster.Options{K: 3, M: 2, Method: method, Progress: func(int, float64) { cancel() }}
		res, err := cocluster.Fit(ctx, p.x, opt)
		if !errors.Is(err, context.Canceled) || res.Status != solver.Cancelled {
			t.Fatalf("%v: status %v, error %v", method, res.Status, err)
		}
		checkResult(t, p.x, opt, res)
		if res, err = cocluster.Fit(ctx, p.x, opt); !errors.Is(err, context.Canceled) || res.Summary != nil {
			t.Errorf("%v: cancelled at once, it returns %v and %v", method, res.Summary, err)
		}
	}
}

func TestBadInputNamesItsCause(t *testing.T) {
	x := mat.NewDense(3, 2, []float64{1, 2, 3, -4, 5, 6})
	for _, c := range []struct {
		x    mat.Matrix
		opt  cocluster.Options
		want string
	}{
		{x, cocluster.Options{K: 5, M: 1}, "5 row clusters were asked for, but the matrix has only 3 rows"},
		{x, cocluster.Options{K: 1, M: 4}, "4 column clusters were asked for, but the matrix has only 2 columns"},
		{x, cocluster.Options{K: 1}, "0 column clusters"},
		{nil, cocluster.Options{K: 1, M: 1}, "X is empty"},
		{mat.NewDense(1, 2, []float64{1, math.NaN()}), cocluster.Options{K: 1, M: 1}, "row 1, column 2"},
		{x, cocluster.Options{K: 2, M: 1, RowShares: []float64{1, 0}}, "row share 2 is zero"},
		{x, cocluster.Options{K: 2, M: 1, RowShares: []float64{1}}, "the row shares"},
		{x, cocluster.Options{K: 2, M: 1, EpsCols: -1}, "-1 for the columns"},
		{x, cocluster.Options{K: 2, M: 1, Model: cocluster.Counts}, "row 2, column 2"},
		{x, cocluster.Options{K: 2, M: 1, Model: cocluster.Counts, Method: cocluster.Paper}, "needs the method auto"},
		{x, cocluster.Options{K: 2, M: 1, Method: cocluster.Paper, Start: x}, "3×2, not 2×1"},
	} {
		if _, err := cocluster.Fit(t.Context(), c.x, c.opt); !errors.Is(err, solver.ErrInput) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func ExampleFit() {
	x := mat.NewDense(4, 3, []float64{
		9, 1, 9,
		2, 7, 2,
		9, 1, 9,
		9, 1, 9,
	})
	res, err := cocluster.Fit(context.Background(), x, cocluster.Options{K: 2, M: 2})
	if err != nil {
		panic(err)
	}
	fmt.Printf("%v %v %.2f\n%.0f\n", res.RowLabels, res.ColLabels, res.RowShares, mat.Formatted(res.Summary))
	// Output:
	// [0 1 0 0] [0 1 0] [0.75 0.25]
	// ⎡9  1⎤
	// ⎣2  7⎦
}
