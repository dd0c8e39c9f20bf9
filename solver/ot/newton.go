package ot

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"coot/internal/kernel"
)

// newton is scratch for Newton steps on the concave dual objective
// ⟨b, ln v⟩ − ⟨a, ln Kv⟩ as a function of ln v.
type newton struct {
	damping float64
	vectors block
	rows    []float64
}

// newtonStep moves v along the damped Newton direction, backing off until the
// objective rises.
func (s *sinkhorn) newtonStep(ctx context.Context, tol float64) {
	w := &s.newton
	w.vectors.Reshape(9, len(s.v))
	gradient, step, oldV := w.vectors.Row(0), w.vectors.Row(1), w.vectors.Row(2)
	for j, b := range s.b {
		gradient[j] = b - s.v[j]*s.inflow[j]
	}
	s.direction(ctx, step, gradient, max(w.damping*s.err, 1e-14), max(min(0.1, math.Sqrt(s.err))*s.err, 0.3*tol))
	floats.AddConst(-kernel.Dot(step, s.b), step)
	slope := kernel.Dot(step, gradient)
	if !(slope > 0) {
		return
	}
	w.rows = append(w.rows[:0], s.u...)
	copy(oldV, s.v)
	w.damping /= 4
	for length := min(1, mostDrift/floats.Norm(step, math.Inf(1))); ; length /= 3 {
		kernel.Exp(s.v, step, 0, length)
		floats.Mul(s.v, oldV)
		s.measure(ctx)
		var gain float64
		for i, a := range s.a {
			gain += a * math.Log(s.u[i]/w.rows[i])
		}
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
// costs one sweep, like a Sinkhorn step.
func (s *sinkhorn) direction(ctx context.Context, step, gradient []float64, damping, tol float64) {
	vectors := s.newton.vectors
	residual, search, image := vectors.Row(3), vectors.Row(4), vectors.Row(5)
	scaled, own, diagonal := vectors.Row(6), vectors.Row(7), vectors.Row(8)
	for j, b := range s.b {
		own[j] = s.v[j]*s.inflow[j] + damping*b
	}
	s.hessianDiagonal(diagonal, own, damping)
	clear(step)
	clear(search)
	copy(residual, gradient)
	lastSize := 1.0
	for range min(2*len(step)+10, 2000) {
		floats.DivTo(scaled, residual, diagonal)
		size := kernel.Dot(scaled, residual)
		floats.AddScaledTo(search, scaled, size/lastSize, search)
		floats.MulTo(scaled, search, s.v)
		s.gibbs.sweep(ctx, image, scaled, func(i int, sum float64) float64 { return s.u[i] * sum * s.u[i] / s.a[i] })
		for j, x := range search {
			image[j] = own[j]*x - s.v[j]*image[j]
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

// hessianDiagonal is the preconditioner. Its second term matters only for the
// sharp plans that have a sparse kernel.
func (s *sinkhorn) hessianDiagonal(dst, own []float64, damping float64) {
	copy(dst, own)
	k := &s.gibbs
	if !k.sparse {
		return
	}
	for i, a := range s.a {
		for at := k.starts[i]; at < k.starts[i+1]; at++ {
			j := k.cols[at]
			mass := s.u[i] * k.values[at] * s.v[j]
			dst[j] -= mass * mass / a
		}
	}
	for j, b := range s.b {
		dst[j] = max(dst[j], damping*b)
	}
}
