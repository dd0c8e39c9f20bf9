package matrixfile

import (
	"fmt"
	"slices"
	"strings"
)

// minCounting is the length from which bare 0, 1, 2, … may be an index.
const minCounting = 5

// layout says what each part of a sheet is. Its records are the rows of data.
type layout struct {
	*sheet
	frame
	header   []cell // Over the frame's columns; nil if there is none.
	noCorner bool   // The header came one cell short.
	rowNames bool
	targets  []int // For each column of the sheet, where it goes.
	columns  int   // Of the matrix.
	notes    []string
}

var cornerName = pattern(`^(?i:gene|feature|variable|country|region|date|time|year|cell|item|user|label)s?$`)

const identifiers = `^(?i:id|idx|index|level_\d|.*[_ .]id)$|[a-z]I[Dd]$`

var (
	identifierName = pattern(identifiers)
	indexName      = pattern(identifiers + `|^(?i:names?|row|row.?names?|sample|subject|patient|participant|respondent|specimen|key|#|n[or]\.?)$`)
)

func (s *sheet) layout(opt Options) (*layout, error) {
	s.findDelimiter(opt, holdsNumbers)
	if err := s.checkCommaColumn(opt); err != nil {
		return nil, err
	}
	l := &layout{sheet: s}
	for _, step := range []func(Options) error{
		l.findFrame, l.dropFootnotes, l.findHeader, l.fitShortHeader, l.claimColumns, l.findRowNames, l.numberColumns,
		l.checkSecondHeader, l.checkSecondIndex, l.checkComments, l.findMark,
	} {
		if err := step(opt); err != nil {
			return nil, err
		}
	}
	return l, nil
}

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
	return &layoutDoubt{fmt.Sprintf("line %d: %s", l.line(r), fmt.Sprintf(format, args...)), "--" + flag + opt.Suffix, question}
}

// layoutDoubt is a first row or column that may or may not be data.
type layoutDoubt struct{ sign, flag, question string }

func (d *layoutDoubt) Error() string {
	return fmt.Sprintf("%s; pass %s yes if %s, or %[2]s no if it is data", d.sign, d.flag, d.question)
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
		if row.numbers == 0 && row.texts > 0 || row.allMarked() || row.counts && row.start == 0 && (column.isIndex() || column.mostlyText()) {
			return true, nil
		}
		return false, fmt.Errorf("%w; if it names the columns beside unnamed row names, pass --header%s yes", l.ragged(top), opt.Suffix)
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
	// Years, wavelengths, codes or times stand out above a row of measurements.
	measured := summariseRow(second).fractional()
	standsOut := func(from int) bool {
		cells := first[from:]
		return len(cells) >= minCounting && measured && (summariseRow(cells).distinct || evenlySpaced(cells) && !evenlySpaced(second[from:]))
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
		if opt.RowNames == Yes || rest.texts > 0 || column.mostlyText() || standsOut(1) ||
			rest.isIndex() && (rest.start == 0 || rest.length > 2) || column.isIndex() && (column.start == 0 && column.length > 1 || column.length > 2) {
			return true, nil
		}
		return doubt("row 1, column 1 is empty, as the corner above an index or as a missing cell")
	case len(overNumbers) > 0:
		return doubt("row 1, column %d is %.40q, but the row also holds numbers", overNumbers[0]+1, first[overNumbers[0]].text)
	case corner.kind() == textCell:
		if l.oddCorner(corner.text) || standsOut(1) || measured && rest.rises && rest.length > 2 ||
			rest.counts && (rest.length >= minCounting || rest.length > 1 && (rest.start == 0 || rest.start >= 1000)) {
			return doubt("%.40q may be a header of numbers", l.raw(top))
		}
	case row.counts && row.length >= minCounting, rest.isIndex() && rest.length >= minCounting && column.isIndex():
		return doubt("%.40q counts upwards, like the header that pandas writes", l.raw(top))
	case standsOut(0):
		return doubt("%.40q may be a header of numbers", l.raw(top))
	case row.counts && row.start == 0 && row.length > 1:
		l.notes = append(l.notes, fmt.Sprintf("first row %.20q read as data (--header%s yes if it is not)", l.raw(top), opt.Suffix))
	}
	return false, nil
}

// oddCorner reports whether the first cell is unlike the row names under it.
func (l *layout) oddCorner(corner string) bool {
	numbered := func(name string) bool { return strings.ContainsAny(name, "0123456789") }
	below := l.sample()[1:]
	return cornerName().MatchString(corner) || indexName().MatchString(corner) && !indexName().MatchString(l.cellAt(below[0], l.left).text) ||
		!numbered(corner) && len(below) > 1 && !slices.ContainsFunc(below, func(r record) bool { return !numbered(l.cellAt(r, l.left).text) })
}

// fitShortHeader supplies the corner that R leaves out. Where there are no row
// names, the line was a title.
func (l *layout) fitShortHeader(opt Options) error {
	l.noCorner = l.header != nil && len(l.header) < l.width()
	if l.noCorner && opt.RowNames == No {
		l.header, l.notes = nil, append(l.notes, "title skipped")
	} else if l.noCorner {
		l.header = slices.Insert(l.header, 0, cell{})
	}
	return nil
}

func (l *layout) findRowNames(opt Options) error {
	if l.rowNames = opt.RowNames == Yes; opt.RowNames != Auto || l.width() == 1 || l.targets[l.left] < 0 {
		return nil
	}
	corner, short := "", l.noCorner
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
		short && column.isIndex() && (l.width() > 2 || l.header[1].text == "0"):
		l.rowNames = true
	case short:
		return doubt(top, "the row has %d columns, but the line above it has %d", l.width(), l.width()-1)
	case column.texts > 0:
		r := l.records[column.firstText]
		return doubt(r, "row %d, column 1 is %.40q, which is not a number, but the column also holds numbers", column.firstText+1, l.cellAt(r, l.left).text)
	case column.counts && column.length >= minCounting:
		return doubt(top, "the first column counts upwards from %.0f, like an index", column.start)
	case column.distinct && column.padded,
		(column.rises || column.gapless) && column.length >= minCounting && 2*l.summariseRecord(top).fractions >= l.width():
		return doubt(top, "the first column holds distinct whole numbers such as %.40q, like an index", l.cellAt(top, l.left).text)
	case column.numbers > 0 && indexName().MatchString(corner):
		return doubt(top, "the first column holds numbers such as %.40q, but is called %.40q", l.cellAt(top, l.left).text, corner)
	}
	return nil
}

// texts copies the cells' text, so that names do not keep a whole file in memory.
func texts(cells []cell) []string {
	var names []string
	for _, c := range cells {
		names = append(names, strings.Clone(c.text))
	}
	return names
}
