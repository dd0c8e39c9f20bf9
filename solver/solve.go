package solver

import (
	"context"
	"math"

	"coot/internal/threads"
)

// Solve minimises the objective of p.
//
// If ctx ends first, Solve returns its error together with the best plans so
// far, marked Cancelled; Rounds is zero if there are none yet.
func Solve(ctx context.Context, p Problem, opt Options) (Result, error) {
	opt, err := opt.withDefaults()
	if err != nil {
		return Result{}, err
	}
	if opt.Threads > 0 {
		ctx = threads.WithBudget(ctx, opt.Threads)
	}
	if p.Unbalanced() {
		return solveUnbalanced(ctx, p, opt)
	}
	d, err := NewDescent(ctx, p)
	if err != nil {
		return Result{}, err
	}
	defer d.Close()
	if opt.Search == Exact {
		if err := d.problem.checkPermutations(); err != nil {
			return Result{}, err
		}
	}
	s, err := newSearch(ctx, d, opt)
	if s == nil {
		return Result{Status: Cancelled}, err
	}
	if opt.Search != BCD {
		s.improve()
	}
	if opt.Search == Exact {
		s.budget = math.Inf(1)
		s.prove(opt.Effort*exactBudget/2, true)
	}
	return s.outcome()
}
