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

// tabulated reports whether the tables between them show every value of a key.
func tabulated(tables []record.Table, key record.Key) bool {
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
}

// tablesOf returns the config's tables and those needed to show the rest of its sweep.
func tablesOf(all summary.Set) []record.Table {
	e := all.Experiment
	tables := slices.Clone(e.Presentation.Tables)
	keys := sweptKeys(e, func(key record.Key) bool { return tabulated(tables, key) })
	if keys == nil {
		if tables == nil {
			tables = append(tables, overview(all, record.View{Name: "results", Title: "Results"}))
		}
		return tables
	}
	tables = append(tables, overview(all, record.View{Title: "Sweep of " + strings.Join(keys, ", ")}))
	keys = sweptKeys(e, func(key record.Key) bool { return key.Problem || !slices.Contains(keys, key.Name) })
	// A setting that every method shares is more likely part of the problem than a choice.
	if own := slices.DeleteFunc(slices.Clone(keys), all.Shared); len(own) > 0 {
		keys = own
	}
	chosen := slices.ContainsFunc(tables, func(t record.Table) bool { return len(t.Best) > 0 })
	if headlines := e.Headlines(); keys != nil && !chosen && headlines != nil && headlines[0].Better != "" {
		best := record.Table{View: record.View{Title: "Best " + strings.Join(keys, ", ") + ", on held-out draws"}, Best: keys}
		best.Rows = append(all.Unnamed(append(keys, record.MethodColumn)...), record.MethodColumn)
		tables = append(tables, best)
	}
	return tables
}

// overview shows every cell: methods side by side if they share all their
// settings and one metric is enough, and otherwise a row for each.
func overview(all summary.Set, view record.View) record.Table {
	var shared, own []string
	for _, key := range all.Unnamed(record.MethodColumn) {
		if all.Shared(key) {
			shared = append(shared, key)
		} else {
			own = append(own, key)
		}
	}
	if own == nil && shared != nil && len(all.Experiment.Headlines()) == 1 {
		return record.Table{View: view, Rows: shared, Columns: record.List{record.MethodColumn}}
	}
	return record.Table{View: view, Rows: slices.Concat(shared, []string{record.MethodColumn}, own)}
}

// figuresOf returns the config's figures, then plots for the swept keys that
// they leave out, then the spread of the draws behind the first table.
func figuresOf(all summary.Set, first record.Table) []record.Figure {
	e := all.Experiment
	figures := slices.Clone(e.Presentation.Figures)
	keys := sweptKeys(e, func(key record.Key) bool {
		// A line through words adds nothing to their table.
		return !record.Numeric(key.Values) && tabulated(e.Presentation.Tables, key) || slices.ContainsFunc(figures, func(f record.Figure) bool {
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
	others := sweptKeys(e, func(k record.Key) bool { return k.Name == key })
	// A method with only a sweep of its own would add a level line for each setting.
	var shown []string
	for _, method := range all.Split(record.MethodColumn) {
		if method.Varies(key) || !slices.ContainsFunc(others, func(other string) bool { return method.Varies(other) && !all.Shared(other) }) {
			shown = append(shown, method.Values[0])
		}
	}
	if len(shown) > 0 && len(shown) < len(e.Methods) {
		f.Where[record.MethodColumn] = shown
		all = all.Filter(f.Where.Matches)
	}
	for _, other := range others {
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
