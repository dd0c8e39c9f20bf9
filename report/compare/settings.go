package compare

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"coot/internal/record"
)

// settings flattens what a stored config runs into dotted names, such as
// method.coot.eps_samples. What it shows is left out.
func settings(e *record.Experiment) map[string]string {
	var config map[string]any
	_ = toml.Unmarshal(e.Config, &config) // Read has parsed it already.
	flat := map[string]string{}
	for key, value := range config {
		if !slices.Contains(record.PresentationKeys, key) {
			flatten(flat, key, value)
		}
	}
	return flat
}

func flatten(flat map[string]string, name string, value any) {
	switch v := value.(type) {
	case map[string]any:
		for key, item := range v {
			flatten(flat, name+"."+key, item)
		}
	case []map[string]any:
		// Blocks go by their label where they have one, so that order does not matter.
		for i, block := range v {
			id := fmt.Sprint(i + 1)
			for _, key := range []string{"name", "label"} {
				if text, ok := block[key].(string); ok {
					id = text
				}
			}
			flatten(flat, name+"."+id, block)
		}
	case []any:
		var items []string
		for _, item := range v {
			items = append(items, record.FormatValue(item))
		}
		flat[name] = "[" + strings.Join(items, ", ") + "]"
	default:
		flat[name] = record.FormatValue(v)
	}
}

func changes(old, new map[string]string) []Change {
	found := []Change{}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(new))))) {
		if old[name] != new[name] {
			found = append(found, Change{name, old[name], new[name]})
		}
	}
	return found
}
