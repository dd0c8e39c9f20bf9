package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"coot/internal/userio"
	"coot/solver"
)

// Rho holds --rho and its forms for one table.
type Rho struct{ Both, X, Y Amount }

func (r Rho) given() bool { return r.Both.Given || r.X.Given || r.Y.Given }

func (r Rho) values() (x, y float64) {
	return cmp.Or(r.X.Value, r.Both.Value), cmp.Or(r.Y.Value, r.Both.Value)
}

func (r Rho) check(samples, features Epsilon) error {
	switch {
	case !r.given():
		return nil
	case r.Both.isZero() || r.X.isZero() || r.Y.isZero():
		return errors.New("--rho must be positive; leave it out to match everything")
	case samples.isZero() || features.isZero():
		return errors.New("--rho needs a positive epsilon; leave out --eps-samples and --eps-features to have one chosen")
	case samples.Given && features.Given && samples != features:
		return errors.New("with --rho one epsilon serves both plans; give only one of --eps-samples and --eps-features")
	}
	return nil
}

const keptName = "kept.csv"

type keptSummary struct {
	RhoX  float64 `json:"rho_x"`
	RhoY  float64 `json:"rho_y"`
	Mass  float64 `json:"mass"`
	RowsX []int   `json:"unmatched_rows_x"`
	RowsY []int   `json:"unmatched_rows_y"`
	ColsX []int   `json:"unmatched_columns_x"`
	ColsY []int   `json:"unmatched_columns_y"`
}

func (r Rho) summary(kept *solver.Kept) *keptSummary {
	if kept == nil {
		return nil
	}
	list := func(m solver.Marginal) []int { return append([]int{}, m.Unmatched...) }
	x, y := r.values()
	return &keptSummary{x, y, kept.Mass, list(kept.RowsX), list(kept.RowsY), list(kept.ColsX), list(kept.ColsY)}
}

type keptSide struct {
	table string
	userio.Side
	solver.Marginal
}

func keptSides(kept *solver.Kept, x, y userio.Table) []keptSide {
	return []keptSide{{"x", x.Rows(), kept.RowsX}, {"y", y.Rows(), kept.RowsY}, {"x", x.Cols(), kept.ColsX}, {"y", y.Cols(), kept.ColsY}}
}

func keptCSV(kept *solver.Kept, x, y userio.Table) userio.File {
	return userio.File{Name: keptName, Write: func(_ context.Context, w io.Writer) error {
		text := []byte("table,axis,index,name,mass,share,unmatched\n")
		for _, side := range keptSides(kept, x, y) {
			for i, mass := range side.Mass {
				_, unmatched := slices.BinarySearch(side.Unmatched, i)
				text = fmt.Appendf(text, "%s,%s,%d,%s,%v,%v,%v\n", side.table, side.Noun, i, userio.Field(side.Text(i)), mass, side.Share[i], unmatched)
			}
		}
		_, err := w.Write(text)
		return err
	}}
}

// printKept names what an unbalanced solve left unmatched.
func (c *Common) printKept(kept *solver.Kept, x, y userio.Table) {
	if kept == nil {
		return
	}
	c.printf("\nThe matching keeps %.3g%% of the mass.\n", 100*kept.Mass)
	if kept.Mass < 0.01 {
		c.printf("That is next to nothing: raise --rho, or put the tables on one scale with --normalize.\n")
	}
	none := true
	for _, side := range keptSides(kept, x, y) {
		if len(side.Unmatched) > 0 {
			none = false
			c.printf("Unmatched in %s, %s: %s\n", userio.Printable(side.Spec), userio.Count(len(side.Unmatched), side.Noun), side.List(side.Unmatched))
		}
	}
	if none {
		c.printf("No row or column is left unmatched; a lower --rho leaves out more.\n")
	}
}
