package gw

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"coot/internal/kernel"
	"coot/solver"
	"coot/solver/ot"
)

// descent walks downhill from one start at a time.
type descent struct {
	problem Problem
	opt     Options
	form    *form

	plan           ot.Plan
	gradient, cost mat.Dense // At plan: of GW alone, and of all but the entropy.
}

func (d *descent) run(ctx context.Context, transport *ot.Solver, start ot.Plan) (Result, error) {
	f, eps := d.form, d.problem.Eps
	f.moveTo(ctx, start)
	d.advance(start, 1)
	last, cost := d.linearise()
	res := Result{Status: solver.RoundLimit}
	for res.Rounds < d.opt.MaxRounds && res.Status == solver.RoundLimit {
		target, err := transport.Solve(ctx, ot.Cost{Offset: cost}, eps)
		if err != nil {
			return Result{}, err
		}
		f.moveTo(ctx, target.Plan)
		step := 1.0
		// A start may use forbidden pairs, which only a full step leaves.
		if d.opt.Method == FrankWolfe && !math.IsInf(last, 1) {
			step = d.lineSearch(target.Plan, cost)
		}
		d.advance(target.Plan, step)
		var value float64
		value, cost = d.linearise()
		value += eps * target.KL
		res.Rounds, res.Trace = res.Rounds+1, append(res.Trace, f.level+value)
		if d.opt.Observe != nil {
			d.opt.Observe(d.plan, step)
		}
		if math.Abs(last-value) <= d.opt.Tol*math.Abs(value)+1e-14*f.spread {
			if res.Status = solver.Converged; !target.Converged {
				res.Status = solver.InnerLimit
			}
		}
		last = value
	}
	res.Plan, res.Value = d.plan.Clone(), f.level+last
	return res, nil
}

// linearise returns the objective at d.plan, less its entropy and form.level,
// and the gradient there.
func (d *descent) linearise() (value float64, cost *mat.Dense) {
	p := d.problem
	value = d.form.varying(d.plan, &d.gradient)
	if p.Prior == nil && p.Extra == nil {
		return value, &d.gradient
	}
	if p.Prior == nil {
		d.cost.Scale(1, &d.gradient)
	} else {
		d.cost.Add(&d.gradient, p.Prior)
		value += d.plan.Inner(p.Prior)
	}
	if p.Extra != nil {
		value += p.Extra(d.plan, &d.cost)
	}
	return value, &d.cost
}

// lineSearch minimises slope·s + curvature·s² on [0, 1], which is the change in
// value on the way to target. The form must be at target.
func (d *descent) lineSearch(target ot.Plan, cost *mat.Dense) float64 {
	along := func(m *mat.Dense) float64 { return target.Inner(m) - d.plan.Inner(m) }
	slope, curvature := along(cost), (along(d.form.gradient)-along(&d.gradient))/2
	if curvature <= 1e-14*d.form.spread {
		return 1
	}
	return min(1, max(0, -slope/(2*curvature)))
}

// advance moves the plan towards target, where the form must be. The gradient is
// affine in the plan, so it follows without a matrix product.
func (d *descent) advance(target ot.Plan, step float64) {
	switch {
	case step == 1:
		if d.gradient.IsEmpty() {
			d.gradient.ReuseAs(target.Dims())
		}
		d.gradient.Copy(d.form.gradient)
		d.plan = target
	case step > 0:
		d.plan = combine(1-step, d.plan, step, target)
		gradient := d.gradient.RawMatrix().Data
		floats.Scale(1-step, gradient)
		kernel.Axpy(gradient, step, d.form.gradient.RawMatrix().Data)
	}
}
