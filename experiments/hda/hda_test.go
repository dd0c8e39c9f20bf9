package hda

import (
	"errors"
	"maps"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"coot/datasets"
	"coot/experiments"
	"coot/internal/prep"
	"coot/internal/stream"
	"coot/internal/thin"
	"coot/solver"
	"coot/solver/ot"
)

var small = settings{Source: "generated/a256x12", Target: "generated/b128x12", PerClass: 10, LabelsPerClass: 3, Skewed: "none", SkewRatio: 4}

func sides(t *testing.T) (cell experiments.Cell, source, target *datasets.Table) {
	store, err := datasets.NewStore(t.TempDir(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	cell = experiments.Cell{Seed: 1, Data: store}
	source, target, err = loadSides(t.Context(), cell, small)
	if err != nil {
		t.Fatal(err)
	}
	return cell, source, target
}

func mustPredict(t *testing.T, m method, given task) prediction {
	t.Helper()
	p, err := m.predict(t.Context(), given)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestEveryMethodSolvesClearClasses(t *testing.T) {
	const classes = 4
	rng := stream.New(1)
	view := func(cols int) (*mat.Dense, []int) {
		labels := prep.Pick(slices.Repeat([]int{0, 1, 2, 3}, 10), rng.Perm(40))
		x := prep.Rows(thin.Gaussian(rng, classes, cols), labels)
		x.Add(x, thin.Gaussian(rng, len(labels), cols))
		return x, labels
	}
	x, labelsX := view(200)
	y, truth := view(100)
	given := task{x: x, y: y, labelsX: labelsX, labelsY: datasets.Reveal(rng, truth, 2), classes: classes}

	all := maps.Clone(methods)
	all["egw by vote"] = egw{Normalize: sphere, Eps: 0.005, Penalty: 30, Classifier: "vote", MaxRounds: 100}
	// Here the labels act through the λ term alone.
	all["sgw as published"] = sgw{Normalize: sphere, Eps: 0.01, Lambda: 1, Gamma: 1, Classifier: "vote", MaxRounds: 300}
	for name, m := range all {
		p := mustPredict(t, m, given)
		if accuracy := score(p, given.labelsY, truth)["accuracy"]; accuracy < 100 || p.status != solver.Converged {
			t.Errorf("%s: accuracy %v, %v", name, accuracy, p.status)
		}
	}
}

func TestEGWMatchesARotatedCopyWithoutLabels(t *testing.T) {
	rng := stream.New(1)
	given := task{x: mat.NewDense(30, 2, nil), y: mat.NewDense(30, 2, nil), labelsX: make([]int, 30),
		labelsY: slices.Repeat([]int{datasets.Unknown}, 30), classes: 3}
	truth := make([]int, 30)
	for i, j := range rng.Perm(30) {
		class := i % 3
		u, v := []float64{0.2, 1, 0}[class]+0.02*rng.NormFloat64(), []float64{0, 0, 2}[class]+0.02*rng.NormFloat64()
		given.x.SetRow(i, []float64{u, v})
		given.y.SetRow(j, []float64{0.6*u - 0.8*v, 0.8*u + 0.6*v})
		given.labelsX[i], truth[j] = class, class
	}
	if got := mustPredict(t, egw{Eps: 0.01, Classifier: "vote", MaxRounds: 100}, given).labels; !slices.Equal(got, truth) {
		t.Errorf("got %v, want %v", got, truth)
	}
}

func TestSGWGradientIsThatOfItsValue(t *testing.T) {
	cell, source, target := sides(t)
	given, _ := draw(cell, small, source, target)
	n, m := len(given.labelsX), len(given.labelsY)
	terms := sgw{Lambda: 0.01, Gamma: 2}.terms(t.Context(), given, linearKernel(t.Context(), given.y))
	rng, plan, gradient := stream.New(1), mat.NewDense(n, m, nil), mat.NewDense(n, m, nil)
	plan.Apply(func(int, int, float64) float64 { return (0.5 + rng.Float64()) / float64(n*m) }, plan)
	value := terms(ot.NewDense(plan), gradient)
	const step = 1e-9
	for range 10 {
		i, j, moved := rng.IntN(n), rng.IntN(m), mat.DenseCopyOf(plan)
		moved.Set(i, j, plan.At(i, j)+step)
		if slope := (terms(ot.NewDense(moved), mat.NewDense(n, m, nil)) - value) / step; math.Abs(slope-gradient.At(i, j)) > 1e-3 {
			t.Errorf("slope at (%d, %d) is %v, but the gradient is %v", i, j, slope, gradient.At(i, j))
		}
	}
}

// Taking every row makes the draw's order independent of the table's labels.
func TestHiddenLabelsChangeNoPrediction(t *testing.T) {
	cell, source, target := sides(t)
	s := small
	s.PerClass = 1000
	for _, s.LabelsPerClass = range []int{0, 2} {
		before, truth := draw(cell, s, source, target)
		changed := *target
		changed.Labels = slices.Clone(target.Labels)
		for row, label := range target.Labels {
			// A change is hidden unless it alters which labels are given.
			changed.Labels[row] = (label + 1) % target.Classes
			if next, _ := draw(cell, s, source, &changed); !slices.Equal(next.labelsY, before.labelsY) {
				changed.Labels[row] = label
			}
		}
		after, changedTruth := draw(cell, s, source, &changed)
		if kept := score(prediction{labels: changedTruth}, before.labelsY, truth)["accuracy"]; kept > 50 {
			t.Fatalf("%v%% of the hidden labels are unchanged", kept)
		}
		for name, m := range methods {
			want, err := m.predict(t.Context(), before)
			if !errors.Is(err, errNeedsLabels) && !slices.Equal(mustPredict(t, m, after).labels, want.labels) {
				t.Errorf("%s with %d labels depends on hidden ones", name, s.LabelsPerClass)
			}
		}
	}
}

func TestDrawsAreShuffledAndSkewed(t *testing.T) {
	cell, source, target := sides(t)
	sizes := func(labels []int) []float64 { return thin.ColSums(thin.OneHot(labels, 10)) }
	s := small
	s.LabelsPerClass = 1
	for skewed, want := range map[string]struct {
		leastX, leastY float64
		alike          bool
	}{"none": {10, 10, true}, "source": {3, 10, false}, "target": {10, 3, false}, "alike": {3, 3, true}, "unlike": {3, 3, false}} {
		s.Skewed = skewed
		given, truth := draw(cell, s, source, target)
		x, y := sizes(given.labelsX), sizes(truth)
		if slices.Min(x) != want.leastX || slices.Min(y) != want.leastY || slices.Equal(x, y) != want.alike {
			t.Errorf("%s: class sizes are %v and %v", skewed, x, y)
		}
		if slices.IsSorted(given.labelsX) || slices.IsSorted(truth) || len(given.labelled()) != 10 {
			t.Errorf("%s: labels are %v and %v", skewed, given.labelsX, given.labelsY)
		}
	}
}

func TestOnlyHiddenRowsAreScored(t *testing.T) {
	got := score(prediction{labels: []int{0, 1, 1}, confidence: []float64{1, 0.5, 0.25}}, []int{0, datasets.Unknown, datasets.Unknown}, []int{0, 1, 2})
	if got["accuracy"] != 50 || got["confidence"] != 37.5 {
		t.Errorf("got %v", got)
	}
}
