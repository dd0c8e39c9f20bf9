package ot

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"coot/internal/kernel"
)

type Tuning struct {
	Rank, Room, Batch, MinCols                          int
	Near, Wide, Block, Start, Final, Factor, Skip, Tail float64
	Keep                                                int
	Visits, Pivots, Passes, Rescans, Priced             int
	Bids, ARescans, Batches, Phases                     int
	TBuild, TAuction, TScan, TSimplex                   time.Duration
	Gap                                                 float64
}

var tune = Tuning{Keep: 2000, Rank: 12, Room: 24, Batch: 1 << 17, Block: 2, Near: 3, Wide: 2, Start: 0.15, Final: 0.02, Factor: 5, Skip: 0.2, Tail: 0.001, MinCols: 40}
var Tune = &tune

// exact solves unregularised transport. A good start comes from the last plan,
// a sort or an auction; only the simplex decides that a plan is optimal.
type exact struct {
	masses           masses
	support          []flow // The last plan.
	costs, lastCosts []float64
	flows            []flow
	plans            pair[[]Entry]
	list             shortlist
	auction          auction
	filler           filler
	tree             tree
	doubtful         []int32
	active           []arc
	tol              float64 // A reduced cost above −tol may be only rounding error.
	order            []int32
}

func (e *exact) solve(ctx context.Context, c *cost, a, b, duals []float64) (Result, error) {
	if e.masses.total == 0 {
		e.masses = newMasses(a, b)
	}
	e.flows = kernel.Resize(e.flows, c.n+c.m)[:0]
	var cost float64
	if c.u.Cols == 1 && c.offset.Cols == 0 {
		cost = e.sortRankOne(c, duals)
	} else {
		var err error
		if cost, err = e.runSimplex(ctx, c, a, b, duals); err != nil {
			return Result{}, err
		}
	}
	floats.AddConst(-kernel.Dot(duals, b), duals)
	e.support, e.flows = e.flows, e.support
	entries := kernel.Resize(e.plans.next, c.n+c.m)[:0]
	for _, f := range e.support {
		if !e.masses.crumb(f) {
			entries = append(entries, Entry{int(f.row), int(f.col), e.masses.share(f, a, b)})
		}
	}
	e.plans.next = entries
	return Result{Plan: Plan{rows: c.n, cols: c.m, entries: entries}, Cost: cost, Converged: true}, nil
}

// sortRankOne solves the cost −u·vᵀ, whose best plan matches u and v in order.
func (e *exact) sortRankOne(c *cost, duals []float64) (cost float64) {
	e.order = kernel.Resize(e.order, c.n+c.m)
	rows, cols := argsort(e.order[:c.n], c.u), argsort(e.order[c.n:], c.v)
	e.filler.start(e.masses, e.flows)
	e.filler.pourInOrder(rows, cols)
	e.flows = e.filler.flows
	last := e.flows[0].col
	duals[last] = 0
	for _, f := range e.flows {
		entry := c.at(int(f.row), int(f.col))
		cost += float64(f.mass) / float64(e.masses.total) * entry
		duals[f.col], last = duals[last]+entry-c.at(int(f.row), int(last)), f.col
	}
	slices.SortFunc(e.flows, func(x, y flow) int { return int(cmp.Or(x.row-y.row, x.col-y.col)) })
	return cost
}

func argsort(order []int32, column block) []int32 {
	slices.SortFunc(sequence(order, len(order)), func(i, j int32) int {
		switch x, y := column.Data[int(i)*column.Stride], column.Data[int(j)*column.Stride]; {
		case x < y:
			return -1
		case x > y:
			return 1
		}
		return int(i - j)
	})
	return order
}

func (e *exact) runSimplex(ctx context.Context, c *cost, a, b, duals []float64) (cost float64, err error) {
	s := &e.list
	// Duals left by a much larger cost would only bring rounding error.
	if limit := 4 * c.magnitude(); slices.Max(duals)-slices.Min(duals) > limit {
		clear(duals)
	}
	t0 := time.Now()
	s.build(ctx, c, duals)
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	t1 := time.Now()
	e.lastCosts = e.price(ctx, e.lastCosts, e.support)
	start, costs := e.support, e.lastCosts
	var bids []flow
	if c.m > 1 && c.n >= tune.MinCols {
		if bids, err = e.auction.run(ctx, s, a, b, start, costs); err != nil {
			return 0, err
		}
	}
	if bids != nil || len(start) == 0 {
		start = e.greedyPlan(bids)
		e.costs = e.price(ctx, e.costs, start)
		costs = e.costs
	}
	t2 := time.Now()
	e.tree.plant(c.n, c.m, start, costs, s.duals)
	if err := e.optimise(ctx); err != nil {
		return 0, err
	}
	tune.TBuild += t1.Sub(t0)
	tune.TAuction += t2.Sub(t1)
	tune.TSimplex += time.Since(t2)
	floats.ScaleTo(duals, 1/s.scale, e.tree.duals)
	e.flows, cost = e.tree.flows(e.flows[:0])
	// Keeping a plan that ties for best is what lets a descent come to rest.
	if e.lastIsOptimal() {
		e.flows = append(e.flows[:0], e.support...)
	}
	return cost / float64(e.masses.total) / s.scale, nil
}

// price returns the exact cost of each flow's pair, in dst's memory.
func (e *exact) price(ctx context.Context, dst []float64, flows []flow) []float64 {
	dst = kernel.Resize(dst, len(flows))
	kernel.Split(ctx, len(flows), 8+e.list.cost.u.Cols/2, func(lo, hi int) {
		for k := lo; k < hi; k++ {
			dst[k] = e.list.exact(flows[k].row, flows[k].col)
		}
	})
	return dst
}

// lastIsOptimal reports whether the last plan uses only pairs that the optimal
// duals price at cost.
func (e *exact) lastIsOptimal() bool {
	t := &e.tree
	for k, f := range e.support {
		if e.lastCosts[k]-t.duals[f.col]-t.rowDual(f.row) > 2*e.tol {
			return false
		}
	}
	return len(e.support) > 0
}

// greedyPlan fills the wanted pairs, then each row's best columns with room left.
func (e *exact) greedyPlan(wanted []flow) []flow {
	f, s := &e.filler, &e.list
	f.start(e.masses, e.flows)
	for _, w := range wanted {
		f.pour(w.row, w.col)
	}
	for _, i := range s.all {
		for f.rows[i] > 0 {
			best, least := int32(none), math.Inf(1)
			for _, c := range s.list(i) {
				if reduced := float64(c.bound) - s.duals[c.col]; reduced < least && f.cols[c.col] > 0 {
					best, least = c.col, reduced
				}
			}
			if best == none {
				break
			}
			f.pour(i, best)
		}
	}
	f.pourInOrder(s.all, s.all[:s.cost.m])
	e.flows = f.flows
	return e.flows
}
