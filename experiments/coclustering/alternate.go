package coclustering

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"coot/internal/kernel"
	"coot/internal/thin"
)

// The baselines here reassign the rows, then the columns, given the block sums.

const alternations = 100

// tiny stands in for zero in a divisor or a logarithm.
const tiny = 1e-100

// half is the state as one axis sees it: its members are the rows.
type half struct {
	z       *mat.Dense // n×K memberships, to be replaced.
	reduced *mat.Dense // n×M: x summed by the other axis's clusters.
	sums    *mat.Dense // K×M block sums.
	other   *mat.Dense // d×M memberships.
}

// alternate returns a round that calls update, which returns an objective, on each axis.
func alternate(ctx context.Context, x thin.Matrix, z memberships, update func(half) float64) func() float64 {
	return func() (value float64) {
		for axis, side := range [2]thin.Matrix{x, x.T()} {
			reduced := side.Mul(ctx, z[1-axis])
			value = update(half{z[axis], reduced, kernel.Mul(ctx, z[axis].T(), reduced), z[1-axis]})
		}
		return value
	}
}

// closeness returns, for each member and cluster, the negated squared error
// against the block means up to a term in the member, and the sum of squares
// that the means explain.
func (h half) closeness(ctx context.Context) (scores *mat.Dense, explained float64) {
	heights, widths := thin.ColSums(h.z), thin.ColSums(h.other)
	norms := make([]float64, len(heights))
	var twice mat.Dense
	twice.Apply(func(k, l int, sum float64) float64 {
		mean := sum / max(heights[k]*widths[l], tiny)
		norms[k], explained = norms[k]+widths[l]*mean*mean, explained+mean*sum
		return 2 * mean
	}, h.sums)
	scores = kernel.Mul(ctx, h.reduced, twice.T())
	for i := range scores.RawMatrix().Rows {
		floats.Sub(scores.RawRowView(i), norms)
	}
	return scores, explained
}

// assign moves each member to its highest score, unless it is its cluster's last.
func (h half) assign(scores *mat.Dense) {
	sizes, now := thin.ColSums(h.z), thin.Labels(h.z)
	for i, to := range thin.Labels(scores) {
		if from := now[i]; sizes[from] > 1 {
			sizes[from]--
			sizes[to]++
			h.z.Set(i, from, 0)
			h.z.Set(i, to, 1)
		}
	}
}

// doubleKMeans minimises the squared error about the block means.
type doubleKMeans struct {
	Starts int `toml:"starts" min:"1" help:"starts, of which the best fit is kept"`
}

func (doubleKMeans) seconds() float64 { return 0.02 }

func (b doubleKMeans) fit(ctx context.Context, t task) (answer, error) {
	x := thin.New(ctx, t.x)
	return t.bestOf(ctx, b.Starts, x, false, func(z memberships) float64 {
		return converge(ctx, alternations, 0, alternate(ctx, x, z, func(h half) float64 {
			scores, explained := h.closeness(ctx)
			h.assign(scores)
			return -explained
		}))
	})
}

// latentBlocks fits the Gaussian latent block model, with free proportions and one
// variance, by variational EM (Govaert and Nadif).
type latentBlocks struct {
	Starts int `toml:"starts" min:"1" help:"starts, of which the best bound is kept"`
}

func (latentBlocks) seconds() float64 { return 0.04 }

func (b latentBlocks) fit(ctx context.Context, t task) (answer, error) {
	x := thin.New(ctx, t.x)
	n, d := x.Dims()
	squares, size := x.SumSquares(), float64(n*d)
	return t.bestOf(ctx, b.Starts, x, false, func(z memberships) float64 {
		variance := 1.0
		converge(ctx, alternations, 1e-7*size/2, alternate(ctx, x, z, func(h half) float64 {
			scores, explained := h.closeness(ctx)
			variance = max(squares-explained, 1e-12*squares, tiny) / size
			h.posterior(scores, variance)
			return size / 2 * math.Log(variance)
		}))
		return size/2*math.Log(variance) + divergence(z[0]) + divergence(z[1])
	})
}

// posterior sets the memberships to proportion × likelihood, normalised.
func (h half) posterior(scores *mat.Dense, variance float64) {
	sizes := thin.ColSums(h.z)
	for i := range scores.RawMatrix().Rows {
		row, score := h.z.RawRowView(i), scores.RawRowView(i)
		best := floats.Max(score)
		for k, size := range sizes {
			row[k] = (size + tiny) * math.Exp(max((score[k]-best)/(2*variance), -100))
		}
		floats.Scale(1/floats.Sum(row), row)
	}
}

// divergence sums the KL divergence of each row of z from their mean.
func divergence(z *mat.Dense) float64 {
	n, _ := z.Dims()
	return stat.Entropy(thin.ColSums(z)) + float64(n)*math.Log(float64(n)) - stat.Entropy(z.RawMatrix().Data)
}

// itcc keeps as much as it can of the mutual information between the rows and
// the columns (Dhillon, Mallela and Modha 2003).
type itcc struct {
	Starts int `toml:"starts" min:"1" help:"starts, of which the most informative is kept"`
}

func (itcc) seconds() float64 { return 0.02 }

func (b itcc) fit(ctx context.Context, t task) (answer, error) {
	x := nonNegative(ctx, t.x)
	return t.bestOf(ctx, b.Starts, x, true, func(z memberships) float64 {
		return converge(ctx, alternations, 0, alternate(ctx, x, z, func(h half) float64 {
			heights, widths := thin.ColSums(mat.DenseCopyOf(h.sums.T())), thin.ColSums(h.sums)
			var logs mat.Dense
			logs.Apply(func(k, _ int, sum float64) float64 { return math.Log(sum/(heights[k]+tiny) + tiny) }, h.sums)
			h.assign(kernel.Mul(ctx, h.reduced, logs.T()))
			return stat.Entropy(h.sums.RawMatrix().Data) - stat.Entropy(heights) - stat.Entropy(widths)
		}))
	})
}
