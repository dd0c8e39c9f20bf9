package config

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"coot/internal/record"
)

// table is a decoded TOML table.
type table = map[string]any

// values maps settings, by dotted key, to decoded TOML values.
type values map[string]any

func sortedKeys[M ~map[string]V, V any](m M) []string { return slices.Sorted(maps.Keys(m)) }

// flatten turns nested tables into dotted keys, stopping at those that leaf accepts.
func flatten(dst values, prefix string, t table, leaf func(table) bool) values {
	for key, value := range t {
		if nested, ok := value.(table); ok && !leaf(nested) {
			flatten(dst, prefix+key+".", nested, leaf)
		} else {
			dst[prefix+key] = value
		}
	}
	return dst
}

// put sets a dotted key in t, making the tables on the way.
func put(t table, key string, value any) {
	head, rest, dotted := strings.Cut(key, ".")
	if !dotted {
		t[key] = value
		return
	}
	nested, ok := t[head].(table)
	if !ok {
		nested = table{}
		t[head] = nested
	}
	put(nested, rest, value)
}

// Text is a value as it stands in a key column of the records.
func Text(value any) string {
	switch v := value.(type) {
	case []any:
		items := make([]string, len(v))
		for i, item := range v {
			items[i] = literal(item)
		}
		return "[" + strings.Join(items, ", ") + "]"
	case table, []table:
		return "a table"
	}
	return record.FormatValue(value)
}

// literal is Text with strings quoted, so that no two values look alike.
func literal(value any) string {
	if text, ok := value.(string); ok {
		return strconv.Quote(text)
	}
	return Text(value)
}
