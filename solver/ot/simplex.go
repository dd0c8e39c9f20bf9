package ot

import (
	"context"
	"math"
	"math/bits"
	"sync/atomic"

	"coot/internal/kernel"
)

// simplex is the network simplex method, priced on a shortlist.
type simplex struct {
	tree     tree
	list     shortlist
	tol      float64 // A reduced cost above −tol may be only rounding error.
	active   []arc
	doubtful []int32
	levels   []float32
	masks    []uint32
}

// optimise pivots until no pair at all has a negative reduced cost: first on
// the shortlist, then on whatever a scan of the doubtful rows turns up.
func (x *simplex) optimise(ctx context.Context) error {
	t, s := &x.tree, &x.list
	for {
		if err := x.pivotOnShortlist(ctx); err != nil {
			return err
		}
		// Twice the pivots' tolerance, so that anything found here will enter.
		tol := 2 * x.tol
		s.moveDuals(t.duals)
		doubtful := x.doubtful[:0]
		for i, floor := range s.floors {
			if floor < t.rowDual(int32(i))-tol {
				doubtful = append(doubtful, int32(i))
			}
		}
		x.doubtful = doubtful
		var improvable atomic.Bool
		s.scan(ctx, doubtful, false, func(i int32, row []float32, sc *scanner) {
			level := t.rowDual(i) - tol
			if x.improves(i, tol) || s.floors[i] < level && s.settle(i, row, sc, level) {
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
func (x *simplex) pivotOnShortlist(ctx context.Context) error {
	x.tol = x.tree.tolerance()
	for {
		all := x.activate()
		// A crowd of active pairs thins out fast, and complete lists are cheap to sift again.
		oneLap := !all && x.list.complete() && len(x.active) > 2*len(x.tree.nodes)
		pivoted, err := x.pivotOnActive(ctx, oneLap)
		if !pivoted || err != nil {
			return err
		}
		used := x.tol
		if x.tol = x.tree.tolerance(); all && used < 2*x.tol {
			return nil
		}
	}
}

// activate collects every listed pair whose reduced cost may be negative, and
// the next closest. It reports whether that was all of them.
func (x *simplex) activate() (all bool) {
	t, s := &x.tree, &x.list
	limit := x.activeLimit()
	all, active := math.IsInf(limit, 1), x.active[:0]
	rows := t.nodes[t.m:t.root]
	if s.complete() {
		x.levels, x.masks = kernel.Resize(x.levels, len(rows)), kernel.Resize(x.masks, len(rows))
		for i := range x.levels {
			x.levels[i] = above(t.rowDual(int32(i)) + limit)
		}
		s.setPrices(t.duals)
		kernel.MaskRows(x.masks, s.stored.Data, s.prices, x.levels)
	}
	for i := range int32(len(rows)) {
		var mask uint64
		home := rows[i].parent
		if !s.complete() {
			mask = under(s.list(i), t.duals, t.rowDual(i)+limit)
		} else if mask = uint64(x.masks[i]); !all {
			mask &^= 1 << (home & 63)
		}
		for ; mask != 0; mask &= mask - 1 {
			k := bits.TrailingZeros64(mask)
			if c := s.list(i)[k]; c.col != home || all {
				active = append(active, arc{i, c.col, int32(k), float64(c.bound)})
			}
		}
	}
	x.active = active
	return all
}

// under marks the candidates whose bound less dual is below level. Inlining it
// would push its loop out of registers.
//
//go:noinline
func under(list []candidate, duals []float64, level float64) (mask uint64) {
	for _, c := range list {
		mask = mask>>1 | math.Float64bits(float64(c.bound)-duals[c.col]-level)&(1<<63)
	}
	return mask >> (64 - len(list))
}

// activeLimit is a reduced cost below which lie, going by a sample of rows, the
// negative ones, as many again, and a few per column.
func (x *simplex) activeLimit() float64 {
	t, s := &x.tree, &x.list
	const few = 500
	if len(s.candidates) < few {
		return math.Inf(1)
	}
	var byExponent [64]int
	negative, stride := 0, 1+len(s.all)/48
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
	wanted := 4*int(t.m)/stride + 3*negative/2 + 4
	for k, count := range byExponent {
		if wanted -= count; wanted <= 0 {
			return math.Ldexp(1, k-55)
		}
	}
	return math.Inf(1)
}

// pivotOnActive goes round the active pairs, entering the best of each block,
// until a whole lap finds none, or for only one lap.
func (x *simplex) pivotOnActive(ctx context.Context, oneLap bool) (pivoted bool, err error) {
	t, active := &x.tree, x.active
	block := 8 + int(3*math.Sqrt(float64(t.m)))
	for at, quiet, pivots := 0, 0, 0; quiet < len(active); {
		part := active[at:min(at+block, len(active))]
		if at += len(part); at == len(active) {
			if at = 0; oneLap && pivoted {
				break
			}
		}
		best := x.mostNegative(part)
		if best == nil {
			quiet += len(part)
			continue
		}
		if quiet = 0; x.refine(best) >= -x.tol {
			continue
		}
		t.pivot(best.row, best.col, best.cost)
		if pivoted, pivots = true, pivots+1; pivots%len(t.nodes) == 0 {
			x.tol = max(x.tol, t.tolerance()) // The duals may have outgrown it.
		}
		if pivots%1024 == 0 && ctx.Err() != nil {
			break
		}
	}
	return pivoted, ctx.Err()
}

// mostNegative trusts a bound that is clearly negative, so that only the pair
// chosen needs its exact cost.
func (x *simplex) mostNegative(arcs []arc) (best *arc) {
	least, duals, rows := -x.tol, x.tree.duals, x.tree.nodes[x.tree.m:]
	for k := range arcs {
		a := &arcs[k]
		row := &rows[a.row]
		reduced := (a.cost - duals[a.col]) - (row.cost - duals[row.parent])
		if reduced >= least {
			continue
		}
		if a.place != none && reduced > -x.list.blur {
			if reduced = x.refine(a); reduced >= least {
				continue
			}
		}
		best, least = a, reduced
	}
	return best
}

// refine gives a its exact cost and returns its reduced cost.
func (x *simplex) refine(a *arc) float64 {
	if a.place != none {
		a.cost, a.place = x.listedCost(a.row, int(a.place)), none
	}
	return (a.cost - x.tree.duals[a.col]) - x.tree.rowDual(a.row)
}

// listedCost returns the exact cost of row i's k-th listed pair, from the basis
// if it is there.
func (x *simplex) listedCost(i int32, k int) float64 {
	t, s := &x.tree, &x.list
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
func (x *simplex) improves(i int32, tol float64) bool {
	duals, level := x.tree.duals, x.tree.rowDual(i)-tol
	for k, c := range x.list.list(i) {
		if g := duals[c.col]; float64(c.bound)-g < level && x.listedCost(i, k)-g < level {
			return true
		}
	}
	return false
}
