package matrixfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// sampleSize is how many records are looked at to find delimiter and titles.
const sampleSize = 40

// delimiters is in order of preference: a comma may be a decimal mark among the
// earlier ones, and names are likelier to hold the later ones.
const delimiters = "\t;,| "

var (
	severalNumbers = pattern(`^-?\d+([eE][-+]?\d+)?([\s|]+-?\d+([eE][-+]?\d+)?)+$`)
	commaDecimal   = pattern(`^-?\d+(,\d+)?$`)
)

func (s *sheet) sample() []record { return s.records[:min(len(s.records), sampleSize)] }

// findDelimiter takes the first delimiter that splits nearly as many lines well
// as any does; fits says whether a line's cells are plausible.
func (s *sheet) findDelimiter(opt Options, fits func(cells []cell) bool) {
	if s.delimiter = cmp.Or(markOf(opt.Delimiter), s.delimiter); s.delimiter != 0 {
		return
	}
	const enough = 256 // Bytes of a line.
	votes := make([]int, len(delimiters))
	undivided := 0
	for _, r := range s.sample() {
		line := s.raw(r)
		if len(line) > enough && !strings.Contains(line, `"`) && strings.ContainsAny(line[enough/2:enough], delimiters[:3]) {
			line = line[:enough]
		}
		if !strings.ContainsAny(strings.TrimSpace(line), delimiters) && (cell{text: strings.TrimSpace(line)}).kind() == numberCell {
			undivided++
			continue
		}
		for i, delimiter := range []byte(delimiters) {
			if delimiter == ',' && markOf(opt.Decimal) == ',' && commaDecimal().MatchString(strings.TrimSpace(line)) {
				undivided++
			} else if !strings.Contains(line, string(delimiter)) {
				continue
			} else if cells, _ := split(line, delimiter); len(cells) > 1 && fits(cells) {
				votes[i]++
			}
		}
	}
	most := max(slices.Max(votes), undivided)
	switch i := slices.IndexFunc(votes, func(n int) bool { return 2*n > most }); {
	case i >= 0:
		s.delimiter = delimiters[i]
	case slices.Max(votes) > 0 || markOf(opt.Decimal) != ',' && undivided == 0:
		s.delimiter = ','
	default:
		s.delimiter = '\t'
	}
}

// holdsNumbers accepts a line with a number, unless a cell shows that the split
// went through decimal commas ("1,5 2,5") or missed what stands between numbers.
func holdsNumbers(cells []cell) bool {
	return slices.ContainsFunc(cells, func(c cell) bool { return c.kind() == numberCell }) &&
		!slices.ContainsFunc(cells, func(c cell) bool {
			return !c.quoted && strings.ContainsAny(c.text, " \t|") && severalNumbers().MatchString(c.text) && !groupedBefore['.']().MatchString(c.text)
		})
}

// checkCommaColumn refuses lines like "1,5" when there is a sign that they are
// one column with decimal commas: a line of one cell, or a leading zero.
func (s *sheet) checkCommaColumn(opt Options) error {
	if s.delimiter != ',' || opt.Delimiter != "" || opt.Decimal != "" {
		return nil
	}
	var example *record
	suspect := false
	for i, r := range s.sample() {
		line := strings.TrimSpace(s.raw(r))
		_, fraction, divided := strings.Cut(line, ",")
		switch {
		case i == 0 && !divided:
			suspect = true
		case !commaDecimal().MatchString(line):
			return nil
		case divided && example == nil:
			example = &r
		}
		suspect = suspect || !divided || len(fraction) > 1 && fraction[0] == '0'
	}
	if !suspect || example == nil {
		return nil
	}
	return fmt.Errorf("line %d: %.40q is either one number or two columns, and rows differ in length if it is two; pass --decimal comma or --delimiter comma",
		s.line(*example), s.raw(*example))
}

// markEvidence settles the decimal mark from the first number that only one
// mark can read. With none but numbers like 1,234 it stays in doubt.
type markEvidence struct {
	suspects string // The marks that may group thousands.
	mark     byte
	doubt    error
}

func (e *markEvidence) add(c cell) {
	if e.mark != 0 || !strings.ContainsAny(c.text, ",.") {
		return
	}
	asPoint, point := parseNumber(c.text, '.')
	asComma, comma := parseNumber(c.text, ',')
	switch {
	case point && !comma:
		e.mark, e.doubt = '.', nil
	case comma && !point:
		e.mark, e.doubt = ',', nil
	case point && e.doubt == nil && c.kind() == numberCell && strings.ContainsAny(c.text, e.suspects):
		e.doubt = fmt.Errorf("%q is %v with --decimal point and %v with --decimal comma; pass one of them", c.text, asPoint, asComma)
	}
}

func (l *layout) findMark(opt Options) error {
	if l.mark = cmp.Or(l.mark, markOf(opt.Decimal)); l.mark != 0 {
		return nil
	}
	l.mark = '.'
	evidence, body := markEvidence{suspects: ","}, l.text[l.records[0].start:]
	if l.delimiter == ';' { // Where semicolons are used, points group thousands.
		evidence.suspects = ",."
	} else if !strings.Contains(body, ",") || l.delimiter == ',' && !strings.Contains(body, `"`) {
		return nil
	}
	var doubtful record
	for _, r := range l.records {
		if line := l.raw(r); !strings.Contains(line, ",") && !strings.Contains(line, ".") {
			continue
		}
		if evidence.doubt == nil {
			doubtful = r
		}
		for c, j := (cursor{line: l.raw(r), delimiter: l.delimiter}), 0; j < l.right && !c.done(); j++ {
			if next, _ := c.next(); l.targets[j] >= 0 { // Reading the row reports a failure.
				evidence.add(next)
			}
		}
		if evidence.mark != 0 {
			l.mark = evidence.mark
			return nil
		}
	}
	if evidence.doubt != nil {
		return fmt.Errorf("line %d: %w", l.line(doubtful), evidence.doubt)
	}
	return nil
}
