package cocluster

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"coot/internal/thin"
)

// Row 0 shares no column with any other, so nothing says where it belongs. A descent
// still grows sure of it, on the word of columns that only repeat its own label.
func TestARowIsNoEvidenceForItself(t *testing.T) {
	const side, private = 40, 4
	x := mat.NewDense(side+1, side+private, nil)
	x.Apply(func(i, j int, _ float64) float64 {
		if i == 0 && j >= side || i > 0 && j < side && i%2 == j%2 {
			return 1
		}
		return 0
	}, x)
	rowLabels, colLabels := make([]int, side+1), make([]int, side+private)
	for i := range side {
		rowLabels[i+1], colLabels[i] = (i+1)%2, i%2
	}
	member := [2]*mat.Dense{thin.OneHot(rowLabels, 2), thin.OneHot(colLabels, 2)}
	f := newFit(t.Context(), countsData(thin.New(t.Context(), x)), member, [2]rule{{soft: true}, {soft: true}}).descend(t.Context(), 20, 0)
	before := f.member[rows].At(0, 0)
	f.propagate(t.Context())
	if after := f.member[rows].At(0, 0); before < 0.99 || !(math.Abs(after-0.5) < 0.2) {
		t.Errorf("row 0 is %.3f in its cluster after a descent and %.3f after propagation", before, after)
	}
	if got := thin.Labels(f.member[rows]); !slices.Equal(got[1:], rowLabels[1:]) {
		t.Errorf("labels %v, want %v", got, rowLabels)
	}
}

func TestMeanOfIgnoresTheNamesOfClusters(t *testing.T) {
	var fits []*fit
	for _, labels := range [][]int{{0, 0, 1, 1, 2, 2, 2}, {1, 1, 2, 2, 0, 0, 2}} {
		fits = append(fits, &fit{member: [2]*mat.Dense{thin.OneHot(labels, 3)}})
	}
	want := mat.DenseCopyOf(fits[0].member[rows])
	want.SetRow(6, []float64{0, 0.5, 0.5})
	if got := meanOf(t.Context(), fits, rows, fits[0].member[rows]); !mat.Equal(got, want) {
		t.Errorf("mean %v", mat.Formatted(got))
	}
}
