package matrixfile

import (
	"fmt"
	"strings"
)

// sheet is delimited text cut into records. Workbooks are turned into it too,
// so that one set of rules finds headers and row names.
type sheet struct {
	text      string
	records   []record // Without blank lines and comments.
	comments  []record
	comment   string // The last comment above the first record.
	delimiter byte   // 0 until known. A space stands for any run of blanks.
	mark      byte   // The decimal mark; 0 until known.
}

// record is a line of the text, or several if a quoted cell spans them.
type record struct{ start, end int32 }

func newSheet(text string) (*sheet, error) {
	if !strings.Contains(text, "\n") {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	s := &sheet{text: text}
	body := 0
	if hint := strings.Trim(text[:lineEnd(text, 0)], "\"\r"); len(hint) == 5 && strings.EqualFold(hint[:4], "sep=") { // Excel's.
		s.delimiter, body = hint[4], lineEnd(text, 0)
	}
	s.records = make([]record, 0, min(strings.Count(text, "\n"), len(text)/2, maxLines)+1)
	for start, end := body, 0; start < len(text); start = end + 1 {
		end = lineEnd(text, start)
		if line := strings.TrimSpace(text[start:end]); isComment(line) {
			if len(s.records) == 0 {
				s.comment = strings.TrimLeft(line, "# ")
			}
			if len(s.comments) < maxColumns {
				s.comments = append(s.comments, s.between(start, end))
			}
			continue
		}
		if end = recordEnd(text, start, end); !isBlank(text[start:end]) {
			s.records = append(s.records, s.between(start, end))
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

func (s *sheet) between(start, end int) record {
	return record{int32(start), int32(start + len(strings.TrimRight(s.text[start:end], "\r")))}
}

func (s *sheet) gapBetween(above, below record) bool {
	return strings.Count(s.text[above.end:below.start], "\n") > 1
}

// isBlank accepts empty cells only, except a lone "", which is how pandas writes
// a missing value in a table of one column.
func isBlank(line string) bool {
	for i := range len(line) {
		if strings.IndexByte(delimiters+"\"\r\u00a0\x1a", line[i]) < 0 {
			return false
		}
	}
	return strings.TrimSpace(line) != `""`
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

// recordEnd moves a line's end past the line breaks inside quoted cells.
func recordEnd(text string, start, end int) int {
	for i := start; ; i++ {
		n := strings.IndexByte(text[i:end], '"')
		if n < 0 {
			return end
		}
		if i += n; i == start || strings.IndexByte(delimiters, text[i-1]) >= 0 {
			if i += max(0, closingQuote(text[i:])); i > end {
				end = lineEnd(text, i)
			}
		}
	}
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
	return cells, nil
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
