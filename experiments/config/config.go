// Package config reads an experiment's TOML file, checks it against the
// settings of its kind, applies overrides and expands its sweeps into points.
// Untyped TOML values stop here: a point holds the kind's own structs.
package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"coot/internal/record"
)

// Spec is what a kind of experiment lets a config say.
type Spec struct {
	Settings Schema
	Methods  map[string]Schema
	Columns  []string // Settings that are always keys of the records.
}

// Config is a parsed experiment.
type Config struct {
	Path          string // As the user gave it, for messages.
	Kind          string
	Seed          uint64
	ArtifactDraws int // Artifacts are kept for this many draws.
	Presentation  record.Presentation

	spec    Spec
	top     *layer
	cases   []*caseBlock // At least one, which may be empty.
	methods []*methodBlock
	quick   table
	shown   table // The presentation as written.
}

type methodBlock struct {
	*layer
	name, label string
	schema      Schema
}

type caseBlock struct {
	*layer
	methods   []string // Labels to run; nil means all.
	perMethod map[string]*layer
}

var (
	topKeys  = slices.Concat([]string{"kind", "seed", "artifact_draws", "case", "method", "quick"}, record.PresentationKeys)
	reserved = slices.Concat(topKeys, []string{"draws", "sweep", "paired", "only", "name", "label", "methods", record.DrawColumn, record.StatusColumn})
)

