package ot

import (
	"context"
	"math"

	"coot/internal/kernel"
)

// auction finds near-optimal duals and pairs to start the simplex from. Rows
// become equal bidders and columns become seats, which is only approximate
// unless the weights divide evenly.
type auction struct {
	list    *shortlist
	bidders []bidder
	seats   []seat  // Each column's seats form a heap, lowest bid first.
	first   []int32 // Column j has seats first[j] to first[j+1].
	even    bool

	queue, next, waiting, stale []int32
	isStale                     []bool
	won                         []flow
}

type bidder struct {
	row, col int32
}

type seat struct {
	bid   float64
	owner int32
}

// divide splits the weights into equal parts, carrying remainders forward.
func (u *auction) divide(a, b []float64) {
	n, m := len(a), len(b)
	parts := n
	uniform := isUniform(a)
	u.even = uniform && isUniform(b) && n%m == 0
	if !u.even && (!uniform || n < 4*m) {
		parts = 3 * n
	}
	u.bidders = kernel.Resize(u.bidders, parts)[:0]
	var sum float64
	for i, w := range a {
		sum += w
		for len(u.bidders) < min(parts, int(sum*float64(parts)+0.5)) {
			u.bidders = append(u.bidders, bidder{row: int32(i)})
		}
	}
	sum, u.first = 0, make([]int32, m+1)
	for j, w := range b {
		sum += w
		// Every column needs a seat, or it would have no price.
		u.first[j+1] = min(max(u.first[j]+1, int32(sum*float64(parts)+0.5)), int32(parts-(m-1-j)))
	}
	u.seats, u.isStale = kernel.Resize(u.seats, parts), make([]bool, n)
}

func isUniform[T comparable](w []T) bool {
	for _, x := range w {
		if x != w[0] {
			return false
		}
	}
	return true
}

// run moves the shortlist's duals and returns the pairs won, or nil if the last
// plan is already close enough for the simplex.
func (u *auction) run(ctx context.Context, s *shortlist, a, b []float64, last []flow, lastCost []float64) ([]flow, error) {
	u.list = s
	if u.first == nil {
		u.divide(a, b)
	}
	spacing, gap := u.spacing(), u.gap(last, lastCost)
	closeEnough := 0.1
	if s.cost.lopsided() {
		closeEnough = 0.4 // Its pivots touch few nodes.
	}
	if len(last) > 0 && gap <= closeEnough*spacing {
		return nil, nil
	}
	// The steps shrink to a share of the spacing. Rounded weights repay less care.
	final := 0.02
	if !u.even {
		final = 0.3
	}
	for step := max(0.4*gap, 0.02*spacing, smallestStep); ; step /= 4 {
		if err := u.phase(ctx, step); err != nil {
			return nil, err
		}
		if step <= max(final*u.spacing(), smallestStep) {
			break
		}
	}
	u.won = kernel.Resize(u.won, len(u.bidders))[:0]
	for _, p := range u.bidders {
		if p.col != none {
			u.won = append(u.won, flow{row: p.row, col: p.col})
		}
	}
	return u.won, nil
}

// smallestStep is about the resolution of the rough costs.
const smallestStep = 0x1p-26

// best returns row i's best listed column, its cost less dual, and the runner-up's.
func (u *auction) best(i int32) (col int32, first, second float64) {
	list := u.list.list(i)
	low, next := twoLeast(list, u.list.duals)
	return list[low&placeMask].col, math.Float64frombits(low&^placeMask) - lift, math.Float64frombits(next&^placeMask) - lift
}

// Lifted above zero, values order like their bits, whose lowest can then carry
// a place in the list.
const (
	lift      = 16
	placeMask = 63
)

// twoLeast compiles without branches, but only if it is not inlined into code
// that loads from its result.
//
//go:noinline
func twoLeast(list []candidate, duals []float64) (low, next uint64) {
	low = math.Float64bits(math.Inf(1))
	next = low
	for k, c := range list {
		key := math.Float64bits(float64(c.bound)+lift-duals[c.col])&^placeMask | uint64(k)
		low, next = min(low, key), min(next, max(low, key))
	}
	return low, next
}

