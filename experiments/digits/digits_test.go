package digits

import (
	"bytes"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"coot/datasets"
	"coot/experiments"
	"coot/internal/testprob"
	"coot/solver"
	"coot/solver/ot"
)

func TestCellsStoreEveryArtifact(t *testing.T) {
	store, err := datasets.NewStore(t.TempDir(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	s := settings{Source: "generated/digits28", Target: "generated/digits16", PerClass: 2, PixelWeights: "ink"}
	for _, m := range []method{paper, descent{EpsFeatures: 0.005, MaxRounds: 5}} {
		out, err := run(t.Context(), experiments.Cell{Data: store, KeepArtifacts: true}, s, m)
		if err != nil || len(out.Artifacts) != len(artifactNames) {
			t.Fatalf("%v: %d artifacts, error %v", m, len(out.Artifacts), err)
		}
		for _, a := range out.Artifacts {
			if err := a.Check(); err != nil {
				t.Error(err)
			}
		}
	}
}

func TestGWRecoversAShuffleAndReportsItsTransportCost(t *testing.T) {
	rng := testprob.Rand(1)
	x := testprob.Fill(30, 9, rng.Float64)
	y, rows, _ := testprob.Shuffle(rng, x)
	y = testprob.Map(y, func(v float64) float64 { return 2 * v })
	res, err := gromov{MaxRounds: 100}.match(t.Context(), solver.Problem{X: x, Y: y}, 0)
	if err != nil || !slices.Equal(res.Samples.Best(), rows) {
		t.Fatalf("matched %v, want %v; error %v", res.Samples.Best(), rows, err)
	}
	if want := testprob.FourIndex(x, y, res.Samples, res.Features, testprob.Squared); math.Abs(res.Terms.Transport-want) > 1e-12 {
		t.Errorf("transport cost %v, want %v", res.Terms.Transport, want)
	}
}

func TestClassFlowAndBins(t *testing.T) {
	source := side{Table: &datasets.Table{Labels: []int{1, 0, 1, 0}, Classes: 2}}
	target := side{Table: &datasets.Table{Labels: []int{0, 0, 0, 1}, Classes: 2}}
	plan := ot.Permutation([]int{3, 0, 1, 2})
	if flow := classFlow(plan, source, target); !mat.Equal(flow, mat.NewDense(2, 2, []float64{0.5, 0, 0.25, 0.25})) {
		t.Errorf("flow %v", mat.Formatted(flow))
	}
	want := mat.NewDense(4, 4, []float64{1, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1, 0, 0, 1, 0, 0})
	if pooled := byClass(plan, 2, source, target); !mat.Equal(pooled, want) {
		t.Errorf("pooled plan %v", mat.Formatted(pooled))
	}
}

func TestCarryAveragesEachChannel(t *testing.T) {
	plan := ot.NewDense(mat.NewDense(3, 2, []float64{0.125, 0.375, 0, 0, 0.5, 0}))
	if got := carry(plan, []float64{1, 0, 0, 0, 0, 1}); !floats.Equal(got, []float64{0.25, 0, 0.75, 0, 0, 0, 1, 0, 0}) {
		t.Errorf("carried %v", got)
	}
}

func TestMappingUndoesAHalfTurnThatResizingKeeps(t *testing.T) {
	s := side{Table: &datasets.Table{X: mat.NewDense(1, 4, []float64{1, 0, 0, 0}), Labels: []int{0}, Classes: 1}}
	tiles := mapped(ot.Permutation([]int{3, 2, 1, 0}), s, s).Tiles
	if !bytes.Equal(tiles[1].Pixels, []byte{255, 0, 0, 0}) || !bytes.Equal(tiles[2].Pixels, []byte{0, 0, 0, 255}) {
		t.Errorf("tiles %v", tiles)
	}
}

func TestLayoutTellsACopyFromATurnOrMirror(t *testing.T) {
	for want, pixels := range map[float64][]int{1: {0, 1, 2, 3}, -1: {3, 2, 1, 0}, 0: {1, 0, 3, 2}} {
		if got := layout(ot.Permutation(pixels), 2, 2); !(math.Abs(got-want) < 1e-12) {
			t.Errorf("%v scores %v, want %v", pixels, got, want)
		}
	}
}
