package audit_test

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/combin"

	"coot/internal/testprob"
	"coot/solver"
	"coot/solver/audit"
	"coot/solver/ot"
)

var brief = solver.Options{Effort: 0.01}

func mustAudit(t *testing.T, p solver.Problem, opt solver.Options) (solver.Result, audit.Report) {
	t.Helper()
	res, err := solver.Solve(t.Context(), p, opt)
	if err != nil {
		t.Fatal(err)
	}
	report, err := audit.Run(t.Context(), p, res, audit.Options{Solve: opt})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := json.Marshal(report); err != nil {
		t.Fatal(err)
	}
	return res, report
}

func checkSays(t *testing.T, report audit.Report, names audit.Names, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if text := report.Describe(names); !strings.Contains(text, phrase) {
			t.Errorf("no %q in:\n%s", phrase, text)
		}
	}
}

func TestJointSymmetry(t *testing.T) {
	x := mat.NewDense(4, 3, []float64{1, 0, 0, 0, 1, 0, 0, 0, 1, .5, .5, .5})
	_, r := mustAudit(t, solver.Problem{X: x, Y: x}, solver.Options{})
	three := [][]int{{0, 1, 2}}
	if r.OptimalPairs.Int64() != 6 || *r.SecondBest != 0 || *r.NoiseRadius != 0 || r.X.Count.Int64() != 6 ||
		len(r.X.EqualRows) > 0 || !reflect.DeepEqual(r.X.JointRows, three) || !reflect.DeepEqual(r.Y.JointCols, three) {
		t.Errorf("%+v", r)
	}
	// No single exchange leads from one optimum to another, but the trials must find them all the same.
	if s := r.Stability.Samples; s[0].Survival > 0.6 || s[0].RunnerUpShare == 0 || s[3].Survival != 1 {
		t.Errorf("%+v", s)
	}
	checkSays(t, r, audit.Names{RowsX: []string{"a", "b", "c\x1b", "d"}}, "6 optimal pairs", `{"a", "b", "c\x1b"}`, "{1, 2, 3}")
}

func TestTwoCommunities(t *testing.T) {
	x := mat.NewDense(4, 4, []float64{1, 1, 0, 0, 1, 1, math.Copysign(0, -1), 0, 0, 0, 1, 1, 0, 0, 1, 1})
	_, r := mustAudit(t, solver.Problem{X: x, Y: x}, solver.Options{})
	if r.OptimalPairs.Int64() != 32 || r.X.Count.Int64() != 32 || !reflect.DeepEqual(r.X.EqualRows, [][]int{{0, 1}, {2, 3}}) {
		t.Errorf("%+v", r)
	}
}

// cycles returns the adjacency matrix of disjoint cycles, whose points all look alike locally.
func cycles(lengths ...int) *mat.Dense {
	var n, first int
	for _, length := range lengths {
		n += length
	}
	m := mat.NewDense(n, n, nil)
	for _, length := range lengths {
		for i := range length {
			m.Set(first+i, first+i, 1)
			m.Set(first+i, first+(i+1)%length, 1)
		}
		first += length
	}
	return m
}

func TestSymmetriesAgainstEnumeration(t *testing.T) {
	rng := testprob.Rand(1)
	quick := solver.Options{Search: solver.BCD}
	for range 40 {
		n, d := 1+rng.IntN(5), 1+rng.IntN(4)
		x := testprob.Fill(n, d, func() float64 { return float64(rng.IntN(2)) })
		var want int64
		for _, rows := range combin.Permutations(n, n) {
			for _, cols := range combin.Permutations(d, d) {
				if testprob.FourIndex(x, x, ot.Permutation(rows), ot.Permutation(cols), testprob.Squared) == 0 {
					want++
				}
			}
		}
		y, _, _ := testprob.Shuffle(rng, x)
		if _, r := mustAudit(t, solver.Problem{X: x, Y: y}, quick); r.X.Count.Int64() != want || r.Y.Count.Int64() != want || r.OptimalPairs.Int64() != want {
			t.Errorf("%v: %v and %v symmetries, %v optimal pairs; want %d", x, r.X.Count, r.Y.Count, r.OptimalPairs, want)
		}
	}
	// A cycle of k rows and k columns has 2k symmetries, and equal cycles can be exchanged.
	_, r := mustAudit(t, solver.Problem{X: cycles(3, 3, 6), Y: mat.NewDense(1, 1, nil)}, quick)
	if r.X.Count.Int64() != 6*6*2*12 || !r.X.Complete || len(r.X.JointRows) != 2 {
		t.Errorf("%+v", r.X)
	}
}

