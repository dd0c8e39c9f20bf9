package compare

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"coot/internal/record"
	"coot/report/summary"
	"coot/report/table"
)

// WriteJSON writes the whole comparison.
func (c *Comparison) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(c)
}

// WriteText writes the comparison for a terminal or as Markdown, with at most
// maxRows rows in each table.
func (c *Comparison) WriteText(w io.Writer, markdown bool, maxRows int) error {
	var out strings.Builder
	say := func(format string, args ...any) {
		if text := fmt.Sprintf(format, args...); markdown {
			fmt.Fprintf(&out, "%s\n\n", table.EscapeMarkdown(text))
		} else {
			fmt.Fprintln(&out, table.OneLine(text))
		}
	}
	say("Comparing %s (old) with %s (new).", c.Old, c.New)
	for _, e := range c.Experiments {
		say("%s: %s.", e.Name, e.tally())
		for _, reason := range e.NotComparable {
			say("%s: not comparable: %s.", e.Name, reason)
		}
		for _, warning := range e.Warnings {
			say("%s: warning: %s.", e.Name, warning)
		}
		for _, g := range []table.Grid{e.rowGrid(), e.cellGrid(), changeGrid("settings", e.Settings), changeGrid("data", e.Data)} {
			if len(g.Rows) == 0 {
				continue
			}
			g.Title = e.Name + ": " + g.Title
			if g = g.Head(maxRows, "the output of --all or --format json"); markdown {
				fmt.Fprintln(&out, g.Markdown())
			} else if err := g.Print(&out); err != nil {
				return err
			}
		}
	}
	if len(c.Added) > 0 {
		say("Added experiments: %s.", strings.Join(c.Added, ", "))
	}
	if len(c.Removed) > 0 {
		say("Removed experiments: %s.", strings.Join(c.Removed, ", "))
	}
	if c.Tests > 0 {
		say("Intervals are at 95%% for all %d differing rows together.", c.Tests)
	}
	say("Outcome: %s.", c.Outcome)
	_, err := io.WriteString(w, out.String())
	return err
}

// byUrgency orders rows so that cutting a long table never hides a regression.
var byUrgency = []Verdict{Worse, Better, Changed, Unclear, Equal}

func (e *Experiment) tally() string {
	counts := map[Verdict]int{}
	for _, row := range e.Rows {
		counts[row.Verdict]++
	}
	counts[Equal] = e.EqualRows
	var parts []string
	add := func(n int, format string) {
		if n > 0 {
			parts = append(parts, fmt.Sprintf(format, n))
		}
	}
	for _, verdict := range byUrgency {
		add(counts[verdict], "%d "+strings.Replace(string(verdict), "no ", "with no ", 1))
	}
	add(len(e.Added)+len(e.Removed)+len(e.Events), "%d with cells added, removed or altered")
	return cmp.Or(strings.Join(parts, ", "), "no values")
}

// keyed starts a grid with the columns that identify cells.
func (e *Experiment) keyed(title string, labels int, header ...string) table.Grid {
	return table.Grid{Title: title, Header: slices.Concat(e.columns, header), Labels: len(e.columns) + labels}
}

func (e *Experiment) keys(cell map[string]string, blank string, more ...string) []string {
	var values []string
	for _, column := range e.columns {
		values = append(values, cmp.Or(cell[column], blank))
	}
	return append(values, more...)
}

func (e *Experiment) rowGrid() table.Grid {
	g := e.keyed("metrics", 1, record.MetricColumn, "old", "new", "difference", "interval", "n", "verdict")
	for _, verdict := range byUrgency {
		for _, r := range e.Rows {
			if r.Verdict != verdict {
				continue
			}
			blank, interval := "", "–"
			if r.Pooled {
				blank = "(all)"
			}
			if r.Low.finite() {
				interval = "[" + r.change(r.Low) + ", " + r.change(r.High) + "]"
			}
			scale := max(math.Abs(float64(r.Old)), math.Abs(float64(r.New)))
			g.Add(e.keys(r.Cell, blank, r.Metric, summary.Format(float64(r.Old), scale/10), summary.Format(float64(r.New), scale/10),
				r.change(r.Difference), interval, fmt.Sprint(r.Draws), string(r.Verdict))...)
		}
	}
	return g
}

func (r *Row) change(v Number) string {
	if r.Relative {
		return fmt.Sprintf("%+.1f%%", 100*v)
	}
	return fmt.Sprintf("%+.3g", v)
}

func (e *Experiment) cellGrid() table.Grid {
	g := e.keyed("cells", 2, "draws", "change")
	add := func(c Cells, change string) { g.Add(e.keys(c.Cell, "", ranges(c.Draws), change)...) }
	for _, event := range e.Events {
		if event.Worse {
			add(event.Cells, fmt.Sprintf("%s: %s → %s (worse)", event.Name, event.Old, event.New))
		}
	}
	for _, c := range e.Removed {
		add(c, "removed")
	}
	for _, c := range e.Added {
		add(c, "added")
	}
	for _, event := range e.Events {
		if !event.Worse {
			add(event.Cells, fmt.Sprintf("%s: %s → %s", event.Name, event.Old, event.New))
		}
	}
	return g
}

// ranges writes ascending numbers as "0-3, 7".
func ranges(numbers []int) string {
	var parts []string
	for from, to := 0, 0; from < len(numbers); from = to + 1 {
		for to = from; to+1 < len(numbers) && numbers[to+1] == numbers[to]+1; {
			to++
		}
		if to == from {
			parts = append(parts, fmt.Sprint(numbers[from]))
		} else {
			parts = append(parts, fmt.Sprintf("%d-%d", numbers[from], numbers[to]))
		}
	}
	return strings.Join(parts, ", ")
}

func changeGrid(what string, changes []Change) table.Grid {
	g := table.Grid{Title: "changed " + what, Header: []string{"name", "old", "new"}, Labels: 3}
	for _, c := range changes {
		g.Add(c.Name, cmp.Or(c.Old, "–"), cmp.Or(c.New, "–"))
	}
	return g
}
