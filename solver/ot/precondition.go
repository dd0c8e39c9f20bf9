package ot

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"coot/internal/kernel"
)

// preconditioner approximates the Newton matrix diag(own) − Pᵀ·diag(1/a)·P. The
// sharper a plan, the more that takes, so it has three grades and moves up one
// whenever conjugate gradients run long.
type preconditioner struct {
	grade    grade
	diagonal []float64
	scaled   block // P with its rows divided by √a.
	factor   mat.Cholesky
	factored bool
}

type grade int

const (
	firstTerm grade = iota
	trueDiagonal
	wholeMatrix
)

// mostFactored is the number of columns up to which the whole matrix may be factorised.
const mostFactored = 1200

// patience is the number of iterations that cost about as much as the next grade.
func (s *sinkhorn) patience() int {
	m := len(s.b)
	switch {
	case s.newton.preconditioner.grade == firstTerm:
		return 16
	case m > mostFactored || len(s.a)*m > 1<<23:
		return math.MaxInt
	case s.gibbs.sparse:
		return 10 + m*m*(m+len(s.a))/(16*len(s.gibbs.cols)+64*m)
	}
	return 10 + m/3
}

// prepare sets the diagonal. A factorisation is kept from step to step until
// upgrade finds it worn out.
func (s *sinkhorn) prepare(own []float64, damping float64) {
	p, k := &s.newton.preconditioner, &s.gibbs
	p.diagonal = append(p.diagonal[:0], own...)
	if k.sparse {
		p.grade = max(p.grade, trueDiagonal)
	}
	if p.grade == firstTerm || p.factored {
		return
	}
	p.scaled.Reshape(1, len(own))
	squares, row := make([]float64, len(own)), p.scaled.Data
	for i := range s.a {
		if !k.sparse {
			kernel.Axpy(squares, s.rowWeight(i), floats.MulTo(row, k.dense.Row(i), k.dense.Row(i)))
			continue
		}
		for at, weight := k.starts[i], s.rowWeight(i); at < k.starts[i+1]; at++ {
			squares[k.cols[at]] += weight * k.values[at] * k.values[at]
		}
	}
	for j, b := range s.b {
		p.diagonal[j] = max(own[j]-squares[j]*s.v[j]*s.v[j], damping*b)
	}
}

func (s *sinkhorn) rowWeight(i int) float64 { return (1 - s.slack.rows) * s.u[i] / s.sums[i] }

func (s *sinkhorn) upgrade(ctx context.Context, own []float64, damping float64) {
	p, m := &s.newton.preconditioner, len(own)
	if p.grade = min(p.grade+1, wholeMatrix); p.grade < wholeMatrix {
		s.prepare(own, damping)
		return
	}
	p.scaled.Reshape(len(s.a), m)
	for i := range s.a {
		row, weight := p.scaled.Row(i), math.Sqrt(s.rowWeight(i))
		for j, x := range s.gibbs.dense.Row(i) {
			// Tiny entries change nothing, and their products would be slow denormals.
			if row[j] = weight * x * s.v[j]; row[j] < 1e-30 {
				row[j] = 0
			}
		}
	}
	scaled := kernel.Wrap(p.scaled)
	matrix := kernel.Mul(ctx, scaled.T(), scaled).RawMatrix().Data
	floats.Scale(-1, matrix)
	for j, x := range own {
		matrix[j*m+j] += x * (1 + 1e-12) // Rounding must not make it indefinite.
	}
	if p.factored = p.factor.Factorize(mat.NewSymDense(m, matrix)); !p.factored {
		s.prepare(own, damping)
	}
}

// solve sets dst to the preconditioner's inverse times x.
func (p *preconditioner) solve(dst, x []float64) {
	if !p.factored {
		floats.DivTo(dst, x, p.diagonal)
		return
	}
	// With A = UᵀU, both substitutions can run along the rows of U.
	u := p.factor.RawU().(*mat.TriDense).RawTriangular()
	copy(dst, x)
	for j := range dst {
		row := u.Data[j*u.Stride:][:u.N]
		dst[j] /= row[j]
		kernel.Axpy(dst[j+1:], -dst[j], row[j+1:])
	}
	for j := len(dst) - 1; j >= 0; j-- {
		row := u.Data[j*u.Stride:][:u.N]
		dst[j] = (dst[j] - kernel.Dot(row[j+1:], dst[j+1:])) / row[j]
	}
}
