package ot

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"coot/internal/kernel"
)

// sinkhorn solves entropic transport. The plan is diag(u)·K·diag(v), where the
// kernel K already holds the duals found so far, so v stays near b.
type sinkhorn struct {
	cost        *cost
	a, b, duals []float64
	eps         float64
	slack       slack

	plans   pair[block]
	gibbs   gibbs
	u, v    []float64
	sums    []float64 // Kv.
	inflow  []float64 // Kᵀu.
	due     []float64 // What the columns should get: b, unless they are free.
	err     float64   // L1 error of the column marginal; rows are exact.
	newton  newton
	trend   trend
	starved []int
	offers  []float64 // The dual at which some row wants each starved column.
}

type outcome int

const (
	reached outcome = iota
	far             // Too far from the answer for Newton steps to pay.
	stuck
)

const (
	epsRatio = 4
	looseTol = 1e-3
	// Scalings are folded into the kernel once they stray this far in the log.
	mostDrift = 12
)

// solve keeps both marginals exact.
func (s *sinkhorn) solve(ctx context.Context, c *cost, a, b, duals []float64, eps, tol float64) (Result, error) {
	s.cost, s.a, s.b, s.duals = c, a, b, duals
	s.slack.rhoRows, s.slack.rhoCols = 0, 0
	converged, err := s.iterate(ctx, max(eps, finestEps*c.magnitude()), tol, c.magnitude())
	if err != nil {
		return Result{}, err
	}
	res := Result{Converged: converged}
	res.Plan, res.Cost = s.finish(ctx)
	res.KL = s.divergence(res.Plan, res.Cost)
	s.fold()
	return res, nil
}

// finestEps is the ε, as a share of the costs, below which the duals cannot be
// represented finely enough to matter.
const finestEps = 0x1p-44

// iterate tries eps directly. When that stalls it climbs to a larger ε, where
// the problem is easy, and follows the answer back down.
func (s *sinkhorn) iterate(ctx context.Context, eps, tol, magnitude float64) (converged bool, err error) {
	c := s.cost
	s.sums, s.due = kernel.Resize(s.sums, c.n), append(s.due[:0], s.b...)
	s.u, s.v, s.inflow = kernel.Resize(s.u, c.n), kernel.Resize(s.v, c.m), kernel.Resize(s.inflow, c.m)
	s.plans.next.Reshape(c.n, c.m)
	eps = max(eps, 1e-300)
	s.trend.advance(s.duals)
	dropStale(s.duals, magnitude)
	const mostSetbacks = 40
	level, setbacks, patient := 0, 0, false
	for {
		target := tol
		if level > 0 && setbacks == 0 {
			target = max(tol, looseTol)
		}
		s.eps = eps * math.Pow(epsRatio, float64(level))
		s.slack.setEps(s.eps)
		result := s.attempt(ctx, target, patient, 30+5*setbacks)
		if err := ctx.Err(); err != nil {
			return false, err
		}
		if level == 0 && (result == reached || setbacks >= mostSetbacks) {
			return result == reached, nil
		}
		s.fold()
		switch {
		case result == reached || setbacks >= mostSetbacks:
			level, patient = level-1, true
			// Free marginals can call for duals far larger than the usual cost.
			for s.slack.rows+s.slack.cols > 0 && level > 0 && eps < finestEps*s.dualRange() {
				eps, level = eps*epsRatio, level-1
			}
		case result == far:
			level++
		default:
			level, setbacks, patient = level+1, setbacks+1, true
		}
	}
}

// dualRange is the spread of the duals of the columns that are not idle.
func (s *sinkhorn) dualRange() float64 {
	least, most := math.Inf(1), math.Inf(-1)
	for j, dual := range s.duals {
		if s.due[j] > idleShare*s.b[j] {
			least, most = min(least, dual), max(most, dual)
		}
	}
	return most - least
}

// attempt takes Sinkhorn steps while they work and Newton steps when they slow.
func (s *sinkhorn) attempt(ctx context.Context, tol float64, patient bool, newtonSteps int) outcome {
	s.rebuild(ctx)
	if s.feedStarved() {
		s.rebuild(ctx)
	}
	s.newton.restart()
	for s.err > tol && ctx.Err() == nil {
		before := s.err
		s.fitCols()
		s.refresh(ctx)
		if s.err <= tol || s.err < 0.5*before {
			continue
		}
		if !patient && s.err > 0.1 {
			if s.err < 0.8*before {
				continue
			}
			return far
		}
		if newtonSteps--; newtonSteps < 0 {
			return stuck
		}
		s.newtonStep(ctx, tol)
	}
	return reached
}

// mostGrowth limits one Sinkhorn step, which is infinite for an empty column.
const mostGrowth = 1e8