func TestWeightsAndPriorsBreakSymmetry(t *testing.T) {
	x := mat.NewDense(3, 2, []float64{1, 2, 1, 2, 1, 2})
	_, r := mustAudit(t, solver.Problem{X: x, Y: x, RowWeightsX: []float64{1, 2, 1},
		PriorSamples: mat.NewDense(3, 3, []float64{0, 1, 1, 0, 1, 1, 0, 1, 1})}, brief)
	if !reflect.DeepEqual(r.X.EqualRows, [][]int{{0, 2}}) || !reflect.DeepEqual(r.Y.EqualRows, [][]int{{1, 2}}) || r.Certified {
		t.Errorf("%+v", r)
	}
	checkSays(t, r, audit.Names{}, "another pair ties")
}

// Noise along the line between the two best pairs is the worst there is, and
// between a matrix and its shuffle it overturns the best exactly at the radius.
func TestNoiseRadiusIsTight(t *testing.T) {
	rng := testprob.Rand(2)
	x := testprob.Gaussian(rng, 6, 4)
	y, _, _ := testprob.Shuffle(rng, x)
	res, r := mustAudit(t, solver.Problem{X: x, Y: y}, solver.Options{})
	rows, cols := r.Rival.Samples.Best(), r.Rival.Features.Best()
	for _, ratio := range []float64{0.99, 1.01} {
		var noisy mat.Dense
		noisy.Apply(func(i, k int, v float64) float64 {
			return v + ratio**r.NoiseRadius*(y.At(rows[i], cols[k])-v)/math.Sqrt(*r.SecondBest)
		}, x)
		again, _ := solver.Solve(t.Context(), solver.Problem{X: &noisy, Y: y}, solver.Options{Search: solver.Exact})
		if kept := again.Samples.Same(res.Samples) && again.Features.Same(res.Features); kept != (ratio < 1) {
			t.Errorf("at %v of the radius, kept is %v", ratio, kept)
		}
	}
	checkSays(t, r, audit.Names{}, "unique (certified)", "X has no symmetry", "comparable.")
}

func TestNearTieInALargerProblem(t *testing.T) {
	rng := testprob.Rand(3)
	x := testprob.Gaussian(rng, 40, 12)
	x.SetRow(1, testprob.Map(x.Slice(0, 1, 0, 12), func(v float64) float64 { return v + 1e-3 }).RawRowView(0))
	y, rows, _ := testprob.Shuffle(rng, x)
	// Weights put the problem beyond the exact search.
	weights := append(ot.Uniform(40), 0)
	p := solver.Problem{X: x.Grow(1, 0), Y: y, RowWeightsX: weights}
	_, r := mustAudit(t, p, solver.Options{Effort: 0.01, Threads: 1})
	if r.Certified || r.NoiseRadius != nil || math.Abs(*r.SecondBest/(2e-6/40)-1) > 1e-6 || !r.Null.Shared || len(r.Stability.Samples) != 40 {
		t.Errorf("%+v", r)
	}
	for i, m := range r.Stability.Samples {
		if i < 2 && (m.Survival > 0.8 || m.RunnerUp != rows[1-i]) || i >= 2 && (m.Survival != 1 || m.RunnerUp < 0) {
			t.Errorf("%+v", m)
		}
	}
	checkSays(t, r, audit.Names{}, "not certified", "38 of 40 row matches", "share structure")
	if _, again := mustAudit(t, p, solver.Options{Effort: 0.01, Threads: 3}); !reflect.DeepEqual(r, again) {
		t.Error("the audit depends on the number of threads")
	}
}

