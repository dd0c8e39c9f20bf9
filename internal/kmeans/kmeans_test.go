package kmeans

import (
	"context"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"coot/internal/stream"
	"coot/internal/threads"
)

// blobs puts row i about the corner i mod k, far from the origin.
func blobs(n, d, k int, sd float64) *mat.Dense {
	rng, x := stream.New(1), mat.NewDense(n, d, nil)
	x.Apply(func(i, j int, _ float64) float64 {
		if j == i%k {
			return 1e9 + 1 + sd*rng.NormFloat64()
		}
		return 1e9 + sd*rng.NormFloat64()
	}, x)
	return x
}

func mustCluster(ctx context.Context, t testing.TB, x mat.Matrix, k int, opt Options) Result {
	t.Helper()
	result, err := Cluster(ctx, x, k, stream.New(2), opt)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestFindsPlantedClusters(t *testing.T) {
	labels := mustCluster(t.Context(), t, blobs(200, 12, 8, 0.08), 8, Options{}).Labels
	for i, label := range labels {
		if slices.Index(labels, label) != i%8 {
			t.Fatalf("row %d is with row %d", i, slices.Index(labels, label))
		}
	}
}

func TestReachesTheWeightedOptimum(t *testing.T) {
	const n = 9
	for trial := range 20 {
		rng, values, weights := stream.New(3, trial), make([]float64, n), make([]float64, n)
		for i := range n {
			values[i], weights[i] = rng.NormFloat64(), rng.ExpFloat64()
		}
		least, lowMean := math.Inf(1), 0.0
		for split := 1; split < 1<<(n-1); split++ {
			sides := [2][]float64{make([]float64, n), make([]float64, n)}
			for i, w := range weights {
				sides[split>>i&1][i] = w
			}
			means, inertia := []float64{stat.Mean(values, sides[0]), stat.Mean(values, sides[1])}, 0.0
			for i, w := range weights {
				inertia += w * math.Pow(values[i]-means[split>>i&1], 2)
			}
			if inertia < least {
				least, lowMean = inertia, slices.Min(means)
			}
		}
		got := mustCluster(t.Context(), t, mat.NewDense(n, 1, values), 2, Options{Weights: weights, Restarts: 100})
		if math.Abs(got.Inertia-least) > 1e-12 || math.Abs(mat.Min(got.Centroids)-lowMean) > 1e-12 {
			t.Errorf("trial %d: inertia %g and centroid %g, want %g and %g", trial, got.Inertia, mat.Min(got.Centroids), least, lowMean)
		}
	}
}

func TestNoClusterIsEmpty(t *testing.T) {
	x := mat.NewDense(6, 1, []float64{5, 5, 5, 5, 5, 7})
	for _, weights := range [][]float64{nil, {0, 1, 0, 0, 0, 0}} {
		for k := 1; k <= 6; k++ {
			got := mustCluster(t.Context(), t, x, k, Options{Weights: weights})
			if used := slices.Compact(slices.Sorted(slices.Values(got.Labels))); len(used) != k || math.IsNaN(mat.Sum(got.Centroids)) {
				t.Errorf("k = %d, weights %v: %+v", k, weights, got)
			}
		}
	}
}

func TestThreadsChangeNothing(t *testing.T) {
	x := blobs(300, 20, 5, 1)
	one := mustCluster(threads.WithBudget(t.Context(), 1), t, x, 7, Options{})
	if four := mustCluster(threads.WithBudget(t.Context(), 4), t, x, 7, Options{}); !reflect.DeepEqual(one, four) {
		t.Errorf("inertia %v on one thread, %v on four", one.Inertia, four.Inertia)
	}
}

func TestRefusals(t *testing.T) {
	x := blobs(3, 2, 2, 1)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for want, tc := range map[string]struct {
		k   int
		opt Options
	}{
		"4 clusters of 3 rows": {4, Options{}},
		"2 weights for 3 rows": {2, Options{Weights: []float64{1, 1}}},
		"non-negative":         {2, Options{Weights: []float64{1, -1, 1}}},
		"canceled":             {2, Options{}},
	} {
		if _, err := Cluster(cancelled, x, tc.k, stream.New(1), tc.opt); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func BenchmarkCluster(b *testing.B) {
	for name, size := range map[string][3]int{"600×300 k=3": {600, 300, 3}, "4096×400 k=40": {4096, 400, 40}, "20000×20 k=10": {20000, 20, 10}} {
		x := blobs(size[0], size[1], size[2], 0.3)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				mustCluster(b.Context(), b, x, size[2], Options{})
			}
		})
	}
}
