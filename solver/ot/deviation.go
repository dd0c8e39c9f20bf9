package ot

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"coot/internal/kernel"
)

// Deviation returns the standard deviation of a finite cost, under the weights
// a and b, once its row and column means are removed. That is the scale against
// which an ε is large or small. A large cost is sampled on an even grid.
func (c Cost) Deviation(ctx context.Context, a, b []float64) float64 {
	rows, a := thin(a)
	cols, b := thin(b)
	sample := block{Rows: len(rows), Cols: len(cols), Stride: len(cols), Data: make([]float64, len(rows)*len(cols))}
	if c.U != nil {
		kernel.MulRows(ctx, sample, pickRows(ctx, c.U, rows), pickRows(ctx, c.V, cols), nil)
	}
	colMeans := make([]float64, len(cols))
	for k, i := range rows {
		row := sample.Row(k)
		for l := 0; l < len(cols) && c.Offset != nil; l++ {
			row[l] -= c.Offset.At(i, cols[l])
		}
		floats.AddConst(-kernel.Dot(row, b), row)
		kernel.Axpy(colMeans, a[k], row)
	}
	for l, w := range b {
		b[l] = math.Sqrt(w)
	}
	for k := range rows {
		row := sample.Row(k)
		floats.Sub(row, colMeans)
		floats.Mul(row, b)
		floats.Scale(math.Sqrt(a[k]), row)
	}
	return floats.Norm(sample.Data, 2)
}

// thin picks a few hundred evenly spaced indices of positive weight.
func thin(weights []float64) (indices []int, kept []float64) {
	const most = 384
	var positive side
	positive.keep(append([]float64(nil), weights...))
	count := min(len(positive.index), most)
	for k := range count {
		at := k * len(positive.index) / count
		indices, kept = append(indices, positive.index[at]), append(kept, positive.weights[at])
	}
	floats.Scale(1/floats.Sum(kept), kept)
	return indices, kept
}

func pickRows(ctx context.Context, m mat.Matrix, indices []int) (picked block) {
	gatherRows(ctx, &picked, kernel.RowMajor(ctx, m, new(block)), indices)
	return picked
}