func TestUnrelatedMatricesAndAPoorAnswer(t *testing.T) {
	rng := testprob.Rand(4)
	p := solver.Problem{X: testprob.Gaussian(rng, 12, 6), Y: testprob.Gaussian(rng, 12, 6)}
	if _, r := mustAudit(t, p, solver.Options{Search: solver.BCD}); r.Null.Shared || !(r.Best < r.Value) {
		t.Errorf("%+v", r)
	} else {
		checkSays(t, r, audit.Names{}, "not optimal", "no evidence")
	}
}

func TestScaleAdvice(t *testing.T) {
	rng := testprob.Rand(5)
	x := testprob.Gaussian(rng, 20, 3)
	for want, change := range map[string]func(i, k int, v float64) float64{
		"":       func(_, _ int, v float64) float64 { return 1.1 * v },
		"center": func(_, _ int, v float64) float64 { return v + 30 },
		"rms":    func(_, _ int, v float64) float64 { return 100 * v },
		"zscore": func(_, k int, v float64) float64 { return []float64{1, 1, 1000}[k] * v },
	} {
		var y mat.Dense
		y.Apply(change, x)
		if got, err := audit.CompareScales(solver.Problem{X: x, Y: &y}); err != nil || got.Normalize != want || got.Comparable != (want == "") {
			t.Errorf("%+v (%v), want %q", got, err, want)
		}
	}
}

func TestOtherKindsOfProblem(t *testing.T) {
	rng := testprob.Rand(6)
	x := testprob.Fill(6, 3, func() float64 { return 1 + 9*rng.Float64() })
	y, rows, _ := testprob.Shuffle(rng, x)
	for name, p := range map[string]solver.Problem{
		"entropic":   {EpsSamples: 0.05, EpsFeatures: 0.05},
		"mixed":      {EpsSamples: 0.05},
		"kl":         {Loss: solver.KL},
		"unbalanced": {RhoX: 10, RhoY: 10},
	} {
		p.X, p.Y = x, y
		_, r := mustAudit(t, p, brief)
		if r.NoiseRadius != nil || r.Certified != (name == "kl") {
			t.Errorf("%s: %+v", name, r)
		}
		for i, m := range r.Stability.Samples {
			if m.Y != rows[i] || m.Survival < 0.9 {
				t.Errorf("%s: %+v", name, m)
			}
		}
	}
}

func TestOutliersSetNeitherNoiseNorScale(t *testing.T) {
	rng := testprob.Rand(8)
	x := testprob.Gaussian(rng, 15, 6)
	y, rows, _ := testprob.Shuffle(rng, x)
	for _, j := range rows[:2] {
		y.SetRow(j, testprob.Fill(1, 6, func() float64 { return 100 * rng.NormFloat64() }).RawRowView(0))
	}
	_, r := mustAudit(t, solver.Problem{X: x, Y: y, RhoX: 0.1, RhoY: 0.1}, brief)
	checkSays(t, r, audit.Names{}, "13 of 13 row matches", "6 of 6 column matches", "scales are comparable")
	if _, r = mustAudit(t, solver.Problem{X: x, Y: y}, brief); r.Stability.Noise > 0.1 {
		t.Errorf("noise of %v on entries of deviation 1", r.Stability.Noise)
	}
}

func TestCancelledAudit(t *testing.T) {
	x := testprob.Gaussian(testprob.Rand(7), 5, 3)
	p := solver.Problem{X: x, Y: x}
	res, _ := solver.Solve(t.Context(), p, brief)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := audit.Run(ctx, p, res, audit.Options{}); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}
