// Package thin multiplies one fixed matrix, or its transpose, by many thin ones.
// A matrix that is mostly zeros is held by its non-zero entries.
package thin

import (
	"context"
	"iter"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"coot/internal/kernel"
)

// A non-zero entry costs about this many times what a dense entry does.
const sparsePenalty = 8

// Matrix is a read-only matrix, stored by rows and by columns.
type Matrix struct{ byRows, byCols *layout }

// layout holds either dense or the compressed rows.
type layout struct {
	rows, cols int
	dense      *mat.Dense
	starts     []int
	index      []int32
	values     []float64
}

// New prepares x, which it may keep.
func New(ctx context.Context, x *mat.Dense) Matrix {
	n, d := x.Dims()
	rows := &layout{rows: n, cols: d, starts: make([]int, 1, n+1)}
	for i := range n {
		for j, value := range x.RawRowView(i) {
			if value != 0 {
				rows.index, rows.values = append(rows.index, int32(j)), append(rows.values, value)
			}
		}
		rows.starts = append(rows.starts, len(rows.values))
		if len(rows.values)*sparsePenalty > n*d {
			transposed := mat.NewDense(d, n, nil)
			kernel.Transpose(ctx, kernel.View(transposed), kernel.View(x))
			return Matrix{&layout{rows: n, cols: d, dense: x}, &layout{rows: d, cols: n, dense: transposed}}
		}
	}
	return Matrix{rows, rows.transposed()}
}

func (l *layout) transposed() *layout {
	t := &layout{rows: l.cols, cols: l.rows, starts: make([]int, l.cols+2),
		index: make([]int32, len(l.index)), values: make([]float64, len(l.values))}
	for _, j := range l.index {
		t.starts[j+2]++
	}
	for j := 1; j < len(t.starts); j++ {
		t.starts[j] += t.starts[j-1]
	}
	for i := range l.rows {
		for e := l.starts[i]; e < l.starts[i+1]; e++ {
			next := &t.starts[l.index[e]+1]
			t.index[*next], t.values[*next] = int32(i), l.values[e]
			*next++
		}
	}
	t.starts = t.starts[:l.cols+1]
	return t
}

// Dims returns the shape.
func (m Matrix) Dims() (rows, cols int) { return m.byRows.rows, m.byRows.cols }

// T returns the transpose, which shares m's storage.
func (m Matrix) T() Matrix { return Matrix{m.byCols, m.byRows} }

// Work is the cost of a product per column, in dense entries.
func (m Matrix) Work() int {
	if l := m.byRows; l.dense == nil {
		return len(l.values) * sparsePenalty
	}
	return m.byRows.rows * m.byRows.cols
}

// Stored returns the entries of row i in order, perhaps without its zeros.
func (m Matrix) Stored(i int) []float64 {
	l := m.byRows
	if l.dense != nil {
		return l.dense.RawRowView(i)
	}
	return l.values[l.starts[i]:l.starts[i+1]]
}

// Row visits the columns and values of the entries that Stored returns.
func (m Matrix) Row(i int) iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		l := m.byRows
		for j, value := range m.Stored(i) {
			if l.dense == nil {
				j = int(l.index[l.starts[i]+j])
			}
			if !yield(j, value) {
				return
			}
		}
	}
}

// RowSums returns the sum of each row.
func (m Matrix) RowSums() []float64 {
	sums := make([]float64, m.byRows.rows)
	for i := range sums {
		sums[i] = floats.Sum(m.Stored(i))
	}
	return sums
}

// SumSquares returns the sum of the squared entries.
func (m Matrix) SumSquares() (sum float64) {
	for i := range m.byRows.rows {
		sum += kernel.Dot(m.Stored(i), m.Stored(i))
	}
	return sum
}

// Mul returns m·w.
func (m Matrix) Mul(ctx context.Context, w *mat.Dense) *mat.Dense {
	dst := mat.NewDense(m.byRows.rows, w.RawMatrix().Cols, nil)
	m.MulInto(ctx, dst, w)
	return dst
}

// MulInto sets dst, which must have the right shape, to m·w.
func (m Matrix) MulInto(ctx context.Context, dst, w *mat.Dense) {
	l := m.byRows
	if l.dense != nil {
		kernel.MulInto(ctx, dst, l.dense, w)
		return
	}
	out, in := kernel.View(dst), kernel.View(w)
	kernel.Split(ctx, l.rows, len(l.values)*in.Cols/l.rows, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			combine(out.Row(i), l.index[l.starts[i]:l.starts[i+1]], m.Stored(i), in)
		}
	})
}

// combine sets dst to Σ values[e]·in[index[e]], keeping its sums in registers.
func combine(dst []float64, index []int32, values []float64, in kernel.Block[float64]) {
	values = values[:len(index)]
	k := 0
	for ; k+3 <= len(dst); k += 3 {
		var s0, s1, s2 float64
		for e, j := range index {
			v, row := values[e], (*[3]float64)(in.Data[int(j)*in.Stride+k:])
			s0, s1, s2 = s0+v*row[0], s1+v*row[1], s2+v*row[2]
		}
		dst[k], dst[k+1], dst[k+2] = s0, s1, s2
	}
	for ; k < len(dst); k++ {
		var sum float64
		for e, j := range index {
			sum += values[e] * in.Data[int(j)*in.Stride+k]
		}
		dst[k] = sum
	}
}

// OneHot returns the matrix with k columns that has a 1 at each row's label.
// A negative label gives a row of zeros.
func OneHot(labels []int, k int) *mat.Dense {
	z := mat.NewDense(len(labels), k, nil)
	for i, label := range labels {
		if label >= 0 {
			z.Set(i, label, 1)
		}
	}
	return z
}

// Labels returns the first column at which each row of z is largest.
func Labels(z *mat.Dense) []int {
	labels := make([]int, z.RawMatrix().Rows)
	for i := range labels {
		labels[i] = floats.MaxIdx(z.RawRowView(i))
	}
	return labels
}

// ColSums returns the sum of each column of z.
func ColSums(z *mat.Dense) []float64 {
	n, k := z.Dims()
	sums := make([]float64, k)
	for i := range n {
		for c, value := range z.RawRowView(i) {
			sums[c] += value
		}
	}
	return sums
}

// Gaussian returns a matrix of standard normal entries.
func Gaussian(rng *rand.Rand, rows, cols int) *mat.Dense {
	data := make([]float64, rows*cols)
	for i := range data {
		data[i] = rng.NormFloat64()
	}
	return mat.NewDense(rows, cols, data)
}
