package job

import (
	"errors"
	"fmt"
	"strings"

	"coot/internal/userio"
	"coot/solver"
	"coot/solver/ot"
)

// explain puts a solver's error about x and y in terms of the user's files.
func (c *Common) explain(err error, x, y userio.Table) error {
	if cell, ok := errors.AsType[*solver.CellError](err); ok && (cell.Matrix == "X" || cell.Matrix == "Y") {
		t, when := x, ""
		if cell.Matrix == "Y" {
			t = y
		}
		if t.Data.At(cell.Row, cell.Col) != cell.Value {
			when = " after --normalize " + c.Normalize
		}
		return fmt.Errorf("%s: %s, %s: the cell is %v%s: %s", t.Spec, t.Rows().Place(cell.Row), t.Cols().Place(cell.Col), cell.Value, when, cell.Reason)
	}
	if stuck, ok := errors.AsType[*ot.InfeasibleError](err); ok {
		from, to := x.Rows(), y.Rows()
		if strings.Contains(err.Error(), solver.Features.String()) {
			from, to = x.Cols(), y.Cols()
		}
		if len(stuck.Cols) == 0 {
			return fmt.Errorf("no matching avoids the forbidden pairs: in %s, every pair is forbidden to %s", from.Spec, from.List(stuck.Rows))
		}
		return fmt.Errorf("no matching avoids the forbidden pairs: %s of %s may go only to %s of %s, with too little weight to take it all",
			from.List(stuck.Rows), from.Spec, to.List(stuck.Cols), to.Spec)
	}
	return err
}
