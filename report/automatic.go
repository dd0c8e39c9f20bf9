package report

import (
	"fmt"
	"slices"
	"strings"

	"coot/internal/record"
	"coot/report/summary"
)

const (
	maxHeatMaps = 6
	// A sensitivity plot shows this many values of each other swept key.
	maxOtherValues = 4
)

// sweptKeys returns the swept keys that take several values and that no view covers.
func sweptKeys(e *record.Experiment, covered func(record.Key) bool) []string {
	var names []string
	for _, key := range e.Keys {
		if key.Swept && len(key.Values) > 1 && !covered(key) {
			names = append(names, key.Name)
		}
	}
	return names
}

// tablesOf returns the config's tables and those needed to show the rest of its sweep.
func tablesOf(all summary.Set) []record.Table {
	e := all.Experiment
	tables := slices.Clone(e.Presentation.Tables)
	keys := sweptKeys(e, func(key record.Key) bool {
		shown := map[string]bool{}
		for _, t := range tables {
			if t.Where[key.Name] == nil && slices.Contains(slices.Concat(t.Rows, t.Columns), key.Name) {
				return true
			}
			for _, v := range t.Where[key.Name] {
				shown[v] = true
			}
		}
		return !slices.ContainsFunc(key.Values, func(v string) bool { return !shown[v] })
	})
	if keys == nil {
		if tables == nil {
			tables = append(tables, overview(all, record.View{Name: "results", Title: "Results"}))
		}
		return tables
	}
	names := strings.Join(keys, ", ")
	tables = append(tables, overview(all, record.View{Title: "Sweep of " + names}))
	chosen := slices.ContainsFunc(tables, func(t record.Table) bool { return len(t.Best) > 0 })
	if headlines := e.Headlines(); !chosen && headlines != nil && headlines[0].Better != "" {
		tables = append(tables, record.Table{View: record.View{Title: "Best " + names + ", on held-out draws"}, Best: keys})
	}
	return tables
}

// overview shows every cell: methods side by side if they share all their
// settings and one metric is enough, and otherwise a row for each.
func overview(all summary.Set, view record.View) record.Table {
	keys := slices.DeleteFunc(all.Unnamed(record.MethodColumn), func(key string) bool { return key == record.MethodColumn })
	own := slices.IndexFunc(keys, func(key string) bool { return !all.Shared(key) })
	if own < 0 && keys != nil && len(all.Experiment.Headlines()) == 1 {
		return record.Table{View: view, Rows: keys, Columns: record.List{record.MethodColumn}}
	}
	if own < 0 {
		own = len(keys)
	}
	return record.Table{View: view, Rows: slices.Insert(keys, own, record.MethodColumn)}
}

// figuresOf returns the config's figures, then plots for the swept keys that
// they leave out, then the spread of the draws behind the first table.
func figuresOf(all summary.Set, first record.Table) []record.Figure {
	e := all.Experiment
	figures := slices.Clone(e.Presentation.Figures)
	keys := sweptKeys(e, func(key record.Key) bool {
		return slices.ContainsFunc(figures, func(f record.Figure) bool {
			return slices.Contains(slices.Concat(f.X, f.Y, f.Series, f.Over), key.Name)
		})
	})
	var heatMaps []record.Figure
	for i, key := range keys {
		figures = append(figures, sensitivity(all, key))
		for _, other := range keys[:i] {
			heatMaps = append(heatMaps, record.Figure{
				View: record.View{Title: "Heat map of " + other + " and " + key},
				Type: record.HeatMapFigure, X: record.List{key}, Y: record.List{other},
			})
		}
	}
	figures = append(figures, heatMaps[:min(len(heatMaps), maxHeatMaps)]...)

	set := all.Filter(first.Where.Matches)
	metrics := slices.DeleteFunc(set.Metrics(first.Metric...), func(m record.Metric) bool { return m.Text })
	hasBoxes := slices.ContainsFunc(figures, func(f record.Figure) bool { return f.Type == record.BoxFigure })
	if hasBoxes || len(metrics) == 0 || !set.Varies(record.DrawColumn) {
		return figures
	}
	spread := record.Figure{Type: record.BoxFigure, LogY: metrics[0].Noisy, View: record.View{
		Name: "spread", Title: strings.TrimSuffix("Spread of the draws: "+first.Title, ": "),
		Where: first.Where, Metric: record.List{metrics[0].Name}, Chance: first.Chance,
	}}
	if !set.Varies(record.MethodColumn) {
		spread.X = set.Unnamed()
	}
	return append(figures, spread)
}

// sensitivity plots the headline metrics against a key, with a line for each
// method and for a few values of the other swept keys.
func sensitivity(all summary.Set, key string) record.Figure {
	e := all.Experiment
	f := record.Figure{
		View: record.View{Title: "Sensitivity to " + key, Where: record.Where{}},
		Type: record.LineFigure, X: record.List{key}, LogX: spansDecades(e.Values(key)),
	}
	for _, other := range sweptKeys(e, func(k record.Key) bool { return k.Name == key }) {
		if values := e.Values(other); len(values) > maxOtherValues && slices.Contains(all.Unnamed(record.MethodColumn, key), other) {
			for i := range maxOtherValues {
				f.Where[other] = append(f.Where[other], values[i*(len(values)-1)/(maxOtherValues-1)])
			}
			f.Note = strings.TrimSpace(fmt.Sprintf("%s Shows %d of the %d values of %s.", f.Note, maxOtherValues, len(values), other))
		}
		if f.Series == nil && len(e.Methods) == 1 && slices.Contains(all.Unnamed(key), other) {
			f.Series = record.List{other}
		}
	}
	return f
}

// spansDecades reports whether ascending values would crowd a linear axis.
func spansDecades(values []string) bool {
	if !record.Numeric(values) {
		return false
	}
	var positive []float64
	for _, v := range values {
		if f, _ := record.Number(v); f > 0 {
			positive = append(positive, f)
		}
	}
	n := len(positive)
	return n > 2 && positive[n-1] >= 50*positive[0] && positive[(n-1)/2] < positive[n-1]/4
}
