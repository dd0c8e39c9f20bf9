// Package summary groups an experiment's records and condenses their metrics,
// for tables, figures and comparisons alike.
package summary

import (
	"cmp"
	"slices"
	"strings"

	"coot/internal/record"
)

// Set is some of an experiment's records.
type Set struct {
	Records []*record.Record
	*index
}

type index struct {
	Experiment *record.Experiment
	ranks      map[string]map[string]int
}

// All returns the set of all of e's records.
func All(e *record.Experiment) Set {
	s := Set{make([]*record.Record, len(e.Records)), &index{e, map[string]map[string]int{}}}
	for i := range e.Records {
		s.Records[i] = &e.Records[i]
	}
	for _, column := range e.Columns() {
		s.ranks[column] = map[string]int{}
		for i, v := range e.Values(column) {
			s.ranks[column][v] = i
		}
	}
	return s
}

// With returns a set of other records of the same experiment.
func (s Set) With(records []*record.Record) Set { return Set{records, s.index} }

// Filter returns the records that keep accepts.
func (s Set) Filter(keep func(*record.Record) bool) Set {
	kept := s.With(nil)
	for _, r := range s.Records {
		if keep(r) {
			kept.Records = append(kept.Records, r)
		}
	}
	return kept
}

// Group is the records that share Values in some columns.
type Group struct {
	Set
	Values []string
}

// Split groups the records by the columns, in the experiment's order.
func (s Set) Split(columns ...string) []Group {
	var groups []Group
	at := map[string]int{}
	for _, r := range s.Records {
		id := r.ID(columns)
		i, ok := at[id]
		if !ok {
			i, at[id] = len(groups), len(groups)
			groups = append(groups, Group{s.With(nil), r.Pick(columns)})
		}
		groups[i].Records = append(groups[i].Records, r)
	}
	slices.SortFunc(groups, func(a, b Group) int {
		for i, column := range columns {
			if x, y := a.Values[i], b.Values[i]; x != y {
				return cmp.Or(s.ranks[column][x]-s.ranks[column][y], record.CompareValues(x, y))
			}
		}
		return 0
	})
	return groups
}

// Unnamed returns the further columns that are needed to tell the records'
// cells apart, so that a view showing the named ones averages only over draws.
func (s Set) Unnamed(named ...string) []string {
	named = slices.Clone(named)
	given := len(named)
	// Methods are always named, even where their own settings tell them apart.
	if !slices.Contains(named, record.MethodColumn) && s.Varies(record.MethodColumn) {
		named = append(named, record.MethodColumn)
	}
	for _, key := range s.Experiment.Keys {
		if !slices.Contains(named, key.Name) && s.variesWithin(key.Name, named) {
			named = append(named, key.Name)
		}
	}
	return named[given:]
}

func (s Set) variesWithin(column string, groups []string) bool {
	seen := map[string]string{}
	for _, r := range s.Records {
		id, v := r.ID(groups), r.Get(column)
		if first, ok := seen[id]; ok && first != v {
			return true
		}
		seen[id] = v
	}
	return false
}

// Varies reports whether the records differ in a column.
func (s Set) Varies(column string) bool { return s.variesWithin(column, nil) }

// Shared reports whether every record has a value in a column.
func (s Set) Shared(column string) bool {
	return !slices.ContainsFunc(s.Records, func(r *record.Record) bool { return r.Get(column) == "" })
}

// Swept reports whether a column is a swept key.
func (s Set) Swept(column string) bool {
	return slices.ContainsFunc(s.Experiment.Keys, func(k record.Key) bool { return k.Name == column && k.Swept })
}

// Heading is how a column is named to readers.
func (s Set) Heading(column string) string {
	return cmp.Or(s.Experiment.Presentation.Labels[column], column)
}

// Describe names a group briefly: words stand alone, numbers follow their key.
func (s Set) Describe(columns, values []string) string {
	var parts []string
	for i, v := range values {
		if _, number := record.Number(v); number || v == "true" || v == "false" {
			v = s.Heading(columns[i]) + " = " + v
		}
		if v != "" {
			parts = append(parts, v)
		}
	}
	return strings.Join(parts, ", ")
}

// Metrics returns the named metrics, or the headline ones if none is named.
func (s Set) Metrics(names ...string) []record.Metric {
	var metrics []record.Metric
	for _, name := range names {
		if m, ok := s.Experiment.Metric(name); ok {
			metrics = append(metrics, m)
		}
	}
	if metrics == nil {
		return s.Experiment.Headlines()
	}
	return metrics
}
