package ot

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"coot/internal/kernel"
)

// Cost is the n×m matrix Offset − U·Vᵀ. Either term may be absent. With only U
// and V, an exact solve never stores a large cost.
type Cost struct {
	Offset *mat.Dense // n×m; +Inf forbids a pair.
	U, V   mat.Matrix // n×k and m×k.
}

func (c Cost) checkShape(n, m int) error {
	if c.Offset == nil && c.U == nil || (c.U == nil) != (c.V == nil) {
		return fmt.Errorf("%w: a cost needs Offset, or both U and V", ErrInput)
	}
	if c.Offset != nil {
		if rows, cols := c.Offset.Dims(); rows != n || cols != m {
			return fmt.Errorf("%w: Offset is %d×%d, the weights need %d×%d", ErrInput, rows, cols, n, m)
		}
	}
	if c.U != nil {
		rows, rank := c.U.Dims()
		if cols, rankV := c.V.Dims(); rows != n || cols != m || rank != rankV {
			return fmt.Errorf("%w: U is %d×%d and V is %d×%d, the weights need %d×k and %d×k", ErrInput, rows, rank, cols, rankV, n, m)
		}
	}
	return nil
}

// Dense returns the cost as a new matrix.
func (c Cost) Dense(ctx context.Context) *mat.Dense {
	if c.U == nil {
		return mat.DenseCopyOf(c.Offset)
	}
	dense := kernel.Mul(ctx, c.U, c.V.T())
	dense.Scale(-1, dense)
	if c.Offset != nil {
		dense.Add(dense, c.Offset)
	}
	return dense
}

type block = kernel.Block[float64]

// cost is a Cost as the solvers see it: rows on the longer side, no weightless
// rows or columns, each row of the offset lowered to start at zero, and huge
// offsets capped so that they do not drown the others in rounding error.
type cost struct {
	n, m         int
	u, v, offset block // Cols is zero where a term is absent.
	uNorm, vNorm []float64
	shift        []float64 // What was taken from each row of the offset.
	ceiling      float64   // The cap on the lowered offset.

	factorBound float64 // No entry of U·Vᵀ is larger.
	needed      float64 // Every row and column has an offset this small.
	largest     float64 // The largest finite lowered offset.
	forbids     bool

	full    block // Every entry, once materialise has run.
	colMins []float64
}

// at returns one entry in full precision.
func (c *cost) at(i, j int) float64 {
	if c.full.Cols > 0 {
		return c.full.Data[i*c.m+j]
	}
	var entry float64
	if c.offset.Cols > 0 {
		entry = min(c.lowered(i, j), c.ceiling)
	}
	if c.u.Cols > 0 {
		entry -= kernel.Dot(c.u.Row(i), c.v.Row(j))
	}
	return entry
}

func (c *cost) lowered(i, j int) float64 { return c.offset.Data[i*c.offset.Stride+j] - c.shift[i] }

func (c *cost) capped() bool { return c.forbids || c.largest > c.ceiling }

func (c *cost) cappedAt(i, j int) bool { return c.capped() && c.lowered(i, j) > c.ceiling }

func (c *cost) lopsided() bool { return c.n >= 256 && c.n >= 16*c.m && c.m <= 256 }

// magnitude bounds the absolute value of every entry.
func (c *cost) magnitude() float64 {
	if c.capped() {
		return c.factorBound + c.ceiling
	}
	return c.factorBound + c.largest
}

// survey measures the terms and rejects entries that are not numbers.
func (c *cost) survey(ctx context.Context) error {
	c.full.Cols, c.ceiling = 0, math.Inf(1)
	c.factorBound, c.needed, c.largest, c.forbids = 0, 0, 0, false
	if c.u.Cols > 0 {
		c.uNorm, c.vNorm = norms(ctx, c.uNorm, c.u), norms(ctx, c.vNorm, c.v)
		c.factorBound = slices.Max(c.uNorm) * slices.Max(c.vNorm)
		if !(c.factorBound < math.MaxFloat64) {
			return fmt.Errorf("%w: U or V holds NaN, or values whose products overflow", ErrInput)
		}
	}
	if c.offset.Cols == 0 {
		return nil
	}
	return c.surveyOffset()
}

