package matrixfile

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"coot/internal/threads"

	"gonum.org/v1/gonum/mat"
)

// table reads the sheet as a matrix, with NaN in missing cells.
func (s *sheet) table(ctx context.Context, opt Options) (*Table, error) {
	l, err := s.layout(opt)
	if err != nil {
		return nil, err
	}
	// Short lines are refused first, so memory stays in proportion to the file.
	for _, r := range l.records {
		if int(r.end-r.start) < l.right-1 {
			return nil, l.ragged(r)
		}
	}
	t := l.emptyTable()
	const cellsPerTask = 1 << 15
	rows, step := len(l.records), max(1, cellsPerTask/l.columns)
	failedRows := make([]int, (rows+step-1)/step) // Counted from 1.
	threads.For(ctx, len(failedRows), func(task int) {
		for i := task * step; i < min(rows, (task+1)*step) && ctx.Err() == nil; i++ {
			if l.readRow(t, i) != nil {
				failedRows[task] = i + 1
				return
			}
		}
	})
	if task := slices.IndexFunc(failedRows, func(row int) bool { return row > 0 }); task >= 0 {
		i := failedRows[task] - 1
		return nil, l.explain(t, i, *l.readRow(t, i), opt)
	}
	t.dropTotals(opt.Transpose)
	return t, ctx.Err()
}

func (l *layout) emptyTable() *Table {
	rows := len(l.records)
	t := &Table{
		Data:   mat.NewDense(rows, l.columns, nil),
		Notes:  l.notes,
		lineOf: func(row int) int { return l.line(l.records[row]) },
	}
	for j, name := range texts(l.header) {
		if l.targets[l.left+j] >= 0 {
			t.ColNames = append(t.ColNames, name)
		}
	}
	if l.rowNames {
		t.RowNames = make([]string, rows)
	}
	if slices.Contains(l.targets, toLabels) {
		t.Labels = make([]string, rows)
	}
	return t
}

// rowFault is a cell that is not a number, or the zero value for a row with the
// wrong cells. Only the first is worded, as finding its line takes time.
type rowFault struct {
	column int
	text   string
}

func (l *layout) readRow(t *Table, i int) *rowFault {
	c := cursor{line: l.raw(l.records[i]), delimiter: l.delimiter}
	row, mark := t.Data.RawRowView(i), l.mark
	for j, target := range l.targets {
		if c.done() {
			return &rowFault{}
		}
		if target >= 0 && mark != c.delimiter {
			if v, end, ok := scanDecimal(c.line, c.at, mark); ok && c.endsCell(end) {
				row[target], c.at = v, end+1
				continue
			}
		}
		next, err := c.next()
		switch {
		case err != nil, j < l.left && next.text != "":
			return &rowFault{}
		case target == toRowNames:
			t.RowNames[i] = strings.Clone(next.text)
		case target == toLabels:
			t.Labels[i] = label(next)
		case target >= 0:
			var ok bool
			if row[target], ok = parseNumber(next.text, mark); !ok {
				return &rowFault{target, next.text}
			}
		}
	}
	for !c.done() {
		if next, err := c.next(); err != nil || next.text != "" {
			return &rowFault{}
		}
	}
	return nil
}

func (l *layout) explain(t *Table, i int, fault rowFault, opt Options) error {
	r := l.records[i]
	if _, err := l.framed(r); fault.text == "" || err != nil {
		return l.ragged(r)
	}
	column := slices.Index(l.targets, fault.column)
	_, point := parseNumber(fault.text, '.')
	_, comma := parseNumber(fault.text, ',')
	hint := ""
	switch {
	case point || comma:
		hint = fmt.Sprintf(" with %q as the decimal mark; use one mark throughout, or pass --decimal", l.mark)
	case l.width() == 1 && strings.ContainsAny(fault.text, delimiters+":"):
		hint = "; if the line holds several cells, pass --delimiter"
	case i == 0 && l.header != nil && l.summariseRecord(r).numbers == 0:
		hint = "; if the line belongs to the header, join the two into one"
	case opt.beside:
	case column == l.left && l.width() > 1:
		hint = fmt.Sprintf("; if the column names the rows, pass --row-names%s yes", opt.Suffix)
	case l.summariseColumn(l.sample(), column).mostlyText():
		which := strconv.Itoa(column + 1)
		if l.header != nil && bareWord().MatchString(l.header[column-l.left].text) {
			which = l.header[column-l.left].text
		}
		hint = fmt.Sprintf("; if the column is not data, pass --label-column%s %s or --skip-columns%[1]s %[2]s", opt.Suffix, which)
	}
	return fmt.Errorf("%s: %.40q is not a number%s", t.place(i, fault.column), fault.text, hint)
}

// bareWord is a name that can be typed in any shell without quotes.
var bareWord = pattern(`^\pL[\pL\d_.-]{0,39}$`)