// Parse reads a config whose kind is among specs.
func Parse(path string, content []byte, specs map[string]Spec) (*Config, error) {
	c := &Config{Path: path}
	if err := c.parse(content, specs); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

func (c *Config) parse(content []byte, specs map[string]Spec) error {
	content, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil {
		return err
	}
	text := strings.ReplaceAll(string(content), "\r\n", "\n")
	var doc table
	if _, err := toml.Decode(text, &doc); err != nil {
		return err
	}
	if c.Kind, err = choice(doc, "kind", sortedKeys(specs)); err != nil {
		return err
	}
	c.spec = specs[c.Kind]
	if err := c.parsePresentation(text, doc); err != nil {
		return err
	}
	for _, key := range []string{"seed", "artifact_draws"} {
		if value, ok := doc[key]; ok {
			if err := c.setCount(key, value); err != nil {
				return err
			}
		}
	}
	if err := c.parseMethods(doc["method"]); err != nil {
		return err
	}
	if c.top, err = parseLayer("", doc, c.schemas(), topKeys...); err != nil {
		return err
	}
	c.top.draws = max(c.top.draws, 1)
	if quick, ok := doc["quick"]; ok {
		if c.quick, ok = quick.(table); !ok {
			return errors.New("quick: want one [quick] block")
		}
	}
	return c.parseCases(doc["case"])
}

// choice reads a required key whose value is one of valid.
func choice(t table, key string, valid []string) (string, error) {
	value, ok := t[key]
	if !ok {
		return "", fmt.Errorf("%s is missing; choose from: %s", key, strings.Join(valid, ", "))
	}
	if !slices.Contains(valid, Text(value)) {
		return "", record.Unknown(key, Text(value), valid)
	}
	return Text(value), nil
}

func (c *Config) setCount(key string, value any) error {
	n, err := count(key, value)
	if key == "seed" {
		c.Seed = uint64(n)
	} else {
		c.ArtifactDraws = int(n)
	}
	return err
}

// blocks reads [[key]] blocks, or the same as a list of inline tables.
func blocks(key string, value any) ([]table, error) {
	wrong := fmt.Errorf("%s: want [[%s]] blocks, with double brackets", key, key)
	switch v := value.(type) {
	case nil:
		return nil, nil
	case []table:
		return v, nil
	case []any:
		tables := make([]table, len(v))
		for i, item := range v {
			var ok bool
			if tables[i], ok = item.(table); !ok {
				return nil, wrong
			}
		}
		return tables, nil
	}
	return nil, wrong
}

func (c *Config) parseMethods(value any) error {
	tables, err := blocks("method", value)
	if err != nil {
		return err
	}
	names := sortedKeys(c.spec.Methods)
	if len(tables) == 0 {
		for _, name := range names {
			tables = append(tables, table{"name": name})
		}
	}
	for i, t := range tables {
		name, err := choice(t, "name", names)
		if err != nil {
			return fmt.Errorf("method %d: %w", i+1, err)
		}
		m := &methodBlock{name: name, label: name, schema: c.spec.Methods[name]}
		if label, ok := t["label"]; ok {
			if m.label, _ = label.(string); m.label == "" {
				return fmt.Errorf("method %d: label: want text in quotes, got %s", i+1, literal(label))
			}
		}
		if slices.Contains(c.Labels(), m.label) {
			return fmt.Errorf("method %d: %q is listed twice; give each its own label", i+1, m.label)
		}
		if m.layer, err = parseLayer("method "+m.label+": ", t, []Schema{c.spec.Settings, m.schema}, "name", "label"); err != nil {
			return err
		}
		c.methods = append(c.methods, m)
	}
	return nil
}

func (c *Config) parseCases(value any) error {
	tables, err := blocks("case", value)
	if len(tables) == 0 {
		c.cases = []*caseBlock{{layer: &layer{fixed: values{}}}}
	}
	for i, t := range tables {
		cs, err := c.parseCase(fmt.Sprintf("case %d: ", i+1), t)
		if err != nil {
			return err
		}
		c.cases = append(c.cases, cs)
	}
	return err
}

func (c *Config) parseCase(where string, t table) (*caseBlock, error) {
	l, err := parseLayer(where, t, c.schemas(), "method", "methods")
	if err != nil {
		return nil, err
	}
	cs := &caseBlock{layer: l, perMethod: map[string]*layer{}}
	if value, ok := t["methods"]; ok {
		labels, err := sweptValues(value)
		if err != nil {
			return nil, fmt.Errorf("%smethods: %w", where, err)
		}
		for _, label := range labels {
			if !slices.Contains(c.Labels(), Text(label)) {
				return nil, fmt.Errorf("%smethods: %w", where, record.Unknown("method", Text(label), c.Labels()))
			}
			cs.methods = append(cs.methods, Text(label))
		}
	}
	wrong := fmt.Errorf("%swant method.LABEL.KEY = VALUE, or methods = [LABEL, ...]", where)
	perMethod, ok := t["method"].(table)
	if !ok && t["method"] != nil {
		return nil, wrong
	}
	for _, label := range sortedKeys(perMethod) {
		i := slices.Index(c.Labels(), label)
		if i < 0 {
			return nil, fmt.Errorf("%s%w", where, record.Unknown("method", label, c.Labels()))
		}
		own, ok := perMethod[label].(table)
		if !ok {
			return nil, wrong
		}
		if cs.perMethod[label], err = parseLayer(where+c.methods[i].where, own, []Schema{c.spec.Settings, c.methods[i].schema}); err != nil {
			return nil, err
		}
	}
	return cs, nil
}

// Labels lists the methods as the records name them.
func (c *Config) Labels() []string {
	var labels []string
	for _, m := range c.methods {
		labels = append(labels, m.label)
	}
	return labels
}

// Swept reports whether some sweep gives key more than one value.
func (c *Config) Swept(key string) bool {
	return slices.ContainsFunc(c.layers(), func(l *layer) bool {
		return slices.ContainsFunc(l.axes, func(a axis) bool { return len(a[key]) > 1 })
	})
}

// schemas lists the kind's settings and those of the config's methods.
func (c *Config) schemas() []Schema {
	schemas := []Schema{c.spec.Settings}
	for _, m := range c.methods {
		schemas = append(schemas, m.schema)
	}
	return schemas
}

// layers lists every layer, the top one first.
func (c *Config) layers() []*layer {
	layers := []*layer{c.top}
	for _, m := range c.methods {
		layers = append(layers, m.layer)
	}
	for _, cs := range c.cases {
		layers = append(layers, cs.layer)
		for _, label := range sortedKeys(cs.perMethod) {
			layers = append(layers, cs.perMethod[label])
		}
	}
	return layers
}
