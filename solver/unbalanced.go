package solver

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"coot/solver/ot"
)

// unbalanced is block descent with free marginals.
//
// For plans of total masses s and t the objective is st·F + R·KL(st | 1), where
// R = RhoX + RhoY + ε and F is the objective of the same plans scaled to mass
// one. So the descent works on F alone and the mass, exp(−F/R), comes last: the
// steps are those of descent on the objective itself, but nothing can underflow.
type unbalanced struct {
	problem Problem
	scale   float64 // See typicalLoss.
	cost    *wholeCost
	solvers [2]*ot.Solver
	state   unitPlans
}

// unitPlans is a pair of plans of mass one, and the descent that led to them.
type unitPlans struct {
	steps     [2]ot.UnbalancedResult
	penalties [2]float64 // The terms of F that depend on one plan only.
	value     float64    // F, less wholeCost.level.
	transport float64    // Its transport term.
	trace     []float64  // The value after each round.
	status    Status
}

// softness holds the three weights, which a search raises above the problem's.
type softness struct{ eps, rhoX, rhoY float64 }

// epsShare is the ε chosen when none is given, as a share of typicalLoss.
const epsShare = 0.02

func newUnbalanced(ctx context.Context, p Problem) (*unbalanced, error) {
	p, err := p.Checked()
	if err != nil {
		return nil, err
	}
	u := &unbalanced{scale: typicalLoss(p)}
	p.EpsSamples = cmp.Or(p.EpsSamples, epsShare*u.scale)
	p.EpsFeatures = p.EpsSamples
	u.problem = p
	for axis := range u.solvers {
		a, b := u.weights(Axis(axis))
		// Beside the solver's own: the best plan so far, a rival and the result.
		if err := ot.CheckMemory(len(a), len(b), ot.EntropicCopies+3); err != nil {
			return nil, fmt.Errorf("an unbalanced plan for the %v is dense: %w; use fewer %[1]v or leave out rho", Axis(axis), err)
		}
		if u.solvers[axis], err = ot.NewSolver(a, b); err != nil {
			return nil, err
		}
	}
	if u.cost = newWholeCost(ctx, u.problem); u.wantsEntrywise() {
		u.problem.Loss = entrywise
		u.cost = newWholeCost(ctx, u.problem)
	}
	return u, nil
}

// wantsEntrywise reports whether both matrices have entries so far out that the
// factorised cost between them would be rounding error, and the alternative is affordable.
func (u *unbalanced) wantsEntrywise() bool {
	const widest, mostTerms = 1e7, 3e7
	p := u.problem
	terms := float64(len(p.RowWeightsX)*len(p.RowWeightsY)) * float64(len(p.ColWeightsX)*len(p.ColWeightsY))
	return p.Loss == Squared && terms <= mostTerms && u.cost.x.largest()*u.cost.y.largest() > widest*u.scale
}

// along returns the problem with axis as its samples.
func (u *unbalanced) along(axis Axis) Problem {
	if axis == Features {
		return u.problem.Transpose()
	}
	return u.problem
}

func (u *unbalanced) weights(axis Axis) (x, y []float64) {
	p := u.along(axis)
	return p.RowWeightsX, p.RowWeightsY
}

func (u *unbalanced) plan(axis Axis) ot.Plan { return u.state.steps[axis].Plan }

func (u *unbalanced) own() softness {
	return softness{u.problem.EpsSamples, u.problem.RhoX, u.problem.RhoY}
}

// begin sets the starting plans, of any mass, and returns the axis to solve first.
func (u *unbalanced) begin(start Start) (Axis, error) {
	u.state = unitPlans{}
	for axis, plan := range [...]ot.Plan{Samples: start.Samples, Features: start.Features} {
		a, b := u.weights(Axis(axis))
		if plan.IsZero() {
			plan = ot.Product(a, b)
		}
		if n, m := plan.Dims(); n != len(a) || m != len(b) {
			return 0, fmt.Errorf("%w: the starting plan for the %v is %d×%d, not %d×%d", ErrInput, Axis(axis), n, m, len(a), len(b))
		}
		rows, cols := plan.Marginals()
		mass := floats.Sum(rows)
		if !(mass > 0 && min(floats.Min(rows), floats.Min(cols)) >= 0) || math.IsInf(mass, 1) {
			return 0, fmt.Errorf("%w: the starting plan for the %v needs a positive, finite mass and no negative one", ErrInput, Axis(axis))
		}
		if math.Abs(mass-1) > 1e-12 {
			plan = plan.Scaled(1 / mass)
		}
		u.state.steps[axis].Plan = plan
	}
	if start.Features.IsZero() && !start.Samples.IsZero() {
		return Features, nil
	}
	return Samples, nil
}

