package cocluster

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"coot/internal/kernel"
	"coot/internal/thin"
	"coot/solver/ot"
)

// Sparse counts have many optima of nearly equal value, and which is the lowest
// is mostly chance. Their mean is a steadier answer than any one of them.

// remember keeps the fits whose score is within √(n + d) nats of the best, which
// is about how much chance moves it.
func (s *search) remember(f *fit) {
	if s.data.model != Counts || !s.opt.freeShares() || !f.ample(rows) || !f.ample(cols) {
		return
	}
	limit := s.best.score() + math.Sqrt(float64(len(s.data.weights[rows])+len(s.data.weights[cols])))
	s.rivals = slices.DeleteFunc(append(s.rivals, f), func(g *fit) bool { return g.score() > limit })
}

// answer returns the mean of the best fit's rivals, refined by belief propagation
// unless that loses a cluster. With no rivals it returns the best fit.
func (s *search) answer(ctx context.Context) *fit {
	if len(s.rivals) == 0 {
		return s.best
	}
	var member [2]*mat.Dense
	for axis := range member {
		// The first mean is a more central guide to the clusters' names than one fit.
		member[axis] = s.best.member[axis]
		for range 2 {
			if member[axis] = meanOf(ctx, s.rivals, axis, member[axis]); member[axis] == nil {
				return s.best
			}
		}
	}
	f := newFit(ctx, s.data, member, s.rules)
	refined := f.with(ctx, rows, mat.DenseCopyOf(member[rows]))
	if refined.propagate(ctx); !slices.Contains(slices.Concat(refined.won(rows), refined.won(cols)), 0) {
		f = refined
	}
	f.rounds, f.settled = s.best.rounds, s.best.settled
	return f
}

// meanOf averages the fits' memberships along axis, each with its clusters renamed
// to agree best with the guide. It returns nil if ctx has ended.
func meanOf(ctx context.Context, fits []*fit, axis int, guide *mat.Dense) *mat.Dense {
	n, k := guide.Dims()
	mean := mat.NewDense(n, k, nil)
	for _, f := range fits {
		cost := kernel.Mul(ctx, f.member[axis].T(), guide)
		cost.Scale(-1, cost)
		names, err := ot.Solve(ctx, ot.Uniform(k), ot.Uniform(k), ot.Cost{Offset: cost}, 0)
		if err != nil {
			return nil
		}
		renamed := kernel.Mul(ctx, f.member[axis], thin.OneHot(names.Plan.Best(), k))
		kernel.Axpy(mean.RawMatrix().Data, 1/float64(len(fits)), renamed.RawMatrix().Data)
	}
	return mean
}
