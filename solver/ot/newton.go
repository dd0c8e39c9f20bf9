package ot

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"coot/internal/kernel"
)

// newton is scratch for Newton steps on the concave dual objective
// ⟨b, ln v⟩ − ⟨a, ln Kv⟩ as a function of ln v. On a free side the mean under
// b or a becomes a soft minimum.
type newton struct {
	damping float64
	vectors block
	rows    []float64
	before  block // The rows' sums and masses ahead of a step.

	preconditioner preconditioner
}

// restart forgets the last problem.
func (w *newton) restart() {
	w.damping, w.preconditioner.grade, w.preconditioner.factored = 0.1, firstTerm, false
}

// newtonStep moves v along the damped Newton direction, backing off until the
// objective rises.
func (s *sinkhorn) newtonStep(ctx context.Context, tol float64) {
	w := &s.newton
	w.vectors.Reshape(10, len(s.v))
	gradient, step, oldV, oldDue := w.vectors.Row(0), w.vectors.Row(1), w.vectors.Row(2), w.vectors.Row(9)
	for j, due := range s.due {
		gradient[j] = due - s.v[j]*s.inflow[j]
	}
	s.direction(ctx, step, gradient, max(w.damping*s.err, 1e-14), max(min(0.1, math.Sqrt(s.err))*s.err, 0.3*tol))
	floats.AddConst(-kernel.Dot(step, s.due), step)
	slope := kernel.Dot(step, gradient)
	if !(slope > 0) {
		return
	}
	w.rows = kernel.Resize(w.rows, len(s.u))
	w.before.Reshape(2, len(s.u))
	oldSums, oldMass := w.before.Row(0), floats.MulTo(w.before.Row(1), s.u, s.sums)
	copy(oldSums, s.sums)
	copy(oldV, s.v)
	copy(oldDue, s.due)
	w.damping /= 4
	for length := min(1, mostDrift/floats.Norm(step, math.Inf(1))); ; length /= 3 {
		kernel.Exp(s.v, step, 0, length)
		floats.Mul(s.v, oldV)
		s.measure(ctx)
		for i, sum := range s.sums {
			w.rows[i] = math.Log(oldSums[i] / sum)
		}
		gain := softMin(oldMass, w.rows, s.slack.rows) + length*softMin(oldDue, step, length*s.slack.cols)
		if gain >= 0.01*length*slope-1e-14 || length < 1e-9 {
			break
		}
		w.damping = min(8*w.damping, 1)
	}
	if s.drifted() {
		s.refresh(ctx)
	}
}

// direction solves (H + damping·diag(b))·step = gradient by conjugate gradients,
// to an L1 residual of tol. H = diag(Pᵀ1) − Pᵀ·diag(1/a)·P, so each product
// costs one sweep, like a Sinkhorn step. Each free side adds the covariance of
// the step under its marginal, times its slack.
func (s *sinkhorn) direction(ctx context.Context, step, gradient []float64, damping, tol float64) {
	vectors := s.newton.vectors
	residual, search, image := vectors.Row(3), vectors.Row(4), vectors.Row(5)
	scaled, own := vectors.Row(6), vectors.Row(7)
	received, rigid := floats.MulTo(vectors.Row(8), s.v, s.inflow), 1-s.slack.rows
	for j, b := range s.b {
		own[j] = received[j] + s.slack.cols*s.due[j] + damping*b
	}
	s.prepare(own, damping)
	clear(step)
	clear(search)
	copy(residual, gradient)
	lastSize, left := 1.0, s.patience()
	weigh := func(i int, sum float64) float64 { return rigid * s.u[i] * sum / s.sums[i] }
	for range min(2*len(step)+40, 2000) {
		if left--; left < 0 {
			s.upgrade(ctx, own, damping)
			left = s.patience()
			clear(search)
		}
		s.newton.preconditioner.solve(scaled, residual)
		size := kernel.Dot(scaled, residual)
		floats.AddScaledTo(search, scaled, size/lastSize, search)
		floats.MulTo(scaled, search, s.v)
		s.gibbs.sweep(ctx, image, scaled, weigh)
		for j, x := range search {
			image[j] = own[j]*x - s.v[j]*image[j]
		}
		if s.slack.rows+s.slack.cols > 0 {
			kernel.Axpy(image, -s.slack.rows*kernel.Dot(received, search), received)
			kernel.Axpy(image, -s.slack.cols*kernel.Dot(s.due, search), s.due)
		}
		curvature := kernel.Dot(search, image)
		if !(curvature > 0) {
			return
		}
		kernel.Axpy(step, size/curvature, search)
		kernel.Axpy(residual, -size/curvature, image)
		if lastSize = size; floats.Norm(residual, 1) <= tol || ctx.Err() != nil {
			return
		}
	}
}
