package ot

import (
	"context"

	"coot/internal/kernel"
	"coot/internal/threads"
)

// gibbs is the kernel exp(−(C − duals − least)/ε), whose rows each peak at one.
// When nearly all of it is negligible, sweeps run on a list of the rest.
type gibbs struct {
	dense  block
	least  []float64 // The minimum of each row of C − duals.
	sparse bool
	starts []int
	cols   []int32
	values []float64
	parts  block // Each range's share of a sweep.

	backwards bool // Sweeps alternate, so that each begins with rows still in cache.
}

// negligible is the share of a row below which an entry stays under the
// rounding error, even after the scalings drift as far as they may.
const negligible = 1e-26

func (k *gibbs) build(ctx context.Context, dst, cost block, duals, b []float64, eps float64) {
	k.dense, k.least = dst, kernel.Resize(k.least, cost.Rows)
	k.backwards = false
	kernel.Split(ctx, cost.Rows, 4*cost.Cols, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			row := dst.Row(i)
			k.least[i] = kernel.SubMin(row, cost.Row(i), duals)
			kernel.Exp(row, row, k.least[i], -1/eps)
		}
	})
	if k.sparse = k.mostlyNegligible(); !k.sparse {
		return
	}
	k.starts, k.cols, k.values = append(k.starts[:0], 0), k.cols[:0], k.values[:0]
	for i := range dst.Rows {
		row := dst.Row(i)
		limit := negligible * kernel.Dot(row, b)
		for j, x := range row {
			if x > limit {
				k.cols, k.values = append(k.cols, int32(j)), append(k.values, x)
			}
		}
		k.starts = append(k.starts, len(k.cols))
		clear(row)
		for at := k.starts[i]; at < len(k.cols); at++ {
			row[k.cols[at]] = k.values[at]
		}
	}
}

func (k *gibbs) mostlyNegligible() bool {
	var kept, seen int
	for i := 0; i < k.dense.Rows; i += 1 + k.dense.Rows/16 {
		for _, x := range k.dense.Row(i) {
			if seen++; x > negligible {
				kept++
			}
		}
	}
	return 8*kept < seen
}

// sweep sets dst to Kᵀy for y[i] = weigh(i, (Kx)[i]), reading K only once.
func (k *gibbs) sweep(ctx context.Context, dst, x []float64, weigh func(i int, sum float64) float64) {
	clear(dst)
	n, m := k.dense.Rows, k.dense.Cols
	if k.sparse {
		for i := range n {
			cols, values := k.cols[k.starts[i]:k.starts[i+1]], k.values[k.starts[i]:k.starts[i+1]]
			var sum float64
			for at, j := range cols {
				sum += values[at] * x[j]
			}
			y := weigh(i, sum)
			for at, j := range cols {
				dst[j] += y * values[at]
			}
		}
		return
	}
	size := kernel.RangeSize(n, m/2)
	if size >= n {
		k.sweepRows(dst, x, weigh, 0, n)
		return
	}
	k.parts.Reshape((n+size-1)/size, m+8) // The padding keeps ranges on separate cache lines.
	k.backwards = !k.backwards
	threads.For(ctx, k.parts.Rows, func(p int) {
		if k.backwards {
			p = k.parts.Rows - 1 - p
		}
		part := k.parts.Row(p)[:m]
		clear(part)
		k.sweepRows(part, x, weigh, p*size, min(n, (p+1)*size))
	})
	for p := range k.parts.Rows {
		kernel.Axpy(dst, 1, k.parts.Row(p))
	}
}

func (k *gibbs) sweepRows(dst, x []float64, weigh func(i int, sum float64) float64, lo, hi int) {
	var batch kernel.Batch
	for i := lo; i < hi; i++ {
		row := k.dense.Row(i)
		batch.Axpy(dst, weigh(i, kernel.Dot(row, x)), row)
	}
	batch.Flush()
}
