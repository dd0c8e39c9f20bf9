package solver_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"coot/internal/prep"
	"coot/internal/testprob"
	"coot/solver"
	"coot/solver/ot"
)

// Inputs on which transport solvers are known to go wrong. matB is matA with its
// rows and columns shuffled.
var (
	matA = mat.NewDense(3, 3, []float64{1, 2, 3, 4, 5, 7, 0, 9, 2})
	matB = mat.NewDense(3, 3, []float64{9, 2, 0, 2, 3, 1, 5, 7, 4})

	rowsAB, colsAB = []int{1, 2, 0}, []int{2, 0, 1}
)

// brief keeps searches that cannot meet their lower bound from using all their budget.
var brief = solver.Options{Effort: 0.02}

func affine(m mat.Matrix, scale, shift float64) *mat.Dense {
	return testprob.Map(m, func(x float64) float64 { return scale*x + shift })
}

func priorAt(value float64, cells ...[2]int) *mat.Dense {
	prior := mat.NewDense(3, 3, nil)
	for _, cell := range cells {
		prior.Set(cell[0], cell[1], value)
	}
	return prior
}

func checkPlans(t *testing.T, res solver.Result, rows, cols []int) {
	t.Helper()
	if !slices.Equal(res.Samples.Best(), rows) || !slices.Equal(res.Features.Best(), cols) {
		t.Errorf("rows %v and columns %v, want %v and %v", res.Samples.Best(), res.Features.Best(), rows, cols)
	}
}

func checkValid(t *testing.T, p solver.Problem, res solver.Result) {
	t.Helper()
	p, _ = p.Checked()
	off := max(res.Samples.MarginalError(p.RowWeightsX, p.RowWeightsY), res.Features.MarginalError(p.ColWeightsX, p.ColWeightsY))
	if !(off <= 2e-9) || !(res.Terms.Transport >= 0) || res.Status != solver.Converged {
		t.Errorf("marginals off by %v, transport cost %v, %v", off, res.Terms.Transport, res.Status)
	}
}

func TestShuffleOfThreeByThree(t *testing.T) {
	uniform := []float64{.333, .333, .333}
	for name, c := range map[string]struct {
		p         solver.Problem
		want, tol float64
	}{
		"plain":           {p: solver.Problem{X: matA, Y: matB}},
		"eps 0.01":        {solver.Problem{X: matA, Y: matB, EpsSamples: .01, EpsFeatures: .01}, .02 * math.Log(3), 1e-10},
		"eps 1e-6":        {solver.Problem{X: matA, Y: matB, EpsSamples: 1e-6, EpsFeatures: 1e-6}, 2e-6 * math.Log(3), 1e-13},
		"one shifted":     {solver.Problem{X: matA, Y: affine(matB, 1, 30), EpsSamples: 1, EpsFeatures: 1}, 902.195, 5e-4},
		"one far shifted": {solver.Problem{X: matA, Y: affine(matB, 1, 1e9)}, 1e18, 1e3},
		"both shifted":    {p: solver.Problem{X: affine(matA, 1, 1e9), Y: affine(matB, 1, 1e9)}},
		"tiny":            {p: solver.Problem{X: affine(matA, 1e-10, 0), Y: affine(matB, 1e-10, 0)}},
		"huge":            {p: solver.Problem{X: affine(matA, 1e10, 0), Y: affine(matB, 1e10, 0)}},
		"byte range":      {p: solver.Problem{X: affine(matA, 25, 0), Y: affine(matB, 25, 0)}},
		"huge prior":      {p: solver.Problem{X: matA, Y: matB, PriorSamples: priorAt(1e18, [2]int{0, 0}), PriorFeatures: priorAt(1e18, [2]int{1, 1})}},
		"forbidden pair":  {p: solver.Problem{X: matA, Y: matB, PriorSamples: priorAt(math.Inf(1), [2]int{0, 0})}},
		"rounded weights": {p: solver.Problem{X: matA, Y: matB, RowWeightsX: uniform, ColWeightsY: uniform}},
		"counts":          {p: solver.Problem{X: matA, Y: matB, RowWeightsY: []float64{1, 1, 1}}},
	} {
		t.Run(name, func(t *testing.T) {
			res := mustSolve(t, c.p, solver.Options{})
			checkValid(t, c.p, res)
			if checkPlans(t, res, rowsAB, colsAB); !(math.Abs(res.Value-c.want) <= c.tol) {
				t.Errorf("value %v, want %v", res.Value, c.want)
			}
		})
	}
}

