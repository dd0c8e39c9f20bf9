package matrixfile

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// minCounting is the length from which bare 0, 1, 2, … may be an index.
const minCounting = 5

// Where a column goes, if not to a column of the matrix.
const (
	toNowhere = -1 - iota
	toRowNames
	toLabels
)

// layout says what each part of a sheet is. Its records are the rows of data.
type layout struct {
	*sheet
	frame
	header   []cell // Over the frame's columns; nil if there is none.
	rowNames bool
	targets  []int // For each column of the sheet, where it goes.
	columns  int   // Of the matrix.
	notes    []string
}

var (
	indexName   = pattern(`^(?i:id|idx|index|names?|row|row.?names?|sample|subject|key|#|.*[_ .]id)$|[a-z]I[Dd]$`)
	pandasIndex = pattern(`^Unnamed: 0(\.\d+)?$`)
)

func (s *sheet) layout(opt Options) (*layout, error) {
	s.findDelimiter(opt, holdsNumbers)
	if err := s.checkCommaColumn(opt); err != nil {
		return nil, err
	}
	l := &layout{sheet: s}
	for _, step := range []func(Options) error{
		func(Options) error { return l.findFrame() }, l.findHeader, l.findRowNames, l.assignColumns, l.findMark,
	} {
		if err := step(opt); err != nil {
			return nil, err
		}
	}
	return l, nil
}

// run sums up a row or column that may be names.
type run struct {
	length, texts, numbers, marked int
	firstText                      int
	start                          float64
	counts                         bool // Whole numbers, each one more than the last.
}

func summarise(n int, at func(i int) cell) run {
	r := run{length: n, counts: n > 0}
	for i := range n {
		c := at(i)
		switch c.kind() {
		case textCell:
			if r.texts++; r.texts == 1 {
				r.firstText = i
			}
		case numberCell:
			r.numbers++
		}
		if c.markedAsText() {
			r.marked++
		}
		if r.counts {
			v, ok := parseNumber(c.text, '.')
			if i == 0 {
				r.start = v
			}
			r.counts = ok && v == r.start+float64(i) && v == math.Floor(v) && v >= 0 && v < 1e15
		}
	}
	return r
}

func summariseRow(cells []cell) run {
	return summarise(len(cells), func(j int) cell { return cells[j] })
}

func (l *layout) summariseColumn(records []record, column int) run {
	return summarise(len(records), func(i int) cell { return l.cellAt(records[i], column) })
}

func (r run) mostlyText() bool { return r.texts > 2*r.numbers }
func (r run) allMarked() bool  { return r.length > 0 && r.marked == r.length }
func (r run) isIndex() bool    { return r.counts && r.start <= 1 }

// framed returns a record's cells inside the frame, which may be too few.
func (l *layout) framed(r record) ([]cell, error) {
	cells, err := l.cells(r)
	if err != nil {
		return nil, err
	}
	if len(cells) < l.right-1 || slices.ContainsFunc(cells[min(len(cells), l.right):], func(c cell) bool { return c.text != "" }) {
		return nil, l.ragged(r)
	}
	return cells[l.left:min(len(cells), l.right)], nil
}

func (l *layout) ragged(r record) error {
	cells, err := l.cells(r)
	if err != nil {
		return err
	}
	return fmt.Errorf("line %d (%.40q): the row has %d columns where others have %d", l.line(r), l.raw(r), len(cells), l.right)
}

func (l *layout) ambiguous(r record, flag string, opt Options, format string, args ...any) error {
	question := map[string]string{"header": "the first row names the columns", "row-names": "the first column names the rows"}[flag]
	return fmt.Errorf("line %d: %s; pass --%s%s yes if %s, or --%[3]s%[4]s no if it is data",
		l.line(r), fmt.Sprintf(format, args...), flag, opt.Suffix, question)
}

