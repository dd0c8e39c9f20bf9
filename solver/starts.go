package solver

import (
	"math"

	"coot/solver/ot"
)

// quantileLeads tightens the lower bound and starts from the matchings that give it.
func (s *search) quantileLeads() (leads []lead) {
	x, y := s.rankings()
	const sortWork = 60
	s.work += sortWork * float64(len(x.order)+len(y.order))
	s.bound += entryBound(s.ctx, s.problem.Loss, x, y)
	for _, axis := range []Axis{s.shortAxis(), s.shortAxis().Other()} {
		if s.finished() || axis != s.shortAxis() && s.left() <= 0 {
			break
		}
		if plan, ok := s.quantileStart(axis, x, y); ok {
			leads = append(leads, s.probe(axis.noun()+" quantiles", axis, plan)...)
		}
	}
	return leads
}

func (a Axis) noun() string { return [...]string{Samples: "row", Features: "column"}[a] }

// otherLeads starts from each prior alone, from the other order of steps, and
// from the covariances along the short axis.
func (s *search) otherLeads() (leads []lead) {
	for axis, side := range s.sides {
		a, b := s.Weights(Axis(axis))
		if side.prior == nil || len(a)*len(b) > mostDense*mostDense && side.eps == 0 || s.left() <= 0 {
			continue
		}
		// A soft plan leaves open what the prior does not decide.
		eps := 0.1 * s.scale()
		s.work += s.stepWork(Axis(axis), eps)
		if res, err := ot.Solve(s.ctx, a, b, ot.Cost{Offset: side.prior}, eps); s.ok(err) {
			leads = append(leads, s.probe(Axis(axis).noun()+" prior", Axis(axis), res.Plan)...)
		}
	}
	if s.left() > 0 && s.problem.Loss.factorises() || s.left() > smallBudget/2 && s.productStepWork() < smallBudget/8 {
		leads = append(leads, s.probe("features first", Samples, ot.Product(s.Weights(Samples)))...)
	}
	return append(leads, s.covarianceLeads()...)
}

// productStepWork is the work of a step from a product plan when the loss does not factorise.
func (s *search) productStepWork() float64 {
	s.SetPlan(Samples, ot.Plan{})
	return s.stepWork(Features, 0)
}

// scale is a typical loss between entries.
func (s *search) scale() float64 {
	return max(s.best.Terms.Transport-s.level, 1e-6*s.spread, math.SmallestNonzeroFloat64)
}
