package figure

import (
	"cmp"
	"slices"

	"coot/internal/record"
	"coot/report/chart"
	"coot/report/table"
)

func (b *builder) artifacts() {
	matrices := map[string][]int{} // Panels by artifact.
	for _, panel := range b.spec.AllPanels() {
		find := func(r *record.Record) int {
			return slices.IndexFunc(r.Artifacts, func(a record.Artifact) bool { return a.Name == panel.Artifact })
		}
		selected := b.set.Filter(panel.Where.Matches)
		set := selected.Filter(func(r *record.Record) bool { return find(r) >= 0 })
		if len(set.Records) == 0 && len(selected.Records) > 0 {
			b.note("No selected cell stored the artifact " + panel.Artifact + ".")
		}
		keys := set.Unnamed()
		var traces chart.Lines
		var heading string
		for _, g := range limit(b, set.Split(keys...), maxPanels, "panels") {
			first := g.Split(record.DrawColumn)[0].Records[0]
			a, cell := first.Artifacts[find(first)], set.Describe(keys, g.Values)
			heading = cmp.Or(panel.Title, a.Title)
			title := join(heading, cell)
			switch {
			case a.Matrix != nil:
				matrices[a.Name] = append(matrices[a.Name], len(b.Panels))
				b.add(title, chart.HeatMap{Matrix: *a.Matrix})
			case a.Images != nil:
				b.add(title, chart.Pictures(*a.Images))
			case a.Text != nil:
				b.Tables = append(b.Tables, textGrid(join(cmp.Or(heading, b.Title), cell), a.Text, b.spec.Note))
			case a.Trace != nil:
				traces.X = chart.Axis{Label: a.Trace.XLabel, Log: b.spec.LogX}
				traces.Y = chart.Axis{Label: a.Trace.YLabel, Log: b.spec.LogY}
				traces.Series = append(traces.Series, traceSeries(cell, a.Trace))
			}
		}
		if traces.Series != nil {
			b.add(heading, traces)
		}
	}
	for _, panels := range matrices {
		b.shareScale(panels)
	}
}

func (b *builder) shareScale(heatMaps []int) {
	spans := make([]chart.Span, len(heatMaps))
	for i, panel := range heatMaps {
		spans[i].Include(b.Panels[panel].Content.(chart.HeatMap).Values...)
	}
	for _, panel := range heatMaps {
		b.Panels[panel].Content = chart.HeatMap{Matrix: b.Panels[panel].Content.(chart.HeatMap).Matrix, Span: chart.CommonSpan(spans)}
	}
}

func join(heading, cell string) string {
	if heading == "" || cell == "" {
		return heading + cell
	}
	return heading + ": " + cell
}

func textGrid(title string, text *record.TextTable, note string) table.Grid {
	g := table.Grid{Title: title, Header: text.Header, Labels: len(text.Header)}
	for _, row := range text.Rows {
		g.Add(row...)
	}
	if note != "" {
		g.Notes = []string{note}
	}
	return g
}

func traceSeries(name string, t *record.Trace) chart.Series {
	series := chart.Series{Name: name}
	for i, y := range t.Y {
		x := float64(i + 1)
		if len(t.X) > 0 {
			x = t.X[i]
		}
		series.Points = append(series.Points, chart.Point{X: x, Y: y, Lo: y, Hi: y})
	}
	return series
}