func (l *layout) findHeader(opt Options) error {
	top := l.records[0]
	first, err := l.framed(top)
	if err != nil {
		return err
	}
	isHeader := opt.Header == Yes
	if opt.Header == Auto && len(l.records) > 1 {
		if isHeader, err = l.guessHeader(first, opt); err != nil {
			return err
		}
	}
	switch {
	case isHeader && len(l.records) == 1:
		return fmt.Errorf("%w: it has only a header", errEmpty)
	case isHeader:
		l.header, l.records = first, l.records[1:]
	case opt.Header == Auto && l.comment != "": // As numpy.savetxt writes a header.
		if names, _ := split(l.comment, l.delimiter); len(names) == l.width() && summariseRow(names).texts == len(names) {
			l.header = names
		}
	}
	return nil
}

func (l *layout) guessHeader(first []cell, opt Options) (bool, error) {
	top, below := l.records[0], l.records[1:]
	row, column := summariseRow(first), l.summariseColumn(below[:min(len(below), sampleSize)], l.left)
	if len(first) < l.width() { // R leaves out the corner.
		return row.numbers == 0 && row.texts > 0 || row.allMarked() ||
			row.counts && row.start == 0 && (column.isIndex() || column.mostlyText()), nil
	}
	second, err := l.framed(below[0])
	if err != nil {
		return false, err
	}
	corner, rest := first[0], summariseRow(first[1:])
	var overNumbers []int // Where the first row has text and the second does not.
	for j, c := range second {
		if first[j].kind() == textCell && c.kind() != textCell && (j > 0 || !column.mostlyText()) {
			overNumbers = append(overNumbers, j)
		}
	}
	doubt := func(format string, args ...any) (bool, error) {
		return false, l.ambiguous(top, "header", opt, format, args...)
	}
	switch {
	case row.numbers == 0 && row.texts > 0 && (len(overNumbers) > 1 || rest.texts > 0 || l.width() == 1),
		row.allMarked() && slices.ContainsFunc(second, cell.isBareNumber),
		len(overNumbers) > row.numbers && len(overNumbers) > 1,
		opt.LabelColumn != "" && slices.ContainsFunc(first, func(c cell) bool { return c.text == opt.LabelColumn && c.kind() == textCell }):
		return true, nil
	case corner.text == "" && l.width() > 1:
		if opt.RowNames == Yes || rest.texts > 0 || column.mostlyText() ||
			rest.isIndex() && (rest.start == 0 || rest.length > 2) || column.isIndex() && (column.start == 0 && column.length > 1 || column.length > 2) {
			return true, nil
		}
		return doubt("row 1, column 1 is empty, as the corner above an index or as a missing cell")
	case len(overNumbers) > 0:
		return doubt("row 1, column %d is %.40q, but the row also holds numbers", overNumbers[0]+1, first[overNumbers[0]].text)
	case corner.kind() == textCell:
		if l.oddCorner(corner.text) || rest.counts && (rest.length >= minCounting || rest.length > 1 && (rest.start == 0 || rest.start >= 1000)) {
			return doubt("%.40q may be a header of numbers", l.raw(top))
		}
	case row.counts && row.length >= minCounting, rest.isIndex() && rest.length >= minCounting && column.isIndex():
		return doubt("%.40q counts upwards, like the header that pandas writes", l.raw(top))
	case row.counts && row.start == 0 && row.length > 1:
		l.notes = append(l.notes, fmt.Sprintf("first row %.20q read as data (--header%s yes if it is not)", l.raw(top), opt.Suffix))
	}
	return false, nil
}

// oddCorner reports whether the first cell is unlike the row names under it.
func (l *layout) oddCorner(corner string) bool {
	numbered := func(name string) bool { return strings.ContainsAny(name, "0123456789") }
	below := l.sample()[1:]
	return indexName().MatchString(corner) && !indexName().MatchString(l.cellAt(below[0], l.left).text) ||
		!numbered(corner) && len(below) > 1 && !slices.ContainsFunc(below, func(r record) bool { return !numbered(l.cellAt(r, l.left).text) })
}

