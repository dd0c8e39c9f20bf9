package matrixfile

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"
)

var totalName = pattern(`(?i)^((grand )?totals?|sum|all):?$`)

// dropTotals removes a last row that is called a total and is the sum of the
// others. One that only has the name stays, and is pointed out.
func (t *Table) dropTotals() {
	rows, cols := t.Data.Dims()
	last := rows - 1
	if t.RowNames == nil || rows < 3 || !totalName().MatchString(t.RowNames[last]) {
		return
	}
	sums, sizes := make([]float64, cols), make([]float64, cols)
	for i := range last {
		for j, v := range t.Data.RawRowView(i) {
			if !math.IsNaN(v) {
				sums[j] += v
				sizes[j] += math.Abs(v)
			}
		}
	}
	const rounding = 1e-3 // Spreadsheets save cells as they show them.
	for j, total := range t.Data.RawRowView(last) {
		if math.Abs(total-sums[j]) > rounding*sizes[j] {
			t.Notes = append(t.Notes, fmt.Sprintf("last row %q read as data", t.RowNames[last]))
			return
		}
	}
	t.Notes = append(t.Notes, fmt.Sprintf("row of sums %q skipped", t.RowNames[last]))
	t.Data, t.RowNames = mat.NewDense(last, cols, t.Data.RawMatrix().Data[:last*cols]), t.RowNames[:last]
	if t.Labels != nil {
		t.Labels = t.Labels[:last]
	}
}
