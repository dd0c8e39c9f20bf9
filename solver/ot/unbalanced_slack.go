package ot

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"coot/internal/kernel"
)

// slack is what sinkhorn needs to free a marginal. With the plan's mass held at
// one, the dual objective is a soft minimum over the rows plus one over the
// columns. Shifting the duals changes nothing, so no step is spent on trading
// mass between the sides, which is what stalls plain scaling at large ρ.
type slack struct {
	rhoRows, rhoCols float64 // Zero for an exact side.
	rows, cols       float64 // ε/(ρ + ε) and ε/ρ; zero for an exact side.

	rowCosts []float64 // The terms that were left out of the cost's rows.
	excess   []float64 // How far each row's best offer is above the best of all.
	base     []float64 // Each row's weight, discounted for its excess.
}

// idleShare is the share of its weight below which a free column is left alone.
const idleShare = 1e-15

func (k *slack) setEps(eps float64) {
	// Beyond these bounds a change of ρ is lost in rounding.
	const least, most = 1e-100, 1e12
	k.rows, k.cols = 0, 0
	if k.rhoRows > 0 {
		k.rows = max(eps/(k.rhoRows+eps), least)
	}
	if k.rhoCols > 0 {
		k.cols = min(max(eps/k.rhoCols, least), most)
	}
}

// softMin returns −ln(Σ w·exp(−rate·x))/rate for weights that sum to one: the
// mean of x at rate 0, and its minimum in the limit.
func softMin(w, x []float64, rate float64) float64 {
	if rate == 0 {
		return kernel.Dot(w, x)
	}
	least := math.Inf(1)
	for i, weight := range w {
		if weight > 0 && x[i] < least {
			least = x[i]
		}
	}
	sum := func(exp func(float64) float64) (total float64) {
		for i, weight := range w {
			if weight > 0 {
				total += weight * exp(rate*(least-x[i]))
			}
		}
		return total
	}
	if lost := sum(math.Expm1); lost > -0.9 {
		return least - math.Log1p(lost)/rate
	}
	return least - math.Log(sum(math.Exp))/rate
}

// capDuals stops an idle column's dual from running so far off that the column
// could not come back when the costs change.
func (s *sinkhorn) capDuals() {
	const mostLogDrop = 200
	ceiling := floats.Min(s.duals) + mostLogDrop*s.eps/s.slack.cols
	for j, dual := range s.duals {
		s.duals[j] = min(dual, ceiling)
	}
}

// priceRows follows each new kernel.
func (s *sinkhorn) priceRows() {
	k := &s.slack
	k.excess, k.base = kernel.Resize(k.excess, len(s.a)), kernel.Resize(k.base, len(s.a))
	floats.AddTo(k.excess, s.gibbs.least, k.rowCosts)
	floats.AddConst(-floats.Min(k.excess), k.excess)
	kernel.Exp(k.base, k.excess, 0, -k.rows/s.eps)
	floats.Mul(k.base, s.a)
}

// fitFreeRows gives each row the mass that suits the present v, one in all.
func (s *sinkhorn) fitFreeRows(ctx context.Context) {
	base, power := s.slack.base, s.slack.rows-1
	s.gibbs.sweep(ctx, s.inflow, s.v, func(i int, sum float64) float64 {
		s.sums[i], s.u[i] = sum, base[i]*math.Exp(power*math.Log(sum))
		return s.u[i]
	})
	scale := 1 / kernel.Dot(s.u, s.sums)
	floats.Scale(scale, s.u)
	floats.Scale(scale, s.inflow)
}

// setDue finds the marginal that the columns' duals ask for, ∝ b·exp(−dual/ρ).
func (s *sinkhorn) setDue() {
	for j, b := range s.b {
		s.due[j] = s.duals[j]/s.eps + math.Log(s.v[j]/b)
	}
	kernel.Exp(s.due, s.due, floats.Min(s.due), -s.slack.cols)
	floats.Mul(s.due, s.b)
	floats.Scale(1/floats.Sum(s.due), s.due)
}

// fitFreeCols moves each v to where what the column gets meets what it is due.
func (s *sinkhorn) fitFreeCols() {
	power := 1 / (1 + s.slack.cols)
	for j, due := range s.due {
		if gets := s.v[j] * s.inflow[j]; max(gets, due) > idleShare*s.b[j] {
			s.v[j] *= math.Exp(power * math.Log(min(max(due/gets, 1e-100), mostGrowth)))
		}
	}
}

// dualValue is the optimum, to second order in the marginal error.
func (s *sinkhorn) dualValue() float64 {
	rows, cols := make([]float64, len(s.a)), make([]float64, len(s.b))
	for i, sum := range s.sums {
		rows[i] = s.gibbs.least[i] + s.slack.rowCosts[i] - s.eps*math.Log(sum)
	}
	for j, b := range s.b {
		cols[j] = s.duals[j] + s.eps*math.Log(s.v[j]/b)
	}
	return softMin(s.a, rows, s.slack.rows/s.eps) + softMin(s.b, cols, s.slack.cols/s.eps)
}
