package solver

import (
	"context"

	"coot/internal/threads"
)

// Solve minimises the objective of p.
//
// If ctx ends first, Solve returns its error together with the best plans so
// far, marked Cancelled; Rounds is zero if there are none yet.
func Solve(ctx context.Context, p Problem, opt Options) (Result, error) {
	if opt.Threads > 0 {
		ctx = threads.WithBudget(ctx, opt.Threads)
	}
	d, err := NewDescent(ctx, p)
	if err != nil {
		return Result{}, err
	}
	return d.Run(ctx, opt)
}
