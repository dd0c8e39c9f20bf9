package datasets

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Unknown is the label of a row whose class is not given.
const Unknown = -1

// A Table is a matrix with a row per sample. Those that a Store loads are shared
// between callers and must not be changed; a draw is the caller's own.
type Table struct {
	X       *mat.Dense
	Labels  []int // A class in [0, Classes) or Unknown for each row; nil without labels.
	Classes int   // 0 without labels.
	// ClassNames holds each class's label as its file gives it; nil for generated tables.
	ClassNames []string
	RowNames   []string // Nil if the rows have no names.
	ColNames   []string // Likewise.
	// ImageSide is s when each row is an s×s image, row by row, in [0, 1].
	ImageSide int
}

// classify returns t with the known labels numbered in rising order.
func classify[L cmp.Ordered](t Table, labels []L, known func(L) bool) *Table {
	classes := slices.Compact(slices.Sorted(slices.Values(labels)))
	classes = slices.DeleteFunc(classes, func(class L) bool { return !known(class) })
	t.Labels, t.Classes, t.ClassNames = make([]int, len(labels)), len(classes), nil
	for _, class := range classes {
		t.ClassNames = append(t.ClassNames, fmt.Sprint(class))
	}
	for i, label := range labels {
		t.Labels[i] = Unknown
		if known(label) {
			t.Labels[i], _ = slices.BinarySearch(classes, label)
		}
	}
	return &t
}

// WithClassesOf returns t with its classes numbered as in other, matched by name,
// so that their labels can be compared. Generated tables keep their numbers.
func (t *Table) WithClassesOf(other *Table) (*Table, error) {
	if t.ClassNames == nil || other.ClassNames == nil {
		return t, nil
	}
	numbers := make([]int, t.Classes)
	for class, name := range t.ClassNames {
		if numbers[class] = slices.Index(other.ClassNames, name); numbers[class] < 0 {
			return nil, fmt.Errorf("class %q is not among the other table's %d classes", name, other.Classes)
		}
	}
	out := *t
	out.Labels, out.Classes, out.ClassNames = slices.Clone(t.Labels), other.Classes, other.ClassNames
	for i, class := range t.Labels {
		if class != Unknown {
			out.Labels[i] = numbers[class]
		}
	}
	return &out, nil
}

// Draw returns perClass random rows of each class, or all that it has, in
// shuffled order: rows sorted by class would leak labels through ties.
func (t *Table) Draw(rng *rand.Rand, perClass int) *Table {
	return t.DrawCounts(rng, slices.Repeat([]int{perClass}, t.Classes))
}

// DrawCounts is Draw with a count for each class. The table must have labels,
// and the counts must not all be zero.
func (t *Table) DrawCounts(rng *rand.Rand, counts []int) *Table {
	rows := pick(rng, t.Labels, func(class int) int { return counts[class] })
	// Picking favours the common classes at the front, so shuffle again.
	rng.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })

	_, cols := t.X.Dims()
	drawn := *t
	drawn.X = mat.NewDense(len(rows), cols, nil)
	drawn.Labels, drawn.RowNames = make([]int, len(rows)), nil
	for i, row := range rows {
		drawn.X.SetRow(i, t.X.RawRowView(row))
		drawn.Labels[i] = t.Labels[row]
		if t.RowNames != nil {
			drawn.RowNames = append(drawn.RowNames, t.RowNames[row])
		}
	}
	return &drawn
}

// Reveal returns labels with all but perClass random rows of each class set to
// Unknown. From equal streams, the rows revealed for a smaller count are among
// those revealed for a larger one.
func Reveal(rng *rand.Rand, labels []int, perClass int) []int {
	known := slices.Repeat([]int{Unknown}, len(labels))
	for _, row := range pick(rng, labels, func(int) int { return perClass }) {
		known[row] = labels[row]
	}
	return known
}

// pick takes the first quota(class) rows of each class from a random order that
// does not depend on the quotas.
func pick(rng *rand.Rand, labels []int, quota func(class int) int) []int {
	var rows []int
	taken := map[int]int{}
	for _, row := range rng.Perm(len(labels)) {
		if class := labels[row]; class != Unknown && taken[class] < quota(class) {
			taken[class]++
			rows = append(rows, row)
		}
	}
	return rows
}
