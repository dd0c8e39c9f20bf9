package thin

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"coot/internal/kernel"
	"coot/internal/prep"
)

// Embed returns coordinates for the rows and for the columns of m along its
// leading singular directions, by subspace iteration. They keep any blocks and
// shed most of the noise.
//
// With counts, m must not be negative. It is then scaled by its totals, as in
// correspondence analysis, and only each point's direction is kept.
func (m Matrix) Embed(ctx context.Context, rank int, counts bool, rng *rand.Rand) [2]*mat.Dense {
	const spare, passes = 4, 8
	sides := [2]Matrix{m, m.T()}
	var scales [2][]float64
	if counts {
		scales = [2][]float64{dampers(m.RowSums()), dampers(m.T().RowSums())}
	}
	var points [2]*mat.Dense
	project := func(axis, rank int) {
		basis := scaleRows(orthonormal(ctx, points[1-axis], rank), scales[1-axis])
		points[axis] = scaleRows(sides[axis].Mul(ctx, basis), scales[axis])
	}
	points[1] = Gaussian(rng, m.byRows.cols, rank+spare)
	for pass := 0; pass < passes && ctx.Err() == nil; pass++ {
		project(0, rank+spare)
		project(1, rank+spare)
	}
	project(0, rank)
	project(1, rank)
	if counts {
		return [2]*mat.Dense{prep.UnitRows(points[0]), prep.UnitRows(points[1])}
	}
	return points
}

// dampers turns totals into their inverse roots. Adding the mean keeps rare rows
// and columns from taking a direction each.
func dampers(totals []float64) []float64 {
	mean := max(floats.Sum(totals)/float64(len(totals)), math.SmallestNonzeroFloat64)
	for i, total := range totals {
		totals[i] = 1 / math.Sqrt(total/mean+1)
	}
	return totals
}

func scaleRows(m *mat.Dense, scales []float64) *mat.Dense {
	for i, scale := range scales {
		floats.Scale(scale, m.RawRowView(i))
	}
	return m
}

// orthonormal returns the leading left singular vectors of m, with zeros in
// place of those that rounding hides.
func orthonormal(ctx context.Context, m *mat.Dense, rank int) *mat.Dense {
	n, width := m.Dims()
	var eigen mat.EigenSym
	if !eigen.Factorize(mat.NewSymDense(width, kernel.Mul(ctx, m.T(), m).RawMatrix().Data), true) {
		return mat.NewDense(n, rank, nil)
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	values, turn := eigen.Values(nil), mat.NewDense(width, rank, nil)
	for c := 0; c < rank && values[width-1-c] > 1e-14*values[width-1]; c++ {
		for r := range width {
			turn.Set(r, c, vectors.At(r, width-1-c)/math.Sqrt(values[width-1-c]))
		}
	}
	return kernel.Mul(ctx, m, turn)
}
