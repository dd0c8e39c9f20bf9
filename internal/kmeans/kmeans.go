// Package kmeans clusters the rows of a matrix by Lloyd's algorithm from greedy
// k-means++ starts.
package kmeans

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"coot/internal/kernel"
	"coot/internal/prep"
	"coot/internal/threads"
)

// Options tune Cluster. The zero value is useful.
type Options struct {
	Restarts  int       // Starts to take the best of; 0 means 10.
	MaxRounds int       // Rounds of each start; 0 means 100.
	Weights   []float64 // A non-negative weight for each row; nil means all 1.
}

// A Result is a partition in which every cluster has a row.
type Result struct {
	Labels    []int      // The cluster of each row.
	Centroids *mat.Dense // The weighted mean of each cluster, as a row.
	Inertia   float64    // Σ weight·‖row − its centroid‖².
}

// Cluster splits the rows of x, which must be finite, into k clusters. The result
// depends on rng but not on the number of threads. A round takes O(n·d·k).
func Cluster(ctx context.Context, x mat.Matrix, k int, rng *rand.Rand, opt Options) (Result, error) {
	n, _ := x.Dims()
	weights := opt.Weights
	if weights == nil {
		weights = slices.Repeat([]float64{1}, n)
	}
	switch {
	case k < 1 || k > n:
		return Result{}, fmt.Errorf("k-means cannot make %d clusters of %d rows", k, n)
	case len(weights) != n:
		return Result{}, fmt.Errorf("k-means has %d weights for %d rows", len(weights), n)
	case floats.HasNaN(weights) || floats.Min(weights) < 0 || floats.Max(weights) == 0 || math.IsInf(floats.Max(weights), 1):
		return Result{}, errors.New("k-means weights must be finite, non-negative and not all zero")
	case opt.Restarts < 0 || opt.MaxRounds < 0:
		return Result{}, fmt.Errorf("k-means cannot run %d restarts of %d rounds", opt.Restarts, opt.MaxRounds)
	}

	// Centring keeps a common offset out of the expanded squares.
	p := points{x: prep.CentreCols(x), weights: weights}
	p.norms = prep.SquaredNorms(p.x)
	results := make([]Result, cmp.Or(opt.Restarts, 10))
	seed := rng.Uint64()
	threads.For(ctx, len(results), func(i int) {
		if ctx.Err() == nil {
			centroids := p.seed(rand.New(rand.NewPCG(seed, uint64(i))), k)
			results[i] = p.lloyd(ctx, centroids, cmp.Or(opt.MaxRounds, 100))
		}
	})
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	best := slices.MinFunc(results, func(a, b Result) int { return cmp.Compare(a.Inertia, b.Inertia) })
	mean := prep.ColMeans(x)
	for c := range k {
		floats.Add(best.Centroids.RawRowView(c), mean)
	}
	return best, nil
}

// points are the centred rows, shared by all starts.
type points struct {
	x              *mat.Dense
	norms, weights []float64
}

// distance returns the squared distance from row i to a point of the given squared norm.
func (p points) distance(i int, point []float64, norm float64) float64 {
	return max(p.norms[i]+norm-2*kernel.Dot(p.x.RawRowView(i), point), 0)
}

// seed picks k rows. Each is the best of a few candidates drawn in proportion
// to their weighted squared distance from the rows picked so far.
func (p points) seed(rng *rand.Rand, k int) *mat.Dense {
	n, d := p.x.Dims()
	centroids := mat.NewDense(k, d, nil)
	chances := p.weights
	costs := slices.Repeat([]float64{math.Inf(1)}, n)
	candidates := make([]int, 1)
	trials := mat.NewDense(2+int(math.Log(float64(k))), n, nil)
	for c := range k {
		for t := range candidates {
			candidates[t] = sample(rng, chances)
		}
		totals := make([]float64, len(candidates))
		for i, w := range p.weights {
			for t, row := range candidates {
				cost := min(costs[i], w*p.distance(i, p.x.RawRowView(row), p.norms[row]))
				trials.Set(t, i, cost)
				totals[t] += cost
			}
		}
		best := floats.MinIdx(totals)
		centroids.SetRow(c, p.x.RawRowView(candidates[best]))
		copy(costs, trials.RawRowView(best))
		chances, candidates = costs, make([]int, trials.RawMatrix().Rows)
	}
	return centroids
}

// sample draws an index in proportion to chances; any index if all are zero.
func sample(rng *rand.Rand, chances []float64) int {
	cumulative := floats.CumSum(make([]float64, len(chances)), chances)
	i, _ := slices.BinarySearch(cumulative, (1-rng.Float64())*cumulative[len(chances)-1])
	return min(i, len(chances)-1)
}

// lloyd improves the centroids, in place, until no label changes.
func (p points) lloyd(ctx context.Context, centroids *mat.Dense, maxRounds int) Result {
	n := len(p.weights)
	labels, previous, costs := make([]int, n), slices.Repeat([]int{-1}, n), make([]float64, n)
	k, _ := centroids.Dims()
	dots := mat.NewDense(n, k, nil)
	for round := 0; round < maxRounds && ctx.Err() == nil; round++ {
		kernel.MulInto(ctx, dots, p.x, centroids.T())
		p.assign(dots, prep.SquaredNorms(centroids), labels, costs)
		fillEmpty(k, labels, costs)
		if slices.Equal(labels, previous) {
			break
		}
		p.average(centroids, labels)
		copy(previous, labels)
	}
	result := Result{Labels: labels, Centroids: centroids}
	norms := prep.SquaredNorms(centroids)
	for i, c := range labels {
		result.Inertia += p.weights[i] * p.distance(i, centroids.RawRowView(c), norms[c])
	}
	return result
}

// assign gives each row its nearest centroid and its weighted squared distance
// to it, from their inner products and the centroids' squared norms.
func (p points) assign(dots *mat.Dense, norms []float64, labels []int, costs []float64) {
	for i, w := range p.weights {
		least, nearest := math.Inf(1), 0
		for c, dot := range dots.RawRowView(i) {
			if d := norms[c] - 2*dot; d < least {
				least, nearest = d, c
			}
		}
		labels[i], costs[i] = nearest, w*(p.norms[i]+least)
	}
}

// fillEmpty gives each empty cluster the costliest row that another can spare.
func fillEmpty(k int, labels []int, costs []float64) {
	sizes := make([]int, k)
	for _, c := range labels {
		sizes[c]++
	}
	for c, size := range sizes {
		if size > 0 {
			continue
		}
		worst := -1
		for i, own := range labels {
			if sizes[own] > 1 && (worst < 0 || costs[i] > costs[worst]) {
				worst = i
			}
		}
		sizes[labels[worst]]--
		labels[worst], sizes[c] = c, 1
	}
}

// average sets each centroid to its cluster's weighted mean, or to the plain
// mean where the whole cluster has no weight.
func (p points) average(centroids *mat.Dense, labels []int) {
	k, _ := centroids.Dims()
	masses, sizes := make([]float64, k), make([]float64, k)
	for i, c := range labels {
		masses[c] += p.weights[i]
		sizes[c]++
	}
	centroids.Zero()
	for i, c := range labels {
		share := 1 / sizes[c]
		if masses[c] > 0 {
			share = p.weights[i] / masses[c]
		}
		kernel.Axpy(centroids.RawRowView(c), share, p.x.RawRowView(i))
	}
}
