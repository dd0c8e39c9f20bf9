// Package figure turns a config's [[figure]] blocks into charts of the records.
package figure

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"coot/internal/record"
	"coot/report/chart"
	"coot/report/summary"
	"coot/report/table"
)

// Past these sizes a figure cannot be read.
const (
	maxPanels = 16
	maxSeries = 16
	maxBoxes  = 40
)

// Figure is a chart ready to draw, with its caption. Text artifacts become Tables.
type Figure struct {
	chart.Figure
	Notes  []string
	Tables []table.Grid
}

type builder struct {
	Figure
	spec record.Figure
	set  summary.Set
}

// Build lays out the figure that spec describes. It has no panels if it selects nothing.
func Build(all summary.Set, spec record.Figure) Figure {
	b := builder{spec: spec, set: all.Filter(spec.Where.Matches)}
	b.Title, b.PerRow = spec.Title, spec.PerRow
	if spec.Type == record.ArtifactFigure {
		b.artifacts()
	} else {
		for _, m := range b.set.Metrics(spec.Metric...) {
			b.metric(m)
		}
	}
	b.Panels = limit(&b, b.Panels, maxPanels, "panels")
	b.note(spec.Note)
	return b.Figure
}

func (b *builder) metric(m record.Metric) {
	// Cells without this metric get no place on the axes.
	set := b.set.Filter(func(r *record.Record) bool {
		_, ok := r.Metrics[m.Name]
		return ok && r.Status.Scored() || r.Status == record.Failed
	})
	sample := set.Sample(m.Name)
	if len(sample.Values) == 0 {
		return
	}
	switch b.spec.Type {
	case record.LineFigure:
		b.lines(set, m)
	case record.BoxFigure:
		b.boxes(set, m)
	case record.HeatMapFigure:
		b.heatMaps(set, m)
	}
	if len(b.spec.Over) > 0 {
		b.note("Pooled over " + b.headings(b.spec.Over) + ".")
	}
	if sample.NotConverged > 0 {
		b.note(fmt.Sprintf("† Includes cells that did not converge (%d in all).", sample.NotConverged))
	}
	if sample.Failed > 0 {
		b.note(fmt.Sprintf("Failed cells are left out (%d in all); (k/n) counts the rest.", sample.Failed))
	}
}

func (b *builder) note(text string) {
	if text != "" && !slices.Contains(b.Notes, text) {
		b.Notes = append(b.Notes, text)
	}
}

func limit[T any](b *builder, items []T, most int, what string) []T {
	if len(items) > most {
		b.note(fmt.Sprintf("Only the first %d %s are drawn; narrow the figure with where or over.", most, what))
	}
	return items[:min(len(items), most)]
}

func (b *builder) headings(columns []string) string {
	var names []string
	for _, column := range columns {
		names = append(names, b.set.Heading(column))
	}
	return strings.Join(names, ", ")
}

// place returns the columns that go within a panel, and the groups that get a
// panel each. A setting that only some methods have stays with the method.
func (b *builder) place(set summary.Set, within []string, others ...string) ([]string, []facet) {
	within = slices.Clone(within)
	var apart []string
	for _, key := range set.Unnamed(slices.Concat(within, others, b.spec.Over)...) {
		if !b.set.Shared(key) && slices.Contains(within, record.MethodColumn) && b.spec.Type != record.HeatMapFigure {
			within = append(within, key)
		} else {
			apart = append(apart, key)
		}
	}
	var facets []facet
	for _, g := range limit(b, set.Split(apart...), maxPanels, "panels") {
		facets = append(facets, facet{g.Set, set.Describe(apart, g.Values)})
	}
	return within, facets
}

type facet struct {
	summary.Set
	title string
}

func (b *builder) add(title string, content chart.Content) {
	if title == b.Title {
		title = ""
	}
	b.Panels = append(b.Panels, chart.Panel{Title: title, Content: content})
}

// orMethod returns keys or, if there are none, the method unless it is placed elsewhere.
func (b *builder) orMethod(keys []string) []string {
	if len(keys) > 0 || slices.Contains(slices.Concat(b.spec.X, b.spec.Over), record.MethodColumn) {
		return keys
	}
	return []string{record.MethodColumn}
}

func (b *builder) boxes(set summary.Set, m record.Metric) {
	keys, facets := b.place(set, b.orMethod(slices.Concat(b.spec.X, b.spec.Series)))
	spans := make([]chart.Span, len(facets))
	for i, f := range facets {
		spans[i].Include(f.Sample(m.Name).Values...)
	}
	axis := chart.Axis{Label: m.Title(), Log: b.spec.LogX || b.spec.LogY, Span: chart.CommonSpan(spans)}
	for _, f := range facets {
		boxes := chart.Boxes{Value: axis, Chance: b.spec.Chance}
		for _, g := range limit(b, f.Split(keys...), maxBoxes, "boxes") {
			s := g.Sample(m.Name)
			box := chart.Box{Name: set.Describe(keys, g.Values) + s.Marks(), Values: s.Values, Median: s.Stat("median")}
			box.Lower, box.Upper = s.Spread("median")
			boxes.Boxes = append(boxes.Boxes, box)
		}
		b.add(f.title, boxes)
	}
	b.note("A dot for each draw, over the median and quartiles.")
}

func (b *builder) heatMaps(set summary.Set, m record.Metric) {
	x, y := b.spec.X, b.spec.Y
	set = set.Filter(func(r *record.Record) bool { return !slices.Contains(r.Pick(slices.Concat(x, y)), "") })
	axis := func(of summary.Set, keys []string) (names []string, at map[string]int) {
		at = map[string]int{}
		for i, g := range of.Split(keys...) {
			names, at[g.Records[0].ID(keys)] = append(names, shortValues(g.Values)), i
		}
		return names, at
	}
	cells, facets := b.place(set, slices.Concat(y, x))
	var maps []chart.HeatMap
	var span chart.Span
	for _, f := range facets {
		rowNames, rowAt := axis(f.Set, y)
		colNames, colAt := axis(f.Set, x)
		h := chart.HeatMap{Matrix: record.Matrix{
			Rows: len(rowNames), Cols: len(colNames), RowNames: rowNames, ColNames: colNames,
			RowLabel: b.headings(y), ColLabel: b.headings(x), ValueLabel: m.Title(),
		}}
		h.Values = slices.Repeat(record.Floats{summary.Sample{}.Mean()}, h.Rows*h.Cols)
		h.Texts = make([]string, len(h.Values))
		for _, g := range f.Split(cells...) {
			s, i := g.Sample(m.Name), rowAt[g.Records[0].ID(y)]*h.Cols+colAt[g.Records[0].ID(x)]
			if h.Values[i] = s.Stat(b.spec.Stat); len(s.Values) > 0 {
				h.Texts[i] = summary.Format(h.Values[i], h.Values[i])
			}
			h.Texts[i] += s.Marks()
		}
		span.Include(h.Values...)
		maps = append(maps, h)
	}
	for i, h := range maps {
		h.Span = span
		b.add(facets[i].title, h)
	}
	b.note("Each cell is the " + cmp.Or(b.spec.Stat, "mean") + " over draws.")
}

// shortValues joins values for a tick, with fractions cut to four digits.
func shortValues(values []string) string {
	values = slices.Clone(values)
	for i, v := range values {
		if f, ok := record.Number(v); ok && strings.Contains(v, ".") {
			values[i] = fmt.Sprintf("%.4g", f)
		}
	}
	return strings.Join(values, ", ")
}
