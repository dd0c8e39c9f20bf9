package figure

import (
	"slices"
	"strings"

	"coot/internal/record"
	"coot/report/chart"
	"coot/report/summary"
)

func (b *builder) lines(set summary.Set, m record.Metric) {
	key := b.spec.X[0]
	x, position := b.xAxis(set, key)
	if len(position) == 0 {
		return
	}
	y := chart.Axis{Label: m.Title(), Log: b.spec.LogY}
	seriesKeys, facets := b.place(set, b.orMethod(b.spec.Series), key)
	var panels [][]chart.Series
	var spans []chart.Span
	for _, f := range facets {
		var all []chart.Series
		for _, g := range limit(b, f.Split(seriesKeys...), maxSeries, "lines") {
			series := chart.Series{Name: set.Describe(seriesKeys, g.Values)}
			points := g.Split(key)
			for _, at := range points {
				if at.Values[0] == "" && len(points) > 1 {
					continue
				}
				s := at.Sample(m.Name)
				pt := chart.Point{X: position[at.Values[0]], Y: s.Stat(b.spec.Stat), Mark: strings.TrimSpace(s.Marks())}
				pt.Lo, pt.Hi = s.Spread(b.spec.Stat)
				series.Points, series.Level = append(series.Points, pt), at.Values[0] == ""
			}
			if !series.Level || len(g.Sample(m.Name).Values) > 0 {
				all = append(all, series)
			}
		}
		own := y
		own.Cover(all)
		panels, spans = append(panels, all), append(spans, own.Span)
	}
	y.Span = chart.CommonSpan(spans)
	for i, series := range panels {
		if slices.ContainsFunc(series, func(s chart.Series) bool { return !s.Level }) {
			b.add(facets[i].title, chart.Lines{X: x, Y: y, Series: series, Chance: b.spec.Chance})
		}
	}
	b.note(summary.StatName(b.spec.Stat) + " over draws.")
}

// xAxis places a key's values by size, or evenly if they are words or a log
// axis cannot hold them.
func (b *builder) xAxis(set summary.Set, key string) (chart.Axis, map[string]float64) {
	axis := chart.Axis{Label: set.Heading(key), Log: b.spec.LogX}
	var values []string
	for _, g := range set.Split(key) {
		if g.Values[0] != "" {
			values = append(values, g.Values[0])
		}
	}
	bySize := !slices.ContainsFunc(values, func(v string) bool {
		f, ok := record.Number(v)
		return !ok || axis.Log && f <= 0
	})
	position := map[string]float64{}
	for i, v := range values {
		if bySize {
			position[v], _ = record.Number(v)
		} else {
			position[v], axis.Names = float64(i), append(axis.Names, shortValues([]string{v}))
		}
		axis.Span.Include(position[v])
	}
	return axis, position
}
