package ot

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"coot/internal/assign"
	"coot/internal/kernel"
)

// exact solves unregularised transport. A good start comes from an earlier plan
// or an auction; only the simplex decides that a plan is optimal.
type exact struct {
	masses         masses
	support, flows []flow    // The last plan, and the one being built.
	lastCosts      []float64 // Of the support's pairs, under the new cost.
	startCosts     []float64
	plans          pair[[]Entry]
	order          []int32

	simplex
	auction auction
	filler  filler
	merged  merged
	direct  assign.Solver
	past    history
}

func (e *exact) solve(ctx context.Context, c *cost, a, b, duals []float64) (Result, error) {
	if e.masses.total == 0 {
		e.masses = newMasses(a, b)
	}
	cost, err := e.update(ctx, c, a, b, duals)
	if err != nil {
		return Result{}, err
	}
	entries := kernel.Resize(e.plans.next, c.n+c.m)[:0]
	for _, f := range e.support {
		entry := Entry{int(f.row), int(f.col), e.masses.share(f, a, b)}
		if e.masses.crumb(f, c) {
			cost -= entry.Mass * c.at(entry.Row, entry.Col)
		} else {
			entries = append(entries, entry)
		}
	}
	e.plans.next = entries
	return Result{Plan: Plan{rows: c.n, cols: c.m, entries: entries}, Cost: cost, Converged: true}, nil
}

// update replaces the support by an optimal plan for c, and returns its cost.
func (e *exact) update(ctx context.Context, c *cost, a, b, duals []float64) (cost float64, err error) {
	// On a narrow problem the whole product costs less than picking out entries.
	narrow, factorsOnly := c.n*c.m < 256*(c.n+c.m), c.offset.Cols == 0
	e.flows = kernel.Resize(e.flows, c.n+c.m)[:0]
	dropStale(duals, c.magnitude())
	switch {
	case factorsOnly && c.u.Cols == 1:
		cost = e.sortRankOne(c, duals)
	case factorsOnly && !narrow && e.merged.find(c):
		cost, err = e.solveMerged(ctx, c)
	case c.n == c.m && c.n <= mostAssigned && isUniform(e.masses.rows) && isUniform(e.masses.cols):
		cost = e.assignDirectly(ctx, c, duals)
	default:
		if narrow && c.u.Cols > 0 {
			c.materialise(ctx)
		}
		cost, err = e.runSimplex(ctx, c, a, b, duals)
	}
	if err == nil {
		floats.AddConst(-kernel.Dot(duals, b), duals)
		e.support, e.flows = e.flows, e.support
	}
	return cost, err
}

// sortRankOne solves the cost −u·vᵀ, whose best plan matches u and v in order.
func (e *exact) sortRankOne(c *cost, duals []float64) (cost float64) {
	e.order = kernel.Resize(e.order, c.n+c.m)
	rows, cols := argsort(e.order[:c.n], c.u), argsort(e.order[c.n:], c.v)
	e.filler.start(e.masses, e.flows)
	e.filler.pourInOrder(rows, cols, unlimited)
	e.flows = e.filler.flows
	last := e.flows[0].col
	duals[last] = 0
	for _, f := range e.flows {
		entry := c.at(int(f.row), int(f.col))
		cost += float64(f.mass) / float64(e.masses.total) * entry
		duals[f.col], last = duals[last]+entry-c.at(int(f.row), int(last)), f.col
	}
	sortFlows(e.flows)
	return cost
}

// mostAssigned is the size up to which matching rows one to one is faster without
// a shortlist.
const mostAssigned = 224

func (e *exact) assignDirectly(ctx context.Context, c *cost, duals []float64) float64 {
	c.materialise(ctx)
	s := &e.direct
	s.Resize(c.n)
	copy(s.V, duals)
	total := s.Solve(c.full.Data, math.Inf(1))
	copy(duals, s.V)
	for i, j := range s.ColOf {
		e.flows = append(e.flows, flow{int32(i), int32(j), e.masses.rows[i]})
	}
	tol := roundingError(max(floats.Norm(s.U, math.Inf(1)), floats.Norm(s.V, math.Inf(1))), c.m)
	e.keepLastIfOptimal(tol, func(_ int, f flow) float64 { return c.at(int(f.row), int(f.col)) - s.U[f.row] - s.V[f.col] })
	return total / float64(c.n)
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
	start := e.past.closest(c, e.support, duals)
	dropStale(duals, c.magnitude())
	s.build(ctx, c, duals)
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	e.lastCosts = e.price(ctx, e.lastCosts, e.support)
	costs := e.lastCosts
	if len(start) > 0 && &start[0] != &e.support[0] {
		e.startCosts = e.price(ctx, e.startCosts, start)
		costs = e.startCosts
	}
	const fewestBidders = 40 // Below this the simplex alone is faster.
	var bids []flow
	if c.m > 1 && c.n >= fewestBidders {
		if bids, err = e.auction.run(ctx, s, a, b, start, costs); err != nil {
			return 0, err
		}
	}
	if bids != nil || len(start) == 0 {
		start = e.greedyPlan(bids)
		e.startCosts = e.price(ctx, e.startCosts, start)
		costs = e.startCosts
	}
	e.tree.plant(c.n, c.m, start, costs, s.duals)
	if err := e.optimise(ctx); err != nil {
		return 0, err
	}
	floats.ScaleTo(duals, 1/s.scale, e.tree.duals)
	e.flows, cost = e.tree.flows(e.flows[:0])
	e.keepLastIfOptimal(e.tol, func(k int, f flow) float64 { return e.lastCosts[k] - e.tree.duals[f.col] - e.tree.rowDual(f.row) })
	e.past.add(c, e.flows, duals)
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

// keepLastIfOptimal goes back to the last plan if the optimal duals leave none of
// its pairs a reduced cost. That is what lets a descent come to rest on ties.
func (e *exact) keepLastIfOptimal(tol float64, reduced func(k int, f flow) float64) {
	for k, f := range e.support {
		if reduced(k, f) > 2*tol {
			return
		}
	}
	if len(e.support) > 0 {
		e.flows = append(e.flows[:0], e.support...)
	}
}

// greedyPlan fills the wanted pairs, then each row's best columns with room left.
func (e *exact) greedyPlan(wanted []flow) []flow {
	f, s := &e.filler, &e.list
	f.start(e.masses, e.flows)
	for _, w := range wanted {
		f.pour(w.row, w.col, unlimited)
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
			f.pour(i, best, unlimited)
		}
	}
	f.pourInOrder(s.all, s.all[:s.cost.m], unlimited)
	e.flows = f.flows
	return e.flows
}
