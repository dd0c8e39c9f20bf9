package affinity

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"coot/internal/kernel"
	"coot/internal/prep"
	"coot/internal/thin"
)

const (
	// A wide table gets a mixture only for this many groups or fewer. Beyond that the
	// graph has little reason to split a large group, and follows real data better.
	fewGroups = 6
	wideTrust = 0.2 // The trust in such a mixture.
)

// A Mixture models the groups of a table as Gaussians with one covariance.
// Unlike a Graph, it has no taste for groups of equal size.
type Mixture struct {
	points *mat.Dense
	trust  float64   // Scales what Fit returns.
	floors []float64 // The least variance of each column within a group.
}

// NewMixture takes rows that come from Features, and keeps only the leading axes
// of wide ones. It returns nil for a wide table of many groups.
func NewMixture(ctx context.Context, features *mat.Dense, groups int, rng *rand.Rand) *Mixture {
	n, cols := features.Dims()
	// The more columns, the less a table is Gaussian.
	m := &Mixture{points: features, trust: min(8/float64(cols), 1)}
	if cols > wide {
		if groups > fewGroups {
			return nil
		}
		cols, m.trust = min(groups+1, n), wideTrust
		m.points = prep.ZScoreCols(principalAxes(ctx, features, cols, rng))
	}
	for j := range cols {
		// A value stands for the step around it, or a yes/no column would split any table.
		values := slices.Compact(slices.Sorted(slices.Values(mat.Col(nil, j, m.points))))
		step := (values[len(values)-1] - values[0]) / float64(max(len(values)-1, 1))
		m.floors = append(m.floors, step*step/12+1e-3)
	}
	return m
}

// Grow runs expectation-maximisation from the given members, and returns each row's
// probability of each group. Rows keep labels that are not negative.
func (m *Mixture) Grow(ctx context.Context, members *mat.Dense, labels []int) *mat.Dense {
	const rounds = 15
	for range rounds {
		members = balance(pinnedOdds(m.logDensities(ctx, members), labels, 1), nil)
	}
	return members
}

// Fit returns the log likelihood of a row under the given groups, less a charge for
// each group, and the log probability of the labels that are not negative.
func (m *Mixture) Fit(ctx context.Context, members *mat.Dense, labels []int) (perRow, ofLabels float64) {
	n, groups := members.Dims()
	logs := m.logDensities(ctx, members)
	const search = 6 // What a needless group gains by choosing its rows.
	total := -float64(groups * (len(m.floors) + search))
	for i := range n {
		total += floats.LogSumExp(logs.RawRowView(i))
	}
	return m.trust * total / float64(n), m.trust * logProbability(logs, labels)
}

// logDensities fits the groups to their members, and returns the log of each
// group's share times its density at each row, up to a constant.
func (m *Mixture) logDensities(ctx context.Context, members *mat.Dense) *mat.Dense {
	sizes, means := thin.ColSums(members), kernel.Mul(ctx, members.T(), m.points)
	total, cols := floats.Sum(sizes), len(m.floors)
	weighted := mat.DenseCopyOf(m.points)
	for i := range weighted.RawMatrix().Rows {
		floats.Scale(floats.Sum(members.RawRowView(i)), weighted.RawRowView(i))
	}
	scatter := kernel.Mul(ctx, weighted.T(), m.points)
	covariance := mat.NewSymDense(cols, scatter.RawMatrix().Data)
	for k, size := range sizes {
		floats.Scale(1/(size+1e-9), means.RawRowView(k))
		covariance.SymRankOne(covariance, -size, means.RowView(k))
	}
	// Correlations shrink where rows are few beside columns.
	const shrinkage = 3 // Imagined rows without correlation, per column.
	trust := total / (total + shrinkage*float64(cols))
	covariance.ScaleSym(trust/total, covariance)
	for j, floor := range m.floors {
		covariance.SetSym(j, j, (covariance.At(j, j)/trust*total+1)/(total+1)+floor)
	}
	var factor mat.Cholesky
	var whiten mat.TriDense
	if !factor.Factorize(covariance) || whiten.InverseTri(factor.RawU()) != nil {
		panic("affinity: a covariance with a floor is not positive")
	}
	turn, offset := mat.DenseCopyOf(&whiten), factor.LogDet()/2
	logs := prep.SquaredDistances(ctx, kernel.Mul(ctx, m.points, turn), kernel.Mul(ctx, means, turn))
	for k, size := range sizes {
		sizes[k] = math.Log((size+0.5)/(total+0.5*float64(len(sizes)))) - offset
	}
	logs.Apply(func(_, k int, distance float64) float64 { return sizes[k] - distance/2 }, logs)
	return logs
}
