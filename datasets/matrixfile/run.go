package matrixfile

import (
	"math"
	"slices"
	"strings"
)

// run sums up a row or column that may be names.
type run struct {
	length, texts, numbers, marked int
	firstText                      int
	start                          float64
	fractions                      int  // Numbers with a decimal mark and more than zeros after it.
	padded                         bool // Some number is written like 007.
	distinct                       bool // Whole numbers, no two alike.
	gapless                        bool // Distinct, and a count once sorted.
	rises                          bool // Whole numbers, each above the last.
	counts                         bool // Whole numbers, each one more than the last.
}

var zeroPadded = pattern(`^0\d+$`)

func summarise(n int, at func(i int) cell) run {
	r := run{length: n}
	var wholes []float64 // Up to the first cell that is not one.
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
		if len(wholes) < i {
			continue
		}
		if v, ok := parseNumber(c.text, '.'); ok && v == math.Floor(v) && v >= 0 && v < 1e15 {
			wholes = append(wholes, v)
			r.padded = r.padded || len(c.text) > 1 && c.text[0] == '0' && zeroPadded().MatchString(c.text)
		}
	}
	if n > 0 && len(wholes) == n {
		sorted := slices.IsSorted(wholes)
		r.start = wholes[0]
		slices.Sort(wholes)
		r.distinct = len(slices.Compact(wholes)) == n
		r.gapless = r.distinct && wholes[n-1]-wholes[0] == float64(n-1)
		r.rises, r.counts = sorted && r.distinct, sorted && r.gapless
	}
	return r
}

func summariseRow(cells []cell) run {
	return summarise(len(cells), func(j int) cell { return cells[j] })
}

func (l *layout) summariseRecord(r record) run {
	cells, _ := l.framed(r) // Reading the row reports a failure.
	return summariseRow(cells)
}

func (l *layout) summariseColumn(records []record, column int) run {
	return summarise(len(records), func(i int) cell { return l.cellAt(records[i], column) })
}

func (r run) mostlyText() bool { return r.texts > 2*r.numbers }
func (r run) allMarked() bool  { return r.length > 0 && r.marked == r.length }
func (r run) isIndex() bool    { return r.counts && r.start <= 1 }
func (r run) fractional() bool { return 2*r.fractions > r.length }

// evenlySpaced reports whether the cells rise in equal steps, as times and doses do.
func evenlySpaced(cells []cell) bool {
	var first, step float64
	for j, c := range cells {
		v, ok := parseNumber(strings.Replace(c.text, ",", ".", 1), '.')
		switch j {
		case 0:
			first = v
		case 1:
			step = v - first
		}
		if !ok || j > 0 && !(math.Abs(v-first-float64(j)*step) < 1e-6*step) {
			return false
		}
	}
	return true
}
