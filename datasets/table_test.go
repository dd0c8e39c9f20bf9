package datasets

import (
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/mat"

	"coot/internal/stream"
)

// sortedTable has classes of the given sizes, and each row holds and is named by its index.
func sortedTable(sizes ...int) *Table {
	t := &Table{Classes: len(sizes)}
	var values []float64
	for class, size := range sizes {
		for range size {
			t.RowNames = append(t.RowNames, strconv.Itoa(len(values)))
			values, t.Labels = append(values, float64(len(values))), append(t.Labels, class)
		}
	}
	t.X = mat.NewDense(len(values), 1, values)
	return t
}

func classSizes(labels []int, classes int) []int {
	sizes := make([]int, classes)
	for _, class := range labels {
		if class != Unknown {
			sizes[class]++
		}
	}
	return sizes
}

func TestDraw(t *testing.T) {
	pool := sortedTable(50, 3, 20)
	drawn := pool.Draw(stream.New(1), 10)
	if got := classSizes(drawn.Labels, 3); !slices.Equal(got, []int{10, 3, 10}) {
		t.Errorf("class sizes %v", got)
	}
	seen := map[int]bool{}
	for i, class := range drawn.Labels {
		row := int(drawn.X.At(i, 0))
		if seen[row] || class != pool.Labels[row] || drawn.RowNames[i] != pool.RowNames[row] {
			t.Errorf("row %d is repeated or mislabelled", row)
		}
		seen[row] = true
	}
	if got := classSizes(pool.DrawCounts(stream.New(1), []int{7, 0, 2}).Labels, 3); !slices.Equal(got, []int{7, 0, 2}) {
		t.Errorf("class sizes %v", got)
	}
}

func TestDrawOrderSaysNothingOfClass(t *testing.T) {
	pool, rareFirst := sortedTable(95, 5), 0
	for draw := range 1000 {
		rareFirst += pool.Draw(stream.New(2, draw), 5).Labels[0]
	}
	if rareFirst < 430 || rareFirst > 570 {
		t.Errorf("the rare class came first in %d of 1000 balanced draws", rareFirst)
	}
}

func TestRevealIsNested(t *testing.T) {
	labels := sortedTable(20, 4, 20).Labels
	var fewer []int
	for _, k := range []int{0, 1, 3, 5} {
		known := Reveal(stream.New(3), labels, k)
		if got := classSizes(known, 3); !slices.Equal(got, []int{k, min(k, 4), k}) {
			t.Errorf("%d per class revealed %v", k, got)
		}
		for i, class := range known {
			if class != Unknown && class != labels[i] || fewer != nil && fewer[i] != Unknown && class == Unknown {
				t.Errorf("%d per class: row %d is wrong or hidden again", k, i)
			}
		}
		fewer = known
	}
}
