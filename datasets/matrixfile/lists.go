package matrixfile

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
)

// list reads a small file as rows of cells, without empty columns at its edges.
// A sheet's delimiter must be known.
func (src source) list() ([][]cell, error) {
	if src.table != nil {
		return listMatrix(src.table)
	}
	s := src.sheet
	if len(s.records) > maxColumns {
		return nil, errLongList
	}
	rows, edges, size := make([][]cell, len(s.records)), frame{left: maxColumns}, 0
	for i, r := range s.records {
		var err error
		if rows[i], err = s.cells(r); err != nil {
			return nil, err
		}
		if size += len(rows[i]); size > 4*maxColumns {
			return nil, errLongList
		}
		if p := s.profile(r); p.filled() > 0 {
			edges = frame{min(edges.left, p.first), max(edges.right, p.last)}
		}
	}
	for i, row := range rows {
		if edges.width() > 0 && len(row) > edges.left {
			rows[i] = row[edges.left:min(len(row), edges.right)]
		}
	}
	return rows, nil
}

var errLongList = fmt.Errorf("the list is beyond the limit of %d entries", maxColumns)

func listMatrix(t *Table) ([][]cell, error) {
	raw := t.Data.RawMatrix()
	if len(raw.Data) > maxColumns {
		return nil, errLongList
	}
	if min(raw.Rows, raw.Cols) > 1 {
		return nil, fmt.Errorf("it is %d×%d, but must be one row or one column", raw.Rows, raw.Cols)
	}
	rows := make([][]cell, len(raw.Data))
	for i, v := range raw.Data {
		rows[i] = []cell{{text: strconv.FormatFloat(v, 'f', -1, 64)}}
	}
	return rows, nil
}

// arrange finds a value for each entry of the axis in one row or column of
// values, perhaps with names beside them and a heading that isHeading knows.
// Among several columns, the values are under the heading that matches title.
func (a Axis) arrange(rows [][]cell, title *regexp.Regexp, isHeading func(first cell, rest []cell) bool) ([]cell, error) {
	rows = a.upright(rows)
	if values := a.besideNames(rows, title); values != nil {
		return values, nil
	}
	width, oneTooMany := len(rows[len(rows)-1]), len(rows) == a.Len+1
	var names, values []cell
	for i, row := range rows {
		if width > 2 || len(row) != width && !(i == 0 && len(row) == 1 && oneTooMany) {
			return nil, fmt.Errorf("row %d has %d columns, but every row must hold one value, or a name and a value; quote a value that holds a delimiter", i+1, len(row))
		}
		if values = append(values, row[len(row)-1]); width == 2 {
			names = append(names, row[0])
		}
	}
	hasCorner := width == 2 && (names[0].text == "" || len(rows[0]) == 1 || oneTooMany && indexName().MatchString(names[0].text))
	if len(rows) > 1 && (hasCorner || isHeading(values[0], values[1:])) {
		names, values = names[min(1, len(names)):], values[1:]
	}
	if column := summariseRow(names); a.Names == nil && column.numbers > column.texts && !column.counts && !column.allMarked() {
		return nil, errors.New("it has 2 columns, and the first is neither names nor an index")
	}
	places, err := a.Place(len(values), texts(names))
	if err != nil && len(values) == a.Len+1 {
		err = fmt.Errorf("%w; if %.40q is a heading, remove it", err, values[0].text)
	}
	if err != nil {
		return nil, err
	}
	arranged := make([]cell, a.Len)
	for i, at := range places {
		arranged[at] = values[i]
	}
	return arranged, nil
}

// besideNames returns the values if some column ends with every name of the axis,
// which leaves no doubt that the text above is titles and headings; otherwise nil.
func (a Axis) besideNames(rows [][]cell, title *regexp.Regexp) []cell {
	if a.Names == nil || len(rows) < a.Len {
		return nil
	}
	above, body := rows[:len(rows)-a.Len], rows[len(rows)-a.Len:]
	width, find := len(body[0]), a.finder()
	isData := func(c cell) bool {
		_, err := find(c.text)
		return err == nil || c.isBareNumber()
	}
	if slices.ContainsFunc(body, func(row []cell) bool { return len(row) != width }) ||
		slices.ContainsFunc(above, func(row []cell) bool { return slices.ContainsFunc(row, isData) }) {
		return nil
	}
	var titled []int
	for j := 0; j < width && len(above) > 0 && len(above[len(above)-1]) == width; j++ {
		if title.MatchString(above[len(above)-1][j].text) {
			titled = append(titled, j)
		}
	}
columns:
	for names := range width {
		column := 1 - names
		if width != 2 {
			if len(titled) != 1 || titled[0] == names {
				continue
			}
			column = titled[0]
		}
		values, taken := make([]cell, a.Len), make([]bool, a.Len)
		for _, row := range body {
			at, err := find(row[names].text)
			if err != nil || taken[at] {
				continue columns
			}
			// With whole numbers for names, a column of values could pass for them.
			if names > 0 && row[names].kind() != textCell {
				continue columns
			}
			values[at], taken[at] = row[column], true
		}
		return values
	}
	return nil
}

// upright turns a list written along a row, with or without names above it.
func (a Axis) upright(rows [][]cell) [][]cell {
	first, last := rows[0], rows[len(rows)-1]
	namesAbove := summariseRow(first).texts == len(first) && summariseRow(last).texts == 0
	if len(rows) > 2 || len(first) != len(last) || len(last) == 1 || len(last) == 2 && (a.Len == 1 || len(rows) == 2 && !namesAbove) {
		return rows
	}
	columns := make([][]cell, len(last))
	for _, row := range rows {
		for j, c := range row {
			columns[j] = append(columns[j], c)
		}
	}
	return columns
}
