package transfer

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"coot/internal/prep"
	"coot/internal/thin"
	"coot/solver"
)

// sameRows reports whether a match of the given cost shows the tables to hold the
// same things. Two samples of one population lie about as far from each other as
// a row lies from its nearest neighbour.
func sameRows(ctx context.Context, p solver.Problem, cost float64) bool {
	const muchCloser = 4
	n, d := p.X.Dims()
	m, e := p.Y.Dims()
	// Among many short columns, some lie about this close under any pairing of rows.
	chance := math.Pow(float64(max(d, e)), -2/float64(max(min(n, m)-2, 0)))
	return muchCloser*cost < min(spacing(ctx, p.X), spacing(ctx, p.Y), chance)
}

// spacing is the mean squared difference between a row's entries and its nearest neighbour's.
func spacing(ctx context.Context, x mat.Matrix) (mean float64) {
	n, cols := x.Dims()
	distances := prep.SquaredDistances(ctx, x, x)
	for i := 0; i < n && n > 1; i++ {
		distances.Set(i, i, math.Inf(1))
		mean += floats.Min(distances.RawRowView(i)) / float64(n*cols)
	}
	return mean
}

// fitsLabels reports whether votes that were cast blind get nine in ten given labels right.
func (t task) fitsLabels(votes *mat.Dense) bool {
	var given, right int
	for j, label := range thin.Labels(votes) {
		if t.labelsY[j] != Unknown {
			given++
		}
		if t.labelsY[j] == label {
			right++
		}
	}
	return 10*right >= 9*given
}
