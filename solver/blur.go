package solver

import "math"

// A factorised cost is a difference of terms as large as the matrices' variance.
// Beside a column of timestamps, say, its rounding error exceeds the whole value,
// and scores can neither rank plans nor prove anything.

// entrywise is the squared loss summed term by term, as other powers are. Its
// excess is too small to change the power.
var entrywise = Loss{excess: math.SmallestNonzeroFloat64}

// cancellation is the error that a score takes from the terms it is a difference of.
func (d *Descent) cancellation() float64 { return 1e-14 * (math.Abs(d.x.own) + math.Abs(d.y.own)) }

// priorsBound is a bound that owes nothing to the loss.
func (d *Descent) priorsBound() float64 { return d.priorBound(Samples) + d.priorBound(Features) }

// blurred reports whether rounding could hide a noticeably better pair.
func (s *search) blurred() bool {
	const noticeable = 1e-7
	terms, blur := s.best.Terms, s.cancellation()
	if blur <= noticeable*(terms.Transport+math.Abs(terms.Prior)+terms.Entropy) {
		return false
	}
	// Nothing beats a value that is zero to the last digit of the entries.
	floor := s.priorsBound()
	return s.best.Value-floor > 1e-15*math.Abs(floor)+1e-16*blur
}

// sharpen moves a blurred search to the entrywise loss, and reports whether it did.
// It does not if the rounds would be too dear.
func (s *search) sharpen() bool {
	if s.problem.Loss != Squared || s.err != nil || !s.blurred() {
		return false
	}
	estimate := *s.Descent
	estimate.problem.Loss = entrywise
	estimate.sides[Samples].plan, estimate.sides[Features].plan = s.best.Samples, s.best.Features
	if estimate.roundWork() > s.opt.Effort*smallBudget/4 {
		return false
	}
	d, err := NewDescent(s.ctx, estimate.problem)
	if !s.ok(err) {
		return false
	}
	for k, start := range s.starts {
		s.starts[k].Value = max(s.level+start.Value, s.best.Value)
	}
	s.bestScore, s.bound, s.budget = s.best.Value, s.priorsBound(), s.opt.Effort*smallBudget
	s.Descent = d
	for axis := range d.sides {
		d.sides[axis].solver.Tol = s.opt.InnerTol
		d.SetPlan(Axis(axis), s.best.plan(Axis(axis)))
	}
	if score, ok := s.descendOn(Features, func(_, _ float64) bool { return s.left() <= 0 }); ok {
		s.note("entry by entry", score)
	}
	return true
}
