package table

import (
	"slices"
	"strings"

	"coot/internal/record"
	"coot/report/summary"
)

// maxSettingColumns is how many values of a method's own setting may still
// spread over columns, beside the methods that lack it.
const maxSettingColumns = 8

// layout is a table's rows and columns after every varying key has a place.
type layout struct {
	record.Table
	set              summary.Set
	metrics          []record.Metric
	rowKeys, colKeys []string
	keptKeys         []string // Row keys that pooled rows still keep apart.
	metricRows       bool
	metricsOutermost bool
}

// slot is a row or a column: a group of records and, on the side that the
// metrics take, one of them.
type slot struct {
	summary.Group
	metric *record.Metric
}

func newLayout(set summary.Set, t record.Table) layout {
	keys := func(names []string) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == record.MetricColumn })
	}
	l := layout{Table: t, set: set, metrics: set.Metrics(t.Metric...), rowKeys: keys(t.Rows), colKeys: keys(t.Columns)}
	l.metricRows = slices.Contains(t.Rows, record.MetricColumn)
	l.metricsOutermost = slices.Index(t.Rows, record.MetricColumn) == 0 || slices.Index(t.Columns, record.MetricColumn) == 0
	for _, key := range l.rowKeys {
		if key == record.MethodColumn || !set.Shared(key) {
			l.keptKeys = append(l.keptKeys, key)
		}
	}
	for _, key := range set.Unnamed(slices.Concat(l.rowKeys, l.colKeys, t.Over, t.Best)...) {
		ownSetting := !set.Shared(key) && slices.Contains(l.colKeys, record.MethodColumn)
		if key == record.MethodColumn || ownSetting && len(set.Split(key)) <= maxSettingColumns {
			l.colKeys = append(l.colKeys, key)
			continue
		}
		l.rowKeys = append(l.rowKeys, key)
		if len(t.Rows) > 0 || set.Swept(key) {
			l.keptKeys = append(l.keptKeys, key)
		}
	}
	return l
}

// slots crosses groups with the metrics if those are on this side.
func (l layout) slots(groups []summary.Group, withMetrics bool) []slot {
	var slots []slot
	for i := range len(groups) * len(l.metrics) {
		g, m := i/len(l.metrics), i%len(l.metrics)
		if l.metricsOutermost {
			g, m = i%len(groups), i/len(groups)
		}
		if withMetrics {
			slots = append(slots, slot{groups[g], &l.metrics[m]})
		} else if m == 0 {
			slots = append(slots, slot{Group: groups[g]})
		}
	}
	return slots
}

func (l layout) columnHeading(c slot) string {
	heading := l.set.Describe(l.colKeys, c.Values)
	switch {
	case c.metric == nil || heading != "" && len(l.metrics) == 1:
		return heading
	case heading == "":
		return c.metric.Title()
	}
	return heading + ": " + c.metric.Title()
}

// rivalry returns the keys in which cells may differ and still compete for the
// mark of best: the method with its own settings or, with one method, the sweep.
func (l layout) rivalry() func(key string) bool {
	rivals := map[string]bool{record.MethodColumn: true}
	severalMethods := l.set.Varies(record.MethodColumn)
	for _, key := range slices.Concat(l.rowKeys, l.colKeys) {
		if !l.set.Shared(key) && severalMethods || l.set.Swept(key) && !severalMethods {
			rivals[key] = true
		}
	}
	return func(key string) bool { return rivals[key] }
}

// heldOut keeps, in each cell, the odd draws of the setting that did best on
// the even ones. A setting with failures wins only if all have some.
func (l layout) heldOut() summary.Set {
	var kept []*record.Record
	metric := l.metrics[0]
	even := func(r *record.Record) bool { return r.Draw%2 == 0 }
	for _, cell := range l.set.Split(slices.Concat(l.rowKeys, l.colKeys)...) {
		settings := cell.Split(l.Best...)
		chosen, best := settings[0], summary.Sample{}
		for _, setting := range settings {
			s := setting.Filter(even).Sample(metric.Name)
			better := metric.Better.Sign()*(s.Stat(l.Stat)-best.Stat(l.Stat)) > 0
			if len(s.Values) > 0 && (len(best.Values) == 0 || s.Failed < best.Failed || s.Failed == best.Failed && better) {
				chosen, best = setting, s
			}
		}
		kept = append(kept, chosen.Filter(func(r *record.Record) bool { return !even(r) }).Records...)
	}
	return l.set.With(kept)
}

// partner returns the column of the named method that column c is measured against.
func (l layout) partner(columns []slot, c int, method string) (int, bool) {
	at := slices.Index(l.colKeys, record.MethodColumn)
	if at < 0 || columns[c].Values[at] == method {
		return 0, false
	}
	found := slices.IndexFunc(columns, func(other slot) bool {
		for i, v := range other.Values {
			if i != at && v != "" && v != columns[c].Values[i] {
				return false
			}
		}
		return other.Values[at] == method && other.metric == columns[c].metric
	})
	return found, found >= 0
}

// pairingKeys identify the problem that two methods both solved.
func (l layout) pairingKeys() []string {
	return slices.DeleteFunc(l.set.Experiment.CellColumns(), func(key string) bool {
		return key == record.MethodColumn || slices.Contains(l.Best, key) || !l.set.Shared(key)
	})
}

func (l layout) headings(keys []string) string {
	var names []string
	for _, key := range keys {
		names = append(names, l.set.Heading(key))
	}
	return strings.Join(names, ", ")
}
