package matrixfile

import (
	"fmt"
	"slices"
	"strings"
)

// The checks here run once the layout is known. Each refuses a part of the
// sheet that would pass for data, or be dropped, though it may be neither.

// checkSecondIndex finds an index that is not the first column, as pandas
// writes for a MultiIndex, after reset_index, or beside a column of ids.
func (l *layout) checkSecondIndex(opt Options) error {
	if opt.RowNames != Auto || opt.beside || l.columns == 1 {
		return nil
	}
	for j, heading := range l.header {
		column := l.left + j
		unnamedLevel := j == 1 && heading.text == "" && l.header[0].text == ""
		if l.targets[column] < 0 || !unnamedLevel && !identifierName().MatchString(heading.text) {
			continue
		}
		if values := l.summariseColumn(l.sample(), column); values.numbers == 0 || values.fractions > 0 {
			continue
		}
		asRead := No
		if l.rowNames {
			asRead = Yes
		}
		return fmt.Errorf("column %d is headed %.40q, like an index; pass --skip-columns%s %[1]d if it is one, or --row-names%[3]s %v if it is data",
			column+1, heading.text, opt.Suffix, asRead)
	}
	return nil
}

// checkSecondHeader finds whole numbers, such as replicates, under a header
// that repeats itself: the lower level of a MultiIndex.
func (l *layout) checkSecondHeader(opt Options) error {
	if opt.Header != Auto || l.header == nil || len(l.records) < 2 {
		return nil
	}
	names := texts(l.header)
	if len(slices.Compact(names)) == len(l.header) {
		return nil
	}
	top := l.records[0]
	unnamed := l.rowNames && l.cellAt(top, l.left).text == ""
	if l.summariseRecord(top).fractions == 0 && (unnamed || l.summariseRecord(l.records[1]).fractional()) {
		return fmt.Errorf("line %d (%.40q) may be a second line of the header; join the two into one, or pass --header%s yes if it is data",
			l.line(top), l.raw(top), opt.Suffix)
	}
	return nil
}

// checkComments finds a row whose name starts like a comment, as "# of visits" does.
func (l *layout) checkComments(Options) error {
	if !l.rowNames {
		return nil
	}
	for _, r := range l.comments {
		if p := l.profile(r); p.length == l.right && p.count[numberCell] > 0 && p.values() >= l.columns {
			return l.doubtfulComment(r)
		}
	}
	return nil
}

func (s *sheet) doubtfulComment(r record) error {
	return fmt.Errorf("line %d (%.40q) may be a comment or a row; delete it, or put its name in double quotes", s.line(r), s.raw(r))
}

// dropFootnotes removes lines of prose that a gap sets apart from the last row.
func (l *layout) dropFootnotes(Options) error {
	end := len(l.records)
	for i := end - 1; i > 0 && l.width() > 1; i-- {
		p := l.profile(l.records[i])
		if p.filled() > 1 || !p.opensAsText || !strings.Contains(l.cellAt(p.record, p.first).text, " ") {
			break
		}
		if l.gapBetween(l.records[i-1], p.record) {
			end = i
		}
	}
	if end < len(l.records) {
		l.notes = append(l.notes, fmt.Sprintf("footnote skipped from line %d", l.line(l.records[end])))
		l.records = l.records[:end]
	}
	return nil
}
