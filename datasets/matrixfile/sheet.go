package matrixfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// sheet is delimited text cut into records. Workbooks are turned into it too,
// so that one set of rules finds headers and row names.
type sheet struct {
	text      string
	records   []record // Without blank lines and comments.
	comment   string   // The last comment above the first record.
	delimiter byte     // 0 until known. A space stands for any run of blanks.
	mark      byte     // The decimal mark; 0 until known.
}

// record is a line of the text, or several if a quoted cell spans them.
type record struct{ start, end int32 }

func newSheet(text string) (*sheet, error) {
	if !strings.Contains(text, "\n") {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	s := &sheet{text: text}
	for start, end := 0, 0; start < len(text); start = end + 1 {
		end = lineEnd(text, start)
		line := strings.Trim(text[start:end], " \t\r")
		if isComment(line) {
			if len(s.records) == 0 {
				s.comment = strings.TrimLeft(line, "# ")
			}
			continue
		}
		if hint := strings.Trim(text[start:end], "\"\r"); start == 0 && len(hint) == 5 && strings.EqualFold(hint[:4], "sep=") {
			s.delimiter = hint[4]
			continue
		}
		if strings.Contains(line, `"`) {
			end = quotedLineEnd(text, start)
		}
		if !isBlank(line) {
			s.records = append(s.records, record{int32(start), int32(start + len(strings.TrimRight(text[start:end], "\r")))})
		}
		if len(s.records) > maxLines {
			return nil, fmt.Errorf("the file is beyond the limit of %d lines", maxLines)
		}
	}
	if len(s.records) == 0 {
		return nil, errEmpty
	}
	return s, nil
}

// isBlank accepts empty cells only, except a lone "", which is how pandas writes
// a missing value in a table of one column.
func isBlank(line string) bool {
	return line != `""` && strings.TrimLeft(line, delimiters+"\"\u00a0\x1a") == ""
}

// isComment wants a space after the #, since "#1" and "#N/A" may start a row.
func isComment(line string) bool {
	rest := strings.TrimLeft(line, "#")
	return len(rest) < len(line) && (rest == "" || rest[0] == ' ' || strings.HasPrefix(line, "##") && rest[0] > '@')
}

func lineEnd(text string, start int) int {
	if n := strings.IndexByte(text[start:], '\n'); n >= 0 {
		return start + n
	}
	return len(text)
}

// quotedLineEnd is lineEnd, passing over line breaks inside quoted cells.
func quotedLineEnd(text string, start int) int {
	i := start
	for ; i < len(text) && text[i] != '\n'; i++ {
		if text[i] == '"' && (i == start || strings.IndexByte(",;\t| ", text[i-1]) >= 0) {
			i += max(0, closingQuote(text[i:]))
		}
	}
	return i
}

// closingQuote finds the quote that ends the cell opened at s[0], or -1.
func closingQuote(s string) int {
	for i := 1; ; i += 2 {
		n := strings.IndexByte(s[i:], '"')
		if n < 0 {
			return -1
		}
		if i += n; i+1 == len(s) || s[i+1] != '"' {
			return i
		}
	}
}

func (s *sheet) raw(r record) string { return s.text[r.start:r.end] }

// line counts from 1. It takes time, so it is for messages only.
func (s *sheet) line(r record) int { return 1 + strings.Count(s.text[:r.start], "\n") }

// cells splits a record, or fails naming its line.
func (s *sheet) cells(r record) ([]cell, error) {
	cells, err := split(s.raw(r), s.delimiter)
	if err != nil {
		return nil, fmt.Errorf("line %d: %w", s.line(r), err)
	}
	return cells, nil
}

func split(line string, delimiter byte) ([]cell, error) {
	if delimiter != ' ' && strings.Count(line, string(delimiter)) >= maxColumns {
		return nil, errTooWide
	}
	var cells []cell
	for c := (cursor{line: line, delimiter: delimiter}); !c.done(); {
		next, err := c.next()
		if err != nil {
			return nil, err
		}
		if cells = append(cells, next); len(cells) > maxColumns {
			return nil, errTooWide
		}
	}
	return slices.Clip(cells), nil
}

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

// cellAt returns a record's cell in one column; empty if it has none.
func (s *sheet) cellAt(r record, column int) cell {
	for c := (cursor{line: s.raw(r), delimiter: s.delimiter}); !c.done(); column-- {
		if next, err := c.next(); err != nil || column == 0 {
			return next
		}
	}
	return cell{}
}
