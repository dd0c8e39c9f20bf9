package kernel

import (
	"context"
	"unsafe"

	"coot/internal/threads"
)

// Block is a row-major matrix, possibly a window on a wider one.
type Block[T float] struct {
	Rows, Cols, Stride int
	Data               []T
}

// Row returns row i without copying.
func (b Block[T]) Row(i int) []T { return b.Data[i*b.Stride:][:b.Cols] }

// Slice returns rows lo to hi-1 without copying.
func (b Block[T]) Slice(lo, hi int) Block[T] {
	return Block[T]{hi - lo, b.Cols, b.Stride, b.Data[lo*b.Stride:]}
}

// Reshape gives b the shape rows×cols and arbitrary contents, reusing its memory.
func (b *Block[T]) Reshape(rows, cols int) {
	*b = Block[T]{rows, cols, cols, Resize(b.Data, rows*cols)}
}

const (
	// A tile's rows of the left factor stay in the first-level cache, and a slab
	// of the right factor in the second.
	depthBytes = 2048
	slabBytes  = 192 << 10
	// taskWork is about the fewest element operations worth another thread.
	taskWork = 1 << 16
	// tileRows is a multiple of every tile's height.
	tileRows = 8
)

// Split calls task on consecutive ranges that cover n items, each costing about
// work operations. The ranges depend only on the arguments, so sums taken per
// range come out the same on any number of threads.
func Split(ctx context.Context, n, work int, task func(lo, hi int)) {
	size := RangeSize(n, work)
	if size >= n {
		task(0, n)
		return
	}
	threads.For(ctx, (n+size-1)/size, func(t int) { task(t*size, min(n, (t+1)*size)) })
}

// RangeSize is the length of the ranges that Split makes.
func RangeSize(n, work int) int {
	const mostRanges = 32
	size := max(taskWork/max(work, 1), (n+mostRanges-1)/mostRanges, 1)
	return (size + tileRows - 1) / tileRows * tileRows
}

// Panels is the right factor of a product, laid out as the tiles read it.
type Panels[T float] struct {
	tile        tile[T]
	depth, cols int
	data        []T
}

// PackRows32 prepares p for products with the transpose of b.
func PackRows32(ctx context.Context, p *Panels[float32], b Block[float32]) {
	p.pack(ctx, tiles[active].mul32, b, true)
}

func (p *Panels[T]) pack(ctx context.Context, t tile[T], b Block[T], transposed bool) {
	p.tile, p.depth, p.cols = t, b.Rows, b.Cols
	if transposed {
		p.depth, p.cols = b.Cols, b.Rows
	}
	count, size := (p.cols+t.cols-1)/t.cols, p.depth*t.cols
	p.data = Resize(p.data, count*size)
	if p.cols%t.cols != 0 {
		clear(p.data[(count-1)*size:])
	}
	Split(ctx, count, size, func(lo, hi int) {
		// Taking a few rows across all the panels reads the source in order.
		step := 16
		if transposed {
			step = p.depth
		}
		for k := 0; k < p.depth; k += step {
			for q := lo; q < hi; q++ {
				first := q * t.cols
				panel := Block[T]{min(step, p.depth-k), min(t.cols, p.cols-first), t.cols, p.data[q*size+k*t.cols:]}
				if transposed {
					transpose(panel, b.Slice(first, first+panel.Cols))
				} else {
					copyBlock(panel.Data, t.cols, Block[T]{panel.Rows, panel.Cols, b.Stride, b.Data[k*b.Stride+first:]})
				}
			}
		}
	})
}

// Edges is one goroutine's scratch for tiles that overhang a product.
type Edges[T float] struct{ a, c []T }

// Mul sets dst to a times the packed factor, on the calling goroutine.
func (p *Panels[T]) Mul(dst, a Block[T], edges *Edges[T]) {
	t, bytes := p.tile, int(unsafe.Sizeof(T(0)))
	passes := (p.depth*bytes + depthBytes - 1) / depthBytes
	chunk := (p.depth + passes - 1) / passes
	slab := max(slabBytes/(chunk*bytes*t.cols), 1) * t.cols
	edges.c = Resize(edges.c, t.rows*t.cols)
	for first := 0; first < p.cols; first += slab {
		for k := 0; k < p.depth; k += chunk {
			depth, add := min(chunk, p.depth-k), k > 0 || t.adds
			for i := 0; i < a.Rows; i += t.rows {
				left := Block[T]{min(t.rows, a.Rows-i), depth, a.Stride, a.Data[i*a.Stride+k:]}
				if left.Rows < t.rows {
					edges.a = Resize(edges.a, t.rows*depth)
					clear(edges.a)
					left = copyBlock(edges.a, depth, left)
				}
				for j := first; j < min(first+slab, p.cols); j += t.cols {
					panel, out := p.data[j*p.depth+k*t.cols:], dst.Data[i*dst.Stride+j:]
					if left.Rows == t.rows && j+t.cols <= p.cols {
						t.run(depth, left.Data, left.Stride, panel, out, dst.Stride, add)
						continue
					}
					part := Block[T]{left.Rows, min(t.cols, p.cols-j), dst.Stride, out}
					if add {
						copyBlock(edges.c, t.cols, part)
					}
					t.run(depth, left.Data, left.Stride, panel, edges.c, t.cols, add)
					copyBlock(out, dst.Stride, Block[T]{part.Rows, part.Cols, t.cols, edges.c})
				}
			}
		}
	}
}

func copyBlock[T float](data []T, stride int, src Block[T]) Block[T] {
	dst := Block[T]{src.Rows, src.Cols, stride, data}
	for i := range src.Rows {
		copy(dst.Row(i), src.Row(i))
	}
	return dst
}

// Transpose sets dst, which must already have the right shape, to srcᵀ.
func Transpose(ctx context.Context, dst, src Block[float64]) {
	Split(ctx, dst.Rows, dst.Cols, func(lo, hi int) {
		// Narrow strips keep the written lines in cache until they are full.
		const strip = 64
		for ; lo < hi; lo += strip {
			end := min(lo+strip, hi)
			transpose(dst.Slice(lo, end), Block[float64]{src.Rows, end - lo, src.Stride, src.Data[lo:]})
		}
	})
}

func transpose[T float](dst, src Block[T]) {
	i := 0
	for ; i+8 <= src.Rows; i += 8 {
		r0 := src.Row(i)
		r1, r2, r3 := src.Row(i + 1)[:len(r0)], src.Row(i + 2)[:len(r0)], src.Row(i + 3)[:len(r0)]
		r4, r5, r6, r7 := src.Row(i + 4)[:len(r0)], src.Row(i + 5)[:len(r0)], src.Row(i + 6)[:len(r0)], src.Row(i + 7)[:len(r0)]
		for j := range r0 {
			out := (*[8]T)(dst.Data[j*dst.Stride+i:])
			out[0], out[1], out[2], out[3], out[4], out[5], out[6], out[7] = r0[j], r1[j], r2[j], r3[j], r4[j], r5[j], r6[j], r7[j]
		}
	}
	for ; i < src.Rows; i++ {
		for j, v := range src.Row(i) {
			dst.Data[j*dst.Stride+i] = v
		}
	}
}
