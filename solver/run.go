package solver

import (
	"context"
	"fmt"
	"math"

	"coot/solver/ot"
)

// Run is one block descent from opt.Start, with cancellation as for Solve. It
// ignores opt.Search and opt.Threads. Steps start from the transport solvers'
// last answers, so among exactly tied plans earlier runs can sway the choice.
func (d *Descent) Run(ctx context.Context, opt Options) (Result, error) {
	opt, err := opt.withDefaults()
	if err != nil {
		return Result{}, err
	}
	first, err := d.begin(opt)
	if err != nil {
		return Result{}, err
	}
	status, trace, err := d.descend(ctx, opt, first, nil)
	if err != nil && (ctx.Err() == nil || len(trace) == 0) {
		return Result{Status: Cancelled}, err
	}
	if err != nil {
		err = ctx.Err()
	}
	return d.result(context.WithoutCancel(ctx), status, trace), err
}

// descend takes rounds from the current plans. giveUp, if set, sees each round's
// score and gain, and may end the descent early.
func (d *Descent) descend(ctx context.Context, opt Options, first Axis, giveUp func(score, gain float64) bool) (Status, []float64, error) {
	var trace []float64
	last := progress{math.Inf(1), math.Inf(1)}
	for len(trace) < opt.MaxRounds {
		before := d.Plan(first.Other())
		if err := d.round(ctx, first, len(trace) > 0); err != nil {
			return Cancelled, trace, err
		}
		now := progress{d.score(), d.varying}
		if trace = append(trace, d.Value()); opt.Progress != nil {
			opt.Progress(len(trace), d.Value())
		}
		if d.settled(opt, last, now, before, d.Plan(first.Other())) {
			return Converged, trace, nil
		}
		if giveUp != nil && giveUp(now.value, last.value-now.value) {
			break
		}
		last = now
	}
	return RoundLimit, trace, nil
}

// begin sets the starting plans and returns the axis to solve first.
func (d *Descent) begin(opt Options) (first Axis, err error) {
	for axis, plan := range [...]ot.Plan{Samples: opt.Start.Samples, Features: opt.Start.Features} {
		a, b := d.Weights(Axis(axis))
		if n, m := plan.Dims(); !plan.IsZero() {
			if n != len(a) || m != len(b) {
				return 0, fmt.Errorf("%w: the starting plan for the %v is %d×%d, not %d×%d", ErrInput, Axis(axis), n, m, len(a), len(b))
			}
			if off := plan.MarginalError(a, b); !(off <= max(1e-6, 2*opt.InnerTol)) {
				return 0, fmt.Errorf("%w: the starting plan for the %v misses its marginals by %.2g", ErrInput, Axis(axis), off)
			}
		}
		d.SetPlan(Axis(axis), plan)
		d.sides[axis].solver.Tol = opt.InnerTol
	}
	if opt.Start.Features.IsZero() && !opt.Start.Samples.IsZero() {
		return Features, nil
	}
	return Samples, nil
}

// round takes both steps. If the first repeats an exact plan, the second would too.
func (d *Descent) round(ctx context.Context, first Axis, repeat bool) error {
	before := d.Plan(first)
	if err := d.Step(ctx, first, d.sides[first].eps); err != nil {
		return err
	}
	if repeat && before.IsSparse() && before.Same(d.Plan(first)) {
		return nil
	}
	return d.Step(ctx, first.Other(), d.sides[first.Other()].eps)
}

// progress is a score and its transport part.
type progress struct{ value, transport float64 }

// settled reports whether to stop. Once the second plan of a round repeats, each
// plan is the best for the other.
func (d *Descent) settled(opt Options, last, now progress, before, after ot.Plan) bool {
	gain := math.Abs(last.value - now.value)
	switch {
	case gain <= opt.Tol*math.Abs(now.value) && opt.Tol != UntilStable, math.Abs(last.transport-now.transport) < opt.AbsTol:
		return true
	case after.IsSparse():
		return before.Same(after)
	}
	// The distance takes a pass over the plan, so wait until the value is still.
	return gain <= 100*opt.InnerTol*(d.spread+math.Abs(now.value)) && before.Distance(after) <= 10*opt.InnerTol
}

func (d *Descent) result(ctx context.Context, status Status, trace []float64) Result {
	keep := func(axis Axis) ot.Plan { return d.sides[axis].solver.Keep(d.Plan(axis)) }
	res := Result{Samples: keep(Samples), Features: keep(Features),
		Terms: d.terms(), Status: status, Rounds: len(trace), Trace: trace}
	for axis, s := range d.sides {
		res.MarginalError = max(res.MarginalError, s.plan.MarginalError(d.Weights(Axis(axis))))
		if !s.converged && status != Cancelled {
			res.Status = InnerLimit
		}
	}
	// The running value assumes exact marginals, and is a difference of larger terms.
	noise := (d.spread + math.Abs(res.Terms.Prior)) * (1e-15 + res.MarginalError)
	if noise > 1e-9*res.Terms.Transport || res.Samples.Stored()*res.Features.Stored() <= fewTerms {
		res.Terms.Transport = transportCost(ctx, d.problem, res.Samples, res.Features)
	}
	res.Value = res.Terms.Sum()
	if status != Cancelled {
		trace[len(trace)-1] = res.Value
	}
	return res
}
