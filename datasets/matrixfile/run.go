package matrixfile

import (
	"math"
	"strings"
)

// run sums up a row or column that may be names.
type run struct {
	length, texts, numbers, marked int
	firstText                      int
	start                          float64
	fractions                      int  // Numbers with a decimal mark and more than zeros after it.
	rises                          bool // Whole numbers, each above the last.
	counts                         bool // Whole numbers, each one more than the last.
}

func summarise(n int, at func(i int) cell) run {
	r := run{length: n, counts: n > 0, rises: n > 0}
	last := math.Inf(-1)
	for i := range n {
		c := at(i)
		switch c.kind() {
		case textCell:
			if r.texts++; r.texts == 1 {
				r.firstText = i
			}
		case numberCell:
			if r.numbers++; strings.ContainsAny(strings.TrimRight(strings.TrimRight(c.text, "0"), ".,"), ".,") && !strings.Contains(c.text, "e+") {
				r.fractions++
			}
		}
		if c.markedAsText() {
			r.marked++
		}
		if r.rises {
			v, ok := parseNumber(c.text, '.')
			if i == 0 {
				r.start = v
			}
			r.rises, last = ok && v > last && v == math.Floor(v) && v >= 0 && v < 1e15, v
			r.counts = r.counts && r.rises && v == r.start+float64(i)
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
