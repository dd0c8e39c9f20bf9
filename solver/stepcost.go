package solver

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"coot/internal/kernel"
	"coot/solver/ot"
)

// Cost returns the loss's part of the linear cost of the plan along axis while
// the other plan stays fixed, up to terms that depend only on the row or only on
// the column. It is valid until the next step or call for that axis.
func (d *Descent) Cost(ctx context.Context, axis Axis) (ot.Cost, error) {
	if d.problem.Loss.factorises() {
		return d.factorCost(ctx, axis), nil
	}
	sums, err := d.powerCost(ctx, axis)
	return ot.Cost{Offset: sums}, err
}

// factorCost writes the cost as −(X·Q)·Yᵀ or −X·(Y·Qᵀ)ᵀ, whichever
// takes less work.
func (d *Descent) factorCost(ctx context.Context, axis Axis) ot.Cost {
	other := d.sides[axis.Other()].plan
	x, y := &d.x.views[axis], &d.y.views[axis]
	n, m := len(x.means), len(y.means)
	cost := ot.Cost{U: x.factor, V: y.factor}
	if other.IsProduct() {
		// The centred entries average to zero, which leaves only the means.
		cost.U, cost.V = mat.NewDense(n, 1, x.means), mat.NewDense(m, 1, y.means)
		return cost
	}
	carry := func(plan ot.Plan, t *table) mat.Matrix {
		rank, _ := plan.Dims()
		v := &t.views[axis]
		v.carried.Reshape(rank+1, len(v.means))
		v.carrier.MulInto(ctx, kernel.Wrap(v.carried.Slice(0, rank)), plan, t.views[axis.Other()].entries)
		copy(v.carried.Row(rank), v.means)
		return kernel.Wrap(v.carried).T()
	}
	colsX, colsY := other.Dims()
	if stored := other.Stored(); n*(stored+m*colsY) <= m*(stored+n*colsX) {
		cost.U = carry(other.Transpose(), &d.x)
	} else {
		cost.V = carry(other, &d.y)
	}
	return cost
}

// checkCostFits refuses an n×m step whose cost must be stored and cannot be.
func checkCostFits(loss Loss, n, m int) error {
	if err := ot.CheckMemory(n, m, 2); err != nil && !loss.factorises() {
		return fmt.Errorf("the loss %v: %w; use the squared loss or a smaller matrix", loss, err)
	}
	return nil
}

// powerCost sums |x − y|^p over the other plan's entries, a batch at a time.
func (d *Descent) powerCost(ctx context.Context, axis Axis) (*mat.Dense, error) {
	const batchSize = 256
	s, p := &d.sides[axis], d.problem.Loss.power()
	x, y := kernel.View(d.x.views[axis.Other()].entries), kernel.View(d.y.views[axis.Other()].entries)
	n, m := x.Cols, y.Cols
	if err := checkCostFits(d.problem.Loss, n, m); err != nil {
		return nil, err
	}
	s.scratch.Reshape(n, m)
	clear(s.scratch.Data)
	batch := make([]ot.Entry, 0, batchSize)
	flush := func() {
		if p == 1 {
			d.addAbsolute(ctx, s.scratch, x, y, batch, d.x.views[axis].heaviest())
		} else {
			addPowers(ctx, s.scratch, x, y, batch, p)
		}
		batch = batch[:0]
	}
	for e := range d.sides[axis.Other()].plan.All() {
		if len(batch) == batchSize {
			if flush(); ctx.Err() != nil {
				break
			}
		}
		batch = append(batch, e)
	}
	flush()
	return kernel.Wrap(s.scratch), ctx.Err()
}

func (d *Descent) addAbsolute(ctx context.Context, sums, x, y block, batch []ot.Entry, heaviest int) {
	if len(batch) == 0 {
		return
	}
	left, right := &d.gathered[0], &d.gathered[1]
	left.Reshape(len(batch), x.Cols)
	right.Reshape(len(batch), y.Cols)
	for k, e := range batch {
		// Measuring from a common origin keeps an offset out of the rounding.
		origin := x.Row(e.Row)[heaviest]
		weigh := func(dst, src []float64) {
			for i, value := range src {
				dst[i] = e.Mass * (value - origin)
			}
		}
		weigh(left.Row(k), x.Row(e.Row))
		weigh(right.Row(k), y.Row(e.Col))
	}
	kernel.AddAbsDiff(ctx, kernel.Wrap(sums), kernel.Wrap(*left).T(), kernel.Wrap(*right))
}

func addPowers(ctx context.Context, sums, x, y block, batch []ot.Entry, p float64) {
	kernel.Split(ctx, sums.Rows, 4*len(batch)*sums.Cols, func(lo, hi int) {
		powers := make([]float64, sums.Cols)
		for i := lo; i < hi && ctx.Err() == nil; i++ {
			for _, e := range batch {
				kernel.LogGap(powers, y.Row(e.Col), x.Row(e.Row)[i])
				kernel.Exp(powers, powers, 0, p)
				kernel.Axpy(sums.Row(i), e.Mass, powers)
			}
		}
	})
}
