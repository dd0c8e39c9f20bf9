package transfer

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"coot/internal/kernel"
	"coot/internal/prep"
	"coot/internal/thin"
)

const (
	leastSpread    = 0.08 // Differences under this share of the contrast count as noise.
	diagonalWeight = 0.4  // Of the classes' own tightness, beside their closeness to others.
)

// closeness returns a Gaussian kernel between the rows, with a zero diagonal.
// Its width is the spread of the distances, so that tables of any shape compare.
func closeness(ctx context.Context, features *mat.Dense) *mat.Dense {
	near := prep.SquaredDistances(ctx, features, features)
	n, _ := near.Dims()
	entries, pairs := near.RawMatrix().Data, float64(max(n*(n-1), 1))
	mean := floats.Sum(entries) / pairs
	deviation := math.Sqrt(max(kernel.Dot(entries, entries)/pairs-mean*mean, 1e-12))
	for i, distance := range entries {
		// Without the cap, one repeated row would outweigh its whole class.
		entries[i] = min((mean-distance)/deviation, 8)
	}
	kernel.Exp(entries, entries, 0, 1)
	for i := range n {
		near.Set(i, i, 0)
	}
	return near
}

// logCloseness returns the logarithm of the mean closeness between each two groups.
// It describes a table's classes without reference to its columns.
func logCloseness(ctx context.Context, near *mat.Dense, labels []int, groups int) *mat.Dense {
	members, sizes := thin.OneHot(labels, groups), counts(labels, groups)
	sums := kernel.Mul(ctx, members.T(), kernel.Mul(ctx, near, members))
	sums.Apply(func(k, l int, sum float64) float64 {
		pairs := sizes[k] * sizes[l]
		if k == l {
			pairs -= sizes[k]
		}
		// One typical pair is added, for groups of a single row or none.
		return math.Log((sum + 1) / (pairs + 1))
	}, sums)
	return sums
}

func counts(labels []int, classes int) []float64 {
	sizes := make([]float64, classes)
	for _, label := range labels {
		if label != Unknown {
			sizes[label]++
		}
	}
	return sizes
}

// shape returns the part of logs among the chosen groups, with the entries on and
// off the diagonal each standardised. Differences that are small beside the
// contrast of those two stay small, so that near ties remain near ties.
func shape(logs *mat.Dense, chosen []int) *mat.Dense {
	n := len(chosen)
	part := mat.NewDense(n, n, nil)
	part.Apply(func(k, l int, _ float64) float64 { return logs.At(chosen[k], chosen[l]) }, part)
	kind := func(k, l int) int { return min(max(k-l, l-k), 1) }
	var means, variances [2]float64
	entries := [2]float64{float64(n), float64(max(n*(n-1), 1))}
	for k := range n {
		for l, v := range part.RawRowView(k) {
			means[kind(k, l)] += v / entries[kind(k, l)]
			variances[kind(k, l)] += v * v / entries[kind(k, l)]
		}
	}
	floor := leastSpread * (math.Abs(means[0]-means[1]) + 0.5)
	weights := [2]float64{diagonalWeight, 1}
	part.Apply(func(k, l int, v float64) float64 {
		c := kind(k, l)
		return weights[c] * (v - means[c]) / math.Sqrt(max(variances[c]-means[c]*means[c], 0)+floor*floor)
	}, part)
	return part
}

// resemblance is the log odds that two shapes are noisy copies, not unrelated.
func resemblance(a, b *mat.Dense) float64 {
	const leastNoise = 0.15
	x, y := a.RawMatrix().Data, b.RawMatrix().Data
	entries := float64(len(x))
	unrelated := (kernel.Dot(x, x)+kernel.Dot(y, y))/entries + leastNoise
	misfit := unrelated - 2*kernel.Dot(x, y)/entries
	return entries / 4 * math.Log(unrelated/misfit)
}

// sameShares is the log of how much likelier the target's class counts become when
// it is allowed that, at even odds, they are drawn with the source's shares.
func sameShares(sizes, sourceShares []float64) float64 {
	lgamma := func(x float64) float64 {
		v, _ := math.Lgamma(x)
		return v
	}
	classes, rows := float64(len(sizes)), floats.Sum(sizes)
	odds := lgamma(rows+classes) - lgamma(classes)
	for k, size := range sizes {
		odds += size*math.Log(sourceShares[k]+1e-9) - lgamma(size+1)
	}
	return floats.LogSumExp([]float64{0, odds})
}
