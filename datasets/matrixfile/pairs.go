package matrixfile

import (
	"errors"
	"fmt"
)

var errNoPairs = errors.New("it lists no pair")

// ReadPairs reads two columns of names, with or without a header, and returns
// their positions on x and on y. An axis without names goes by number, from 0.
func ReadPairs(spec string, x, y Axis, opt Options) (_ [][2]int, err error) {
	defer blame(spec, &err)
	src, err := open(spec, opt)
	if err != nil {
		return nil, err
	}
	s := src.sheet
	if s == nil {
		return nil, errors.New("pairs must be in delimited text or a workbook")
	}
	s.findDelimiter(opt, func(cells []cell) bool { return len(cells) == 2 || cells[2].text == "" })
	rows, err := src.list()
	if err != nil {
		return nil, err
	}
	pairs, err := s.pairs(rows, x, y)
	if err != nil && x.Names != nil && y.Names != nil { // The names show which column is which.
		if turned, errTurned := s.pairs(rows, y, x); errTurned == nil {
			for k, pair := range turned {
				turned[k] = [2]int{pair[1], pair[0]}
			}
			return turned, nil
		}
	}
	return pairs, err
}

func (s *sheet) pairs(rows [][]cell, x, y Axis) (pairs [][2]int, err error) {
	findX, findY := x.finder(), y.finder()
	for _, r := range s.comments {
		if _, err := findX(s.cellAt(r, 0).text); err == nil {
			return nil, s.doubtfulComment(r)
		}
	}
	for n, row := range rows {
		if len(row) != 2 {
			return nil, fmt.Errorf("line %d (%.40q) has %d columns, but must hold two names", s.line(s.records[n]), s.raw(s.records[n]), len(row))
		}
		i, errX := findX(row[0].text)
		j, errY := findY(row[1].text)
		switch {
		case errX == nil && errY == nil:
			pairs = append(pairs, [2]int{i, j})
		case n == 0 && errX != nil && errY != nil && pairHeading().MatchString(row[0].text) && pairHeading().MatchString(row[1].text):
		case n == 0 && errX != nil && errY != nil:
			return nil, fmt.Errorf("line %d, column 1: %w; if the line is a header, make it x,y", s.line(s.records[n]), errX)
		case errX != nil:
			return nil, fmt.Errorf("line %d, column 1: %w", s.line(s.records[n]), errX)
		default:
			return nil, fmt.Errorf("line %d, column 2: %w", s.line(s.records[n]), errY)
		}
	}
	if pairs == nil {
		return nil, errNoPairs
	}
	return pairs, nil
}

// pairHeading is strict, so that a first pair with two typos is not skipped.
var pairHeading = pattern(`(?i)(^|[_ .-])([xyab]|v[12]|from|to|source|target|left|right|first|second|(name|index|id|row|col|column|feature|sample)[12xy]?)($|[_ .-])`)
