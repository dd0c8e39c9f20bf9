// Package table pivots records into grids of text, and writes those for
// terminals, Markdown, LaTeX and spreadsheets with every name kept as text.
package table

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/tw"

	"coot/internal/record"
)

// Grid is a table ready to print.
type Grid struct {
	Title  string
	Header []string
	Labels int // Leading columns of words, aligned left.
	Rows   []Row
	Notes  []string
	tidy   [][]string // Unrounded values for CSV, with their own header.
}

// Row is a line of a Grid.
type Row struct {
	Cells  []Cell
	Pooled bool // Sums up the rows above it.
}

// Cell is an entry of a Grid.
type Cell struct {
	Text string
	Best bool
}

// Add appends a row of plain cells.
func (g *Grid) Add(texts ...string) { g.Rows = append(g.Rows, Row{Cells: plain(texts)}) }

func plain(texts []string) []Cell {
	cells := make([]Cell, len(texts))
	for i, text := range texts {
		cells[i].Text = text
	}
	return cells
}

// Head returns the grid cut to n rows, saying where the rest are.
func (g Grid) Head(n int, rest string) Grid {
	if len(g.Rows) > n {
		g.Notes = append([]string{fmt.Sprintf("First %d of %d rows; all are in %s.", n, len(g.Rows), rest)}, g.Notes...)
		g.Rows = g.Rows[:n]
	}
	return g
}

func render(cells []Cell, escape func(string) string, bestFormat string) []string {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = escape(cell.Text)
		if cell.Best {
			texts[i] = fmt.Sprintf(bestFormat, texts[i])
		}
	}
	return texts
}

// OneLine replaces control characters, which could move a terminal's cursor or
// end a table's row, by spaces.
func OneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// Print writes the grid for a terminal.
func (g Grid) Print(w io.Writer) error {
	var out strings.Builder
	fmt.Fprintln(&out, OneLine(g.Title))
	align := slices.Repeat(tw.Alignment{tw.AlignRight}, len(g.Header))
	for i := range g.Labels {
		align[i] = tw.AlignLeft
	}
	t := tablewriter.NewTable(&out, tablewriter.WithHeaderAutoFormat(tw.Off), tablewriter.WithAlignment(align))
	t.Header(render(plain(g.Header), OneLine, ""))
	for _, row := range g.Rows {
		if err := t.Append(render(row.Cells, OneLine, "* %s")); err != nil {
			return err
		}
	}
	if err := t.Render(); err != nil {
		return err
	}
	for _, note := range g.Notes {
		fmt.Fprintln(&out, OneLine(note))
	}
	_, err := fmt.Fprintln(w, out.String())
	return err
}

// EscapeMarkdown makes text read as itself in a Markdown paragraph or table.
func EscapeMarkdown(text string) string {
	var out strings.Builder
	runes := []rune(strings.TrimSpace(OneLine(text)))
	inWord := func(i int) bool {
		return i >= 0 && i < len(runes) && (unicode.IsLetter(runes[i]) || unicode.IsDigit(runes[i]))
	}
	for i, r := range runes {
		switch {
		case r == '<':
			out.WriteString("&lt;")
			continue
		case r == '&':
			out.WriteString("&amp;")
			continue
		case strings.ContainsRune("\\`*[]|#~$>", r), r == '_' && !(inWord(i-1) && inWord(i+1)),
			i == 0 && (r == '-' || r == '+') && !inWord(1):
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

// Markdown returns the grid as a pipe table under its title.
func (g Grid) Markdown() string {
	var out strings.Builder
	line := func(cells []string) { fmt.Fprintf(&out, "| %s |\n", strings.Join(cells, " | ")) }
	fmt.Fprintf(&out, "### %s\n\n", EscapeMarkdown(g.Title))
	line(render(plain(g.Header), EscapeMarkdown, ""))
	fmt.Fprintf(&out, "|%s%s\n", strings.Repeat("---|", g.Labels), strings.Repeat("--:|", len(g.Header)-g.Labels))
	for _, row := range g.Rows {
		line(render(row.Cells, EscapeMarkdown, "**%s**"))
	}
	for _, note := range g.Notes {
		fmt.Fprintf(&out, "\n%s\n", EscapeMarkdown(note))
	}
	return out.String()
}

// CSV returns a pivot's unrounded values, a row per cell, or another grid's text.
func (g Grid) CSV() []byte {
	if g.tidy != nil {
		return record.CSV(g.tidy)
	}
	rows := [][]string{g.Header}
	for _, row := range g.Rows {
		rows = append(rows, render(row.Cells, OneLine, "%s"))
	}
	return record.CSV(rows)
}
