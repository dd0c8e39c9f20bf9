package affinity

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"coot/internal/kernel"
	"coot/internal/prep"
)

const (
	fewestNeighbours = 6
	mostNeighbours   = 30
	sharpness        = 2.0 // Closeness is exp(−sharpness·d²/mean d²).
	reach            = 0.8 // The chance that a random walk takes another step.
	plainWeight      = 0.7 // Of plain closeness, beside the walks.
)

// A Graph joins each row of a table to its nearest. It holds a number for every
// pair of rows, so it is for a few thousand rows at most.
type Graph struct {
	edges  []edge
	kernel *mat.Dense // Inner products of the rows, centred and of length one.
}

type edge struct {
	from, to int
	weight   float64
}

// NewGraph builds the graph of rows that come from Features and are expected to
// fall into about the given number of groups.
func NewGraph(ctx context.Context, features *mat.Dense, groups int, rng *rand.Rand) *Graph {
	points := flatten(ctx, features, groups, rng)
	n, _ := points.Dims()
	closeness := prep.GaussianKernel(ctx, points, points, sharpness)

	g := &Graph{}
	neighbours := min(max(n/(2*groups), fewestNeighbours), mostNeighbours)
	for i, nearest := range prep.Nearest(ctx, points, points, neighbours+1) {
		for _, j := range nearest {
			if j != i {
				w := closeness.At(i, j)*closeness.At(i, j) + 1e-9
				g.edges = append(g.edges, edge{i, j, w}, edge{j, i, w})
			}
		}
	}
	// The graph follows a group's shape; plain closeness joins its separate lumps.
	g.kernel = correlations(g.diffusion(n))
	kernel.Axpy(g.kernel.RawMatrix().Data, plainWeight, correlations(closeness).RawMatrix().Data)
	g.kernel = correlations(g.kernel)
	return g
}

// diffusion normalises the edges by degree, to W, and returns Σ (reach·W)ᵗ over the
// first few t: how much a short random walk joins each pair of rows.
func (g *Graph) diffusion(n int) *mat.Dense {
	const steps = 10
	degrees := make([]float64, n)
	for _, e := range g.edges {
		degrees[e.from] += e.weight
	}
	for i, e := range g.edges {
		g.edges[i].weight /= math.Sqrt(degrees[e.from] * degrees[e.to])
	}
	sum, next := mat.NewDense(n, n, nil), mat.NewDense(n, n, nil)
	for range steps + 1 {
		next.Zero()
		for i := range n {
			next.Set(i, i, 1)
		}
		for _, e := range g.edges {
			kernel.Axpy(next.RawRowView(e.from), reach*e.weight, sum.RawRowView(e.to))
		}
		sum, next = next, sum
	}
	return sum
}

// correlations centres the points behind a matrix of inner products and scales
// them to length one.
func correlations(products *mat.Dense) *mat.Dense {
	c := prep.CentreRows(prep.CentreCols(products))
	scales := make([]float64, c.RawMatrix().Rows)
	for i := range scales {
		scales[i] = 1 / math.Sqrt(max(c.At(i, i), 1e-12))
	}
	for i, scale := range scales {
		floats.Mul(c.RawRowView(i), scales)
		floats.Scale(scale, c.RawRowView(i))
	}
	return c
}

// Modularity is the share of the graph's weight that lies within groups, less
// what chance would put there.
func (g *Graph) Modularity(labels []int, groups int) (modularity float64) {
	total, volumes := math.SmallestNonzeroFloat64, make([]float64, groups)
	for _, e := range g.edges {
		total += e.weight
		volumes[labels[e.from]] += e.weight
		if labels[e.from] == labels[e.to] {
			modularity += e.weight
		}
	}
	return (modularity - floats.Dot(volumes, volumes)/total) / total
}
