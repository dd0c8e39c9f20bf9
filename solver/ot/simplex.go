package ot

import (
	"context"
	"math"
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
		tol := 2 * t.tolerance()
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
		s.scan(ctx, doubtful, false, func(i int32, row []float32, sc *scanner) {
			if level := t.rowDual(i) - tol; s.floors[i] < level && !s.improves(i, level) {
				s.settle(i, row, sc, level)
			}
		})
		if err := ctx.Err(); err != nil {
			return err
		}
		improvable := false
		for _, i := range s.all {
			if improvable = s.improves(i, t.rowDual(i)-tol); improvable {
				break
			}
		}
		if !improvable {
			return nil
		}
	}
}

// pivotOnShortlist goes round the rows, entering the best pair of each block,
// until a whole lap finds none.
func (e *exact) pivotOnShortlist(ctx context.Context) error {
	t, s := &e.tree, &e.list
	n := int32(len(s.counts))
	block := 1 + int32(math.Sqrt(float64(t.m))*tune.Block)
	tol := t.tolerance()
	var bestRow, bestCol int32
	var bestCost, best float64
	for i, seen, quiet, laps := int32(0), int32(0), int32(0), 0; quiet < n; i++ {
		if i == n {
			if i, laps = 0, laps+1; laps%16 == 0 {
				tol = t.tolerance() // The duals may have outgrown it.
			}
			if err := ctx.Err(); err != nil {
				return err
			}
		}
		tune.Priced++
		dual, home, duals := t.rowDual(i), t.nodes[t.m+i].parent, t.duals
		level := dual + min(best, -tol)
		for k, c := range s.list(i) {
			if g := duals[c.col]; float64(c.bound)-g < level && c.col != home {
				if cost := s.exactAt(i, k); cost-g < level {
					bestRow, bestCol, bestCost, best, level = i, c.col, cost, cost-g-dual, cost-g
				}
			}
		}
		if best == 0 {
			quiet++
		} else if seen++; seen >= block {
			t.pivot(bestRow, bestCol, bestCost)
			best, seen, quiet = 0, 0, 0
		}
	}
	return nil
}