// fitCols is the columns' half of a Sinkhorn step.
func (s *sinkhorn) fitCols() {
	if s.slack.cols > 0 {
		s.fitFreeCols()
		return
	}
	for j, b := range s.b {
		s.v[j] = min(b/s.inflow[j], s.v[j]*mostGrowth)
	}
}

// measure fits the rows to the present v and finds the columns' error.
func (s *sinkhorn) measure(ctx context.Context) {
	if s.slack.rows > 0 {
		s.fitFreeRows(ctx)
	} else {
		s.gibbs.sweep(ctx, s.inflow, s.v, func(i int, sum float64) float64 {
			s.sums[i], s.u[i] = sum, s.a[i]/sum
			return s.u[i]
		})
	}
	if s.slack.cols > 0 {
		s.setDue()
	}
	s.err = 0
	for j, due := range s.due {
		s.err += math.Abs(s.v[j]*s.inflow[j] - due)
	}
	s.err /= 1 + s.slack.cols // The rest of the gap closes by moving what is due.
}

// refresh is measure, on a new kernel if v has drifted too far for the old one.
func (s *sinkhorn) refresh(ctx context.Context) {
	if s.drifted() {
		s.fold()
		s.rebuild(ctx)
		return
	}
	s.measure(ctx)
}

func (s *sinkhorn) drifted() bool {
	limit := math.Exp(mostDrift)
	if !s.gibbs.sparse {
		limit *= 1e30 // Nothing that matters was dropped from a dense kernel.
	}
	for j, b := range s.b {
		if s.v[j] > b*limit || s.v[j]*limit < b {
			return true
		}
	}
	return false
}

// fold moves v into the duals.
func (s *sinkhorn) fold() {
	for j, b := range s.b {
		s.duals[j] += s.eps * math.Log(s.v[j]/b)
	}
	floats.AddConst(-softMin(s.b, s.duals, s.slack.cols/s.eps), s.duals)
}

func (s *sinkhorn) rebuild(ctx context.Context) {
	if s.slack.cols > 0 {
		s.capDuals()
	}
	s.gibbs.build(ctx, s.plans.next, s.cost.full, s.duals, s.b, s.eps)
	if s.slack.rows > 0 {
		s.priceRows()
	}
	copy(s.v, s.b)
	s.measure(ctx)
}

// feedStarved lowers the price of each column that gets next to nothing until
// some row wants it, however many multiples of ε that takes.
func (s *sinkhorn) feedStarved() bool {
	s.starved, s.offers = s.starved[:0], s.offers[:0]
	for j, inflow := range s.inflow {
		if inflow < 1e-20 && s.due[j] > idleShare*s.b[j] {
			s.starved, s.offers = append(s.starved, j), append(s.offers, math.Inf(1))
		}
	}
	if len(s.starved) == 0 {
		return false
	}
	for i, least := range s.gibbs.least {
		row, handicap := s.cost.full.Row(i), 0.0
		if s.slack.rows > 0 {
			handicap = s.slack.rows * s.slack.excess[i]
		}
		for k, j := range s.starved {
			if dual := row[j] - least + handicap; dual < s.offers[k] {
				s.offers[k] = dual
			}
		}
	}
	for k, j := range s.starved {
		// A free column stops short, because it is due less as its price moves.
		s.duals[j] += (s.offers[k] - s.duals[j]) / (1 + s.slack.cols)
	}
	return true
}

// finish scales the kernel into the plan, and returns that with its cost.
func (s *sinkhorn) finish(ctx context.Context) (Plan, float64) {
	plan, costs := s.plans.next, kernel.Resize(s.newton.rows, s.cost.n)
	s.newton.rows = costs
	kernel.Split(ctx, plan.Rows, plan.Cols, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			row := plan.Row(i)
			floats.Mul(row, s.v)
			floats.Scale(s.u[i], row)
			costs[i] = kernel.Dot(row, s.cost.full.Row(i))
		}
	})
	return NewDense(kernel.Wrap(plan)), floats.Sum(costs)
}

// divergence returns KL(P | abᵀ) for a balanced plan. ln(P/abᵀ) is known from
// the duals, so it needs no logarithm per entry.
func (s *sinkhorn) divergence(plan Plan, cost float64) float64 {
	if s.eps < 1e-7*s.cost.magnitude() {
		return plan.KL(s.a, s.b) // The difference below is mostly rounding here.
	}
	var logScalings, duals float64
	for i, a := range s.a {
		logScalings, duals = logScalings+a*math.Log(s.u[i]/a), duals+a*s.gibbs.least[i]
	}
	for j, b := range s.b {
		mass := s.v[j] * s.inflow[j]
		logScalings, duals = logScalings+mass*math.Log(s.v[j]/b), duals+mass*s.duals[j]
	}
	return max(0, logScalings+(duals-cost)/s.eps)
}
