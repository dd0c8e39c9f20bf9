package transfer

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"coot/internal/prep"
	"coot/internal/stream"
	"coot/internal/thin"
)

// blobs describes a table of Gaussian classes with deviation 1.
type blobs struct {
	centres [][]float64
	sizes   []int
}

func (b blobs) draw(rng *rand.Rand) (*mat.Dense, []int) {
	var labels []int
	for class, size := range b.sizes {
		labels = append(labels, slices.Repeat([]int{class}, size)...)
	}
	labels = prep.Pick(labels, rng.Perm(len(labels)))
	x := mat.NewDense(len(labels), len(b.centres[0]), nil)
	x.Apply(func(i, j int, _ float64) float64 { return b.centres[labels[i]][j] + rng.NormFloat64() }, x)
	return x, labels
}

// between draws a problem, and labels one target row of each class listed.
func between(seed uint64, source, target blobs, given ...int) (p Problem, truth []int) {
	rng := stream.New(seed)
	p.X, p.LabelsX = source.draw(rng)
	p.Y, truth = target.draw(rng)
	p.LabelsY = slices.Repeat([]int{Unknown}, len(truth))
	for _, class := range given {
		p.LabelsY[slices.Index(truth, class)] = class
	}
	return p, truth
}

func mustPredict(t *testing.T, p Problem, opt Options) Result {
	t.Helper()
	res, err := Predict(t.Context(), p, opt)
	if err != nil {
		t.Fatal(err)
	}
	for j, confidence := range res.Confidence {
		if !(confidence >= 0 && confidence <= 1) {
			t.Fatalf("row %d has confidence %v", j, confidence)
		}
	}
	return res
}

func wantAccuracy(t *testing.T, labels, truth []int, least float64) {
	t.Helper()
	if got := 1 - float64(disagreements(labels, truth))/float64(len(truth)); got < least {
		t.Errorf("accuracy is %.2f, want at least %v", got, least)
	}
}

var (
	three     = [][]float64{{0, 0, 9, 3}, {8, 0, 0, 12}, {16, 9, 3, 0}}
	reordered = [][]float64{{9, 3, 0, 0}, {0, 12, 8, 0}, {3, 0, 16, 9}} // The columns of three.
	unrelated = [][]float64{{9, 0, 1}, {0, 9, 0}, {0, 0, 9}}
	even      = []int{20, 20, 20}
)

func TestAutoOnSmallTables(t *testing.T) {
	all := []int{0, 1, 2}
	for name, c := range map[string]struct {
		source, target blobs
		given          []int
	}{
		"same columns, no labels":      {blobs{three, even}, blobs{reordered, even}, nil},
		"other shares, no labels":      {blobs{three, even}, blobs{reordered, []int{50, 6, 15}}, nil},
		"one labelled row":             {blobs{three, even}, blobs{reordered, even}, []int{1}},
		"unrelated columns":            {blobs{three, even}, blobs{unrelated, even}, all},
		"skewed target":                {blobs{three, even}, blobs{unrelated, []int{60, 15, 5}}, all},
		"skewed source":                {blobs{three, []int{5, 60, 15}}, blobs{unrelated, even}, all},
		"class absent from target":     {blobs{three, even}, blobs{unrelated, []int{20, 0, 20}}, []int{0, 2}},
		"class absent from source":     {blobs{three, []int{20, 0, 20}}, blobs{unrelated, even}, all},
		"three rows a class":           {blobs{three, []int{3, 3, 3}}, blobs{unrelated, []int{3, 3, 3}}, all},
		"labels against the columns":   {blobs{[][]float64{{0, 0}, {9, 9}}, []int{20, 20}}, blobs{[][]float64{{9, 9}, {0, 0}}, []int{20, 20}}, []int{0, 1}},
		"one column, one labelled row": {blobs{[][]float64{{0}, {9}}, []int{20, 20}}, blobs{[][]float64{{9}, {0}}, []int{30, 10}}, []int{0}},
		"one class":                    {blobs{three, []int{9}}, blobs{unrelated, []int{7}}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(2) {
				p, truth := between(seed, c.source, c.target, c.given...)
				wantAccuracy(t, mustPredict(t, p, Options{}).Labels, truth, 0.97)
			}
		})
	}
}