func (l *layout) findRowNames(opt Options) error {
	short := l.header != nil && len(l.header) < l.width()
	if short {
		l.header = slices.Insert(l.header, 0, cell{})
	}
	if short && opt.RowNames == No && l.summariseColumn(l.sample(), l.left).texts == 0 {
		l.header = nil
		l.notes = append(l.notes, "title skipped")
	}
	if l.rowNames = opt.RowNames == Yes; opt.RowNames != Auto || l.width() == 1 {
		return nil
	}
	if label, _ := l.labelColumn(opt); label == 0 {
		return nil
	}
	corner := ""
	if l.header != nil {
		corner = l.header[0].text
	}
	top, column := l.records[0], l.summariseColumn(l.records, l.left)
	doubt := func(r record, format string, args ...any) error {
		return l.ambiguous(r, "row-names", opt, format, args...)
	}
	switch {
	case column.mostlyText(), l.header != nil && !short && (corner == "" || pandasIndex().MatchString(corner)),
		column.allMarked() && (short || l.cellAt(top, l.right-1).isBareNumber()),
		short && column.isIndex() && l.width() > 2:
		l.rowNames = true
	case short:
		return doubt(top, "the row has %d columns, but the line above it has %d", l.width(), l.width()-1)
	case column.texts > 0:
		r := l.records[column.firstText]
		return doubt(r, "row %d, column 1 is %.40q, which is not a number, but the column also holds numbers", column.firstText+1, l.cellAt(r, l.left).text)
	case column.counts && column.length >= minCounting:
		return doubt(top, "the first column counts upwards from %.0f, like an index", column.start)
	case indexName().MatchString(corner):
		return doubt(top, "the first column holds numbers such as %.40q, but is called %.40q", l.cellAt(top, l.left).text, corner)
	}
	return nil
}

// labelColumn finds the label column inside the frame; -1 if none is wanted.
func (l *layout) labelColumn(opt Options) (int, error) {
	if opt.LabelColumn == "" {
		return -1, nil
	}
	names := texts(l.header)
	if j := slices.Index(names, opt.LabelColumn); j >= 0 {
		if slices.Contains(names[j+1:], opt.LabelColumn) {
			return -1, fmt.Errorf("--label-column%s: two columns are called %q; give its number instead", opt.Suffix, opt.LabelColumn)
		}
		return j, nil
	}
	if n, err := strconv.Atoi(opt.LabelColumn); err == nil && n > l.left && n <= l.right {
		return n - 1 - l.left, nil
	}
	if names == nil {
		return -1, fmt.Errorf("--label-column%s is %q, but there is no header; give a number from %d to %d", opt.Suffix, opt.LabelColumn, l.left+1, l.right)
	}
	return -1, fmt.Errorf("--label-column%s: there is no column %q; the columns are %s", opt.Suffix, opt.LabelColumn, quoteSome(names))
}

func (l *layout) assignColumns(opt Options) error {
	label, err := l.labelColumn(opt)
	if err != nil {
		return err
	}
	if label == 0 && l.rowNames {
		return fmt.Errorf("--label-column%[1]s and --row-names%[1]s both claim the first column", opt.Suffix)
	}
	l.targets = slices.Repeat([]int{toNowhere}, l.right)
	for j := range l.width() {
		switch target := &l.targets[l.left+j]; {
		case j == label:
			*target = toLabels
		case j == 0 && l.rowNames:
			*target = toRowNames
		case l.rowNames && l.header != nil && strings.HasPrefix(l.header[j].text, "Unnamed") && pandasIndex().MatchString(l.header[j].text):
			l.notes = append(l.notes, fmt.Sprintf("old index %q skipped", l.header[j].text))
		default:
			*target = l.columns
			l.columns++
		}
	}
	_, err = countCells(len(l.records), l.columns)
	return err
}

// texts copies the cells' text, so that names do not keep a whole file in memory.
func texts(cells []cell) []string {
	var names []string
	for _, c := range cells {
		names = append(names, strings.Clone(c.text))
	}
	return names
}
