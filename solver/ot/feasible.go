package ot

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"
)

// InfeasibleError says that forbidden pairs leave no plan: the listed rows
// weigh more than all the columns that they may use. Indices start at zero.
type InfeasibleError struct{ Rows, Cols []int }

func (e *InfeasibleError) Error() string {
	if len(e.Cols) == 0 {
		return fmt.Sprintf("no plan avoids the forbidden pairs: every pair of %s is forbidden", numbered("row", e.Rows))
	}
	return fmt.Sprintf("no plan avoids the forbidden pairs: %s may use only %s, with too little weight to take it all",
		numbered("row", e.Rows), numbered("column", e.Cols))
}

// Unwrap makes the error match ErrInput.
func (e *InfeasibleError) Unwrap() error { return ErrInput }

// numbered lists positions as people count them, from one.
func numbered(noun string, indices []int) string {
	const most = 10
	var names []string
	for _, i := range indices[:min(len(indices), most)] {
		names = append(names, strconv.Itoa(i+1))
	}
	if len(indices) > most {
		names = append(names, fmt.Sprintf("and %d more", len(indices)-most))
	}
	if len(indices) > 1 {
		noun += "s"
	}
	return noun + " " + strings.Join(names, ", ")
}

// checkFeasible moves as little mass as it can over forbidden pairs.
func (s *Solver) checkFeasible(ctx context.Context) error {
	c := &s.cost
	if !c.forbids {
		return nil
	}
	allowed := make([]bool, c.n*c.m)
	for i := range c.n {
		for j, x := range c.offset.Row(i) {
			allowed[i*c.m+j] = !math.IsInf(x, 1)
		}
	}
	if slices.Equal(allowed, s.allowed) {
		return nil
	}
	// Work in the caller's orientation, so that the error names the caller's rows.
	rows, cols := s.layout.rows, s.layout.cols
	if s.layout.flipped {
		rows, cols = cols, rows
	}
	forbidden := mat.NewDense(len(rows.index), len(cols.index), nil)
	for k, ok := range allowed {
		if i, j := k/c.m, k%c.m; !ok && s.layout.flipped {
			forbidden.Set(j, i, 1)
		} else if !ok {
			forbidden.Set(i, j, 1)
		}
	}
	least, err := Solve(ctx, rows.weights, cols.weights, Cost{Offset: forbidden}, 0)
	if err != nil {
		return err
	}
	if !strands(least.Plan, forbidden) {
		s.allowed = allowed
		return nil
	}
	blocked := overloaded(least.Plan, forbidden)
	renumber(blocked.Rows, rows.index)
	renumber(blocked.Cols, cols.index)
	return blocked
}

// strands reports whether p puts more than rounding error on a forbidden pair, or
// anything on a row or column that has no other kind.
func strands(p Plan, forbidden *mat.Dense) bool {
	for e := range p.All() {
		if forbidden.At(e.Row, e.Col) > 0 && (e.Mass >= 1.0/(1<<crumbBits) ||
			mat.Min(forbidden.RowView(e.Row)) > 0 || mat.Min(forbidden.ColView(e.Col)) > 0) {
			return true
		}
	}
	return false
}

func renumber(indices, to []int) {
	for k, i := range indices {
		indices[k] = to[i]
	}
	slices.Sort(indices)
}

// overloaded collects the rows that compete with a stranded one: those filling
// a column that it may use, and so on. They are a minimum cut.
func overloaded(p Plan, forbidden *mat.Dense) *InfeasibleError {
	n, m := p.Dims()
	var blocked InfeasibleError
	fillers, seenRow, seenCol := make([][]int, m), make([]bool, n), make([]bool, m)
	add := func(i int) {
		if !seenRow[i] {
			seenRow[i], blocked.Rows = true, append(blocked.Rows, i)
		}
	}
	for e := range p.All() {
		if forbidden.At(e.Row, e.Col) > 0 {
			add(e.Row)
		} else {
			fillers[e.Col] = append(fillers[e.Col], e.Row)
		}
	}
	for next := 0; next < len(blocked.Rows); next++ {
		for j, x := range forbidden.RawRowView(blocked.Rows[next]) {
			if x == 0 && !seenCol[j] {
				seenCol[j], blocked.Cols = true, append(blocked.Cols, j)
				for _, i := range fillers[j] {
					add(i)
				}
			}
		}
	}
	return &blocked
}
