package search

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/combin"

	"coot/internal/kernel"
	"coot/internal/prep"
	"coot/solver"
	"coot/solver/ot"
)

// trial is a problem with what is known of its answer.
type trial struct {
	solver.Problem
	reference float64 // Zero if there is none.
	solved    func(solver.Result) bool
}

func newTrial(ctx context.Context, rng *rand.Rand, s settings) (t trial, err error) {
	x, y := gaussian(rng, s.Rows, s.Cols), gaussian(rng, s.Rows, s.Cols)
	switch s.Problem {
	case "copy":
		y = added(x, s.Noise, y)
	case "halves":
		x, y = halves(ctx, rng, s)
	}
	y, cols := shuffled(rng, y)
	if t.X, err = prep.Normalize(x, s.Normalize); err != nil {
		return t, err
	}
	if t.Y, err = prep.Normalize(y, s.Normalize); err != nil {
		return t, err
	}
	within := func(share float64) func(solver.Result) bool {
		return func(res solver.Result) bool { return res.Value <= (1+share)*t.reference }
	}
	switch s.Problem {
	case "random":
		t.reference, err = bestOver(ctx, t.Problem, combin.Permutations(s.Cols, s.Cols))
		t.solved = within(1e-9)
	case "copy":
		// Noise can make two similar rows change places at the optimum, so the
		// rows need only be the best for the true columns.
		t.reference, err = bestOver(ctx, t.Problem, [][]int{cols})
		t.solved = func(res solver.Result) bool { return slices.Equal(res.Features.Best(), cols) && within(1e-9)(res) }
	case "halves":
		var res solver.Result
		res, err = solver.Solve(ctx, t.Problem, solver.Options{Search: solver.BCD, Start: solver.Start{Features: ot.Permutation(cols)}})
		t.reference, t.solved = res.Value, within(0.02)
	}
	return t, err
}

// bestOver returns the least value among the column matchings, each with its best rows.
func bestOver(ctx context.Context, p solver.Problem, matchings [][]int) (float64, error) {
	d, err := solver.NewDescent(ctx, p)
	if err != nil {
		return 0, err
	}
	defer d.Close()
	least := math.Inf(1)
	for _, cols := range matchings {
		d.SetPlan(solver.Features, ot.Permutation(cols))
		if err := d.Step(ctx, solver.Samples, 0); err != nil {
			return 0, err
		}
		least = min(least, d.Value())
	}
	return least, nil
}

// halves splits a z-scored table of latent factors plus noise.
func halves(ctx context.Context, rng *rand.Rand, s settings) (x, y *mat.Dense) {
	signal := kernel.Mul(ctx, gaussian(rng, 2*s.Rows, s.Factors), gaussian(rng, s.Factors, s.Cols))
	table := prep.ZScoreCols(added(signal, 1, gaussian(rng, 2*s.Rows, s.Cols)))
	return table.Slice(0, s.Rows, 0, s.Cols).(*mat.Dense), table.Slice(s.Rows, 2*s.Rows, 0, s.Cols).(*mat.Dense)
}

func gaussian(rng *rand.Rand, rows, cols int) *mat.Dense {
	m := mat.NewDense(rows, cols, nil)
	m.Apply(func(_, _ int, _ float64) float64 { return rng.NormFloat64() }, m)
	return m
}

// added returns x + scale·y.
func added(x mat.Matrix, scale float64, y mat.Matrix) *mat.Dense {
	var sum mat.Dense
	sum.Scale(scale, y)
	sum.Add(&sum, x)
	return &sum
}

// shuffled permutes rows and columns, and says where each column went.
func shuffled(rng *rand.Rand, x *mat.Dense) (y *mat.Dense, cols []int) {
	n, d := x.Dims()
	y, cols = mat.DenseCopyOf(x), rng.Perm(d)
	y.PermuteRows(rng.Perm(n), true)
	y.PermuteCols(cols, true)
	return y, cols
}
