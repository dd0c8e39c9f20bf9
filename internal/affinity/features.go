// Package affinity finds the groups among the rows of one table: it puts the rows
// on a common scale, joins them in a graph of neighbours, and grows soft groups
// from whatever labels are known, on that graph or as a Gaussian mixture.
package affinity

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"coot/internal/kernel"
	"coot/internal/prep"
	"coot/internal/thin"
)

// wide is the number of columns beyond which a table is taken for an embedding or
// for counts, where a row's direction says more than its length.
const wide = 64

// Features returns x in a form where Euclidean distance compares rows well,
// whatever its units. A narrow table is z-scored. In a wide one, weak columns are
// mostly noise and are not raised all the way, and rows get length one.
func Features(x *mat.Dense) *mat.Dense {
	n, cols := x.Dims()
	if cols <= wide {
		return prep.ZScoreCols(x)
	}
	counts := mat.Min(x) >= 0
	if counts {
		x = prep.SignedSqrt(x)
	} else {
		x = mat.DenseCopyOf(x)
	}
	scales, means := make([]float64, cols), prep.ColMeans(x)
	for i := range n {
		for j, v := range x.RawRowView(i) {
			scales[j] += (v - means[j]) * (v - means[j])
		}
	}
	varying := slices.DeleteFunc(slices.Sorted(slices.Values(scales)), func(s float64) bool { return s == 0 })
	for j, square := range scales {
		if square > 0 {
			scales[j] = 1 / (math.Sqrt(square) + math.Sqrt(varying[len(varying)/2]))
		}
	}
	for i := range n {
		floats.Mul(x.RawRowView(i), scales)
	}
	if counts {
		x = prep.UnitRows(x)
	}
	return prep.UnitRows(prep.CentreCols(x))
}

// flatten returns wide rows in their leading principal axes, scaled so that the
// axes that can separate the groups count about equally and the rest fade.
func flatten(ctx context.Context, x *mat.Dense, groups int, rng *rand.Rand) *mat.Dense {
	const mostAxes = 130 // Beyond this the axes cost more than they gain.
	n, cols := x.Dims()
	rank := min(3*groups+10, n, cols)
	if cols <= wide || rank > mostAxes {
		return x
	}
	axes := principalAxes(ctx, x, rank, rng)
	squares := prep.SquaredNorms(mat.DenseCopyOf(axes.T()))
	knee := math.Sqrt(max(squares[min(max(groups-2, 0), rank-1)], 1e-6*squares[0], 1e-200))
	axes.Apply(func(_, j int, v float64) float64 { return v / (math.Sqrt(squares[j]) + knee) }, axes)
	return prep.UnitRows(axes)
}

// principalAxes returns the leading left singular vectors of x as columns, each with
// the square of its singular value for a length.
func principalAxes(ctx context.Context, x *mat.Dense, rank int, rng *rand.Rand) *mat.Dense {
	return thin.New(ctx, kernel.Mul(ctx, x, x.T())).Embed(ctx, rank, false, rng)[0]
}
