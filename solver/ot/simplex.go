package ot

import (
	"context"
	"math"
	"sync/atomic"
)

// optimise pivots until no pair at all has a negative reduced cost: first on
// the shortlist, then on whatever a scan of the doubtful rows turns up.
func (e *exact) optimise(ctx context.Context) error {
	t, s := &e.tree, &e.list
	for {
		if err := e.pivotOnShortlist(ctx); err != nil {
			return err
		}
		// Twice the pivots' tolerance, so that anything found here will enter.
		tol := 2 * e.tol
		s.moveDuals(t.duals)
		doubtful := e.doubtful[:0]
		for i, floor := range s.floors {
			if floor < t.rowDual(int32(i))-tol {
				doubtful = append(doubtful, int32(i))
			}
		}
		e.doubtful = doubtful
		tune.Passes++
		tune.Rescans += len(doubtful)
		var improvable atomic.Bool
		s.scan(ctx, doubtful, false, func(i int32, row []float32, sc *scanner) {
			level := t.rowDual(i) - tol
			if e.improves(i, tol) || s.floors[i] < level && s.settle(i, row, sc, level) {
				improvable.Store(true)
			}
		})
		if err := ctx.Err(); err != nil || !improvable.Load() {
			return err
		}
	}
}

// arc is a listed pair that may soon enter the basis.
type arc struct {
	row, col int32
	place    int32 // In the row's list; none once cost is exact and not a bound.
	cost     float64
}

// pivotOnShortlist pivots until no listed pair improves the plan. Most are far
// from doing so, so it works on the closest and checks the rest now and then.
func (e *exact) pivotOnShortlist(ctx context.Context) error {
	e.tol = e.tree.tolerance()
	for {
		all := e.activate()
		pivoted, err := e.pivotOnActive(ctx)
		if !pivoted || err != nil {
			return err
		}
		used := e.tol
		if e.tol = e.tree.tolerance(); all && used < 2*e.tol {
			return nil
		}
	}
}

// activate collects every listed pair whose reduced cost may be negative, and
// the next closest. It reports whether that was all of them.
func (e *exact) activate() (all bool) {
	t, s := &e.tree, &e.list
	limit := e.activeLimit()
	active, duals := e.active[:0], t.duals
	if active == nil {
		active = make([]arc, 0, min(len(s.candidates), 6*len(s.all)+tune.Keep))
	}
	for _, i := range s.all {
		list, level := s.list(i), t.rowDual(i)+limit
		home := t.nodes[t.m+i].parent
		if math.IsInf(limit, 1) {
			home = none // Keep it for when the row has moved on.
		}
		for k, c := range list {
			if bound := float64(c.bound); bound-duals[c.col] < level && c.col != home {
				active = append(active, arc{i, c.col, int32(k), bound})
			}
		}
	}
	e.active = active
	return math.IsInf(limit, 1)
}

// activeLimit is a reduced cost below which lie, going by a sample of rows, the
// negative ones, as many again, and a few per column.
func (e *exact) activeLimit() float64 {
	t, s := &e.tree, &e.list
	if len(s.candidates) < tune.Keep {
		return math.Inf(1)
	}
	var byExponent [64]int
	negative, stride := 0, 1+len(s.all)/128
	for i := int32(0); int(i) < len(s.all); i += int32(stride) {
		dual, home := t.rowDual(i), t.nodes[t.m+i].parent
		for _, c := range s.list(i) {
			if reduced := float64(c.bound) - t.duals[c.col] - dual; reduced > 0 {
				byExponent[min(max(int(math.Float64bits(reduced)>>52)-1023+56, 0), 63)]++
			} else if c.col != home {
				negative++
			}
		}
	}
	wanted := int(tune.Near*float64(t.m))/stride + int(tune.Wide*float64(negative))/2 + 4
	for k, count := range byExponent {
		if wanted -= count; wanted <= 0 {
			return math.Ldexp(1, k-55)
		}
	}
	return math.Inf(1)
}

// pivotOnActive goes round the active pairs, entering the best of each block,
// until a whole lap finds none.
func (e *exact) pivotOnActive(ctx context.Context) (pivoted bool, err error) {
	t, active := &e.tree, e.active
	block := 8 + int(math.Sqrt(float64(t.m))*tune.Block)
	for at, quiet, pivots := 0, 0, 0; quiet < len(active); {
		part := active[at:min(at+block, len(active))]
		if at += len(part); at == len(active) {
			at = 0
		}
		tune.Priced += len(part)
		best := e.mostNegative(part)
		if best == nil {
			quiet += len(part)
			continue
		}
		if quiet = 0; e.refine(best) >= -e.tol {
			continue
		}
		t.pivot(best.row, best.col, best.cost)
		if pivoted, pivots = true, pivots+1; pivots%len(t.nodes) == 0 {
			e.tol = max(e.tol, t.tolerance()) // The duals may have outgrown it.
		}
		if pivots%1024 == 0 && ctx.Err() != nil {
			break
		}
	}
	return pivoted, ctx.Err()
}

// mostNegative trusts a bound that is clearly negative, so that only the pair
// chosen needs its exact cost.
func (e *exact) mostNegative(arcs []arc) (best *arc) {
	least, duals, rows := -e.tol, e.tree.duals, e.tree.nodes[e.tree.m:]
	for k := range arcs {
		a := &arcs[k]
		row := &rows[a.row]
		reduced := (a.cost - duals[a.col]) - (row.cost - duals[row.parent])
		if reduced >= least {
			continue
		}
		if a.place != none && reduced > -e.list.blur {
			if reduced = e.refine(a); reduced >= least {
				continue
			}
		}
		best, least = a, reduced
	}
	return best
}

// refine gives a its exact cost and returns its reduced cost.
func (e *exact) refine(a *arc) float64 {
	if a.place != none {
		a.cost, a.place = e.listedCost(a.row, int(a.place)), none
	}
	return (a.cost - e.tree.duals[a.col]) - e.tree.rowDual(a.row)
}

// listedCost returns the exact cost of row i's k-th listed pair, from the basis
// if it is there.
func (e *exact) listedCost(i int32, k int) float64 {
	t, s := &e.tree, &e.list
	row, j := t.m+i, s.list(i)[k].col
	switch {
	case t.nodes[row].parent == j:
		return t.nodes[row].cost
	case t.nodes[j].parent == row:
		return t.nodes[j].cost
	}
	return s.exactAt(i, k)
}

// improves reports whether a listed pair of row i has a reduced cost below −tol.
func (e *exact) improves(i int32, tol float64) bool {
	duals, level := e.tree.duals, e.tree.rowDual(i)-tol
	for k, c := range e.list.list(i) {
		if g := duals[c.col]; float64(c.bound)-g < level && e.listedCost(i, k)-g < level {
			return true
		}
	}
	return false
}
