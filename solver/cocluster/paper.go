package cocluster

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/mat"

	"coot/solver"
	"coot/solver/ot"
)

// fitPaper alternates a whole COOT descent with an update of the summary.
func fitPaper(ctx context.Context, problem solver.Problem, opt Options) (Result, error) {
	descent, err := solver.NewDescent(ctx, problem)
	if err != nil {
		return Result{}, err
	}
	inner := solver.Options{MaxRounds: opt.MaxInnerRounds, Tol: opt.Tol, AbsTol: opt.AbsTol}
	var last, best Result
	var blocks summer
	for last.Rounds < cmp.Or(opt.MaxRounds, 20) {
		plans, err := descent.Run(ctx, inner)
		if plans.Rounds > 0 {
			now := refit(context.WithoutCancel(ctx), descent.Problem(), plans, &blocks)
			now.Rounds, now.InnerRounds = last.Rounds+1, last.InnerRounds+plans.Rounds
			if best.Summary == nil || now.Value < best.Value {
				best = now
			}
			opt.report(now.Rounds, now.Value)
			if err == nil && last.Rounds > 0 && opt.settled(last.Value, now.Value) {
				now.Status = plans.Status
				return now, nil
			}
			last = now
		}
		if err == nil {
			err = descent.SetY(ctx, last.Summary)
		}
		if ctx.Err() != nil {
			best.Status = solver.Cancelled
			return best, ctx.Err()
		} else if err != nil {
			return Result{}, err
		}
	}
	last.Status = solver.RoundLimit
	return last, nil
}

// refit returns the plans of a solved problem with the summary that is best for them.
func refit(ctx context.Context, p solver.Problem, plans solver.Result, blocks *summer) Result {
	res := Result{Model: Levels, Rows: plans.Samples, Cols: plans.Features, RowShares: p.RowWeightsY, ColShares: p.ColWeightsY,
		RowLabels: plans.Samples.Best(), ColLabels: plans.Features.Best()}
	res.Summary = blocks.sums(ctx, p.X.(*mat.Dense), res.Rows, res.Cols)
	// Moving an entry to its block's mean gains the square of the move.
	transport := plans.Terms.Transport
	res.Summary.Apply(func(k, l int, sum float64) float64 {
		mass := res.RowShares[k] * res.ColShares[l]
		move := sum/mass - p.Y.At(k, l)
		transport -= mass * move * move
		return sum / mass
	}, res.Summary)
	res.Value = max(transport, 0) + plans.Terms.Entropy
	return res
}

// A summer sums the blocks of one matrix under successive plans, rereading only
// the rows that change cluster.
type summer struct {
	carrier ot.Carrier
	byRows  *mat.Dense
}

// sums returns Pᵀ·x·Q.
func (s *summer) sums(ctx context.Context, x *mat.Dense, p, q ot.Plan) *mat.Dense {
	if _, clusters := p.Dims(); s.byRows == nil {
		s.byRows = mat.NewDense(clusters, x.RawMatrix().Cols, nil)
	}
	s.carrier.MulInto(ctx, s.byRows, p.Transpose(), x)
	return mat.DenseCopyOf(q.Transpose().Mul(ctx, mat.DenseCopyOf(s.byRows.T())).T())
}