func norms(ctx context.Context, dst []float64, b block) []float64 {
	dst = kernel.Resize(dst, b.Rows)
	kernel.Split(ctx, b.Rows, b.Cols/4, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			row := b.Row(i)
			dst[i] = math.Sqrt(kernel.Dot(row, row))
			if dst[i] < 1e-140 || dst[i] > 1e140 {
				dst[i] = floats.Norm(row, 2) // Slower, but its squares cannot leave the range.
			}
		}
	})
	return dst
}

func (c *cost) surveyOffset() error {
	c.shift, c.colMins = kernel.Resize(c.shift, c.n), kernel.Resize(c.colMins, 3*c.m)
	colMins, zeros, scratch := c.colMins[:c.m], c.colMins[c.m:2*c.m], c.colMins[2*c.m:]
	clear(zeros)
	for j := range colMins {
		colMins[j] = math.Inf(1)
	}
	var largest float64
	for i := range c.n {
		row := c.offset.Row(i)
		least := kernel.SubMin(scratch, row, zeros)
		if math.IsInf(least, 1) {
			least = 0
		}
		c.shift[i] = least
		for j, x := range row {
			x -= least
			if x < colMins[j] {
				colMins[j] = x
			}
			if x <= largest {
				continue
			}
			if math.IsNaN(x) || math.IsInf(least, -1) {
				return fmt.Errorf("%w: Offset holds NaN or -Inf", ErrInput)
			}
			if math.IsInf(x, 1) {
				c.forbids = true
			} else {
				largest = x
			}
		}
	}
	c.largest = largest
	for _, x := range colMins {
		if x <= largest {
			c.needed = max(c.needed, x)
		}
	}
	return nil
}

// headroom is how far above the entries known to matter the cap is set.
const headroom = 1 << 12

// highestCeiling leaves room for sums of capped entries.
const highestCeiling = math.MaxFloat64 / headroom

// setCeiling picks the first cap. Capping only lowers entries, so a plan that
// is optimal under it and avoids the capped entries is optimal without it.
func (c *cost) setCeiling(eps float64) {
	if c.offset.Cols == 0 {
		return
	}
	c.ceiling = min(headroom*max(c.needed, c.factorBound, eps), highestCeiling)
	if c.ceiling == 0 {
		c.raiseCeiling()
	}
}

// raiseCeiling lifts the cap well past the smallest entry that it was holding
// down, unless a chain of lower entries could be what outweighed the cap.
func (c *cost) raiseCeiling() {
	next, below := math.Inf(1), 0.0
	for i := range c.n {
		for j := range c.m {
			if x := c.lowered(i, j); x > c.ceiling {
				next = min(next, x)
			} else {
				below = max(below, x)
			}
		}
	}
	if math.IsInf(next, 1) || float64(c.m)*(below+2*c.factorBound) > c.ceiling {
		next = cmp.Or(c.ceiling, 1)
	}
	c.ceiling, c.full.Cols = min(headroom*next, highestCeiling), 0
}

// materialise stores every entry in c.full.
func (c *cost) materialise(ctx context.Context) {
	c.full.Reshape(c.n, c.m)
	subtractFromOffset := func(lo, hi int) {
		for i := lo; i < hi; i++ {
			row := c.full.Row(i)
			if c.offset.Cols == 0 {
				floats.Scale(-1, row)
				continue
			}
			for j, x := range c.offset.Row(i) {
				if x -= c.shift[i]; x > c.ceiling {
					x = c.ceiling
				}
				row[j] = x - row[j]
			}
		}
	}
	if c.u.Cols > 0 {
		kernel.MulRows(ctx, c.full, c.u, c.v, subtractFromOffset)
		return
	}
	clear(c.full.Data)
	kernel.Split(ctx, c.n, c.m, subtractFromOffset)
}
