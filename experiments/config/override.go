package config

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"coot/internal/record"

	"github.com/BurntSushi/toml"
)

// ErrNoSuchKey marks an override that names nothing in this config, though it
// may suit another config of the same run.
var ErrNoSuchKey = errors.New("no such key")

type noSuchKey struct{ error }

func (noSuchKey) Is(target error) bool { return target == ErrNoSuchKey }

// Set applies an override such as draws=2, eps=0.1,1 or method.coot.eps=1.
func (c *Config) Set(assignment string) error {
	key, text, ok := strings.Cut(assignment, "=")
	if !ok {
		return fmt.Errorf("--set %s: want KEY=VALUE, such as draws=2", assignment)
	}
	key, text = strings.TrimSpace(key), strings.TrimSpace(text)
	err := c.set(key, parseValue(text))
	// The shell has eaten the quotes of a name that looks like a number.
	if err != nil && c.set(key, text) != nil {
		return fmt.Errorf("%s: --set %s: %w", c.Path, assignment, err)
	}
	return nil
}

// parseValue reads TOML, and also bare words and lists without brackets.
func parseValue(text string) any {
	var doc table
	for _, source := range []string{text, "[" + text + "]"} {
		if _, err := toml.Decode("v = "+source, &doc); err == nil && text != "" {
			return doc["v"]
		}
	}
	if x, err := strconv.ParseFloat(text, 64); err == nil {
		return x
	}
	inner, bracketed := strings.CutPrefix(text, "[")
	if !bracketed && !strings.Contains(text, ",") {
		return text
	}
	var items []any
	for item := range strings.SplitSeq(strings.TrimSuffix(inner, "]"), ",") {
		items = append(items, parseValue(strings.TrimSpace(item)))
	}
	return items
}

// scope is the part of a config that an override addresses.
type scope struct {
	target   *layer
	narrower []*layer // These would otherwise win over the target.
	schemas  []Schema
}

// scopeOf splits method.LABEL.KEY or case.N.KEY; any other key is the top level's.
func (c *Config) scopeOf(key string) (scope, string, error) {
	if rest, ok := strings.CutPrefix(key, "method."); ok {
		var found *methodBlock
		for _, m := range c.methods {
			// Labels may hold dots, so the longest match is the one meant.
			if strings.HasPrefix(rest, m.label+".") && (found == nil || len(m.label) > len(found.label)) {
				found = m
			}
		}
		if found == nil {
			label, _, _ := strings.Cut(rest, ".")
			return scope{}, "", noSuchKey{fmt.Errorf("want method.LABEL.KEY: %w", record.Unknown("method", label, c.Labels()))}
		}
		s := scope{target: found.layer, schemas: []Schema{c.spec.Settings, found.schema}}
		for _, cs := range c.cases {
			if l := cs.perMethod[found.label]; l != nil {
				s.narrower = append(s.narrower, l)
			}
		}
		return s, rest[len(found.label)+1:], nil
	}
	if rest, ok := strings.CutPrefix(key, "case."); ok {
		index, rest, _ := strings.Cut(rest, ".")
		i, err := strconv.Atoi(index)
		if err != nil || i < 1 || i > len(c.cases) {
			return scope{}, "", noSuchKey{fmt.Errorf("want case.N.KEY with N from 1 to %d", len(c.cases))}
		}
		return scope{target: c.cases[i-1].layer, schemas: c.schemas()}, rest, nil
	}
	return scope{c.top, c.layers()[1:], c.schemas()}, key, nil
}

func (c *Config) set(key string, value any) error {
	switch key {
	case "seed", "artifact_draws":
		return c.setCount(key, value)
	case "method":
		return errors.New("choose methods with --only method=NAME")
	}
	s, key, err := c.scopeOf(key)
	if err != nil {
		return err
	}
	if key == "draws" {
		return s.setDraws(value)
	}
	key, swept := strings.CutPrefix(key, "sweep.")
	if !slices.ContainsFunc(s.schemas, func(s Schema) bool { return s.has(key) }) {
		return noSuchKey{checkSetting(s.schemas, key, nil, []string{"draws", "seed", "artifact_draws"})}
	}
	list := []any{value}
	if swept || checkSetting(s.schemas, key, list, nil) != nil {
		if list, err = sweptValues(value); err != nil {
			return err
		}
		if err := checkSetting(s.schemas, key, list, nil); err != nil {
			return err
		}
	}
	// A column stays one, so that the tables which name it still work.
	swept = swept || len(list) > 1 || slices.Contains(c.Columns(), key)
	for _, l := range append(s.narrower, s.target) {
		l.forget(key)
	}
	if swept {
		s.target.axes = append(s.target.axes, axis{key: list})
	} else {
		s.target.fixed[key] = list[0]
	}
	return nil
}

// setDraws sets the scope's draws, leaving narrower counts that are lower: a
// slow method that was given few draws keeps few.
func (s scope) setDraws(value any) error {
	n, err := count("draws", value)
	if err != nil {
		return err
	}
	s.target.draws = int(n)
	for _, l := range s.narrower {
		l.draws = min(l.draws, int(n))
	}
	return nil
}

// Quick applies the config's [quick] block and returns the filter it holds.
func (c *Config) Quick() (Filter, error) {
	filter := Filter{}
	flat := flatten(values{}, "", c.quick, isRange)
	for _, key := range sortedKeys(flat) {
		var err error
		if column, ok := strings.CutPrefix(key, "only."); ok {
			var list []any
			list, err = sweptValues(flat[key])
			for _, value := range list {
				filter[column] = append(filter[column], Text(value))
			}
		} else {
			err = c.set(key, flat[key])
		}
		if err != nil {
			return nil, fmt.Errorf("%s: quick.%s: %w", c.Path, key, err)
		}
	}
	return filter, nil
}
