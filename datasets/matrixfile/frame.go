package matrixfile

import (
	"fmt"
	"slices"
	"strings"
)

// profile sums up a record's cells.
type profile struct {
	record
	length      int // All cells.
	first, last int // The filled cells lie in [first, last).
	count       [textCell + 1]int
	opensAsText bool
}

func (p profile) filled() int { return p.length - p.count[emptyCell] }
func (p profile) values() int { return p.count[numberCell] + p.count[absentCell] }

func (s *sheet) profile(r record) profile {
	cells, err := split(s.raw(r), s.delimiter)
	if err != nil { // Passable in a title. Anywhere else, reading the row reports it.
		cells = []cell{{text: "title"}}
	}
	p := profile{record: r, length: len(cells)}
	for j, c := range cells {
		kind := c.kind()
		p.count[kind]++
		if kind != emptyCell && p.last == 0 {
			p.first, p.opensAsText = j, kind == textCell
		}
		if kind != emptyCell {
			p.last = j + 1
		}
	}
	return p
}

// frame is the range of columns that the table takes up in its sheet.
type frame struct{ left, right int }

func (f frame) width() int { return f.right - f.left }

// findFrame finds the table's columns, and drops the titles above it.
func (l *layout) findFrame(Options) error {
	const enough = 1 << 14 // Cells; wide tables are judged by a few rows.
	var top []profile
	votes, length, seen := map[int]int{}, 0, 0
	for _, r := range l.sample() {
		p := l.profile(r)
		top = append(top, p)
		if p.values() > 0 {
			votes[p.length]++
			if lead := votes[p.length] - votes[length]; lead > 0 || lead == 0 && p.length > length {
				length = p.length
			}
		}
		if seen += p.length; seen > enough && votes[length] > 2 {
			break
		}
	}
	if length == 0 {
		last := top[len(top)-1].record
		if _, err := l.cells(last); err != nil {
			return err
		}
		return fmt.Errorf("%w: there is no number up to line %d (%.40q); if cells are split by something unusual, pass --delimiter",
			errEmpty, l.line(last), l.raw(last))
	}

	l.frame = frame{left: length}
	for i := 0; i < len(l.records) && l.width() < length; i++ {
		if l.staysInFrame(l.raw(l.records[i]), length) {
			continue
		}
		if p := l.profile(l.records[i]); p.values() > 0 || p.filled() > 1 && p.length >= length-1 {
			l.left, l.right = min(l.left, p.first), max(l.right, min(p.last, length))
		}
	}
	if l.width() <= 0 {
		l.frame = frame{0, length}
	}

	if spare := length - l.width(); spare > 0 {
		l.notes = append(l.notes, fmt.Sprintf("empty columns at the edge skipped: %d", spare))
	}

	if titles := l.countTitles(top); titles > 0 {
		l.notes = append(l.notes, fmt.Sprintf("title skipped up to line %d", l.line(l.records[titles-1])))
		l.records = l.records[titles:]
	}
	if l.width() > 1 { // Comments that have no space after the #.
		l.records = slices.DeleteFunc(l.records, func(r record) bool {
			line := l.raw(r)
			return line[0] == '#' && l.profile(r).length == 1 && (cell{text: line}).kind() == textCell
		})
	}
	if len(l.records) == 0 {
		return errEmpty
	}
	return nil
}

// staysInFrame sees without splitting a line that its margins are empty.
func (l *layout) staysInFrame(line string, length int) bool {
	delimiter := string(l.delimiter)
	return l.delimiter != ' ' && l.width() > 0 && len(line)-len(strings.TrimLeft(line, delimiter)) >= l.left &&
		len(line)-len(strings.TrimRight(line, delimiter)) >= length-l.right
}

// countTitles counts the lines above the header, or above the numbers if there
// is no header. A line that could be a row of data is never among them.
func (l *layout) countTitles(top []profile) int {
	isHeader := func(p profile) bool {
		emptyCorner := p.first == l.left+1 && p.last == l.right && p.filled() == l.width()-1
		return emptyCorner || p.values() == 0 && p.last >= l.right-1 && p.last <= l.right && 2*p.filled() > l.width()
	}
	hasSpace := func(p profile) bool { return strings.Contains(strings.TrimSpace(l.raw(p.record)), " ") }
	for i, p := range top[:len(top)-1] {
		next := top[i+1]
		if isHeader(p) {
			setApart := l.gapBetween(p.record, next.record)
			narrower := p.filled() < next.filled() && p.first <= next.first
			if p.opensAsText && isHeader(next) && next.values() == 0 && (narrower || setApart || l.width() == 1 && hasSpace(p)) {
				continue
			}
			return i
		}
		if mayBeData := p.length >= l.right && p.last <= l.right && 2*p.values() >= l.width(); mayBeData || !p.opensAsText {
			break
		}
	}
	for i, p := range top[:len(top)-1] {
		padded := p.length >= l.right && p.filled() == 1 && (hasSpace(p) || !top[len(top)-1].opensAsText)
		prose := p.length != l.right && p.length != l.right-1 && hasSpace(p) && p.count[textCell] > 1
		if !p.opensAsText || !(p.length == 1 && l.right > 2 || padded || prose) {
			return i
		}
	}
	return len(top) - 1
}
