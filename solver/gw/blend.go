package gw

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"coot/internal/kernel"
	"coot/solver"
	"coot/solver/ot"
)

// blend descends on the augmented objective. GW is concave on Euclidean
// distances, so a full step against its gradient never raises the value.
type blend struct {
	coot   *solver.Descent
	gw     Problem
	form   *form
	weight float64
	opt    solver.Options
	offset mat.Dense
	steps  [2]*ot.Solver
}

func newBlend(ctx context.Context, p solver.Problem, weight float64, opt solver.Options) (*blend, error) {
	coot, err := solver.NewDescent(ctx, p)
	if err != nil {
		return nil, err
	}
	p = coot.Problem()
	if err := checkMemory(len(p.RowWeightsX), len(p.RowWeightsY)); err != nil {
		return nil, err
	}
	x := Distances(ctx, p.X.(*mat.Dense), p.RowWeightsX, p.ColWeightsX)
	y := Distances(ctx, p.Y.(*mat.Dense), p.RowWeightsY, p.ColWeightsY)
	b := &blend{coot: coot, weight: weight, opt: opt, form: newForm(ctx, x, y, p.RowWeightsX, p.RowWeightsY),
		gw: Problem{X: x, Y: y, WeightsX: p.RowWeightsX, WeightsY: p.RowWeightsY}}
	for axis := range b.steps {
		if b.steps[axis], err = ot.NewSolver(coot.Weights(solver.Axis(axis))); err != nil {
			return nil, err
		}
		b.steps[axis].Tol = opt.InnerTol
	}
	return b, nil
}

func (b *blend) entries() int {
	p := b.coot.Problem()
	return len(p.RowWeightsX)*len(p.RowWeightsY) + len(p.ColWeightsX)*len(p.ColWeightsY)
}

// start returns COOT's answer, then GW's, then random sample plans.
func (b *blend) start(ctx context.Context, rng *rand.Rand, k int) (solver.Start, error) {
	p, opt := b.coot.Problem(), b.opt
	switch k {
	case 0:
		opt.Progress = nil
		res, err := solver.Solve(ctx, p, opt)
		return solver.Start{Samples: res.Samples, Features: res.Features}, err
	case 1:
		res, err := Solve(ctx, b.gw, Options{MaxRounds: opt.MaxRounds, Seed: opt.Seed})
		return solver.Start{Samples: res.Plan}, err
	}
	plan, err := randomVertex(ctx, rng, p.X.(*mat.Dense), p.Y.(*mat.Dense), p.RowWeightsX, p.RowWeightsY, k%2 == 1)
	return solver.Start{Samples: plan}, err
}

func (b *blend) run(ctx context.Context, start solver.Start) (res solver.Result, err error) {
	for axis, plan := range [...]ot.Plan{solver.Samples: start.Samples, solver.Features: start.Features} {
		x, y := b.coot.Weights(solver.Axis(axis))
		if err := checkStart(plan, x, y, b.opt.InnerTol); err != nil {
			return res, err
		}
		b.coot.SetPlan(solver.Axis(axis), plan)
	}
	b.form.moveTo(ctx, b.coot.Plan(solver.Samples))
	if start.Features.IsZero() && !start.Samples.IsZero() {
		if _, err := b.step(ctx, solver.Features); err != nil {
			return res, err
		}
	}
	for res.Status = solver.RoundLimit; res.Rounds < cmp.Or(b.opt.MaxRounds, 100) && res.Status == solver.RoundLimit; {
		next, err := b.round(ctx)
		if err != nil {
			res.Status = solver.Cancelled
			return res, err
		}
		if res.Rounds == 0 || !b.settled(res, next) {
			next.Status = solver.RoundLimit
		}
		next.Rounds, next.Trace = res.Rounds+1, append(res.Trace, next.Value)
		if res = next; b.opt.Progress != nil {
			b.opt.Progress(res.Rounds, res.Value)
		}
	}
	if res.Samples.IsSparse() {
		// The running GW is a difference of larger terms, so it would miss a zero.
		geometry, err := Evaluate(ctx, b.gw, res.Samples)
		if err != nil {
			return res, err
		}
		err = b.score(ctx, &res, geometry)
		res.Trace[res.Rounds-1] = res.Value
		return res, err
	}
	return res, nil
}

// round takes both steps and returns the new plans as if they were final.
func (b *blend) round(ctx context.Context) (res solver.Result, err error) {
	for _, axis := range []solver.Axis{solver.Samples, solver.Features} {
		step, err := b.step(ctx, axis)
		if err != nil {
			return res, err
		}
		if !step.Converged {
			res.Status = solver.InnerLimit
		}
		res.MarginalError = max(res.MarginalError, step.Plan.MarginalError(b.coot.Weights(axis)))
	}
	res.Samples, res.Features = b.coot.Plan(solver.Samples).Clone(), b.coot.Plan(solver.Features).Clone()
	b.form.moveTo(ctx, res.Samples)
	err = b.score(ctx, &res, b.form.level+b.form.varying(res.Samples, b.form.gradient))
	return res, err
}

func (b *blend) score(ctx context.Context, res *solver.Result, geometry float64) (err error) {
	res.Terms, err = solver.Evaluate(ctx, b.coot.Problem(), res.Samples, res.Features)
	res.Terms.Transport = b.weight*geometry + (1-b.weight)*res.Terms.Transport
	res.Value = res.Terms.Sum()
	return err
}

func (b *blend) step(ctx context.Context, axis solver.Axis) (ot.Result, error) {
	cost, err := b.coot.Cost(ctx, axis)
	if err != nil {
		return ot.Result{}, err
	}
	p, share := b.coot.Problem(), 1-b.weight
	eps, prior := p.EpsSamples, p.PriorSamples
	if axis == solver.Features {
		if eps, prior = p.EpsFeatures, p.PriorFeatures; eps == 0 && prior == nil {
			share = 1
		}
	}
	if cost.U != nil {
		var scaled mat.Dense
		scaled.Scale(share, cost.U)
		cost.U = &scaled
	} else {
		cost.Offset.Scale(share, cost.Offset)
	}
	if axis == solver.Samples {
		b.offset.Scale(b.weight, b.form.gradient)
		cost.Offset = addTo(cost.Offset, &b.offset)
	}
	if prior != nil {
		cost.Offset = addTo(cost.Offset, prior)
	}
	res, err := b.steps[axis].Solve(ctx, cost, eps)
	if err != nil {
		return res, fmt.Errorf("matching the %v: %w", axis, err)
	}
	b.coot.SetPlan(axis, res.Plan)
	return res, nil
}

// addTo adds m to sum in place, or returns m if there is no sum yet.
func addTo(sum, m *mat.Dense) *mat.Dense {
	if sum == nil {
		return m
	}
	for i := range sum.RawMatrix().Rows {
		kernel.Axpy(sum.RawRowView(i), 1, m.RawRowView(i))
	}
	return sum
}

func (b *blend) settled(last, now solver.Result) bool {
	if b.opt.Tol != solver.UntilStable && math.Abs(last.Value-now.Value) <= cmp.Or(b.opt.Tol, 1e-9)*math.Abs(now.Value) {
		return true
	}
	return math.Abs(last.Terms.Transport-now.Terms.Transport) < b.opt.AbsTol ||
		last.Samples.Distance(now.Samples)+last.Features.Distance(now.Features) <= 20*cmp.Or(b.opt.InnerTol, ot.DefaultTol)
}
