package solver

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"coot/solver/ot"
)

// unbalancedTerms returns all but the transport term of a checked problem. It uses
// KL(P⊗Q | A⊗B) = t·KL(P|A) + s·KL(Q|B) + (s − 1)(t − 1) for masses s and t.
func unbalancedTerms(p Problem, samples, features ot.Plan) (terms Terms) {
	plans := [...]ot.Plan{Samples: samples, Features: features}
	var rows, cols [2][]float64
	for axis, plan := range plans {
		rows[axis], cols[axis] = plan.Marginals()
	}
	for axis, plan := range plans {
		if other := floats.Sum(rows[Axis(axis).Other()]); other > 0 {
			if p.PriorSamples != nil {
				terms.Prior += other * plan.Inner(p.PriorSamples)
			}
			terms.Entropy += other * p.EpsSamples * plan.KL(p.RowWeightsX, p.RowWeightsY)
			terms.Marginal += other * (marginalPenalty(p.RhoX, rows[axis], p.RowWeightsX) + marginalPenalty(p.RhoY, cols[axis], p.RowWeightsY))
		}
		p = p.Transpose()
	}
	shortfall := (floats.Sum(rows[Samples]) - 1) * (floats.Sum(rows[Features]) - 1)
	terms.Entropy += p.EpsSamples * shortfall
	terms.Marginal += p.RhoX*shortfall + p.RhoY*shortfall
	return terms
}

// marginalPenalty returns rho·KL(mass | weights), precise even where they nearly agree.
func marginalPenalty(rho float64, mass, weights []float64) (sum float64) {
	if rho == 0 {
		return 0
	}
	for i, weight := range weights {
		switch gap := mass[i] - weight; {
		case mass[i] == 0:
			sum += weight
		case math.Abs(gap) < weight/2:
			sum += mass[i]*math.Log1p(gap/weight) - gap
		default:
			sum += mass[i]*math.Log(mass[i]/weight) - gap
		}
	}
	return rho * max(sum, 0)
}

// massWeight is R, or +Inf when an exact side holds the mass at one.
func (u *unbalanced) massWeight() float64 {
	p := u.problem
	if p.RhoX == 0 || p.RhoY == 0 {
		return math.Inf(1)
	}
	return p.RhoX + p.RhoY + p.EpsSamples
}

// objective turns the value of unit plans into that of the same plans at their best mass.
func (u *unbalanced) objective(value float64) float64 {
	value += u.cost.level
	if r := u.massWeight(); math.Abs(value/r) > 1e-17 {
		return -r * math.Expm1(-value/r)
	}
	return value
}

// mostLogMass bounds |ln(st)|. A smaller mass has the same value to rounding
// error, and would lose the matches to underflow.
const mostLogMass = 400

// result scales s to its best mass.
func (u *unbalanced) result(ctx context.Context, s unitPlans) (Result, error) {
	p, samples, features := u.problem, s.steps[Samples], s.steps[Features]
	res := Result{Status: s.status, Rounds: len(s.trace), Eps: p.EpsSamples, MarginalError: max(samples.Residual, features.Residual)}
	t := unbalancedTerms(p, samples.Plan, features.Plan)
	// The running transport cost is a difference of larger terms.
	cancelled := u.cost.cancelled(samples.Plan, features.Plan)
	if t.Transport = u.cost.level + s.transport; t.Transport < 1e-4*(u.scale+u.cost.level+math.Abs(t.Prior)+100*cancelled) {
		t.Transport = transportCost(ctx, p, samples.Plan, features.Plan)
	}
	if cancelled > 1e11*max(u.scale, p.EpsSamples, t.Transport) {
		return Result{}, fmt.Errorf("%w: some matched entries are so much larger than the rest that rounding would decide the matching; normalise the columns or leave those entries out", ErrInput)
	}
	// A huge ρ magnifies the marginals' last digits, but not the steps' dual values.
	if noise := res.MarginalError + 1e-15; max(p.RhoX, p.RhoY)*noise*noise > 1e-12*(math.Abs(s.value)+p.EpsSamples) {
		t.Marginal = min(t.Marginal, max(0, s.penalties[Samples]+s.penalties[Features]-t.Prior-t.Entropy))
	}
	drop := min(t.Sum()/u.massWeight(), mostLogMass)
	if drop < -mostLogMass {
		return Result{}, fmt.Errorf("%w: the priors are so far below zero that the plans' mass overflows; raise them or rho", ErrInput)
	}
	mass := math.Exp(-drop)
	lost := max(0, -math.Expm1(-drop)-drop*mass) // KL(mass | 1).
	res.Terms = Terms{Transport: mass * t.Transport, Prior: mass * t.Prior,
		Entropy: mass*t.Entropy + p.EpsSamples*lost, Marginal: mass*t.Marginal + p.RhoX*lost + p.RhoY*lost}
	res.Value = res.Terms.Sum()
	res.Samples, res.Features = samples.Plan.Scaled(math.Sqrt(mass)), features.Plan.Scaled(math.Sqrt(mass))
	res.Kept = newKept(p, res.Samples, res.Features)
	for _, value := range s.trace {
		res.Trace = append(res.Trace, u.objective(value))
	}
	if s.status != Cancelled {
		res.Trace[res.Rounds-1] = res.Value
	}
	res.LowerBound = min(u.lowerBound(), res.Value)
	return res, nil
}

// lowerBound is the value of plans that pay only the least entry of each prior.
func (u *unbalanced) lowerBound() float64 {
	least := -u.cost.level
	for axis := range u.solvers {
		if prior := u.along(Axis(axis)).PriorSamples; prior != nil {
			least += mat.Min(prior)
		}
	}
	return max(u.objective(least), -math.MaxFloat64)
}
