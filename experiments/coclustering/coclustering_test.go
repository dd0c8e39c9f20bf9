package coclustering

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"coot/datasets"
	"coot/experiments"
	"coot/internal/kernel"
	"coot/internal/stream"
	"coot/internal/thin"
)

// mustSolve runs m on a draw of the model, and requires every label to be right.
func mustSolve(t *testing.T, m method, model datasets.BlockModel) {
	t.Helper()
	for seed := range uint64(3) {
		x, rows, cols := model.Generate(stream.New(seed, "matrix"))
		problem := task{x: x, k: len(model.RowShares), m: len(model.ColShares), rng: stream.New(seed, "method")}
		before := mat.DenseCopyOf(x)
		a, err := m.fit(t.Context(), problem)
		if err != nil {
			t.Fatal(err)
		}
		if !samePartition(a.rows, rows) || !samePartition(a.cols, cols) {
			t.Errorf("seed %d: rows right: %v, columns right: %v", seed, samePartition(a.rows, rows), samePartition(a.cols, cols))
		}
		if !mat.Equal(x, before) {
			t.Error("the matrix was changed")
		}
	}
}

func samePartition(a, b []int) bool {
	for i := range b {
		for j := range i {
			if (a[i] == a[j]) != (b[i] == b[j]) {
				return false
			}
		}
	}
	return true
}

func TestEachBaselineFindsUnequalBlocks(t *testing.T) {
	tall := datasets.BlockModel{Rows: 90, Cols: 60, SD: 0.05, RowShares: []float64{1, 3, 6}, ColShares: []float64{1, 3, 6},
		Means: [][]float64{{3, 0, 0.5}, {0, 4, 1}, {0.5, 0, 6}}}
	wide := tall
	wide.Rows, wide.Cols = 50, 80
	for name, m := range methods() {
		if name != "coot" {
			t.Run(name, func(t *testing.T) {
				mustSolve(t, m, tall)
				mustSolve(t, m, wide)
			})
		}
	}
}

// Clusters that differ in little more than level, with K ≠ M.
func TestSquaredErrorMethodsFindNestedBlocks(t *testing.T) {
	model := datasets.BlockModel{Rows: 100, Cols: 80, SD: 0.4, RowShares: []float64{1, 1, 2, 3}, ColShares: []float64{1, 1, 2},
		Means: [][]float64{{-1, -1, -1}, {0, -1, -1}, {0, 0, -1}, {0, 0, 0}}}
	for _, name := range []string{"kmeans", "dkm", "glbm", "coot-auto"} {
		t.Run(name, func(t *testing.T) { mustSolve(t, methods()[name], model) })
	}
}

// The starts alone solve easy blocks, so this checks that the updates do work too.
func TestFactorisationFitsAProductOfNonNegativeFactors(t *testing.T) {
	rng := stream.New(1)
	positive := func(rows, cols int) *mat.Dense {
		m := thin.Gaussian(rng, rows, cols)
		m.Apply(func(_, _ int, v float64) float64 { return max(v, 0) }, m)
		return m
	}
	x := thin.New(t.Context(), kernel.Mul(t.Context(), positive(30, 3), positive(3, 20)))
	if left := 1 + (nmf{Rounds: 500}).factorise(t.Context(), x, positive(30, 3))/x.SumSquares(); left > 1e-3 {
		t.Errorf("%g of the sum of squares is left", left)
	}
}

// Likewise: at this noise the starts get labels wrong, and only the updates mend them.
func TestAlternatingBaselinesImproveOnTheirStart(t *testing.T) {
	model := datasets.BlockModel{Rows: 200, Cols: 200, SD: 2.3, RowShares: []float64{1, 1, 1}, ColShares: []float64{1, 1, 1},
		Means: [][]float64{{0, -1, -1}, {-1, 0, -1}, {-1, -1, 0}}}
	x, rows, _ := model.Generate(stream.New(1))
	x.Apply(func(_, _ int, v float64) float64 { return max(v, 0) }, x)
	problem := func() task { return task{x: x, k: 3, m: 3, rng: stream.New(2)} }
	wrong := func(a answer, err error) float64 {
		if err != nil {
			t.Fatal(err)
		}
		s, _ := score(t.Context(), a.rows, rows, 3)
		return s.matched
	}
	for name, m := range map[string]method{"dkm": doubleKMeans{1}, "glbm": latentBlocks{1}, "itcc": itcc{1}, "trinmf": triNMF{1, 200}} {
		start := wrong(problem().bestOf(t.Context(), 1, nonNegative(t.Context(), x), name == "itcc", func(memberships) float64 { return 0 }))
		if end := wrong(m.fit(t.Context(), problem())); end > 0.9*start || start < 0.05 {
			t.Errorf("%s takes the error from %.3f to %.3f", name, start, end)
		}
	}
}

func TestThePaperSolvesItsEasiestModel(t *testing.T) {
	cell := experiments.Cell{Seed: 1, Case: "D1"}
	o, err := runBlocks(t.Context(), cell, blockSettings{Dataset: "D1", Noise: 0.1}, paperCOOT{Eps: 0.1, Rounds: 20, InnerRounds: 100})
	if err != nil || o.Metrics["error"] != 0 || o.Status != "" {
		t.Errorf("outcome %+v, error %v", o, err)
	}
}

func TestTheDefaultSolvesThePapersModels(t *testing.T) {
	for _, name := range []string{"D1", "D2", "D3", "D4"} {
		o, err := runBlocks(t.Context(), experiments.Cell{Seed: 1, Case: name}, blockSettings{Dataset: name, Noise: 1}, methods()["coot-auto"])
		if err != nil || o.Metrics["error"] > 0.005 {
			t.Errorf("%s: outcome %+v, error %v", name, o, err)
		}
	}
}

func TestScores(t *testing.T) {
	h := func(shares ...float64) (sum float64) {
		for _, p := range shares {
			sum -= p * math.Log(p)
		}
		return sum
	}
	for _, c := range []struct {
		clusters, classes []int
		want              scores
	}{
		{[]int{2, 2, 0, 1, 1}, []int{0, 0, 1, 2, datasets.Unknown}, scores{0, 0, 1}},
		{[]int{0, 1, 0, 1}, []int{0, 0, 1, 1}, scores{0.5, 0.5, 0}},
		// Splitting a class costs nothing in purity.
		{[]int{0, 1, 2, 2}, []int{0, 0, 1, 1}, scores{0.25, 0, 2 * h(.5, .5) / (h(.5, .5) + h(.25, .25, .5))}},
	} {
		got, err := score(t.Context(), c.clusters, c.classes, 3)
		if err != nil || math.Abs(got.matched-c.want.matched)+math.Abs(got.purity-c.want.purity)+math.Abs(got.nmi-c.want.nmi) > 1e-12 {
			t.Errorf("%v against %v: got %+v (%v), want %+v", c.clusters, c.classes, got, err, c.want)
		}
	}
}

func TestCutAtJumps(t *testing.T) {
	if got := cutAtJumps([]float64{9, 1, 5.1, 1.2, 5}, 3); !slices.Equal(got, []int{2, 0, 1, 0, 1}) {
		t.Errorf("got %v", got)
	}
}
