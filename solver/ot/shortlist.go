package ot

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"coot/internal/kernel"
	"coot/internal/threads"
)

// candidate is a column on a row's shortlist, with a lower bound on its cost.
type candidate struct {
	col   int32
	bound float32
}

// shortlist keeps each row's most promising columns, and a certificate that
// the others are no better than a floor.
type shortlist struct {
	rough
	rank, room int // About rank columns are listed per row, and at most room.
	candidates []candidate
	costs      []float64 // Beside candidates: the exact cost, or NaN until needed.
	counts     []int32
	floors     []float64 // cost − duals is at least this on every unlisted pair.
	duals      []float64 // The duals that the floors refer to.
	prices     []float32 // A lower bound on −duals, infinite in the padding.
	all        []int32
}

type scanner struct {
	kernel.Scanner
	rowBuffer
}

var scanners = sync.Pool{New: func() any { return new(scanner) }}

func (s *shortlist) list(i int32) []candidate {
	return s.candidates[int(i)*s.room:][:s.counts[i]]
}

// complete reports whether every column is listed, in order.
func (s *shortlist) complete() bool { return s.room == s.cost.m }

// setPrices brings the prices in line with the given duals.
func (s *shortlist) setPrices(duals []float64) {
	kernel.Narrow(s.prices[:len(duals)], duals, 0, -1, slop, math.Inf(1))
}

// above returns a limit that no rough sum reaches if its exact value is below level.
func above(level float64) float32 { return float32(level + slop*math.Abs(level) + 1e-37) }

// build lists every row of c afresh. duals are in the cost's own units.
func (s *shortlist) build(ctx context.Context, c *cost, duals []float64) {
	s.load(ctx, c)
	switch {
	case c.m <= kernel.Lanes:
		s.rank, s.room = c.m, c.m
	case c.m <= 256:
		s.rank, s.room = 8, 16
	case s.whole:
		s.rank, s.room = 12, 24
	default:
		s.rank, s.room = 24, 64 // Scans are dearer, so make each go further.
	}
	s.candidates, s.costs = kernel.Resize(s.candidates, c.n*s.room), kernel.Resize(s.costs, c.n*s.room)
	s.counts, s.floors = kernel.Resize(s.counts, c.n), kernel.Resize(s.floors, c.n)
	s.duals, s.prices = kernel.Resize(s.duals, c.m), kernel.Resize(s.prices, s.width)
	for j, g := range duals {
		s.duals[j] = g * s.scale
	}
	for j := c.m; j < s.width; j++ {
		s.prices[j] = float32(math.Inf(1))
	}
	s.all = sequence(s.all, c.n)
	s.scan(ctx, s.all, true, nil)
}

// sequence returns 0 to n-1 in dst's memory.
func sequence(dst []int32, n int) []int32 {
	dst = kernel.Resize(dst, n)
	for i := range dst {
		dst[i] = int32(i)
	}
	return dst
}

// moveDuals adopts new duals and weakens the floors to keep them true.
func (s *shortlist) moveDuals(duals []float64) {
	rise := -kernel.SubMin(s.duals, s.duals, duals)
	copy(s.duals, duals)
	for i := range s.floors {
		s.floors[i] -= rise
	}
}

// scan lists the given rows again under the current duals, then calls after,
// if any, on each while its rough row is at hand.
func (s *shortlist) scan(ctx context.Context, rows []int32, first bool, after func(i int32, row []float32, sc *scanner)) {
	if len(rows) == 0 {
		return
	}
	s.setPrices(s.duals)
	compute, batch := first || !s.whole, max(8, 1<<18/(s.width+128))
	if compute && s.factored() {
		batch = 48
		if !s.whole {
			batch = max(8, min(24, (len(rows)+15)/16*8))
		}
	}
	threads.For(ctx, (len(rows)+batch-1)/batch, func(t int) {
		if ctx.Err() != nil {
			return
		}
		sc := scanners.Get().(*scanner)
		defer scanners.Put(sc)
		part := rows[t*batch : min(len(rows), (t+1)*batch)]
		computed := s.stored
		if compute {
			computed = s.compute(part, &sc.rowBuffer)
		}
		for k, i := range part {
			if !compute {
				k = int(i)
			}
			s.relist(i, computed.Row(k), sc)
			if after != nil {
				after(i, computed.Row(k), sc)
			}
		}
	})
}

func (s *shortlist) relist(i int32, row []float32, sc *scanner) {
	list := s.candidates[int(i)*s.room:][:0]
	s.floors[i] = math.Inf(1)
	if s.complete() {
		for j, bound := range row[:s.room] {
			list = append(list, candidate{int32(j), bound})
		}
	} else {
		limit := kernel.Cutoff(row, s.prices, s.rank)
		cols := sc.Below(row, s.prices, limit)
		if len(cols) > s.room {
			slices.SortFunc(cols, func(j, k int32) int { return cmp.Compare(row[j]+s.prices[j], row[k]+s.prices[k]) })
			cols, limit = cols[:s.room], row[cols[s.room]]+s.prices[cols[s.room]]
		}
		for _, j := range cols {
			list = append(list, candidate{j, row[j]})
		}
		if len(list) < s.rank/2 {
			list = s.appendTies(list, i, row, limit)
		}
		s.floors[i] = float64(limit) - slop*math.Abs(float64(limit))
	}
	s.counts[i] = int32(len(list))
	costs := s.costs[int(i)*s.room:][:len(list)]
	for k := range costs {
		costs[k] = math.NaN()
	}
}

// appendTies tops up a list with columns level with the limit. Each row starts
// at a different place, or equal rows would all chase the same few columns.
func (s *shortlist) appendTies(list []candidate, i int32, row []float32, limit float32) []candidate {
	m := s.cost.m
	j := int(i) * m / s.cost.n
	for range m {
		if row[j]+s.prices[j] == limit {
			if list = append(list, candidate{int32(j), row[j]}); len(list) == s.rank {
				break
			}
		}
		if j++; j == m {
			j = 0
		}
	}
	return list
}

// exactAt returns the cost of row i's k-th candidate, computing it only once.
func (s *shortlist) exactAt(i int32, k int) float64 {
	at := int(i)*s.room + k
	if math.IsNaN(s.costs[at]) {
		s.costs[at] = s.exact(i, s.candidates[at].col)
	}
	return s.costs[at]
}

// settle is for a row with more near-ties than its list can hold. It evaluates
// every column that could lie below level and lists the best of those that do.
func (s *shortlist) settle(i int32, row []float32, sc *scanner, level float64) (improves bool) {
	list, costs := s.candidates[int(i)*s.room:][:s.room], s.costs[int(i)*s.room:][:s.room]
	floor, found := level+slop/2*math.Abs(level), 0
	for _, j := range sc.Below(row, s.prices, above(level)) {
		exact := s.exact(i, j)
		reduced := exact - s.duals[j]
		floor = min(floor, reduced)
		if reduced >= level {
			continue
		}
		k := found
		if found < s.room {
			found++
		} else {
			k = 0
			for l := range list {
				if costs[l]-s.duals[list[l].col] > costs[k]-s.duals[list[k].col] {
					k = l
				}
			}
			if reduced >= costs[k]-s.duals[list[k].col] {
				continue
			}
		}
		list[k], costs[k] = candidate{j, row[j]}, exact
	}
	s.counts[i], s.floors[i] = max(s.counts[i], int32(found)), floor
	return found > 0
}
