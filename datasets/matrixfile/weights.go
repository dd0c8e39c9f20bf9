package matrixfile

import (
	"cmp"
	"fmt"
	"math"
	"strings"
)

var weightHeading = pattern(`(?i)^(.*[_ .])?(weights?|mass)$`)

// ReadWeights reads a finite number for each entry of the axis, from a row or a
// column, with or without a heading and names. Their sign is not checked.
func ReadWeights(spec string, axis Axis, opt Options) (_ []float64, err error) {
	defer blame(spec, &err)
	src, err := open(spec, opt)
	if err != nil {
		return nil, err
	}
	evidence := markEvidence{suspects: ",", mark: '.'}
	if s := src.sheet; s != nil {
		if s.isCommaColumn(axis) && opt.Delimiter == "" && opt.Decimal == "" {
			opt.Decimal = "comma"
		}
		evidence.mark = cmp.Or(s.mark, markOf(opt.Decimal))
		s.findDelimiter(opt, holdsNumbers)
	}
	rows, err := src.list()
	if err != nil {
		return nil, err
	}
	for len(rows) > 2 && summariseRow(rows[0]).numbers+summariseRow(rows[1]).numbers == 0 {
		rows = rows[1:] // A title above the heading.
	}
	cells, err := axis.arrange(rows, weightHeading(), func(first cell, _ []cell) bool { return first.kind() == textCell })
	if err != nil {
		return nil, err
	}
	for _, c := range cells {
		evidence.add(c)
	}
	if evidence.doubt != nil {
		return nil, evidence.doubt
	}
	weights := make([]float64, len(cells))
	for i, c := range cells {
		v, ok := parseNumber(c.text, cmp.Or(evidence.mark, '.'))
		if weights[i] = v; !ok || math.IsNaN(v-v) {
			return nil, fmt.Errorf("%s is %.40q, not a finite number", position("weight", i, axis.Names), c.text)
		}
	}
	return weights, nil
}

// isCommaColumn reports whether lines like "0,25" are numbers with a decimal
// comma. They are, unless the digits before the commas are a whole index or the
// axis's own names.
func (s *sheet) isCommaColumn(axis Axis) bool {
	if len(s.records) < axis.Len || s.delimiter != 0 {
		return false
	}
	var wholes []cell
	for _, r := range s.records[len(s.records)-axis.Len:] {
		line := strings.TrimSpace(s.raw(r))
		if !commaDecimal().MatchString(line) {
			return false
		}
		whole, _, _ := strings.Cut(line, ",")
		wholes = append(wholes, cell{text: whole})
	}
	heading := len(s.records) > axis.Len
	if heading {
		return !strings.Contains(s.raw(s.records[0]), ",")
	}
	if axis.Names != nil {
		_, err := axis.Place(axis.Len, texts(wholes))
		return err != nil || axis.Len == 1
	}
	return !summariseRow(wholes).isIndex() || axis.Len == 1
}
