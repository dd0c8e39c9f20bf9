package coclustering

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"coot/datasets"
	"coot/experiments"
	"coot/internal/stream"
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
	tall := datasets.BlockModel{Rows: 90, Cols: 60, SD: 0.1, RowShares: []float64{2, 3, 5}, ColShares: []float64{1, 2, 4},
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
