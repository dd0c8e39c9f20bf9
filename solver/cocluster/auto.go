package cocluster

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"coot/internal/thin"
	"coot/solver"
	"coot/solver/ot"
)

// fitAuto searches under each candidate model, and finishes the better fit.
func fitAuto(ctx context.Context, problem solver.Problem, opt Options) (Result, error) {
	problem, err := problem.Checked()
	if err != nil {
		return Result{}, err
	}
	x := problem.X.(*mat.Dense)
	models, err := candidates(ctx, x, opt)
	if err != nil {
		return Result{}, err
	}
	var winner search
	rounds := 0
	for _, d := range models {
		s := search{data: d, opt: opt, rounds: rounds}
		s.explore(ctx)
		if rounds = s.rounds; winner.best == nil || s.best != nil && countsWin(ctx, s.best, winner.best) {
			winner = s
		}
	}
	if winner.best == nil {
		return Result{Status: solver.Cancelled}, ctx.Err()
	}
	best := winner.answer(ctx)
	final, status := finish(ctx, best, opt, rounds)
	if err := cmp.Or(best.err, final.err); err != nil {
		return Result{}, err
	}
	res := final.result(context.WithoutCancel(ctx), x)
	res.Rounds, res.InnerRounds, res.Status = best.rounds+final.rounds, rounds+final.rounds, status
	if status == solver.Cancelled {
		return res, ctx.Err()
	}
	return res, nil
}

func (o Options) autoRounds() int { return cmp.Or(o.MaxRounds, 200) }

// finish rounds a fit to labels, whose counts fix the shares that were free. Unless
// those are the answer, it descends on the objective that the caller asked for.
func finish(ctx context.Context, found *fit, opt Options, roundsBefore int) (*fit, solver.Status) {
	var member [2]*mat.Dense
	rules := [2]rule{{shares: opt.RowShares, eps: opt.EpsRows}, {shares: opt.ColShares, eps: opt.EpsCols}}
	for axis := range rules {
		if member[axis] = found.member[axis]; rules[axis].shares == nil {
			member[axis] = thin.OneHot(found.labels(axis), found.clusters(axis))
			rules[axis].shares = thin.ColSums(member[axis])
			slices.Sort(rules[axis].shares)
			slices.Reverse(rules[axis].shares)
		}
	}
	f, status := newFit(ctx, found.data, member, rules), solver.RoundLimit
	if opt.freeShares() && !opt.entropic() && (f.data.model == Counts || found.judged(rows) && found.judged(cols)) {
		// Each member has its likeliest label. Exact steps would only chase the noise.
		if found.settled {
			status = solver.Converged
		}
	} else {
		for f.rounds < opt.autoRounds() && status != solver.Converged && (f.rounds == 0 || cmp.Or(f.err, ctx.Err()) == nil) {
			last := f.value()
			f.round(ctx)
			if opt.report(roundsBefore+f.rounds, f.value()); opt.settled(last, f.value()) {
				status = solver.Converged
			}
		}
	}
	if ctx.Err() != nil {
		status = solver.Cancelled
	} else if f.short[rows] || f.short[cols] {
		status = solver.InnerLimit
	}
	return f, status
}

// judged reports whether the memberships along axis are sound probabilities.
func (f *fit) judged(axis int) bool { return f.rules[axis].soft && f.ample(axis) }

// labels gives each member its likeliest cluster, and each cluster a member.
func (f *fit) labels(axis int) []int {
	z := f.member[axis]
	labels := thin.Labels(z)
	fillEmpty(labels, f.clusters(axis), func(i, k int) float64 { return -z.At(i, k) })
	return labels
}

func (f *fit) result(ctx context.Context, x *mat.Dense) Result {
	res := Result{Model: f.data.model, Value: f.value(), RowLabels: f.labels(rows), ColLabels: f.labels(cols)}
	res.Rows, res.RowShares = f.plan(rows)
	res.Cols, res.ColShares = f.plan(cols)
	res.Summary = new(summer).sums(ctx, x, res.Rows, res.Cols)
	res.Summary.Apply(func(k, l int, sum float64) float64 { return sum / (res.RowShares[k] * res.ColShares[l]) }, res.Summary)
	return res
}

// plan returns the plan along axis and its shares.
func (f *fit) plan(axis int) (ot.Plan, []float64) {
	n, k := f.member[axis].Dims()
	var dense mat.Dense
	dense.Scale(1/float64(n), f.member[axis])
	plan := ot.NewDense(&dense)
	if f.rules[axis].eps == 0 {
		plan = ot.NewSparse(n, k, plan.Entries())
	}
	shares := slices.Clone(f.rules[axis].shares)
	sum := floats.Sum(shares)
	for c := range shares {
		shares[c] /= sum
	}
	return plan, shares
}
