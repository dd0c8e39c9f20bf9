package matrixfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"gonum.org/v1/gonum/mat"
)

// ReadOnAxes reads a matrix with a row for each entry of rows and a column for
// each entry of cols, such as a prior. Names put its entries in place, and the
// known shape settles whether a counting first row or column is data.
func ReadOnAxes(ctx context.Context, spec string, rows, cols Axis, opt Options) (_ *mat.Dense, err error) {
	opt.beside = true
	t, err := readShaped(ctx, spec, rows.Len, cols.Len, opt)
	if err != nil {
		return nil, err
	}
	defer blame(spec, &err)
	if n, m := t.Data.Dims(); n != rows.Len || m != cols.Len {
		return nil, fmt.Errorf("it is %d×%d, but must be %d×%d", n, m, rows.Len, cols.Len)
	}
	if t.RowNames == nil && t.ColNames == nil {
		return t.Data, nil
	}
	rowAt, err := rows.Place(rows.Len, t.RowNames)
	if err != nil {
		return nil, fmt.Errorf("its rows: %w", err)
	}
	colAt, err := cols.Place(cols.Len, t.ColNames)
	if err != nil {
		return nil, fmt.Errorf("its columns: %w", err)
	}
	placed := mat.NewDense(rows.Len, cols.Len, nil)
	for i, at := range rowAt {
		row := placed.RawRowView(at)
		for j, v := range t.Data.RawRowView(i) {
			row[colAt[j]] = v
		}
	}
	return placed, nil
}

// readShaped is Read, except that an ambiguous layout is taken to be the one that is n×m.
func readShaped(ctx context.Context, spec string, n, m int, opt Options) (Table, error) {
	var piped bytes.Buffer
	if opt.Stdin != nil {
		opt.Stdin = io.TeeReader(opt.Stdin, &piped)
	}
	first, err := Read(ctx, spec, opt)
	doubt, ambiguous := errors.AsType[*layoutDoubt](err)
	if !ambiguous {
		return first, err
	}
	for _, layout := range [][2]Choice{{No, No}, {Yes, No}, {No, Yes}, {Yes, Yes}} {
		opt.Header, opt.RowNames, opt.Stdin = layout[0], layout[1], bytes.NewReader(piped.Bytes())
		if t, err := Read(ctx, spec, opt); err == nil && t.Rows().Len == n && t.Cols().Len == m {
			return t, nil
		}
	}
	err = fmt.Errorf("%s, and no reading gives %d×%d numbers", doubt.sign, n, m)
	blame(spec, &err)
	return Table{}, err
}
