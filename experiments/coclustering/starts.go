package coclustering

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"coot/internal/kmeans"
	"coot/internal/thin"
)

// memberships are a matrix for the rows (n×K) and one for the columns (d×M).
type memberships [2]*mat.Dense

// bestOf runs improve, which works in place and returns its objective, from
// several starts and keeps the lowest. Baselines get the starts that coot-auto
// has, k-means on a spectral embedding, and every third is a random partition.
func (t task) bestOf(ctx context.Context, starts int, x thin.Matrix, counts bool, improve func(memberships) float64) (answer, error) {
	points := x.Embed(ctx, min(t.k, t.m), counts, t.rng)
	var best answer
	least := math.Inf(1)
	for start := range starts {
		var z memberships
		for axis, k := range [2]int{t.k, t.m} {
			groups, err := kmeans.Cluster(ctx, points[axis], k, t.rng, kmeans.Options{Restarts: 1, MaxRounds: 20})
			if err != nil {
				return answer{}, err
			}
			if start%3 == 2 {
				for i, place := range t.rng.Perm(len(groups.Labels)) {
					groups.Labels[i] = place % k
				}
			}
			z[axis] = thin.OneHot(groups.Labels, k)
		}
		if value := improve(z); value < least || start == 0 {
			best, least = answer{rows: thin.Labels(z[0]), cols: thin.Labels(z[1])}, value
		}
	}
	return best, ctx.Err()
}

// nonNegative returns x, shifted up if it has a negative entry.
func nonNegative(ctx context.Context, x *mat.Dense) thin.Matrix {
	if least := mat.Min(x); least < 0 {
		x = mat.DenseCopyOf(x)
		floats.AddConst(-least, x.RawMatrix().Data)
	}
	return thin.New(ctx, x)
}

// converge calls round, which returns an objective, until that changes by less
// than tol, and returns its last value.
func converge(ctx context.Context, maxRounds int, tol float64, round func() float64) float64 {
	value := math.Inf(1)
	for range maxRounds {
		last := value
		if value = round(); math.Abs(last-value) <= tol || ctx.Err() != nil {
			break
		}
	}
	return value
}

type kMeans struct {
	Starts int `toml:"starts" min:"1" help:"k-means++ starts on each axis"`
}

func (kMeans) seconds() float64 { return 0.03 }

func (b kMeans) fit(ctx context.Context, t task) (answer, error) {
	rows, err := kmeans.Cluster(ctx, t.x, t.k, t.rng, kmeans.Options{Restarts: b.Starts})
	if err != nil || t.rowsOnly {
		return answer{rows: rows.Labels}, err
	}
	cols, err := kmeans.Cluster(ctx, t.x.T(), t.m, t.rng, kmeans.Options{Restarts: b.Starts})
	return answer{rows: rows.Labels, cols: cols.Labels}, err
}
