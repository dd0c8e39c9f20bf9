package bap

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"coot/internal/assign"
)

// assignment solves a run of similar assignment problems, each from the duals of
// the last, and charges their work to one account.
type assignment struct {
	assign.Solver
	work *float64
}

func newAssignment(n int, work *float64) *assignment {
	a := &assignment{work: work}
	a.Resize(n)
	return a
}

// solve is Solve for costs that are not negative.
func (a *assignment) solve(cost []float64, cutoff float64) float64 {
	// Duals far above the totals that matter would only bring rounding error.
	if size := floats.Norm(a.V, math.Inf(1)); !(size <= 4*cutoff) || math.IsInf(cutoff, 1) {
		clear(a.V)
	}
	a.Work = 0
	total := a.Solve(cost, cutoff)
	*a.work += a.Work
	return total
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
			to, total = slices.Clone(a.ColOf), value
		}
		*entry = kept
	}
	return to, total
}
