package ot

import (
	"context"
	"math"
	"slices"

	"coot/internal/kernel"
)

// mostStored is the largest rough cost kept whole; rows of a larger one are
// computed again each time they are scanned.
var mostStored = 1 << 25

// slop covers the single-precision roundings that an offset or a price goes
// through, with room to spare.
const slop = 0x1p-21

// rough is a single-precision lower bound on each entry of a cost, in units of
// its magnitude. Being a bound, it can rule pairs out with certainty; those it
// cannot rule out are evaluated in double precision.
type rough struct {
	cost   *cost
	scale  float64 // A power of two, so scaling is exact.
	blur   float64 // No bound is further than this below its entry.
	width  int     // Columns, padded for the scans.
	u, v   kernel.Block[float32]
	panels kernel.Panels[float32]
	stored kernel.Block[float32]
	whole  bool // stored is in use.
}

// rowBuffer is one goroutine's scratch for computing rough rows.
type rowBuffer struct {
	u, rows kernel.Block[float32]
	offset  []float32
	edges   kernel.Edges[float32]
}

func inversePowerOfTwo(x float64) float64 {
	_, exponent := math.Frexp(x)
	return math.Ldexp(1, min(-exponent, 1000))
}

func (r *rough) factored() bool { return r.cost.full.Cols == 0 && r.cost.u.Cols > 0 }

func (r *rough) load(ctx context.Context, c *cost) {
	r.cost, r.scale, r.blur = c, inversePowerOfTwo(c.magnitude()), 2*slop
	r.width = (c.m + kernel.Lanes - 1) / kernel.Lanes * kernel.Lanes
	r.whole = c.n*r.width <= mostStored || !r.factored() || c.m <= 256
	if r.whole {
		r.stored.Reshape(c.n, r.width)
	}
	if !r.factored() {
		return
	}
	// A sum of k products is off by at most about k·2⁻²⁴·‖u‖·‖v‖. One more term
	// of that size turns the product into a bound.
	rounding := float64(c.u.Cols+16) * 0x1.1p-24
	r.blur += 2 * rounding * c.factorBound * r.scale
	vScale := inversePowerOfTwo(slices.Max(c.vNorm))
	uScale := -r.scale / vScale
	if c.factorBound == 0 {
		uScale = 0
	}
	narrowFactor(ctx, &r.u, c.u, c.uNorm, uScale, rounding)
	narrowFactor(ctx, &r.v, c.v, c.vNorm, vScale, 1)
	kernel.PackRows32(ctx, &r.panels, r.v)
}

func narrowFactor(ctx context.Context, dst *kernel.Block[float32], src block, norms []float64, scale, normWeight float64) {
	dst.Reshape(src.Rows, src.Cols+1)
	kernel.Split(ctx, src.Rows, src.Cols/2, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			row := dst.Row(i)
			kernel.Narrow(row[:src.Cols], src.Row(i), 0, scale, 0, math.Inf(1))
			row[src.Cols] = float32(norms[i] * scale * normWeight)
		}
	})
}

// exact returns one entry in double precision, in the rough cost's units.
func (r *rough) exact(i, j int32) float64 { return r.scale * r.cost.at(int(i), int(j)) }

// compute returns the rough rows with the given indices. For a stored cost the
// indices must be consecutive, and the rows are kept.
func (r *rough) compute(indices []int32, buf *rowBuffer) kernel.Block[float32] {
	c, first := r.cost, int(indices[0])
	var rows kernel.Block[float32]
	if r.whole {
		rows = r.stored.Slice(first, first+len(indices))
	} else {
		buf.rows.Reshape(len(indices), r.width)
		rows = buf.rows
	}
	switch {
	case r.factored() && r.whole:
		r.panels.Mul(rows, r.u.Slice(first, first+len(indices)), &buf.edges)
	case r.factored():
		buf.u.Reshape(len(indices), r.u.Cols)
		for k, i := range indices {
			copy(buf.u.Row(k), r.u.Row(int(i)))
		}
		r.panels.Mul(rows, buf.u, &buf.edges)
	}
	for k, i := range indices {
		row := rows.Row(k)[:c.m]
		switch {
		case c.full.Cols > 0:
			kernel.Narrow(row, c.full.Row(int(i)), 0, r.scale, slop, math.Inf(1))
		case !r.factored():
			r.narrowOffset(row, int(i))
		case c.offset.Cols > 0:
			buf.offset = kernel.Resize(buf.offset, c.m)
			r.narrowOffset(buf.offset, int(i))
			for j, x := range buf.offset {
				row[j] += x
			}
		}
		clear(rows.Row(k)[c.m:])
	}
	return rows
}

func (r *rough) narrowOffset(dst []float32, i int) {
	c := r.cost
	kernel.Narrow(dst, c.offset.Row(i), c.shift[i], r.scale, slop, c.ceiling*r.scale*(1-slop))
}