func TestBadProblemsAreNamed(t *testing.T) {
	inf := math.Inf(1)
	with := func(value float64) *mat.Dense {
		m := affine(matA, 1, 1)
		m.Set(1, 2, value)
		return m
	}
	positive := affine(matB, 1, 1)
	for want, p := range map[string]solver.Problem{
		"every pair of row 2 is forbidden":    {X: matA, Y: matB, PriorSamples: priorAt(inf, [2]int{1, 0}, [2]int{1, 1}, [2]int{1, 2})},
		"rows 1, 3 may use only column 2":     {X: matA, Y: matB, PriorSamples: priorAt(inf, [2]int{0, 0}, [2]int{0, 2}, [2]int{2, 0}, [2]int{2, 2})},
		"Y has 0 in row 2, column 3":          {X: matA, Y: with(0), Loss: solver.KL},
		"X has -1 in row 2, column 3":         {X: with(-1), Y: positive, Loss: solver.KL},
		"X has NaN in row 2, column 3":        {X: with(math.NaN()), Y: matB},
		"Y has +Inf in row 2, column 3":       {X: matA, Y: with(inf)},
		"entry 2 of the row weights of X":     {X: matA, Y: matB, RowWeightsX: []float64{1, -1, 1}},
		"EpsFeatures is -1":                   {X: matA, Y: matB, EpsFeatures: -1},
		"PriorFeatures is 2×3, but the plan ": {X: matA, Y: matB, PriorFeatures: mat.NewDense(2, 3, nil)},
		"Y is empty":                          {X: matA, Y: &mat.Dense{}},
	} {
		if _, err := solver.Solve(t.Context(), p, solver.Options{}); !errors.Is(err, solver.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestZeroWeightDeletesTheRow(t *testing.T) {
	for _, eps := range []float64{0, 1e-3, 0.5, 10} {
		p := solver.Problem{X: matA, Y: matB, RowWeightsX: []float64{.5, .5, 0}, EpsSamples: eps, EpsFeatures: eps}
		got := mustSolve(t, p, solver.Options{})
		p.X, p.RowWeightsX = matA.Slice(0, 2, 0, 3), nil
		want := mustSolve(t, p, solver.Options{})
		if math.Abs(got.Value-want.Value) > 1e-7 || !mat.EqualApprox(got.Samples.Dense().Slice(0, 2, 0, 3), want.Samples, 1e-4) {
			t.Errorf("eps %v: value %v, want %v", eps, got.Value, want.Value)
		}
	}
}

func TestDegenerateMatrices(t *testing.T) {
	rng := testprob.Rand(10)
	holed := testprob.Gaussian(rng, 6, 4)
	holed.SetRow(2, make([]float64, 4))
	holed.SetCol(1, make([]float64, 6))
	shapes := []*mat.Dense{affine(holed, 0, 0), affine(holed, 0, 7), holed,
		testprob.Gaussian(rng, 1, 5), testprob.Gaussian(rng, 5, 1), testprob.Gaussian(rng, 1, 1)}
	problems := []solver.Problem{{X: testprob.Gaussian(rng, 5, 4), Y: testprob.Gaussian(rng, 5000, 4)}}
	for _, x := range shapes {
		for _, y := range shapes {
			problems = append(problems, solver.Problem{X: x, Y: y}, solver.Problem{X: x, Y: y, EpsSamples: .1, EpsFeatures: .1})
		}
	}
	for _, p := range problems {
		checkValid(t, p, mustSolve(t, p, brief))
	}
}

func TestManyTies(t *testing.T) {
	rng := testprob.Rand(11)
	binary := func() *mat.Dense {
		kinds, m := testprob.Fill(12, 500, func() float64 { return float64(rng.IntN(2)) }), mat.NewDense(500, 500, nil)
		for i := range 500 {
			m.SetRow(i, kinds.RawRowView(rng.IntN(12)))
		}
		return m
	}
	p := solver.Problem{X: binary(), Y: binary()}
	checkValid(t, p, mustSolve(t, p, brief))
}

func TestShufflesAreRecovered(t *testing.T) {
	rng := testprob.Rand(12)
	centred := prep.CentreRows(prep.CentreCols(testprob.Gaussian(rng, 40, 10)))
	for _, c := range []struct {
		x   *mat.Dense
		eps float64
	}{{testprob.Fill(200, 20, rng.Float64), 0}, {centred, 0}, {centred, 0.03}} {
		y, rows, cols := testprob.Shuffle(rng, c.x)
		res := mustSolve(t, solver.Problem{X: c.x, Y: y, EpsSamples: c.eps, EpsFeatures: c.eps}, brief)
		if checkPlans(t, res, rows, cols); c.eps == 0 && (res.Value != 0 || !res.Optimal) {
			t.Errorf("value %v, optimal %v", res.Value, res.Optimal)
		}
	}
}

func TestOneRoundIsNotConverged(t *testing.T) {
	rng := testprob.Rand(13)
	for range 5 {
		p, _ := solver.Problem{X: testprob.Gaussian(rng, 60, 20), Y: testprob.Gaussian(rng, 60, 20)}.Checked()
		res := mustSolve(t, p, solver.Options{Search: solver.BCD, MaxRounds: 1})
		if want := objective(p, res.Samples, res.Features); res.Status != solver.RoundLimit || math.Abs(res.Value-want) > 1e-12 {
			t.Errorf("%v with value %v, want %v", res.Status, res.Value, want)
		}
	}
}

func TestZeroValues(t *testing.T) {
	for name, p := range map[string]solver.Problem{
		"a repeated row":           {X: mat.NewDense(2, 2, []float64{1, 2, 1, 2}), Y: mat.NewDense(1, 2, []float64{1, 2})},
		"a trap for plain descent": {X: mat.NewDense(3, 3, []float64{0, 0, 3, 1, 2, 2, 2, 0, 1}), Y: mat.NewDense(3, 3, []float64{2, 1, 0, 1, 2, 2, 0, 3, 0})},
	} {
		if res := mustSolve(t, p, solver.Options{}); res.Value != 0 || !res.Optimal {
			t.Errorf("%s: value %v, optimal %v", name, res.Value, res.Optimal)
		}
	}
}

func TestSwappingTwoRowsAlone(t *testing.T) {
	x := mat.NewDense(4, 3, []float64{1, 0, 0, 0, 1, 0, 0, 0, 1, .5, .5, .5})
	terms, err := solver.Evaluate(t.Context(), solver.Problem{X: x, Y: x}, ot.Permutation([]int{1, 0, 2, 3}), ot.Permutation([]int{0, 1, 2}))
	if err != nil || math.Abs(terms.Sum()-1./3) > 1e-15 {
		t.Errorf("value %v (%v), want 1/3", terms.Sum(), err)
	}
}
