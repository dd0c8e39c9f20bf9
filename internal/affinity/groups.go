package affinity

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"coot/internal/assign"
	"coot/internal/kernel"
	"coot/internal/thin"
	"coot/solver/ot"
)

const (
	seedTries = 6
	// The temperature of an assignment, in deviations of its cost.
	firstSoftness = 1.5
	lastSoftness  = 0.4
	fitSoftness   = 0.7 // In LabelFit.
)

// Seed returns starting members for groups: the rows whose label is not negative
// and, for each group that has none, one row drawn from those far from the rest.
func (g *Graph) Seed(labels []int, groups int, rng *rand.Rand) *mat.Dense {
	members := thin.OneHot(labels, groups)
	taken := make([]float64, len(labels)) // Each row's likeness to the seeds so far.
	cover := func(row int) {
		for j, likeness := range g.kernel.RawRowView(row) {
			taken[j] = max(taken[j], likeness)
		}
	}
	for i, label := range labels {
		if label >= 0 {
			cover(i)
		}
	}
	for group := range groups {
		if slices.Contains(labels, group) {
			continue
		}
		// Of a few rows, take the one that covers most that is new.
		best, most := 0, -1.0
		for range seedTries {
			row, gain := rng.IntN(len(labels)), 0.0
			for j, likeness := range g.kernel.RawRowView(row) {
				gain += max(likeness-taken[j], 0)
			}
			if gain > most {
				best, most = row, gain
			}
		}
		members.Set(best, group, 1)
		cover(best)
	}
	return members
}

// SeedBlind finds groups of equal size without the labels, and then numbers them so
// that the labelled rows lie as near as they can to their own.
func (g *Graph) SeedBlind(ctx context.Context, labels []int, groups int, rng *rand.Rand) *mat.Dense {
	none := slices.Repeat([]int{-1}, len(labels))
	members := g.Grow(ctx, g.Seed(none, groups, rng), none, ot.Uniform(groups))
	costs := kernel.Mul(ctx, thin.OneHot(labels, groups).T(), g.likeness(ctx, members))
	costs.Scale(-1, costs)
	var numbering assign.Solver
	numbering.Resize(groups)
	numbering.Solve(costs.RawMatrix().Data, math.Inf(1))
	return kernel.Mul(ctx, members, thin.OneHot(numbering.RowOf, groups))
}

// LabelFit is the log probability of the labels that are not negative, each judged
// by its row's likeness to the other members of the groups.
func (g *Graph) LabelFit(ctx context.Context, members *mat.Dense, labels []int) float64 {
	return logProbability(inDeviations(ctx, g.likeness(ctx, members), fitSoftness), labels)
}

// inDeviations divides scores, in place, by the given multiple of their deviation.
func inDeviations(ctx context.Context, scores *mat.Dense, multiple float64) *mat.Dense {
	n, groups := scores.Dims()
	scores.Scale(1/(multiple*ot.Cost{Offset: scores}.Deviation(ctx, ot.Uniform(n), ot.Uniform(groups))+1e-9), scores)
	return scores
}

// logProbability is that of the labels that are not negative, given log odds.
func logProbability(logOdds *mat.Dense, labels []int) (sum float64) {
	for i, label := range labels {
		if label >= 0 {
			sum += logOdds.At(i, label) - floats.LogSumExp(logOdds.RawRowView(i))
		}
	}
	return sum
}

// Grow alternates the groups' centres with a soft assignment that hardens as it
// goes, and returns each row's probability of each group. Rows keep labels that
// are not negative. Groups are held to the given shares, or are free if it is nil.
func (g *Graph) Grow(ctx context.Context, members *mat.Dense, labels []int, shares []float64) *mat.Dense {
	const rounds = 10
	n, groups := members.Dims()
	rowWeights, groupWeights := ot.Uniform(n), ot.Uniform(groups)
	for round := range rounds {
		scores := g.likeness(ctx, members)
		softness := firstSoftness * math.Pow(lastSoftness/firstSoftness, float64(round)/(rounds-1))
		scale := softness*ot.Cost{Offset: scores}.Deviation(ctx, rowWeights, groupWeights) + 1e-9
		if shares == nil {
			// A group draws rows in proportion to its size, as in a mixture.
			pulls := thin.ColSums(members)
			for k, size := range pulls {
				pulls[k] = scale * math.Log(size+1)
			}
			for i := range n {
				floats.Add(scores.RawRowView(i), pulls)
			}
		}
		members = balance(pinnedOdds(scores, labels, scale), shares)
	}
	return members
}

// pinnedOdds turns scores into odds in place. A labelled row gets its label alone.
func pinnedOdds(scores *mat.Dense, labels []int, temperature float64) *mat.Dense {
	for i, label := range labels {
		row := scores.RawRowView(i)
		if label >= 0 {
			clear(row)
			row[label] = 1
			continue
		}
		kernel.Exp(row, row, floats.Max(row), 1/temperature)
		floats.AddConst(1e-12, row)
	}
	return scores
}

// likeness returns the cosine between each row and each group's centre. The row
// is left out of the centre, or every assignment would confirm itself.
func (g *Graph) likeness(ctx context.Context, members *mat.Dense) *mat.Dense {
	n, groups := members.Dims()
	products, squares := kernel.Mul(ctx, g.kernel, members), make([]float64, groups)
	for i := range n {
		for k, member := range members.RawRowView(i) {
			squares[k] += member * products.At(i, k)
		}
	}
	for i := range n {
		row := products.RawRowView(i)
		for k, member := range members.RawRowView(i) {
			row[k] = (row[k] - member) / math.Sqrt(max(squares[k]-2*member*row[k]+member*member, 1e-6))
		}
	}
	return products
}

// balance scales odds in place so that rows sum to one and, unless shares is nil,
// columns come near those shares. Labels may put them out of reach, which is why
// this takes a fixed number of Sinkhorn steps and is not a transport solve.
func balance(odds *mat.Dense, shares []float64) *mat.Dense {
	const steps = 10
	n, groups := odds.Dims()
	factors, sums := slices.Repeat([]float64{1}, groups), make([]float64, groups)
	for step := 0; ; step++ {
		clear(sums)
		for i := range n {
			row, total := odds.RawRowView(i), 0.0
			for k := range row {
				row[k] *= factors[k]
				total += row[k]
			}
			for k := range row {
				row[k] /= total
				sums[k] += row[k]
			}
		}
		if shares == nil || step == steps {
			return odds
		}
		for k, share := range shares {
			factors[k] = (share*float64(n) + 1e-3) / (sums[k] + 1e-3)
		}
	}
}
