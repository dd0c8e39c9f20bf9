package matrixfile

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Choice answers a question about a file's layout. It can be a flag's value.
type Choice int

// Auto reads the answer from the file, and fails where the file leaves it open.
const (
	Auto Choice = iota
	Yes
	No
)

var choiceNames = []string{"auto", "yes", "no"}

func (c Choice) String() string { return choiceNames[c] }

// Type names the values in a command's help.
func (Choice) Type() string { return strings.Join(choiceNames, "|") }

// Set parses auto, yes or no.
func (c *Choice) Set(s string) error {
	i := slices.Index(choiceNames, s)
	if i < 0 {
		return errors.New("must be auto, yes or no")
	}
	*c = Choice(i)
	return nil
}

// Options say how to read a file. The zero value works everything out from it.
// Messages name each option by the flag given here.
type Options struct {
	Header      Choice   // --header: whether the first row names the columns.
	RowNames    Choice   // --row-names: whether the first column names the rows.
	LabelColumn string   // --label-column: a column's name, or its number from 1.
	SkipColumns []string // --skip-columns: columns to leave out, given likewise.
	Transpose   bool     // --transpose: the file has a column per sample.
	Suffix      string   // Ends the five flags above, such as "-x".

	Delimiter string // --delimiter: comma, semicolon, tab, space or one character.
	Decimal   string // --decimal: point or comma, as a word or the mark itself.
	Encoding  string // --encoding: of text with no byte-order mark; "" means UTF-8.
	Fill      string // --fill: a number or "mean"; "" makes a missing cell an error.

	AllowInf bool      // Accept +Inf, which forbids a pair in a prior.
	Stdin    io.Reader // What "-" reads.

	beside bool // The file goes with a table, so messages suggest none of a table's flags.
}

var markNames = map[string]byte{
	"comma": ',', "point": '.', "dot": '.', "semicolon": ';', "tab": '\t', `\t`: '\t', "space": ' ',
}

// markOf turns a mark or its name into a byte; 0 if it is neither.
func markOf(name string) byte {
	if len(name) == 1 {
		return name[0]
	}
	return markNames[name]
}

func (o Options) validate() error {
	if d := markOf(o.Delimiter); o.Delimiter != "" && strings.IndexByte("\x00\r\n\"+-.0123456789eE", d) >= 0 {
		return fmt.Errorf("--delimiter is %q; it must be comma, semicolon, tab, space or one character that is no part of a number", o.Delimiter)
	}
	if d := markOf(o.Decimal); o.Decimal != "" && d != '.' && d != ',' {
		return fmt.Errorf("--decimal is %q; it must be point or comma", o.Decimal)
	}
	if v, err := strconv.ParseFloat(o.Fill, 64); o.Fill != "" && o.Fill != "mean" && (err != nil || math.IsNaN(v-v)) {
		return fmt.Errorf("--fill is %q; it must be a finite number or mean", o.Fill)
	}
	if o.Transpose && o.LabelColumn != "" {
		return fmt.Errorf("--label-column%[1]s cannot go with --transpose%[1]s, under which a column is a sample; give the labels in a file", o.Suffix)
	}
	return nil
}