func TestAutoIgnoresUnitsAndConstantColumns(t *testing.T) {
	p, truth := between(1, blobs{three, even}, blobs{reordered, even})
	y, scales := mat.NewDense(len(truth), 5, nil), []float64{1e-9, 1e12, 1, 300}
	y.Apply(func(i, j int, _ float64) float64 {
		if j == len(scales) {
			return 7
		}
		return scales[j] * (p.Y.At(i, j) + 100)
	}, y)
	p.Y = y
	wantAccuracy(t, mustPredict(t, p, Options{}).Labels, truth, 0.97)
}

func TestAutoCompletesTheSource(t *testing.T) {
	p, truth := between(1, blobs{three, even}, blobs{reordered, even})
	for i := 15; i < len(p.LabelsX); i++ {
		p.LabelsX[i] = Unknown
	}
	wantAccuracy(t, mustPredict(t, p, Options{}).Labels, truth, 0.97)
}

func TestAutoSamplesTallTables(t *testing.T) {
	p, truth := between(1, blobs{three, []int{700, 700, 700}}, blobs{unrelated, []int{1500, 100, 600}}, 0, 1, 2)
	res := mustPredict(t, p, Options{})
	wantAccuracy(t, res.Labels, truth, 0.99)
	if n, m := res.Samples.Dims(); n != len(res.SourceRows) || m != len(truth) {
		t.Errorf("the plan is %d×%d, for %d source rows and %d target rows", n, m, len(res.SourceRows), len(truth))
	}
}

func TestDegenerateTablesGetLabels(t *testing.T) {
	for _, shape := range [][4]int{{1, 1, 1, 1}, {6, 3, 1, 2}, {6, 3, 2, 100}, {6, 100, 9, 100}, {2, 70, 9, 3}} {
		for _, fill := range []func(*rand.Rand, int, int) *mat.Dense{thin.Gaussian, func(_ *rand.Rand, n, d int) *mat.Dense { return mat.NewDense(n, d, nil) }} {
			rng := stream.New(1)
			p := Problem{X: fill(rng, shape[0], shape[1]), Y: fill(rng, shape[2], shape[3]), LabelsX: []int{7, 3, 5, 7, 3, 5}[:shape[0]]}
			for _, label := range mustPredict(t, p, Options{}).Labels {
				if !slices.Contains(p.LabelsX, label) {
					t.Errorf("shape %v: label %d is not the source's", shape, label)
				}
			}
		}
	}
}

// threeSortedClasses has eight rows a class, and gives the label of the first of each.
func threeSortedClasses() (truth, given []int) {
	truth = slices.Sorted(slices.Values(slices.Repeat([]int{0, 1, 2}, 8)))
	given = slices.Repeat([]int{Unknown}, len(truth))
	given[0], given[8], given[16] = 0, 1, 2
	return truth, given
}

func TestEqualRowsAreNotToldApartByTheirOrder(t *testing.T) {
	sorted, given := threeSortedClasses()
	x := prep.Rows(thin.Gaussian(stream.New(1), 3, 4), sorted)
	res := mustPredict(t, Problem{X: x, Y: mat.NewDense(len(sorted), 3, nil), LabelsX: sorted, LabelsY: given}, Options{})
	for j, label := range res.Labels {
		if given[j] == Unknown && (label != res.Labels[1] || res.Confidence[j] > 0.6) {
			t.Fatalf("a constant table gets labels %v with confidence %.2f", res.Labels, res.Confidence)
		}
	}
}

