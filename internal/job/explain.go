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
		return fmt.Errorf("no matching avoids the forbidden pairs: %s", bottleneck(stuck, from, to))
	}
	return plain{err}
}

// bottleneck describes it from the side that takes fewer names. The entries of Y
// that the stuck ones cannot reach are just as short of partners.
func bottleneck(stuck *ot.InfeasibleError, from, to userio.Side) string {
	needy, partners := stuck.Rows, stuck.Cols
	if len(partners) > 0 && len(partners) < to.Len && 2*(len(needy)+len(partners)) > from.Len+to.Len {
		needy, partners = others(partners, to.Len), others(needy, from.Len)
		from, to = to, from
	}
	if len(partners) == 0 {
		return fmt.Sprintf("in %s, every pair is forbidden to %s", from.Spec, from.List(needy))
	}
	return fmt.Sprintf("in %s, %s may pair only with %s of %s, with too little weight to take it all",
		from.Spec, from.List(needy), to.List(partners), to.Spec)
}

// others returns the numbers below n that are not listed.
func others(listed []int, n int) (rest []int) {
	isListed := make([]bool, n)
	for _, i := range listed {
		isListed[i] = true
	}
	for i := range n {
		if !isListed[i] {
			rest = append(rest, i)
		}
	}
	return rest
}

// plain is a solver's error without the prefix that marks it for programs.
type plain struct{ error }

func (p plain) Error() string {
	return strings.Replace(p.error.Error(), solver.ErrInput.Error()+": ", "", 1)
}

func (p plain) Unwrap() error { return p.error }

func blame(flag string, err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", flag, plain{err})
	}
	return nil
}
