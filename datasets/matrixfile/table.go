package matrixfile

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"
)

// Table is a matrix with whatever its file says about it.
type Table struct {
	Data               *mat.Dense
	RowNames, ColNames []string // Nil where the file has none.
	Labels             []string // From Options.LabelColumn; "" is unknown.
	Notes              []string // What was skipped or filled, for the user to check.

	lineOf func(row int) int // Set while a text file is being read.
}

// Read reads the table that spec names: a path, "-" for standard input, or
// "path:part" for a sheet, array or variable. Every cell of the result is
// finite, unless opt.AllowInf. Errors begin with spec.
func Read(ctx context.Context, spec string, opt Options) (_ Table, err error) {
	defer blame(spec, &err)
	src, err := open(spec, opt)
	if err != nil {
		return Table{}, err
	}
	t := src.table
	if t == nil {
		t, err = src.sheet.table(ctx, opt)
	} else if opt.Header == Yes || opt.RowNames == Yes {
		err = fmt.Errorf("--header%[1]s and --row-names%[1]s apply only to delimited text and workbooks", opt.Suffix)
	} else if opt.LabelColumn != "" || len(opt.SkipColumns) > 0 {
		err = fmt.Errorf("--label-column%[1]s and --skip-columns%[1]s apply only to delimited text and workbooks", opt.Suffix)
	}
	if err != nil {
		return Table{}, err
	}
	missing, err := t.checkCells(opt)
	if err != nil {
		return Table{}, err
	}
	t.lineOf = nil
	if opt.Transpose {
		t.Data, t.RowNames, t.ColNames = transposed(t.Data), t.ColNames, t.RowNames
		t.Notes = append(t.Notes, "transposed")
	}
	if missing > 0 {
		if err := t.fill(opt.Fill); err != nil {
			return Table{}, err
		}
		t.Notes = append(t.Notes, fmt.Sprintf("missing cells filled: %d", missing))
	}
	return *t, nil
}

func unnamed(m *mat.Dense, err error) (source, error) {
	return source{table: &Table{Data: m}}, err
}

// Describe says in one line what was read, starting with the shape.
func (t Table) Describe() string {
	rows, cols := t.Data.Dims()
	parts := []string{fmt.Sprintf("%d×%d", rows, cols)}
	if t.ColNames != nil {
		parts = append(parts, fmt.Sprintf("column names from %.30q", t.ColNames[0]))
	}
	if t.RowNames != nil {
		parts = append(parts, fmt.Sprintf("row names from %.30q", t.RowNames[0]))
	}
	return strings.Join(append(parts, t.Notes...), ", ")
}

// place names a cell of the matrix for a message, counting from 1.
func (t *Table) place(row, col int) string {
	place := position("row", row, t.RowNames) + ", " + position("column", col, t.ColNames)
	if t.lineOf != nil {
		place += fmt.Sprintf(", on line %d", t.lineOf(row))
	}
	return place
}

func position(kind string, i int, names []string) string {
	if names == nil {
		return fmt.Sprintf("%s %d", kind, i+1)
	}
	return fmt.Sprintf("%s %d (%.40q)", kind, i+1, names[i])
}

// checkCells refuses the cells that opt does not allow, and counts missing ones.
func (t *Table) checkCells(opt Options) (missing int, err error) {
	raw := t.Data.RawMatrix()
	for k, v := range raw.Data {
		switch {
		case math.Abs(v) <= math.MaxFloat64, v > 0 && opt.AllowInf:
		case !math.IsNaN(v):
			return 0, fmt.Errorf("%s: the cell is %v, and must be finite", t.place(k/raw.Cols, k%raw.Cols), v)
		case opt.beside:
			return 0, fmt.Errorf("%s: the cell is missing (empty, NA or NaN)", t.place(k/raw.Cols, k%raw.Cols))
		case opt.Fill == "":
			return 0, fmt.Errorf("%s: the cell is missing (empty, NA or NaN); --fill NUMBER or --fill mean replaces such cells", t.place(k/raw.Cols, k%raw.Cols))
		default:
			missing++
		}
	}
	return missing, nil
}

func (t *Table) fill(with string) error {
	raw := t.Data.RawMatrix()
	fills, counts := make([]float64, raw.Cols), make([]float64, raw.Cols)
	constant, _ := strconv.ParseFloat(with, 64)
	for k, v := range raw.Data {
		if j := k % raw.Cols; math.Abs(v) <= math.MaxFloat64 {
			counts[j]++
			fills[j] += v/counts[j] - fills[j]/counts[j] // A running mean cannot overflow.
		}
	}
	for k, v := range raw.Data {
		switch j := k % raw.Cols; {
		case !math.IsNaN(v):
		case with != "mean":
			raw.Data[k] = constant
		case counts[j] == 0:
			return fmt.Errorf("%s has no number to take a mean of; pass --fill NUMBER", position("column", j, t.ColNames))
		default:
			raw.Data[k] = fills[j]
		}
	}
	return nil
}
