package datasets

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"coot/internal/prep"
	"coot/internal/stream"
	"coot/internal/threads"
)

func mustLoad(t *testing.T, s *Store, name string) *Table {
	t.Helper()
	table, err := s.Load(t.Context(), name)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

// checkDifficulty wants three examples per class to classify well but not perfectly.
func checkDifficulty(t *testing.T, table *Table) {
	t.Helper()
	examples, right := table.Draw(stream.New(1), 3), 0.0
	for i, nearest := range prep.Nearest(t.Context(), table.X, examples.X, 1) {
		if examples.Labels[nearest[0]] == table.Labels[i] {
			right++
		}
	}
	if accuracy := right / float64(len(table.Labels)); accuracy < 0.45 || accuracy > 0.95 {
		t.Errorf("nearest-neighbour accuracy %.2f", accuracy)
	}
}

// classDistances lists the distances between the class means.
func classDistances(table *Table) []float64 {
	_, cols := table.X.Dims()
	sums := mat.NewDense(table.Classes, cols, nil)
	for i, class := range table.Labels {
		floats.Add(sums.RawRowView(class), table.X.RawRowView(i))
	}
	var distances []float64
	for a := range table.Classes {
		for b := range a {
			distances = append(distances, floats.Distance(sums.RawRowView(a), sums.RawRowView(b), 2))
		}
	}
	return distances
}

func TestViewsOfASceneShareItsGeometry(t *testing.T) {
	s := mustStore(t, t.TempDir(), t.TempDir())
	a, b, other := mustLoad(t, s, "generated/a512x40"), mustLoad(t, s, "generated/b256"), mustLoad(t, s, "generated/scene2-b256")
	if rows, cols := a.X.Dims(); rows != 400 || cols != 512 || mat.Min(a.X) != 0 {
		t.Errorf("%d×%d, least entry %g", rows, cols, mat.Min(a.X))
	}
	checkDifficulty(t, a)
	same := stat.Correlation(classDistances(a), classDistances(b), nil)
	different := stat.Correlation(classDistances(a), classDistances(other), nil)
	if same < 0.7 || different > 0.5 {
		t.Errorf("class distances correlate %.2f within a scene and %.2f between scenes", same, different)
	}
	if mustLoad(t, s, "generated/b256") != b {
		t.Error("the table was made twice")
	}
	alone, _ := mustStore(t, t.TempDir(), t.TempDir()).Load(threads.WithBudget(t.Context(), 1), "generated/b256")
	if !mat.Equal(alone.X, b.X) {
		t.Error("the table depends on the store or the threads")
	}
}

func TestDigitsFitTheirFrames(t *testing.T) {
	for frame, touchesTop := range map[digitFrame]bool{withMargin: false, fillingFrame: true} {
		table := frame.generate(stream.New(1), 40)
		if mat.Min(table.X) != 0 || mat.Max(table.X) != 1 {
			t.Errorf("pixels span [%g, %g]", mat.Min(table.X), mat.Max(table.X))
		}
		if ink := mat.Sum(table.X.Slice(0, 400, 0, frame.side)); (ink > 0) != touchesTop {
			t.Errorf("side %d: the top row has ink %g", frame.side, ink)
		}
		checkDifficulty(t, table)
	}
}

func TestBlocksFollowTheirModel(t *testing.T) {
	for _, name := range []string{"D1", "D2", "D3", "D4"} {
		model, _ := PaperBlocks(name)
		x, rows, cols := model.Generate(stream.New(1, name))
		var noise []float64
		for i, r := range rows {
			for j, c := range cols {
				noise = append(noise, x.At(i, j)-model.Means[r][c])
			}
		}
		if mean, sd := stat.MeanStdDev(noise, nil); math.Abs(mean) > 0.003 || math.Abs(sd/model.SD-1) > 0.02 {
			t.Errorf("%s: noise has mean %g and sd %g", name, mean, sd)
		}
		for class, size := range classSizes(rows, len(model.Means)) {
			if want := model.RowShares[class] / floats.Sum(model.RowShares); math.Abs(float64(size)/float64(len(rows))-want) > 0.08 {
				t.Errorf("%s: row cluster %d has %d rows, want a share of %g", name, class, size, want)
			}
		}
	}
}

func TestBadGeneratedNames(t *testing.T) {
	for name, want := range map[string]string{
		"generated/digits32":    "unknown generated data set",
		"generated/a0":          "unknown generated data set",
		"generated/a90000x9000": "the limit is",
	} {
		if err := CheckName(name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
}
