package bap

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"coot/internal/kernel"
)

// assignment solves small dense assignment problems by shortest augmenting
// paths. Its dual value only rises, so unlike a transport solver it can give up
// on a hopeless problem after a pass or two, which is what most nodes need.
type assignment struct {
	u, v              []float64 // Duals. v carries over to the next problem.
	colOf, rowOf      []int
	distance, reduced []float64
	from, open        []int
	work              *float64 // Counts the entries read.
}

func newAssignment(n int, work *float64) *assignment {
	return &assignment{u: make([]float64, n), v: make([]float64, n), distance: make([]float64, n), reduced: make([]float64, n),
		colOf: make([]int, n), rowOf: make([]int, n), from: make([]int, n), open: make([]int, n), work: work}
}

// solve returns the least total of a permutation, left in colOf, or +Inf if that
// exceeds cutoff. Costs are not negative and may be +Inf.
func (a *assignment) solve(cost []float64, cutoff float64) float64 {
	n := len(a.u)
	// Duals far above the totals that matter would only bring rounding error.
	if size := floats.Norm(a.v, math.Inf(1)); !(size <= 4*cutoff) || math.IsInf(cutoff, 1) {
		clear(a.v)
	}
	cutoff = min(cutoff, math.MaxFloat64)
	*a.work += float64(n * (n + 16))
	for j := range n {
		a.distance[j], a.colOf[j], a.rowOf[j] = math.Inf(1), -1, -1
	}
	var bound float64
	slack, from := a.distance, a.from[:len(a.distance)]
	for i := range n {
		row := cost[i*n:][:n]
		u := kernel.SubMin(a.reduced, row, a.v)
		if math.IsInf(u, 1) {
			return u
		}
		a.u[i], bound = u, bound+u
		for j, reduced := range a.reduced[:len(slack)] {
			if reduced -= u; reduced < slack[j] {
				slack[j], from[j] = reduced, i
			}
		}
	}
	floats.Add(a.v, slack)
	if bound += floats.Sum(a.v); bound > cutoff {
		return math.Inf(1)
	}
	for j, i := range from {
		if a.colOf[i] < 0 {
			a.colOf[i], a.rowOf[j] = j, i
		}
	}
	for i := range n {
		if a.colOf[i] < 0 {
			if bound += a.augment(cost, i, cutoff-bound); bound > cutoff {
				return math.Inf(1)
			}
		}
	}
	var total float64
	for i, j := range a.colOf {
		total, a.u[i] = total+cost[i*n+j], cost[i*n+j]-a.v[j]
	}
	if total > cutoff {
		return math.Inf(1)
	}
	return total
}

// augment assigns a free row and returns the rise of the dual value, or +Inf if
// that would exceed room.
func (a *assignment) augment(cost []float64, free int, room float64) float64 {
	n := len(a.u)
	distance, v, from := a.distance[:n], a.v[:n], a.from[:n]
	base, nearest := a.u[free], kernel.SubMin(distance, cost[free*n:][:n], v)
	for j := range n {
		a.open[j], from[j] = j, free
	}
	open, at, reach := a.open, slices.Index(distance, nearest), nearest
	for {
		if reach-base > room {
			return math.Inf(1)
		}
		col, last := open[at], len(open)-1
		open[at], open[last] = open[last], col
		open = open[:last]
		i := a.rowOf[col]
		if i < 0 {
			for _, j := range a.open[last:] {
				v[j] += distance[j] - reach
			}
			for col >= 0 {
				i = from[col]
				a.rowOf[col], a.colOf[i], col = i, col, a.colOf[i]
			}
			return reach - base
		}
		row := cost[i*n:][:n]
		offset := reach - (row[col] - v[col])
		reach = math.Inf(1)
		*a.work += float64(2*len(open) + 8)
		for k, j := range open {
			length := distance[j]
			if through := row[j] - v[j] + offset; through < length {
				length, distance[j], from[j] = through, through, i
			}
			if length < reach {
				reach, at = length, k
			}
		}
	}
}

// runnerUp returns the best permutation other than best, and its total, or +Inf
// if that exceeds cutoff.
func (a *assignment) runnerUp(cost []float64, best []int, cutoff, budget float64) (to []int, total float64) {
	total = math.Inf(1)
	for i, j := range best {
		if *a.work > budget {
			break
		}
		entry := &cost[i*len(best)+j]
		kept := *entry
		*entry = math.Inf(1)
		if value := a.solve(cost, min(cutoff, total)); value < total {
			to, total = slices.Clone(a.colOf), value
		}
		*entry = kept
	}
	return to, total
}
