package prep

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"coot/internal/kernel"
	"coot/internal/threads"
)

// SquaredDistances returns D with D[i,j] = ‖a_i − b_j‖² over the rows of a and b,
// by one matrix product. It is never negative; if a and b are the same
// *mat.Dense, it is symmetric with a zero diagonal.
func SquaredDistances(ctx context.Context, a, b mat.Matrix) *mat.Dense {
	ad, bd := dense(a), dense(b)
	d := newCloud(bd).distancesFrom(ctx, ad)
	if ad == bd {
		for i := range d.RawMatrix().Rows {
			d.Set(i, i, 0)
			for j, v := range d.RawRowView(i)[:i] {
				d.Set(j, i, v)
			}
		}
	}
	return d
}

// GaussianKernel returns exp(−rate·d²/mean d²) for the distances d between the
// rows of a and b.
func GaussianKernel(ctx context.Context, a, b mat.Matrix, rate float64) *mat.Dense {
	k := SquaredDistances(ctx, a, b)
	entries := k.RawMatrix().Data
	kernel.Exp(entries, entries, 0, -rate*float64(len(entries))/max(floats.Sum(entries), 1e-200))
	return k
}

// Nearest returns for each row of queries the indices of its k nearest rows of
// points (all of them, if there are fewer), nearest first. k is at least 1.
// Memory is linear in the number of rows.
func Nearest(ctx context.Context, queries, points mat.Matrix, k int) [][]int {
	const batch = 256
	q, c := dense(queries), newCloud(dense(points))
	n, cols := q.Dims()
	nearest := make([][]int, n)
	threads.For(ctx, (n+batch-1)/batch, func(b int) {
		from, to := b*batch, min((b+1)*batch, n)
		d := c.distancesFrom(ctx, q.Slice(from, to, 0, cols))
		for i := from; i < to; i++ {
			nearest[i] = smallest(d.RawRowView(i-from), k)
		}
	})
	return nearest
}

// A cloud holds points about their mean, so that expanding the square loses
// nothing to a common offset.
type cloud struct {
	mean, norms []float64
	centred     *mat.Dense
}

func newCloud(points *mat.Dense) cloud {
	mean := ColMeans(points)
	centred := subtractRow(points, mean)
	return cloud{mean: mean, centred: centred, norms: SquaredNorms(centred)}
}

func (c cloud) distancesFrom(ctx context.Context, queries mat.Matrix) *mat.Dense {
	q := subtractRow(queries, c.mean)
	d := kernel.Mul(ctx, q, c.centred.T())
	for i, norm := range SquaredNorms(q) {
		row := d.RawRowView(i)
		for j, dot := range row {
			row[j] = max(norm+c.norms[j]-2*dot, 0)
		}
	}
	return d
}

// SquaredNorms returns the squared length of each row.
func SquaredNorms(x *mat.Dense) []float64 {
	norms := make([]float64, x.RawMatrix().Rows)
	for i := range norms {
		norms[i] = kernel.Dot(x.RawRowView(i), x.RawRowView(i))
	}
	return norms
}

// smallest returns the indices of the k least values in rising order; among
// equal values the lower index comes first.
func smallest(values []float64, k int) []int {
	best := make([]int, 0, min(k, len(values))+1)
	for j, v := range values {
		at := len(best)
		for at > 0 && v < values[best[at-1]] {
			at--
		}
		if at < k {
			best = slices.Insert(best, at, j)
			best = best[:min(len(best), k)]
		}
	}
	return best
}
