package solver

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"coot/internal/kernel"
	"coot/solver/internal/qap"
	"coot/solver/ot"
)

// covarianceLeads matches the columns (or the rows, if they are fewer) by how
// they vary together, which two samples of one population share though they have
// no row in common. Between Gaussian samples the cost of a column matching is
// close to the distance between the covariances' square roots, and that is
// cheap enough to minimise from a thousand starts.
func (s *search) covarianceLeads() []lead {
	const widest, mostStarts, mostTried = 128, 1000, 32
	axis, p := s.shortAxis(), s.problem
	if axis == Samples {
		p = p.Transpose()
	}
	a, b := s.Weights(axis)
	size := max(len(a), len(b))
	if min(len(a), len(b)) < 3 || size > widest || s.left() <= 0 {
		return nil
	}
	roots := qap.Problem{X: rootCovariance(s.ctx, p.X, p.RowWeightsX, a, size), Y: rootCovariance(s.ctx, p.Y, p.RowWeightsY, b, size)}
	type matching struct {
		to       []int
		distance float64
	}
	var found []matching
	for limit := s.work + min(s.left(), smallBudget)/12; len(found) < mostStarts && s.work < limit && !s.finished(); {
		to := s.rng.Perm(size)
		distance, sweeps := roots.Descend(to)
		found, s.work = append(found, matching{to, distance}), s.work+float64(sweeps*size*size*(size+12))
	}
	slices.SortStableFunc(found, func(m, n matching) int { return cmp.Compare(m.distance, n.distance) })
	found = slices.CompactFunc(found, func(m, n matching) bool { return slices.Equal(m.to, n.to) })

	var best ot.Plan
	least, limit := math.Inf(1), s.work+min(s.left(), smallBudget)/12
	for _, m := range found[:min(len(found), mostTried)] {
		var entries []ot.Entry
		for k, l := range m.to[:len(a)] {
			if l < len(b) {
				entries = append(entries, ot.Entry{Row: k, Col: l, Mass: max(a[k], b[l])})
			}
		}
		// One round restores the marginals and ranks the matching.
		plan := ot.NewSparse(len(a), len(b), entries)
		s.SetPlan(axis, plan)
		if score, ok := s.descendOn(axis.Other(), func(_, _ float64) bool { return true }); ok && score < least {
			best, least = s.Plan(axis).Clone(), score
		}
		if s.work > limit || s.finished() {
			break
		}
	}
	if best.IsZero() {
		return nil
	}
	return []lead{{axis.noun() + " covariances", axis, best, least}}
}

// rootCovariance returns the square root of the weighted columns' covariance, padded with zeros to size×size.
func rootCovariance(ctx context.Context, m mat.Matrix, rowWeights, colWeights []float64, size int) block {
	centred, means := mat.DenseCopyOf(m), make([]float64, len(colWeights))
	for i, w := range rowWeights {
		kernel.Axpy(means, w, centred.RawRowView(i))
	}
	centred.Apply(func(i, k int, x float64) float64 {
		return math.Sqrt(rowWeights[i]*colWeights[k]) * (x - means[k])
	}, centred)
	root := mat.NewDense(size, size, nil)
	var eigen mat.EigenSym
	if eigen.Factorize(mat.NewSymDense(len(means), kernel.Mul(ctx, centred.T(), centred).RawMatrix().Data), true) {
		var half mat.Dense
		eigen.VectorsTo(&half)
		values := eigen.Values(nil)
		half.Apply(func(_, k int, x float64) float64 { return x * math.Sqrt(math.Sqrt(max(values[k], 0))) }, &half)
		root.Copy(kernel.Mul(ctx, &half, half.T()))
	}
	return kernel.View(root)
}