// spacing is the typical difference between a row's successive choices.
func (u *auction) spacing() float64 {
	s := u.list
	var sum, count float64
	for i := 0; i < len(s.floors); i += 1 + len(s.floors)/128 {
		_, first, second := u.best(int32(i))
		sum, count = sum+max(0, min(second, s.floors[i])-first), count+1
	}
	return sum / count
}

// gap estimates how far a plan is from optimal, by how much its rows would gain
// from their best columns at the present prices. With no plan, it pairs rows
// and columns blindly.
func (u *auction) gap(plan []flow, cost []float64) float64 {
	s := u.list
	var sum, mass float64
	add := func(f flow, cost float64) {
		_, first, _ := u.best(f.row)
		sum += float64(f.mass) * (cost - s.duals[f.col] - first)
		mass += float64(f.mass)
	}
	for k := 0; k < len(plan); k += 1 + len(plan)/1024 {
		add(plan[k], cost[k])
	}
	for k := 0; k < 256 && len(plan) == 0; k++ {
		f := flow{int32(k * s.cost.n / 256), int32(k * 7919 % s.cost.m), 1}
		add(f, s.exact(f.row, f.col))
		mass += 3
	}
	return sum / mass
}

// phase seats bidders within step of their best choices. It leaves out the last
// few, whose hunt for the last seats would take longer than all the rest.
func (u *auction) phase(ctx context.Context, step float64) error {
	s := u.list
	for j, dual := range s.duals {
		for k := u.first[j]; k < u.first[j+1]; k++ {
			u.seats[k] = seat{-dual, none}
		}
	}
	u.queue = u.queue[:0]
	for k := range u.bidders {
		u.bidders[k].col = none
		u.queue = append(u.queue, int32(k))
	}
	// Forbidden pairs can leave some bidders no seats once the weights are rounded,
	// and they would bid almost for ever. So the longer a phase, the more it leaves out.
	const usualBids = 48
	tail, bids := len(u.bidders)/1000, 0
	for len(u.queue) > tail {
		u.waiting, u.stale = u.waiting[:0], u.stale[:0]
		for len(u.queue) > 0 && len(u.queue)+len(u.waiting) > tail {
			u.next = u.next[:0]
			for _, k := range u.queue {
				u.bid(k, step)
			}
			if bids += len(u.queue); bids > usualBids*len(u.bidders) {
				tail, bids = 2*tail+1, 0
			}
			u.queue, u.next = u.next, u.queue
		}
		s.scan(ctx, u.stale, false, nil)
		if err := ctx.Err(); err != nil {
			return err
		}
		for _, i := range u.stale {
			u.isStale[i] = false
		}
		u.queue = append(u.queue, u.waiting...)
	}
	return nil
}

func (u *auction) bid(k int32, step float64) {
	s, p := u.list, &u.bidders[k]
	col, first, second := u.best(p.row)
	floor := s.floors[p.row]
	if first > floor+step+4*slop*(math.Abs(floor)+math.Abs(s.duals[col])) {
		u.waiting = append(u.waiting, k)
		if !u.isStale[p.row] {
			u.isStale[p.row], u.stale = true, append(u.stale, p.row)
		}
		return
	}
	p.col = col
	seats := u.seats[u.first[col]:u.first[col+1]]
	if loser := seats[0].owner; loser != none {
		u.bidders[loser].col, u.next = none, append(u.next, loser)
	}
	offer := seat{seats[0].bid + max(min(second, floor)-first, 0) + step, k}
	at := 0
	for child := 1; child < len(seats); at, child = child, 2*child+1 {
		var right int // Set apart so that it compiles without a branch.
		if seats[min(child+1, len(seats)-1)].bid < seats[child].bid {
			right = 1
		}
		child += right
		if offer.bid <= seats[child].bid {
			break
		}
		seats[at] = seats[child]
	}
	seats[at] = offer
	s.duals[col] = -seats[0].bid
}