func TestGivenLabelsSeparateThreeRepeatedRows(t *testing.T) {
	truth, given := threeSortedClasses()
	x := mat.NewDense(3, 4, []float64{-5.1, -1.5, 14.0, 5.4, -13.3, 0.5, -4.8, 1.5, -12.5, 1.7, 3.5, 13.9})
	y := mat.NewDense(3, 3, []float64{16.5, -21.0, 2.0, -3.8, -2.8, -1.6, -15.8, -2.2, -8.8})
	p := Problem{X: prep.Rows(x, truth), Y: prep.Rows(y, truth), LabelsX: truth, LabelsY: given}
	wantAccuracy(t, mustPredict(t, p, Options{}).Labels, truth, 1)
}

// embedded places the centres in many columns, along random directions.
func embedded(seed uint64, centres [][]float64, cols int) blobs {
	turn := thin.Gaussian(stream.New(seed, "turn"), len(centres[0]), cols)
	var b blobs
	for _, centre := range centres {
		var row mat.Dense
		row.Mul(mat.NewDense(1, len(centre), centre), turn)
		b.centres, b.sizes = append(b.centres, row.RawRowView(0)), append(b.sizes, 15)
	}
	return b
}

// uneven has no symmetry, so its geometry names every class.
var uneven = [][]float64{{0, 0, 0}, {1, 0, 0}, {1.6, 1.5, 0}, {-1.5, 0.5, 1.5}, {0, 3, 2}}

func TestAutoKeepsALargeClassWholeInAWideTable(t *testing.T) {
	two := [][]float64{{0}, {1}}
	target := embedded(2, two, 200)
	target.sizes = []int{70, 8}
	p, truth := between(1, embedded(1, two, 300), target, 0, 1)
	wantAccuracy(t, mustPredict(t, p, Options{}).Labels, truth, 0.97)
}

func TestAutoNamesClassesByGeometry(t *testing.T) {
	p, truth := between(1, embedded(1, uneven, 300), embedded(2, uneven, 200))
	wantAccuracy(t, mustPredict(t, p, Options{}).Labels, truth, 0.97)
}

func TestConfidenceDropsOnANearTie(t *testing.T) {
	// The first two classes are nearly mirror images; the others lie on the mirror.
	mirrored := [][]float64{{1, 0, 0}, {-1.02, 0, 0}, {0, 2.5, 0}, {0, 3, 1}, {0, 0.5, 3}}
	confidence := func(given ...int) (tied, rest float64) {
		p, truth := between(1, embedded(1, mirrored, 300), embedded(2, mirrored, 200), given...)
		for j, c := range mustPredict(t, p, Options{}).Confidence {
			if truth[j] < 2 {
				tied += c / 30
			} else {
				rest += c / 45
			}
		}
		return tied, rest
	}
	if tied, rest := confidence(); tied > 0.65 || rest < tied+0.15 {
		t.Errorf("confidence is %.2f on the tied classes and %.2f on the rest", tied, rest)
	}
	if tied, _ := confidence(0); tied < 0.85 {
		t.Errorf("confidence is %.2f after a label settles the tie", tied)
	}
}

func TestLabelsOfANoisyCopyFollowItsRows(t *testing.T) {
	for _, c := range []struct{ rows, cols, classes int }{{14, 6, 14}, {40, 10, 4}, {100, 20, 5}} {
		rng := stream.New(uint64(c.rows))
		// The classes are arbitrary, so no grouping of the target can find them.
		p := Problem{X: thin.Gaussian(rng, c.rows, c.cols), LabelsX: make([]int, c.rows)}
		for i := range p.LabelsX {
			p.LabelsX[i] = i % c.classes
		}
		rows, cols, y := rng.Perm(c.rows), rng.Perm(c.cols), thin.Gaussian(rng, c.rows, c.cols)
		y.Apply(func(i, j int, noise float64) float64 { return p.X.At(rows[i], cols[j]) + 0.1*noise }, y)
		p.Y = y
		wantAccuracy(t, mustPredict(t, p, Options{}).Labels, prep.Pick(p.LabelsX, rows), 1)
	}
}
