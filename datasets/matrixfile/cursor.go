package matrixfile

import (
	"errors"
	"strings"
)

// cursor walks the cells of a record without allocating. Unlike encoding/csv it
// tells quoted cells from bare ones, and takes runs of blanks as a delimiter.
type cursor struct {
	line      string
	delimiter byte
	at        int // Past the end of the line after its last cell.
}

var errQuote = errors.New(`a quoted cell is not closed where it ends; a quote inside one is written ""`)

func (c *cursor) skipBlanks() {
	for c.at < len(c.line) && (c.line[c.at] == ' ' || c.line[c.at] == '\t' && c.delimiter != '\t') {
		c.at++
	}
}

func (c *cursor) done() bool {
	c.skipBlanks()
	return c.at > len(c.line) || c.at == len(c.line) && c.delimiter == ' '
}

func (c *cursor) endsCell(i int) bool {
	return i == len(c.line) || c.line[i] == c.delimiter || c.line[i] == '\t' && c.delimiter == ' '
}

// next returns the next cell. It must follow a call to done that said false.
func (c *cursor) next() (cell, error) {
	start, quoted := c.at, ""
	if strings.HasPrefix(c.line[start:], `"`) {
		n := closingQuote(c.line[start:])
		if n < 0 {
			return cell{}, errQuote
		}
		quoted = c.line[start : start+n+1]
		start += n + 1
	}
	end := start
	for !c.endsCell(end) {
		end++
	}
	c.at = end + 1
	bare := strings.TrimSpace(c.line[start:end])
	switch {
	case quoted == "":
		return cell{text: bare}, nil
	case bare != "":
		return cell{}, errQuote
	}
	return cell{strings.TrimSpace(strings.ReplaceAll(quoted[1:len(quoted)-1], `""`, `"`)), true}, nil
}
