package kernel

import (
	"context"
	"sync"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"
)

// NewDense returns a zero matrix, on huge pages if it is large.
func NewDense(rows, cols int) *mat.Dense {
	return mat.NewDense(rows, cols, Resize[float64](nil, rows*cols))
}

// View returns the storage of m.
func View(m *mat.Dense) Block[float64] {
	raw := m.RawMatrix()
	return Block[float64]{raw.Rows, raw.Cols, raw.Stride, raw.Data}
}

// Wrap returns a matrix that shares the storage of b.
func Wrap(b Block[float64]) *mat.Dense {
	var m mat.Dense
	m.SetRawMatrix(blas64.General{Rows: b.Rows, Cols: b.Cols, Stride: b.Stride, Data: b.Data})
	return &m
}

// storage returns the block behind m, and whether m is its transpose.
func storage(m mat.Matrix) (b Block[float64], transposed bool) {
	switch m := m.(type) {
	case *mat.Dense:
		return View(m), false
	case mat.Transpose:
		b, transposed = storage(m.Matrix)
		return b, !transposed
	}
	return View(mat.DenseCopyOf(m)), false
}

// RowMajor returns the rows of m, copying them into scratch if m is transposed.
func RowMajor(ctx context.Context, m mat.Matrix, scratch *Block[float64]) Block[float64] {
	b, transposed := storage(m)
	if !transposed {
		return b
	}
	scratch.Reshape(b.Cols, b.Rows)
	Transpose(ctx, *scratch, b)
	return *scratch
}

// Mul returns the product of a and b, either of which may be a transpose.
func Mul(ctx context.Context, a, b mat.Matrix) *mat.Dense {
	rows, _ := a.Dims()
	_, cols := b.Dims()
	dst := NewDense(rows, cols)
	MulInto(ctx, dst, a, b)
	return dst
}

// MulInto sets dst to a·b. dst must have that shape and overlap neither factor.
func MulInto(ctx context.Context, dst *mat.Dense, a, b mat.Matrix) {
	product(ctx, tiles[active].mul64, View(dst), a, b)
}

// AddAbsDiff adds Σ |a[i,k] − b[k,j]| to dst[i,j], under the rules of MulInto.
func AddAbsDiff(ctx context.Context, dst *mat.Dense, a, b mat.Matrix) {
	product(ctx, tiles[active].absDiff.adding(), View(dst), a, b)
}

type rowScratch struct {
	left  Block[float64]
	edges Edges[float64]
}

var (
	panelPool = sync.Pool{New: func() any { return new(Panels[float64]) }}
	rowPool   = sync.Pool{New: func() any { return new(rowScratch) }}
)

func product(ctx context.Context, t tile[float64], dst Block[float64], a, b mat.Matrix) {
	rows, depth := a.Dims()
	if inner, cols := b.Dims(); inner != depth || rows != dst.Rows || cols != dst.Cols {
		panic(mat.ErrShape)
	}
	left, leftTransposed := storage(a)
	right, rightTransposed := storage(b)
	multiply(ctx, t, dst, left, right, leftTransposed, rightTransposed, nil)
}

// MulRows sets dst to a·bᵀ, the inner products of the rows of a and b. It calls
// done, if given, on each finished range of rows while that is still in cache.
func MulRows(ctx context.Context, dst, a, b Block[float64], done func(lo, hi int)) {
	multiply(ctx, tiles[active].mul64, dst, a, b, false, true, done)
}

func multiply(ctx context.Context, t tile[float64], dst, left, right Block[float64], leftTransposed, rightTransposed bool, done func(lo, hi int)) {
	panels := panelPool.Get().(*Panels[float64])
	defer panelPool.Put(panels)
	panels.pack(ctx, t, right, rightTransposed)
	depth := panels.depth
	// Each task streams the whole right factor, so it needs rows enough to repay that.
	const leastRows, fusedPerOperation = 32, 16
	work := min(depth*max(dst.Cols, t.cols)/fusedPerOperation, taskWork/leastRows)
	Split(ctx, dst.Rows, work, func(lo, hi int) {
		s := rowPool.Get().(*rowScratch)
		defer rowPool.Put(s)
		if leftTransposed {
			s.left.Reshape(hi-lo, depth)
			transpose(s.left, Block[float64]{depth, hi - lo, left.Stride, left.Data[lo:]})
			panels.Mul(dst.Slice(lo, hi), s.left, &s.edges)
		} else {
			panels.Mul(dst.Slice(lo, hi), left.Slice(lo, hi), &s.edges)
		}
		if done != nil {
			done(lo, hi)
		}
	})
}