// step replaces the plan along axis by the best one for the other plan.
func (u *unbalanced) step(ctx context.Context, axis Axis, soft softness, tol float64) error {
	costs, err := u.cost.at(ctx, axis, u.plan(axis.Other()))
	if err != nil {
		return err
	}
	return u.stepWith(ctx, axis, costs, soft, tol)
}

func (u *unbalanced) stepWith(ctx context.Context, axis Axis, costs ot.Unbalanced, soft softness, tol float64) error {
	p := u.along(axis)
	costs.Cost.Offset = addPrior(costs.Cost.Offset, p.PriorSamples)
	costs.Eps, costs.RhoRows, costs.RhoCols = soft.eps, soft.rhoX, soft.rhoY
	u.solvers[axis].Tol = tol
	res, err := u.solvers[axis].SolveUnbalanced(ctx, costs)
	if err != nil {
		return fmt.Errorf("matching the %v: %w", axis, err)
	}
	var prior float64
	if p.PriorSamples != nil {
		prior = res.Plan.Inner(p.PriorSamples)
	}
	s := &u.state
	s.steps[axis], s.transport = res, res.Cost-prior
	s.penalties[axis], s.value = res.Value-s.transport, res.Value+s.penalties[axis.Other()]
	if math.Abs(s.transport) > 1e6*u.scale {
		// The difference would be rounding error, and would outlast the cost that caused it.
		rows, cols := res.Plan.Marginals()
		s.penalties[axis] = prior + soft.eps*res.Plan.KL(p.RowWeightsX, p.RowWeightsY) +
			marginalPenalty(soft.rhoX, rows, p.RowWeightsX) + marginalPenalty(soft.rhoY, cols, p.RowWeightsY)
	}
	return nil
}

// addPrior adds prior to offset in place; either may be nil.
func addPrior(offset, prior *mat.Dense) *mat.Dense {
	if offset != nil && prior != nil {
		offset.Add(offset, prior)
	}
	return cmp.Or(offset, prior)
}

func (u *unbalanced) round(ctx context.Context, first Axis, soft softness, tol float64) error {
	if err := u.step(ctx, first, soft, tol); err != nil {
		return err
	}
	return u.step(ctx, first.Other(), soft, tol)
}

// descend runs on from the current plans. After an error, they are usable if
// the trace is not empty.
func (u *unbalanced) descend(ctx context.Context, first Axis, opt Options) error {
	s := &u.state
	s.trace, s.status = nil, RoundLimit
	for len(s.trace) < opt.MaxRounds && s.status != Converged {
		last := *s
		if err := u.round(ctx, first, u.own(), opt.InnerTol); err != nil {
			s.status = Cancelled
			return err
		}
		if len(s.trace) > 0 && s.settled(last, first.Other(), opt, u.scale) {
			s.status = Converged
		}
		if s.trace = append(s.trace, s.value); opt.Progress != nil {
			opt.Progress(len(s.trace), u.objective(s.value))
		}
	}
	if !s.steps[Samples].Converged || !s.steps[Features].Converged {
		s.status = InnerLimit
	}
	return nil
}

func (s *unitPlans) settled(last unitPlans, second Axis, opt Options, scale float64) bool {
	gain := math.Abs(last.value - s.value)
	if gain <= opt.Tol*math.Abs(s.value) || math.Abs(last.transport-s.transport) < opt.AbsTol {
		return true
	}
	// The distance takes a pass over the plan, so wait until the value is still.
	return gain <= 100*opt.InnerTol*(scale+math.Abs(s.value)) &&
		last.steps[second].Plan.Distance(s.steps[second].Plan) <= 10*opt.InnerTol
}

// clone returns plans that outlive the solvers' next steps.
func (s unitPlans) clone() unitPlans {
	for axis := range s.steps {
		s.steps[axis].Plan = s.steps[axis].Plan.Clone()
	}
	return s
}
