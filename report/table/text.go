package table

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"coot/internal/record"
	"coot/report/summary"
)

// formatter prints v, which is an entry's value or its spread.
type formatter func(e *entry, v float64) string

// formatter gives each metric one number of decimals, unless that would hide a
// small value, and sets every entry's shown value.
func (p *pivot) formatter() formatter {
	largest, smallest, fractional := map[*record.Metric]float64{}, map[*record.Metric]float64{}, map[*record.Metric]bool{}
	for _, ln := range p.lines {
		for _, e := range ln.entries {
			if v := math.Abs(e.value); v < math.Inf(1) {
				lo, hi := e.sample.Spread(p.Stat)
				largest[e.metric] = max(largest[e.metric], v)
				if v > 0 {
					smallest[e.metric] = min(cmp.Or(smallest[e.metric], v), v)
				}
				fractional[e.metric] = fractional[e.metric] || v != math.Trunc(v) || lo != hi
			}
		}
	}
	format := func(e *entry, v float64) string {
		scale := largest[e.metric]
		switch size := math.Abs(e.value); {
		case p.Digits != nil:
			return strconv.FormatFloat(v, 'f', *p.Digits, 64)
		case isPercent(*e.metric):
			scale = 10
		case !fractional[e.metric]:
			return record.FormatValue(v)
		case e.metric.Noisy || size > 0 && size < scale/1000 || scale >= 1 && smallest[e.metric] < scale/100:
			scale = size
		case smallest[e.metric] < scale/10 && scale >= 1:
			scale /= 10
		}
		return summary.Format(v, scale)
	}
	for _, ln := range p.lines {
		for _, e := range ln.entries {
			e.shown = format(e, e.value)
		}
	}
	return format
}

func isPercent(m record.Metric) bool { return m.Unit == "%" || m.Unit == "percent" }

// words returns the distinct values of a text metric.
func (e *entry) words() string {
	const most = 3
	var texts []string
	for _, r := range e.Records {
		if text := r.Texts[e.metric.Name]; text != "" && !slices.Contains(texts, text) {
			if len(texts) == most {
				return strings.Join(texts, "; ") + "; …"
			}
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "; ")
}

func (p *pivot) chosen(ln line, e *entry) string {
	if ln.pool != "" || len(e.Records) == 0 {
		return ""
	}
	return p.set.Describe(p.Best, e.Records[0].Pick(p.Best))
}

func (p *pivot) text(ln line, c int, format formatter, usual int) string {
	e := ln.entries[c]
	n := len(e.sample.Values)
	switch {
	case len(e.Records) == 0:
		return "–"
	case e.words() != "":
		return e.words()
	case n == 0 && e.sample.Failed > 0:
		return "failed" + e.sample.Marks()
	case n == 0:
		return "n/a"
	}
	text := e.shown
	switch {
	case n > 1 && p.Stat == "median":
		lo, hi := e.sample.Spread(p.Stat)
		text += " [" + format(e, lo) + ", " + format(e, hi) + "]"
	case n > 1 && cmp.Or(p.Stat, "mean") == "mean":
		text += " ± " + format(e, e.sample.SD())
	}
	text += e.sample.Marks()
	expected := usual
	if ln.pool != "" {
		expected = 0
		for _, other := range ln.entries {
			expected = max(expected, len(other.sample.Values)+other.sample.Failed)
		}
	}
	if e.sample.Failed == 0 && n != expected {
		text += fmt.Sprintf(" (n=%d)", n)
	}
	if other, ok := p.partner(p.columns, c, p.Ratio); ok && ln.entries[other].value > 0 {
		ratio := e.value / ln.entries[other].value
		text += " (" + summary.Format(ratio, ratio) + "×)"
	}
	if chosen := p.chosen(ln, e); chosen != "" {
		text += " at " + chosen
	}
	return text
}

// notes say what the cells hold and explain the marks that occur.
func (p *pivot) notes(usual int) []string {
	var best, failed, stalled bool
	for _, ln := range p.lines {
		for _, e := range ln.entries {
			best, failed, stalled = best || e.best, failed || e.sample.Failed > 0, stalled || e.sample.NotConverged > 0
		}
	}
	var sentences []string
	say := func(when bool, format string, args ...any) {
		if when {
			sentences = append(sentences, fmt.Sprintf(format, args...))
		}
	}
	m := p.metrics[0]
	say(len(p.metrics) == 1 && m.Better == "", "%s.", m.Title())
	say(len(p.metrics) == 1 && m.Better != "", "%s, %s is better.", m.Title(), m.Better)
	say(usual == 1, "1 draw.")
	say(usual > 1 && len(p.Over) == 0, "%s over %d draws.", summary.StatName(p.Stat), usual)
	say(usual > 1 && len(p.Over) > 0, "%s over %d cells: the draws of every %s.", summary.StatName(p.Stat), usual, p.headings(p.Over))
	say(len(p.Best) > 0, "%s chosen on even draws and scored on odd draws.", p.headings(p.Best))
	say(best, "Best marked.")
	say(p.Test != "", "p: two-sided Wilcoxon signed-rank test, paired by case and draw.")
	say(p.Ratio != "", "×: as a multiple of %s.", p.Ratio)
	say(stalled, "† Includes cells that did not converge.")
	say(failed, "(k/n): only k of n cells gave a value; the others failed.")
	notes := []string{strings.Join(sentences, " "), p.Note}
	return slices.DeleteFunc(notes, func(note string) bool { return note == "" })
}
