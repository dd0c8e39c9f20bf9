package config

import (
	"fmt"
	"slices"
	"strings"

	"coot/internal/record"
)

// Filter keeps the cells that have, in each of its columns, one of the listed values.
type Filter map[string][]string

// ParseFilter reads terms such as method=coot,knn. Terms on one column add up.
func ParseFilter(terms []string) (Filter, error) {
	f := Filter{}
	for _, term := range terms {
		column, text, ok := strings.Cut(term, "=")
		if !ok {
			return nil, fmt.Errorf("--only %s: want COLUMN=VALUE, such as method=coot", term)
		}
		column = strings.TrimSpace(column)
		if strings.HasPrefix(text, "[") { // The value of a setting that is a list.
			f[column] = append(f[column], Text(parseValue(text)))
			continue
		}
		for value := range strings.SplitSeq(text, ",") {
			f[column] = append(f[column], strings.TrimSpace(value))
		}
	}
	return f, nil
}

// same compares numbers by value, so 1.0 finds 1.
func same(a, b string) bool {
	if a == b {
		return true
	}
	x, okA := record.Number(a)
	y, okB := record.Number(b)
	return okA && okB && x == y
}

// Keeps reports whether a cell with these values in these columns passes.
func (f Filter) Keeps(columns, keys []string) bool {
	for column, wanted := range f {
		i := slices.Index(columns, column)
		if i < 0 || !slices.ContainsFunc(wanted, func(w string) bool { return same(w, keys[i]) }) {
			return false
		}
	}
	return true
}

// Check refuses a column or value that is not among those present, which a
// mistyped filter would otherwise drop in silence.
func (f Filter) Check(present map[string]map[string]bool) error {
	for _, column := range sortedKeys(f) {
		if present[column] == nil {
			return record.Unknown("column", column, sortedKeys(present))
		}
		have := sortedKeys(present[column])
		for _, wanted := range f[column] {
			if !slices.ContainsFunc(have, func(h string) bool { return same(h, wanted) }) {
				return record.Unknown(column, wanted, have)
			}
		}
	}
	return nil
}
