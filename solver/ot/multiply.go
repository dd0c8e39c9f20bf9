package ot

import (
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"coot/internal/kernel"
	"coot/internal/threads"
)

// Mul returns the product p·m, in O(non-zeros × columns of m) for a sparse plan.
func (p Plan) Mul(ctx context.Context, m *mat.Dense) *mat.Dense {
	rows, _ := p.Dims()
	dst := mat.NewDense(rows, m.RawMatrix().Cols, nil)
	p.MulInto(ctx, dst, m)
	return dst
}

// MulInto sets dst, which must have the right shape, to p·m.
func (p Plan) MulInto(ctx context.Context, dst, m *mat.Dense) {
	out, in := kernel.View(dst), kernel.View(m)
	if rows, cols := p.Dims(); out.Rows != rows || in.Rows != cols || in.Cols != out.Cols {
		panic(mat.ErrShape)
	}
	switch {
	case p.dense != nil && p.flipped:
		kernel.MulInto(ctx, dst, p.dense.T(), m)
	case p.dense != nil:
		kernel.MulInto(ctx, dst, p.dense, m)
	case p.a != nil:
		a, b := p.Marginals()
		mean := make([]float64, in.Cols)
		for j, weight := range b {
			kernel.Axpy(mean, weight, in.Row(j))
		}
		for i, weight := range a {
			floats.ScaleTo(out.Row(i), weight, mean)
		}
	default:
		for i := range out.Rows {
			clear(out.Row(i))
		}
		p.addProduct(ctx, out, in)
	}
}

// addProduct gives each task a range of output rows, at the price of reading the
// short list of entries once per task.
func (p Plan) addProduct(ctx context.Context, out, in kernel.Block[float64]) {
	tasks := min(1+len(p.entries)*in.Cols>>17, 1+in.Cols/32, 8)
	threads.For(ctx, tasks, func(t int) {
		lo, hi := out.Rows*t/tasks, out.Rows*(t+1)/tasks
		var batches [8]kernel.Batch
		for _, e := range p.entries {
			if p.flipped {
				e.Row, e.Col = e.Col, e.Row
			}
			switch {
			case e.Row < lo || e.Row >= hi:
			case in.Cols < 256:
				kernel.Axpy(out.Row(e.Row), e.Mass, in.Row(e.Col))
			default:
				batches[e.Row%len(batches)].Axpy(out.Row(e.Row), e.Mass, in.Row(e.Col))
			}
		}
		for k := range batches {
			batches[k].Flush()
		}
	})
}

// Carrier keeps the product of a changing plan with a fixed matrix. Between
// sparse plans that share most entries, it applies only their difference.
type Carrier struct {
	last    Plan // Holds its own copy of the entries.
	changes []Entry
	updates int
}

// Reset makes the next MulInto start afresh.
func (c *Carrier) Reset() { c.last.rows = 0 }

// MulInto sets dst to p·m. Unless the Carrier is new or Reset, dst and m must be
// as the last call left them.
func (c *Carrier) MulInto(ctx context.Context, dst *mat.Dense, p Plan, m *mat.Dense) {
	// Starting afresh now and then stops rounding error from building up.
	const mostUpdates = 32
	c.updates++
	if p.IsSparse() && !c.last.IsZero() && p.flipped == c.last.flipped && c.updates < mostUpdates && c.findChanges(p.entries) {
		change := p
		change.entries = c.changes
		change.addProduct(ctx, kernel.View(dst), kernel.View(m))
	} else {
		p.MulInto(ctx, dst, m)
		c.updates = 0
	}
	if c.Reset(); p.IsSparse() {
		p.entries = append(c.last.entries[:0], p.entries...)
		c.last = p
	}
}

// findChanges subtracts the last entries from now, and reports whether that
// leaves fewer.
func (c *Carrier) findChanges(now []Entry) bool {
	old, limit := c.last.entries, len(now)
	c.changes = kernel.Resize(c.changes, limit)[:0]
	for len(old)+len(now) > 0 && len(c.changes) < limit {
		var e Entry
		switch {
		case len(old) == 0 || len(now) > 0 && compareEntries(now[0], old[0]) < 0:
			e, now = now[0], now[1:]
		case len(now) == 0 || compareEntries(now[0], old[0]) > 0:
			e, old = Entry{old[0].Row, old[0].Col, -old[0].Mass}, old[1:]
		default:
			e, now, old = Entry{now[0].Row, now[0].Col, now[0].Mass - old[0].Mass}, now[1:], old[1:]
		}
		if e.Mass != 0 {
			c.changes = append(c.changes, e)
		}
	}
	return len(c.changes) < limit
}
