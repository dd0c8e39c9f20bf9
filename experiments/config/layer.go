package config

import (
	"fmt"
	"maps"
	"slices"

	"coot/internal/record"
)

// layer is what one part of a config (its top level, a case, a method, or a
// method within a case) says about the settings. Narrower layers win.
type layer struct {
	where string // Prefixes errors, such as "case 2: ".
	fixed values
	axes  []axis
	draws int // 0 when not given.
}

// counts holds the numbers that the runner itself reads from a config.
type counts struct {
	Seed          int64 `toml:"seed" min:"0"`
	Draws         int   `toml:"draws" min:"1"`
	ArtifactDraws int   `toml:"artifact_draws" min:"0"`
}

// count reads one of the counts.
func count(key string, value any) (int64, error) {
	_, resolved, err := newSchema(counts{}).build(values{key: value})
	n, _ := resolved[key].(int64)
	return n, err
}

// parseLayer reads the keys of t other than own, which the caller handles.
// Settings must belong to one of the schemas.
func parseLayer(where string, t table, schemas []Schema, own ...string) (*layer, error) {
	l := &layer{where: where, fixed: values{}}
	t = maps.Clone(t)
	for _, key := range own {
		delete(t, key)
	}
	if err := l.fill(t, schemas, own); err != nil {
		return nil, fmt.Errorf("%s%w", where, err)
	}
	return l, nil
}

func (l *layer) fill(t table, schemas []Schema, own []string) error {
	if value, ok := t["draws"]; ok {
		n, err := count("draws", value)
		if err != nil {
			return err
		}
		l.draws = int(n)
		delete(t, "draws")
	}
	if value, ok := t["sweep"]; ok {
		var err error
		if l.axes, err = parseSweep(value); err != nil {
			return err
		}
		delete(t, "sweep")
	}
	flatten(l.fixed, "", t, func(t table) bool { return len(t) == 0 || isRange(t) })
	seen := map[string]bool{}
	for _, key := range sortedKeys(l.fixed) {
		if err := checkSetting(schemas, key, []any{l.fixed[key]}, slices.Concat(own, []string{"draws", "sweep"})); err != nil {
			return err
		}
		seen[key] = true
	}
	for _, a := range l.axes {
		for _, key := range sortedKeys(a) {
			if err := checkSetting(schemas, key, a[key], nil); err != nil {
				return fmt.Errorf("sweep: %w", err)
			}
			if seen[key] {
				return fmt.Errorf("%s is both set and swept, or swept twice; remove one", key)
			}
			seen[key] = true
		}
	}
	return nil
}

// checkSetting reports whether some schema has key and accepts all the values.
// Methods may differ on a shared key; each is checked again when it is built.
func checkSetting(schemas []Schema, key string, list []any, alsoValid []string) error {
	var refusal error
	for _, s := range schemas {
		alsoValid = append(alsoValid, s.Keys()...)
		if !s.has(key) {
			continue
		}
		bad := slices.IndexFunc(list, func(value any) bool { return s.check(key, value) != nil })
		if bad < 0 {
			return nil
		}
		refusal = fmt.Errorf("%s: %w", key, s.check(key, list[bad]))
	}
	switch {
	case refusal != nil:
		return refusal
	case key == "seed" || key == "draws":
		return fmt.Errorf("%s cannot vary here; one seed serves the whole config, and draws says how many repeats it gives", key)
	}
	return record.Unknown("key", key, alsoValid)
}

func (l *layer) sweeps(key string) bool {
	return slices.ContainsFunc(l.axes, func(a axis) bool { return a[key] != nil })
}

func (l *layer) mentions(key string) bool { return l.fixed[key] != nil || l.sweeps(key) }

// keys lists the settings that the layer sets or sweeps.
func (l *layer) keys() []string {
	keys := sortedKeys(l.fixed)
	for _, a := range l.axes {
		keys = append(keys, sortedKeys(a)...)
	}
	return keys
}

func (l *layer) forget(key string) {
	delete(l.fixed, key)
	l.axes = slices.DeleteFunc(l.axes, func(a axis) bool {
		delete(a, key)
		return len(a) == 0
	})
}

// table is the inverse of parseLayer.
func (l *layer) table() table {
	t := table{}
	for key, value := range l.fixed {
		put(t, key, value)
	}
	for _, a := range l.axes {
		prefix := "sweep."
		if len(a) > 1 {
			prefix = "sweep.paired."
		}
		for key, list := range a {
			put(t, prefix+key, list)
		}
	}
	if l.draws > 0 {
		t["draws"] = l.draws
	}
	return t
}
