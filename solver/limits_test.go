package solver_test

import (
	"context"
	"errors"
	"math"
	"runtime/debug"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"coot/internal/testprob"
	"coot/solver"
	"coot/solver/ot"
)

func TestWeightlessOutliersChangeNothing(t *testing.T) {
	rng := testprob.Rand(31)
	// The first row and column hold a fill value, and have no weight.
	masked := func(n, d int) (whole, rest mat.Matrix, rows, cols []float64) {
		m := testprob.Fill(n+1, d+1, rng.ExpFloat64)
		m.SetRow(0, slices.Repeat([]float64{1e30}, d+1))
		m.SetCol(0, slices.Repeat([]float64{1e30}, n+1))
		return m, m.Slice(1, n+1, 1, d+1), append([]float64{0}, ot.Uniform(n)...), append([]float64{0}, ot.Uniform(d)...)
	}
	for loss := range lossDefinitions {
		whole := solver.Problem{Loss: loss, EpsSamples: 0.1, EpsFeatures: 0.05}
		rest := whole
		whole.X, rest.X, whole.RowWeightsX, whole.ColWeightsX = masked(20, 7)
		whole.Y, rest.Y, whole.RowWeightsY, whole.ColWeightsY = masked(15, 6)
		if got, want := mustSolve(t, whole, bcd).Value, mustSolve(t, rest, bcd).Value; !(math.Abs(got-want) <= 1e-7*want) {
			t.Errorf("%v: value %v, but %v with those entries deleted", loss, got, want)
		}
	}
}

func TestKLKeepsItsPrecisionOnLargeCounts(t *testing.T) {
	// This close together, KL is the squared loss over twice the level.
	const level = 1e9
	rng := testprob.Rand(32)
	entry := func() float64 { return level + rng.NormFloat64() }
	p := solver.Problem{X: testprob.Fill(30, 8, entry), Y: testprob.Fill(25, 7, entry), EpsSamples: 0.1}
	want := mustSolve(t, p, bcd).Value / (2 * level)
	p.Loss, p.EpsSamples = solver.KL, p.EpsSamples/(2*level)
	if got := mustSolve(t, p, bcd).Value; !(math.Abs(got-want) <= 1e-5*want) {
		t.Errorf("value %v, want %v", got, want)
	}
}

func TestEvaluateStopsWhenCancelled(t *testing.T) {
	const n = 1000 // The whole sum has 10¹² terms.
	x, plan := mat.NewDense(n, n, nil), ot.Product(ot.Uniform(n), ot.Uniform(n))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := solver.Evaluate(ctx, solver.Problem{X: x, Y: x, Loss: solver.Absolute}, plan, plan); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestStoredCostIsRefusedBeforeAnyStep(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(1 << 30))
	wide := mat.NewDense(2, 20_000, nil)
	if _, err := solver.NewDescent(t.Context(), solver.Problem{X: wide, Y: wide, Loss: solver.Absolute}); !errors.Is(err, ot.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}
