package audit

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"coot/internal/kernel"
	"coot/solver"
	"coot/solver/ot"
)

// tryExchanges finds, in each exact plan, the cheapest way for every row to trade
// partners with another. That names the row's runner-up, and the cheapest trade
// of all is the nearest rival.
func (a *auditor) tryExchanges(tallies [2]*tally) error {
	if !a.res.Samples.IsSparse() && !a.res.Features.IsSparse() {
		return nil
	}
	d, err := solver.NewDescent(a.ctx, a.p)
	if err != nil {
		return err
	}
	defer d.Close()
	d.SetPlan(solver.Samples, a.res.Samples)
	d.SetPlan(solver.Features, a.res.Features)
	for axis, prior := range []*mat.Dense{a.p.PriorSamples, a.p.PriorFeatures} {
		t := tallies[axis]
		if !t.plan.IsSparse() {
			continue
		}
		cost, err := d.Cost(a.ctx, solver.Axis(axis))
		if err != nil {
			return err
		}
		if traded, found := t.cheapestTrade(a.ctx, newPrices(a.ctx, cost, prior)); found {
			plans := [2]ot.Plan{a.res.Samples, a.res.Features}
			plans[axis] = traded
			if _, err := a.offer(solver.Start{Samples: plans[0], Features: plans[1]}); err != nil {
				return err
			}
		}
	}
	return a.ctx.Err()
}

// prices reads entries of a step's cost without ever forming all of it.
type prices struct {
	u, v    kernel.Block[float64]
	offsets []*mat.Dense
}

func newPrices(ctx context.Context, cost ot.Cost, prior *mat.Dense) (p prices) {
	if cost.U != nil {
		p.u, p.v = kernel.RowMajor(ctx, cost.U, new(kernel.Block[float64])), kernel.RowMajor(ctx, cost.V, new(kernel.Block[float64]))
	}
	p.offsets = slices.DeleteFunc([]*mat.Dense{cost.Offset, prior}, func(m *mat.Dense) bool { return m == nil })
	return p
}

func (p prices) at(i, j int) (price float64) {
	if p.u.Cols > 0 {
		price = -kernel.Dot(p.u.Row(i), p.v.Row(j))
	}
	for _, offset := range p.offsets {
		price += offset.At(i, j)
	}
	return price
}

// cheapestTrade pairs each row's main entry with each column's. On a large plan
// it looks at only some of the rows.
func (t *tally) cheapestTrade(ctx context.Context, p prices) (traded ot.Plan, found bool) {
	const budget = 2e10 // Multiplications.
	var held []ot.Entry
	var paid []float64
	for j, i := range t.plan.Transpose().Best() {
		if i >= 0 {
			held, paid = append(held, ot.Entry{Row: i, Col: j, Mass: t.plan.At(i, j)}), append(paid, p.at(i, j))
		}
	}
	stride := 1 + int(float64(len(t.partner))*float64(len(held))*float64(2*p.u.Cols+100)/budget)
	var first, second ot.Entry
	least := math.Inf(1)
	for i := 0; i < len(t.partner) && ctx.Err() == nil; i += stride {
		if t.partner[i] < 0 {
			continue
		}
		own := ot.Entry{Row: i, Col: t.partner[i], Mass: t.plan.At(i, t.partner[i])}
		price, cheapest, shared := p.at(i, own.Col), math.Inf(1), t.next[i] >= 0
		for k, other := range held {
			if other.Row == i || other.Col == own.Col {
				continue
			}
			extra := p.at(i, other.Col) + p.at(other.Row, own.Col) - price - paid[k]
			if extra < cheapest && !shared {
				cheapest, t.next[i] = extra, other.Col
			}
			if extra *= min(own.Mass, other.Mass); extra < least {
				least, first, second, found = extra, own, other, true
			}
		}
	}
	return trade(t.plan, first, second), found
}

// trade moves as much mass as it can from two entries to the other corners of their rectangle.
func trade(plan ot.Plan, a, b ot.Entry) ot.Plan {
	entries, mass := plan.Entries(), min(a.Mass, b.Mass)
	for _, change := range []ot.Entry{
		{Row: a.Row, Col: a.Col, Mass: -mass}, {Row: b.Row, Col: b.Col, Mass: -mass},
		{Row: a.Row, Col: b.Col, Mass: mass}, {Row: b.Row, Col: a.Col, Mass: mass},
	} {
		if at := slices.IndexFunc(entries, func(e ot.Entry) bool { return e.Row == change.Row && e.Col == change.Col }); at >= 0 {
			entries[at].Mass += change.Mass
		} else {
			entries = append(entries, change)
		}
	}
	n, m := plan.Dims()
	return ot.NewSparse(n, m, slices.DeleteFunc(entries, func(e ot.Entry) bool { return e.Mass == 0 }))
}
