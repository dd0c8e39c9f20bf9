package matrixfile

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// cell is one field of a record, without its quotes and outer spaces.
type cell struct {
	text   string
	quoted bool
}

type cellKind int

const (
	emptyCell  cellKind = iota
	absentCell          // NA and its like.
	numberCell          // A number in some spelling, even one that parseNumber refuses.
	textCell
)

var numberWords = map[string]float64{
	"": math.NaN(), "NA": math.NaN(), "N/A": math.NaN(), "n/a": math.NaN(), "#N/A": math.NaN(), "<NA>": math.NaN(),
	"NaN": math.NaN(), "nan": math.NaN(), "-nan": math.NaN(), "NAN": math.NaN(), "?": math.NaN(), "-": math.NaN(), ".": math.NaN(),
	"NULL": math.NaN(), "null": math.NaN(), "None": math.NaN(),
	"inf": math.Inf(1), "Inf": math.Inf(1), "INF": math.Inf(1), "+inf": math.Inf(1), "+Inf": math.Inf(1), "Infinity": math.Inf(1),
	"-inf": math.Inf(-1), "-Inf": math.Inf(-1), "-INF": math.Inf(-1), "-Infinity": math.Inf(-1),
	"TRUE": 1, "True": 1, "true": 1, "FALSE": 0, "False": 0, "false": 0,
}

// pattern compiles on first use: most runs need none, and start-up time counts.
func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

var (
	// Amounts such as 12%, $5 or <0.1 must fail as data, not pass as row names.
	amount = pattern(`^[-+−(<>=\p{Sc} ']*[.,]?\d([\d.,'’\p{Zs}]*\d)?\.?([eE][-+]?\d+)?[-)%\p{Sc}\p{Zs}]*$|^#(DIV/0!|VALUE!|REF!|NUM!|NAME\?)$`)

	groupedBefore = map[byte]func() *regexp.Regexp{
		'.': pattern(`^[-+]?[1-9]\d{0,2}([,'’\p{Zs}]\d{3})+(\.\d+)?$`),
		',': pattern(`^[-+]?[1-9]\d{0,2}([.'’\p{Zs}]\d{3})+(,\d+)?$`),
	}
)

// kind does not depend on the decimal mark, which is settled after the layout.
func (c cell) kind() cellKind {
	if c.text == "" {
		return emptyCell
	}
	if _, end, ok := scanDecimal(c.text, 0, '.'); ok && end == len(c.text) {
		return numberCell
	}
	switch v, isWord := numberWords[c.text]; {
	case isWord && math.IsNaN(v):
		return absentCell
	case isWord, c.text[0]|0x20-'a' >= 26 && amount().MatchString(c.text):
		return numberCell
	}
	return textCell
}

// markedAsText reports quotes that nothing in the cell called for, which is how
// R and pandas tell names from numbers.
func (c cell) markedAsText() bool { return c.quoted && !strings.ContainsAny(c.text, ", ") }

func (c cell) isBareNumber() bool { return !c.quoted && c.kind() == numberCell }

// parseNumber reads a whole cell. A missing value is NaN.
func parseNumber(s string, mark byte) (float64, bool) {
	if v, end, ok := scanDecimal(s, 0, mark); ok && end == len(s) {
		return v, true
	}
	if v, ok := numberWords[s]; ok {
		return v, true
	}
	s = strings.ReplaceAll(s, "−", "-")
	foreign := func(r rune) bool { return r != rune(mark) && !strings.ContainsRune("0123456789+-eE", r) }
	if strings.ContainsFunc(s, foreign) {
		if !groupedBefore[mark]().MatchString(s) {
			return 0, false
		}
		s = strings.Join(strings.FieldsFunc(s, foreign), "")
	}
	v, err := strconv.ParseFloat(strings.Replace(s, ",", ".", 1), 64)
	return v, err == nil
}
