package ot

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"coot/internal/kernel"
)

// side is the rows or the columns that carry weight.
type side struct {
	total             int
	index             []int // Each one's place in the caller's numbering.
	weights           []float64
	rowMajor, factors block
}

func (s *side) keep(weights []float64) {
	s.total, s.index, s.weights = len(weights), kernel.Resize(s.index, len(weights))[:0], weights[:0]
	for i, w := range weights {
		// Lighter weights vanish from any sum, and their products underflow.
		if w > 1e-60 {
			s.index, s.weights = append(s.index, i), append(s.weights, w)
		}
	}
}

func (s *side) whole() bool { return len(s.index) == s.total }

func (s *side) load(ctx context.Context, factor mat.Matrix) block {
	if factor == nil {
		return block{}
	}
	all := kernel.RowMajor(ctx, factor, &s.rowMajor)
	if s.whole() {
		return all
	}
	gatherRows(ctx, &s.factors, all, s.index)
	return s.factors
}

func gatherRows(ctx context.Context, dst *block, src block, indices []int) {
	dst.Reshape(len(indices), src.Cols)
	kernel.Split(ctx, len(indices), src.Cols, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			copy(dst.Row(i), src.Row(indices[i]))
		}
	})
}

// layout translates between the caller's problem and the solvers', which has
// positive weights and at least as many rows as columns.
type layout struct {
	rows, cols       side
	flipped          bool
	rowMajor, offset block
}

// arrange takes over a and b.
func (l *layout) arrange(a, b []float64) {
	l.rows.keep(a)
	l.cols.keep(b)
	if l.flipped = len(l.rows.index) < len(l.cols.index); l.flipped {
		l.rows, l.cols = l.cols, l.rows
	}
}

func (l *layout) load(ctx context.Context, from Cost, c *cost) error {
	n, m := l.rows.total, l.cols.total
	if l.flipped {
		n, m = m, n
	}
	if err := from.checkShape(n, m); err != nil {
		return err
	}
	var offset mat.Matrix = from.Offset
	if l.flipped {
		from.U, from.V, offset = from.V, from.U, mat.Transpose{Matrix: offset}
	}
	c.n, c.m = len(l.rows.index), len(l.cols.index)
	c.u, c.v, c.offset = l.rows.load(ctx, from.U), l.cols.load(ctx, from.V), block{}
	if from.Offset == nil {
		return nil
	}
	c.offset = kernel.RowMajor(ctx, offset, &l.rowMajor)
	if l.rows.whole() && l.cols.whole() {
		return nil
	}
	l.offset.Reshape(c.n, c.m)
	for i, row := range l.rows.index {
		src, dst := c.offset.Row(row), l.offset.Row(i)
		for j, col := range l.cols.index {
			dst[j] = src[col]
		}
	}
	c.offset = l.offset
	return nil
}

// restore renumbers a plan for the caller.
func (l *layout) restore(p Plan) Plan {
	if !l.rows.whole() || !l.cols.whole() {
		if p.dense != nil {
			whole := mat.NewDense(l.rows.total, l.cols.total, nil)
			for e := range p.All() {
				whole.Set(l.rows.index[e.Row], l.cols.index[e.Col], e.Mass)
			}
			p.dense = whole
		}
		for k, e := range p.entries {
			p.entries[k] = Entry{l.rows.index[e.Row], l.cols.index[e.Col], e.Mass}
		}
		p.rows, p.cols = l.rows.total, l.cols.total
	}
	p.flipped = l.flipped
	return p
}
