package solver

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"coot/internal/prep"
	"coot/solver/ot"
)

// Bounds here are on the score: the objective less the loss between the two
// matrices' means, which no plan changes. Entropy is never negative.

// convex reports whether the loss is jointly convex. Then lists match best in
// sorted order, and averaging entries never raises the cost.
func (l Loss) convex() bool { return l.power() >= 1 }

// centred returns x less the table's mean.
func (t *table) centred(x float64) float64 { return (x - t.origin) - t.mean }

// rankings sorts both matrices, centred where that leaves the score unchanged.
func (d *Descent) rankings() (x, y ranking) {
	p := d.problem
	adjustX, adjustY := d.x.centred, d.y.centred
	if p.Loss != Squared {
		adjustX = func(x float64) float64 { return x }
		adjustY = adjustX
	}
	return rank(p.X.(*mat.Dense), p.RowWeightsX, p.ColWeightsX, adjustX), rank(p.Y.(*mat.Dense), p.RowWeightsY, p.ColWeightsY, adjustY)
}

// priorBound is what the plan along axis pays if every row takes its cheapest partner.
func (d *Descent) priorBound(axis Axis) (bound float64) {
	prior := d.sides[axis].prior
	if prior == nil {
		return 0
	}
	a, _ := d.Weights(axis)
	for _, i := range prep.Weighty(a) {
		bound += a[i] * floats.Min(prior.RawRowView(i))
	}
	return bound
}

// entryBound is the cost of transport between the entries of the two matrices,
// of which every pair of plans gives one way.
func entryBound(ctx context.Context, loss Loss, x, y ranking) float64 {
	if loss.convex() {
		return sortedTransport(loss, x, y)
	}
	const mostPairs = 1 << 20
	var values, masses [2][]float64
	for side, r := range []ranking{x, y} {
		for value, mass := range r.atoms() {
			values[side], masses[side] = append(values[side], value), append(masses[side], mass)
		}
	}
	xs, ys := values[0], values[1]
	if len(xs)*len(ys) <= mostPairs {
		cost := mat.NewDense(len(xs), len(ys), nil)
		cost.Apply(func(i, j int, _ float64) float64 { return loss.At(xs[i], ys[j]) }, cost)
		if res, err := ot.Solve(ctx, masses[0], masses[1], ot.Cost{Offset: cost}, 0); err == nil {
			return res.Cost
		}
	}
	// A concave loss lies above its chord.
	reach := max(xs[len(xs)-1]-ys[0], ys[len(ys)-1]-xs[0])
	if reach == 0 {
		return 0
	}
	return sortedTransport(Absolute, x, y) * loss.At(0, reach) / reach
}

func sortedTransport(loss Loss, x, y ranking) (cost float64) {
	// Masses that differ by rounding alone would leave a crumb to travel to the next value.
	const crumb = 1e-12
	var to, room float64
	next := 0
	for rank := range x.order {
		from, mass := x.at(rank)
		for left := mass; left > crumb*mass; {
			if room <= crumb*mass {
				if next == len(y.order) {
					return cost
				}
				to, room = y.at(next)
				next++
				continue
			}
			moved := min(left, room)
			cost, left, room = cost+moved*loss.At(from, to), left-moved, room-moved
		}
	}
	return cost
}

// matchProfiles matches the rows of x to those of y, column for column, under
// the weights and prior of axis. It returns the plan and its cost.
func (s *search) matchProfiles(axis Axis, x, y *mat.Dense, loss Loss) (plan ot.Plan, cost float64, ok bool) {
	p := Problem{X: x, Y: y, Loss: loss, PriorSamples: s.sides[axis].prior}
	p.RowWeightsX, p.RowWeightsY = s.Weights(axis)
	d, err := NewDescent(s.ctx, p)
	if !s.ok(err) {
		return plan, 0, false
	}
	defer s.release(d)
	same := make([]int, x.RawMatrix().Cols)
	for k := range same {
		same[k] = k
	}
	d.SetPlan(Features, ot.Permutation(same))
	if !s.ok(d.Step(s.ctx, Samples, 0)) {
		return plan, 0, false
	}
	plan = d.Plan(Samples).Clone()
	return plan, sumLosses(d.problem, plan, d.Plan(Features)) + d.sides[Samples].priorCost, true
}

// quantileStart matches rows (or columns) by their distributions alone. That
// lets each pair choose its own plan on the other axis, so it is also a lower bound.
func (s *search) quantileStart(axis Axis, x, y ranking) (ot.Plan, bool) {
	const mostBins = 32
	v, w := s.Weights(axis.Other())
	bins := min(max(len(v), len(w)), mostBins)
	plan, cost, ok := s.matchProfiles(axis, x.profiles(axis, bins), y.profiles(axis, bins), s.problem.Loss)
	if ok && s.problem.Loss.convex() {
		s.bound = math.Max(s.bound, cost+s.priorBound(axis.Other()))
	}
	return plan, ok
}
