package matrixfile

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

var labelHeading = pattern(`(?i)^(.*[_ .])?(labels?|class(es)?|target|category|cluster|group|type|species)$`)

// ReadLabels reads a label for each entry of the axis, from a line each, with
// or without a heading and names. Unknown labels come back as "".
func ReadLabels(spec string, axis Axis, opt Options) (_ []string, err error) {
	defer blame(spec, &err)
	src, err := open(spec, opt)
	if err != nil {
		return nil, err
	}
	if s := src.sheet; s != nil {
		guessed := opt.Delimiter == "" && s.delimiter == 0
		if s.findDelimiter(opt, func([]cell) bool { return true }); guessed && s.wholeLinesAreLabels(axis) {
			s.delimiter = '\n'
		}
	}
	rows, err := src.list()
	if err != nil {
		return nil, err
	}
	if s := src.sheet; s != nil {
		if err := s.checkBlankLabels(rows, axis); err != nil {
			return nil, err
		}
	}
	cells, err := axis.arrange(rows, labelHeading(), func(first cell, rest []cell) bool {
		return isLabelHeading(first, rest, len(rest) == axis.Len)
	})
	if err != nil {
		return nil, err
	}
	labels := make([]string, len(cells))
	for i, c := range cells {
		labels[i] = label(c)
	}
	return labels, nil
}

// checkBlankLabels refuses blank lines that may stand for unknown labels. Without
// one, a heading would make up the count and shift the labels below it.
func (s *sheet) checkBlankLabels(rows [][]cell, axis Axis) error {
	if len(rows) > axis.Len || len(rows[len(rows)-1]) > 1 {
		return nil
	}
	lines := 1 + strings.Count(s.text[s.records[0].start:s.records[len(rows)-1].start], "\n")
	first := rows[0][0]
	mayBeHeading := first.kind() == textCell && !slices.ContainsFunc(rows[1:], func(row []cell) bool { return row[0].text == first.text })
	if len(rows) == axis.Len && (lines != axis.Len+1 || !mayBeHeading) {
		return nil
	}
	for i, r := range s.records[1:] {
		if s.gapBetween(s.records[i], r) {
			return fmt.Errorf("line %d holds no label; write ? there if one is unknown, or delete the line", s.line(r)-1)
		}
	}
	return nil
}

// wholeLinesAreLabels reports whether the delimiter found is only part of the
// labels, as in "class 1": what stands beside it cannot be the rows' names.
func (s *sheet) wholeLinesAreLabels(axis Axis) bool {
	if len(s.records) < axis.Len {
		return false
	}
	var firsts []cell
	find, divided, followed := axis.finder(), 0, false
	for _, r := range s.records[len(s.records)-axis.Len:] {
		first := s.cellAt(r, 0)
		if _, err := find(first.text); err == nil && axis.Names != nil {
			return false
		}
		if _, err := find(s.cellAt(r, 1).text); err == nil && axis.Names != nil && s.cellAt(r, 1).kind() == textCell {
			return false
		}
		if firsts = append(firsts, first); strings.Contains(strings.TrimSpace(s.raw(r)), string(s.delimiter)) {
			divided++
			followed = followed || s.cellAt(r, 1).text != ""
		}
	}
	column, names := summariseRow(firsts), texts(firsts)
	slices.Sort(names)
	switch {
	case !followed, column.isIndex(), column.allMarked(), names[len(names)-1] == "":
		return false
	case s.delimiter == ' ':
		return true
	}
	return s.delimiter == ',' && (divided < axis.Len || len(slices.Compact(names)) < axis.Len)
}

// isLabelHeading asks more of a heading than being one line too many, since
// dropping a real label would shift all the others.
func isLabelHeading(first cell, rest []cell, oneTooMany bool) bool {
	uses := map[string]int{}
	for _, c := range rest {
		uses[c.text]++
	}
	if first.text == "0" { // As pandas heads a Series with no name.
		return oneTooMany && summariseRow(rest).numbers == 0
	}
	if first.kind() != textCell || uses[first.text] > 0 {
		return false
	}
	if labelHeading().MatchString(first.text) {
		return true
	}
	return oneTooMany && (first.text == "x" || first.text == "y" || first.text == "V1" || summariseRow(rest).texts == 0 ||
		!slices.ContainsFunc(rest, func(c cell) bool { return uses[c.text] == 1 && label(c) != "" }))
}

// label gives "" for an unknown label, and one spelling to accents and whole numbers:
// pandas writes 1 as 1.0 in a column with gaps, and NumPy as 1.000000000000000000e+00.
func label(c cell) string {
	if c.text == "?" || !c.quoted && (c.text == "NA" || c.text == "NaN" || c.text == "nan") {
		return ""
	}
	if v, err := strconv.ParseFloat(c.text, 64); err == nil && strings.Contains(c.text, ".") && v == float64(int32(v)) {
		return strconv.Itoa(int(v))
	}
	return norm.NFC.String(strings.Clone(c.text))
}
