// Package assign solves small dense assignment problems by shortest augmenting
// paths. It needs almost no set-up, and as its dual value only rises, it can give
// up on a hopeless problem after a pass or two.
package assign

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"coot/internal/kernel"
)

// Solver holds the answer to the last problem and the scratch for the next.
type Solver struct {
	ColOf, RowOf []int
	// Optimal duals: cost[i,j] − U[i] − V[j] is never negative, and is zero on the
	// permutation. V is where the next solve starts from.
	U, V []float64
	Work float64 // Counts the entries read.

	// These are padded for the kernel, with columns that are never reached.
	distance, open, padded []float64
	path                   []visit
	from                   []int
}

// visit is a row on the search tree, with the column that it was reached by.
type visit struct {
	row, col     int
	reach, shift float64
}

// Resize prepares s for n×n problems, with zero duals.
func (s *Solver) Resize(n int) {
	width := (n + 3) &^ 3
	s.ColOf, s.RowOf, s.from = kernel.Resize(s.ColOf, n), kernel.Resize(s.RowOf, n), kernel.Resize(s.from, n)
	s.U, s.V, s.path = kernel.Resize(s.U, n), kernel.Resize(s.V, n), kernel.Resize(s.path, n+1)
	s.distance, s.open, s.padded = kernel.Resize(s.distance, width), kernel.Resize(s.open, width), kernel.Resize(s.padded, width)
	clear(s.V)
	clear(s.padded)
}

// Solve returns the least total of a permutation, left in ColOf, or +Inf if that
// exceeds cutoff. cost holds the rows in turn, and may hold +Inf.
func (s *Solver) Solve(cost []float64, cutoff float64) float64 {
	n, infinity := len(s.U), math.Inf(1)
	cutoff = min(cutoff, math.MaxFloat64)
	bound := s.reduce(cost)
	if !(bound <= cutoff) {
		return infinity
	}
	for i, j := range s.ColOf {
		if j < 0 {
			if bound += s.augment(cost, i, cutoff-bound); bound > cutoff {
				return infinity
			}
		}
	}
	var total float64
	for i, j := range s.ColOf {
		total, s.U[i] = total+cost[i*n+j], cost[i*n+j]-s.V[j]
	}
	if total > cutoff {
		return infinity
	}
	return total
}

// reduce gives every row and column a zero, matches those zeros greedily, and
// returns the dual value.
func (s *Solver) reduce(cost []float64) (bound float64) {
	n := len(s.U)
	s.Work += float64(n * (n + 16))
	slack, reduced, from := s.distance[:n], s.open[:n], s.from[:n]
	for j := range n {
		slack[j], s.ColOf[j], s.RowOf[j] = math.Inf(1), -1, -1
	}
	for i := range n {
		u := kernel.SubMin(reduced, cost[i*n:][:n], s.V)
		if math.IsInf(u, 1) {
			return u
		}
		s.U[i], bound = u, bound+u
		for j, x := range reduced {
			if x -= u; x < slack[j] {
				slack[j], from[j] = x, i
			}
		}
	}
	if math.IsInf(slices.Max(slack), 1) {
		return math.Inf(1)
	}
	floats.Add(s.V, slack)
	for j, i := range from {
		if s.ColOf[i] < 0 {
			s.ColOf[i], s.RowOf[j] = j, i
		}
	}
	return bound + floats.Sum(s.V)
}

// augment assigns a free row and returns the rise of the dual value, or +Inf if
// that would exceed room. A column that has been reached is closed by making its
// entry in open −Inf.
func (s *Solver) augment(cost []float64, free int, room float64) float64 {
	n := len(s.U)
	copy(s.open, s.V)
	for j := range s.distance {
		if s.distance[j] = math.Inf(1); j >= n {
			s.open[j] = math.Inf(-1)
		}
	}
	path := append(s.path[:0], visit{row: free, col: -1, shift: -s.U[free]})
	for {
		// A row's padding is the start of the next row, which the last ones lack.
		v := path[len(path)-1]
		row := cost[v.row*n:]
		if len(row) < len(s.distance) {
			row = s.padded
			copy(row, cost[v.row*n:][:n])
		}
		col := kernel.Relax(s.distance, row, s.open, v.shift)
		reach := s.distance[col]
		if reach > room || math.IsInf(reach, 1) {
			return math.Inf(1)
		}
		i := s.RowOf[col]
		if i < 0 {
			s.flip(cost, path, col)
			for _, v := range path[1:] {
				s.V[v.col] += v.reach - reach
			}
			return reach
		}
		s.Work += float64(2*(n-len(path)) + 8)
		s.distance[col], s.open[col] = math.Inf(1), math.Inf(-1)
		path = append(path, visit{i, col, reach, reach - (cost[i*n+col] - s.V[col])})
	}
}

// flip walks back from a free column to the free row, finding again the row that
// each column was reached from, and swaps the matches along the way.
func (s *Solver) flip(cost []float64, path []visit, col int) {
	for n := len(s.U); col >= 0; {
		at, least := 0, math.Inf(1)
		for k, v := range path {
			if through := cost[v.row*n+col] - s.V[col] + v.shift; through < least {
				at, least = k, through
			}
		}
		s.RowOf[col], s.ColOf[path[at].row] = path[at].row, col
		col, path = path[at].col, path[:at]
	}
}
