package ot

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"coot/internal/kernel"
)

// trend follows the duals of successive entropic solves. Late in a descent they
// move along a line, and the next point on it is a better start than the last.
type trend struct {
	last, move, earlier []float64
	seen                int
}

// advance records duals as the latest answer, and moves them on if the last two
// moves agree.
func (t *trend) advance(duals []float64) {
	m := len(duals)
	t.last, t.move, t.earlier = kernel.Resize(t.last, m), kernel.Resize(t.earlier, m), t.move
	floats.SubTo(t.move, duals, t.last)
	copy(t.last, duals)
	if t.seen++; t.seen < 3 {
		return
	}
	along, before := kernel.Dot(t.move, t.earlier), kernel.Dot(t.earlier, t.earlier)
	if along > 0.9*math.Sqrt(before)*math.Sqrt(kernel.Dot(t.move, t.move)) {
		kernel.Axpy(duals, min(along/before, 1), t.move)
	}
}
