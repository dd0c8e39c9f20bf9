package matrixfile

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"
)

var totalName = pattern(`(?i)^((grand )?totals?|sum|all):?$`)

// dropTotals removes a last sample that is called a total and is the sum of the
// others. A feature of sums is a fair feature, so it goes only with such a
// sample, as the other margin of a cross table.
func (t *Table) dropTotals(transpose bool) {
	first, second := t.dropTotalRow, t.dropTotalColumn
	if transpose {
		first, second = second, first
	}
	if first() {
		second()
	}
}

func (t *Table) dropTotalRow() bool {
	if !t.endsInTotal("row", t.Data, t.RowNames) {
		return false
	}
	last, cols := len(t.RowNames)-1, t.Cols().Len
	t.Data, t.RowNames = mat.NewDense(last, cols, t.Data.RawMatrix().Data[:last*cols]), t.RowNames[:last]
	if t.Labels != nil {
		t.Labels = t.Labels[:last]
	}
	return true
}

func (t *Table) dropTotalColumn() bool {
	if !t.endsInTotal("column", t.Data.T(), t.ColNames) {
		return false
	}
	last := len(t.ColNames) - 1
	t.Data, t.ColNames = mat.DenseCopyOf(t.Data.Slice(0, t.Rows().Len, 0, last)), t.ColNames[:last]
	return true
}

// endsInTotal judges m's last row, and notes the verdict if it has a total's name.
func (t *Table) endsInTotal(noun string, m mat.Matrix, names []string) bool {
	last := len(names) - 1
	if last < 2 || !totalName().MatchString(names[last]) {
		return false
	}
	const rounding = 1e-3 // Spreadsheets save cells as they show them.
	_, cols := m.Dims()
	for j := range cols {
		var sum, size float64
		for i := range last {
			if v := m.At(i, j); !math.IsNaN(v) {
				sum, size = sum+v, size+math.Abs(v)
			}
		}
		if math.Abs(m.At(last, j)-sum) > rounding*size {
			t.Notes = append(t.Notes, fmt.Sprintf("last %s %q read as data", noun, names[last]))
			return false
		}
	}
	t.Notes = append(t.Notes, fmt.Sprintf("%s of sums %q skipped", noun, names[last]))
	return true
}
