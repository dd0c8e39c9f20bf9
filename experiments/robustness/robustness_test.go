package robustness

import (
	"maps"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"coot/datasets"
	"coot/experiments"
	"coot/solver"
	"coot/solver/ot"
)

func TestFarOutliersGetMassOnlyWhenBalanced(t *testing.T) {
	s := outlierSettings{Rows: 15, Cols: 6, Traits: 3, Corrupted: 0.2, Spread: 50}
	forced, err := runOutliers(t.Context(), experiments.Cell{}, s, balanced{})
	if err != nil || math.Abs(forced.Metrics["outlier_mass"]-20) > 1e-9 {
		t.Errorf("balanced: %v, %v", forced.Metrics, err)
	}
	free, err := runOutliers(t.Context(), experiments.Cell{}, s, unbalanced{Rho: 0.1})
	if want := map[string]float64{"accuracy": 100, "column_accuracy": 100, "outlier_mass": 0, "precision": 1, "recall": 1}; err != nil || !maps.Equal(free.Metrics, want) {
		t.Errorf("unbalanced: %v, %v", free.Metrics, err)
	}
}

func TestNoiselessOneSidedProbesAreFound(t *testing.T) {
	s := probeSettings{Rows: 20, Shared: 8, Own: 2, Traits: 3, OwnProbes: "unrelated"}
	out, err := runProbes(t.Context(), experiments.Cell{}, s, unbalanced{Rho: 0.05})
	if want := map[string]float64{"auc": 1, "precision": 1, "recall": 1, "exactly": 100, "accuracy": 100}; err != nil || !maps.Equal(out.Metrics, want) {
		t.Errorf("%v, %v", out.Metrics, err)
	}
}

func TestDetectionScores(t *testing.T) {
	var d detection
	d.add(solver.Marginal{Share: []float64{0.1, 0.2, 1, 1}, Unmatched: []int{0, 1}}, []int{0, 2})
	// Of the four pairs, the one-sided probe keeps less in two and ties in one.
	if want := map[string]float64{"auc": 0.625, "precision": 0.5, "recall": 0.5, "exactly": 0}; !maps.Equal(d.metrics(), want) {
		t.Errorf("got %v, want %v", d.metrics(), want)
	}
}

func TestCellScores(t *testing.T) {
	target, partners := mat.NewDense(3, 1, []float64{0, 1, 3}), []int{2, 0, 1}
	source, types := []int{1, 0, 0}, []int{0, 0, 1}
	for name, c := range map[string]struct {
		plan              ot.Plan
		foscttm, accuracy float64
	}{
		"true":    {ot.Permutation(partners), 0, 100},
		"product": {ot.Product(ot.Uniform(3), ot.Uniform(3)), 0.5, 200.0 / 3},
		// The cells at 0 and 1 each see one closer cell of two, in both directions.
		"swapped": {ot.Permutation([]int{2, 1, 0}), 1.0 / 3, 100},
	} {
		if f, a := foscttm(t.Context(), c.plan, target, partners), typeAccuracy(c.plan, source, types); f != c.foscttm || a != c.accuracy {
			t.Errorf("%s: FOSCTTM %v and accuracy %v, want %v and %v", name, f, a, c.foscttm, c.accuracy)
		}
	}
}

func TestEveryMethodAlignsAnAssayWithItself(t *testing.T) {
	const table = "generated/a8x5"
	cell, s := experiments.Cell{Data: new(datasets.Store)}, cellSettings{Source: table, Target: table, Cells: 8, Normalize: "zscore"}
	for _, m := range []matcher{balanced{}, unbalanced{Rho: 1}, gromov{Starts: 50}, augmented{Weight: 0.5}} {
		out, err := runCells(t.Context(), cell, s, m)
		if err != nil || out.Metrics["foscttm"] != 0 || out.Metrics["accuracy"] != 100 {
			t.Errorf("%T: %v, %v", m, out.Metrics, err)
		}
	}
}
