package datasets

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func fixture(t *testing.T, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

// loadStandIn loads a published table from made-up files, pinned in place of the real ones.
func loadStandIn(t *testing.T, name string, contents ...[]byte) *Table {
	t.Helper()
	mirror := t.TempDir()
	s := mustStore(t, t.TempDir(), mirror)
	for i, file := range published[name].files {
		s.files[file] = File{Name: file, Digest: sha256Digest(contents[i])}
		mustWrite(t, filepath.Join(mirror, file), contents[i])
	}
	return mustLoad(t, s, name)
}

func TestPublishedLayouts(t *testing.T) {
	type cell [2]int
	for _, tc := range []struct {
		name       string
		contents   [][]byte
		rows, cols int
		nonZero    map[cell]float64
		labels     []int
		colNames   []string
	}{
		{name: "usps", contents: [][]byte{fixture(t, "usps.bz2")},
			rows: 2, cols: 256, nonZero: map[cell]float64{{0, 5}: 1, {1, 200}: 0.5}, labels: []int{1, 0}},
		{name: "faces", contents: [][]byte{fixture(t, "faces.mat")},
			rows: 11, cols: 4096, nonZero: map[cell]float64{{0, 2*64 + 5}: 1, {10, 63 * 64}: 0.25}, labels: append(make([]int, 10), 1)},
		{name: "caffenet/amazon", contents: [][]byte{fixture(t, "features.mat")},
			rows: 3, cols: 2, nonZero: map[cell]float64{{0, 0}: 3, {1, 1}: 4}, labels: []int{1, 0, 1}},
		{name: "mnist", contents: [][]byte{{0, 0, 8, 3, 0, 0, 0, 2, 0, 0, 0, 1, 0, 0, 0, 2, 0, 255, 51, 0}, {0, 0, 8, 1, 0, 0, 0, 2, 1, 0}},
			rows: 2, cols: 2, nonZero: map[cell]float64{{0, 1}: 1, {1, 0}: 0.2}, labels: []int{1, 0}},
		{name: "breakfast/2", contents: [][]byte{[]byte("# NUMBER ALTERNATIVES: 3\n1: 2,3,1\n")},
			rows: 1, cols: 3, nonZero: map[cell]float64{{0, 0}: 3, {0, 1}: 1, {0, 2}: 2}, colNames: []string{"1", "2", "3"}},
		{name: "movielens", contents: [][]byte{[]byte("3\t1\t5\t881250949\n1\t2\t2\t891717742\n"), []byte("1|Caf\xe9 (1995)|x\n2|Two, The|y\n")},
			rows: 3, cols: 2, nonZero: map[cell]float64{{2, 0}: 5, {0, 1}: 2}, colNames: []string{"Café (1995)", "Two, The"}},
	} {
		got, want := loadStandIn(t, tc.name, tc.contents...), mat.NewDense(tc.rows, tc.cols, nil)
		for at, v := range tc.nonZero {
			want.Set(at[0], at[1], v)
		}
		if !mat.EqualApprox(got.X, want, 1e-15) {
			t.Errorf("%s: wrong values", tc.name)
		}
		if !slices.Equal(got.Labels, tc.labels) || !slices.Equal(got.ColNames, tc.colNames) {
			t.Errorf("%s: labels %v, columns %q", tc.name, got.Labels, got.ColNames)
		}
	}
}

func TestDeCAF6IsScaledByOneFactor(t *testing.T) {
	got, err := parseDeCAF6("fts", "labels")([][]byte{fixture(t, "features.mat")})
	if err != nil {
		t.Fatal(err)
	}
	factor := 1.16 / math.Sqrt(25.0/6)
	if want := mat.NewDense(3, 2, []float64{3 * factor, 0, 0, 4 * factor, 0, 0}); !mat.EqualApprox(got.X, want, 1e-14) {
		t.Errorf("got %v", got.X.RawMatrix().Data)
	}
}
