// Package bap solves the bilinear assignment problem, which is COOT between
// matrices of one shape under uniform weights, by branch and bound.
//
// It branches on the columns, so they should be the shorter side. Once all are
// paired, the rows are a linear assignment problem.
package bap

import (
	"context"
	"math"
	"math/big"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Problem asks for the permutations r and c that minimise the mean of
// Loss(X[i,k], Y[r(i),c(k)]) plus the means of RowPrior[i,r(i)] and ColPrior[k,c(k)].
type Problem struct {
	X, Y               *mat.Dense
	Loss               func(x, y float64) float64 // Never negative.
	Monge              bool                       // Matching two lists in sorted order minimises Loss.
	RowPrior, ColPrior *mat.Dense                 // Optional; +Inf forbids a pair.
	Resolution         float64                    // A loss this small is rounding error.
}

// Pair gives the partner in Y of each row and column of X.
type Pair struct {
	Rows, Cols []int
	total      float64
}

// Options says what to look for.
type Options struct {
	Start  []int   // A good allowed pairing of the columns.
	Budget float64 // The work allowed, in matrix entries read.
	Census bool    // Also count the optimal pairs and find the second best.
}

// Outcome is the best that a search met. If Proven, nothing else is better.
type Outcome struct {
	Best   Pair // No worse than Options.Start; empty if the problem is too large to begin.
	Proven bool
	Second Pair     // Empty if there is no other pair.
	Count  *big.Int // Nil unless proven and countable.
}

// mostEntries limits the cost matrices held, which are one for each column.
const mostEntries = 1 << 23

// Solve searches until it has a proof, the budget is spent or ctx ends.
func Solve(ctx context.Context, p Problem, opt Options) Outcome {
	n, d := p.X.Dims()
	if float64(n)*float64(n)*float64(d) > mostEntries {
		return Outcome{}
	}
	s := &search{ctx: ctx, Options: opt, tables: newTables(p), cols: make([]int, d), used: make([]bool, d),
		levels: make([]level, d+1)}
	s.rows = newAssignment(n, &s.work)
	s.best.total, s.second.total = math.Inf(1), math.Inf(1)
	for depth := range s.levels {
		s.levels[depth].cost = make([]float64, n*n)
	}
	copy(s.levels[0].cost, s.rowPrior)
	start := s.begin()
	s.branch(0, 0)
	out := Outcome{Best: s.best, Second: s.second, Proven: !s.stopped()}
	if start.total < s.best.total-s.tol(start.total) {
		out.Best, out.Second = start, s.best
	}
	if out.Proven && s.count != nil {
		out.Count = s.count.Mul(s.count, s.relabellings())
	}
	return out
}

type search struct {
	Options
	*tables
	ctx       context.Context
	work      float64
	cancelled bool

	rows   *assignment
	levels []level
	cols   []int  // The partners of the columns paired so far.
	used   []bool // By column of Y.

	cutoff       float64 // Totals above it are of no interest.
	best, second Pair
	count        *big.Int
}

// level is the state of the search after some number of columns are paired.
type level struct {
	cost                   []float64 // Between rows, from those columns.
	visits, bounded, freed float64
	rows, cols             *assignment
}

func (s *search) stopped() bool { return s.work > s.Budget || s.cancelled }

// tol is the difference up to which totals of this size tie.
func (s *search) tol(total float64) float64 {
	return 1e-12*total + s.Resolution*float64(s.n*s.d)
}

// begin solves the starting columns, which sets the first cutoff.
func (s *search) begin() Pair {
	cost := s.levels[s.d].cost
	copy(cost, s.rowPrior)
	var prior float64
	for k, l := range s.Start {
		s.addLosses(cost, cost, k, l)
		prior += s.colPrior[k*s.d+l]
	}
	start := Pair{Cols: s.Start, total: prior + s.rows.solve(cost, math.Inf(1))}
	start.Rows = slices.Clone(s.rows.ColOf)
	if s.cutoff = start.total - s.tol(start.total); s.Census {
		_, next := s.rows.runnerUp(cost, start.Rows, math.Inf(1), s.Budget)
		s.cutoff = prior + next + s.tol(prior+next)
	}
	return start
}

// branch tries each partner for the next column. prior is what the columns paired so far pay.
func (s *search) branch(depth int, prior float64) {
	if depth == s.d {
		s.leaf(prior)
		return
	}
	if s.d-depth > 2 {
		if s.cancelled = s.ctx.Err() != nil; s.hopeless(depth, prior) {
			return
		}
	}
	k := s.order[depth]
	for step := range s.d {
		// The start's own choice comes first, and equal columns are taken in order.
		l := (s.Start[k] + step) % s.d
		if s.used[l] || s.twin[l] >= 0 && !s.used[s.twin[l]] {
			continue
		}
		if next := prior + s.colPrior[k*s.d+l]; next <= min(s.cutoff, math.MaxFloat64) && !s.stopped() {
			s.work += s.addLosses(s.levels[depth+1].cost, s.levels[depth].cost, k, l)
			s.cols[k], s.used[l] = l, true
			s.branch(depth+1, next)
			s.used[l] = false
		}
	}
}

// hopeless reports whether a lower bound rules out every completion. Unrelated
// matrices defeat the bounds near the leaves, so a level that rarely pays for
// them only samples them.
func (s *search) hopeless(depth int, prior float64) bool {
	const leavesPerBound = 8
	at, left := &s.levels[depth], s.d-depth
	at.visits++
	if at.bounded > 16+at.visits/32 && at.freed*math.Gamma(float64(left+1)) < leavesPerBound*at.bounded {
		return false
	}
	if at.bounded++; at.rows == nil {
		at.rows, at.cols = newAssignment(s.n, &s.work), newAssignment(left, &s.work)
	}
	room := s.cutoff - prior
	// Either each free column may order the rows as it likes, or each row the free columns.
	free := at.cols.solve(s.freeColumns(depth, s.used), room)
	ruledOut := math.IsInf(free, 1) || math.IsInf(at.rows.solve(at.cost, room-free), 1)
	if !ruledOut && s.Monge {
		relaxed := s.levels[depth+1].cost
		s.work += s.addFreeRows(relaxed, at.cost, depth, s.used)
		ruledOut = math.IsInf(s.rows.solve(relaxed, room), 1)
	}
	if ruledOut {
		at.freed++
	}
	return ruledOut
}

func (s *search) leaf(prior float64) {
	cost := s.levels[s.d].cost
	total := prior + s.rows.solve(cost, s.cutoff-prior)
	if math.IsInf(total, 1) {
		return
	}
	pair, tol := Pair{slices.Clone(s.rows.ColOf), slices.Clone(s.cols), total}, s.tol(total)
	switch {
	case !s.Census:
		s.best, s.cutoff = pair, total-tol
	case total < s.best.total-tol:
		s.offerSecond(s.best)
		s.best, s.count = pair, s.rows.countOptimal(cost, tol)
		if l := slices.IndexFunc(s.twin, func(twin int) bool { return twin >= 0 }); l >= 0 {
			cols := slices.Clone(pair.Cols)
			cols[slices.Index(pair.Cols, l)], cols[slices.Index(pair.Cols, s.twin[l])] = s.twin[l], l
			s.offerSecond(Pair{pair.Rows, cols, total})
		}
		rows, next := s.rows.runnerUp(cost, pair.Rows, s.cutoff-prior, s.Budget)
		s.offerSecond(Pair{rows, pair.Cols, prior + next})
	case total <= s.best.total+tol && s.count != nil:
		if more := s.rows.countOptimal(cost, tol); more != nil {
			s.count.Add(s.count, more)
		} else {
			s.count = nil
		}
		fallthrough
	default:
		s.offerSecond(pair)
	}
}

func (s *search) offerSecond(p Pair) {
	if p.total < s.second.total {
		s.second, s.cutoff = p, min(s.cutoff, p.total+s.tol(p.total))
	}
}
