package config

import (
	"bytes"
	"maps"
	"slices"

	"github.com/BurntSushi/toml"
)

// Resolved writes the config with its overrides applied, its ranges listed and
// its defaults filled in. Parsing the result gives the same points.
func (c *Config) Resolved() ([]byte, error) {
	doc := c.top.table()
	maps.Copy(doc, c.shown)
	doc["kind"], doc["seed"], doc["artifact_draws"] = c.Kind, c.Seed, c.ArtifactDraws
	for _, key := range c.spec.Settings.Keys() {
		if !c.top.mentions(key) {
			put(doc, key, c.spec.Settings.fallback(key))
		}
	}
	var methods, cases []table
	for _, m := range c.methods {
		t := m.table()
		t["name"] = m.name
		if m.label != m.name {
			t["label"] = m.label
		}
		for _, key := range m.schema.Keys() {
			// A default written here would win over a case or the top level.
			inCase := slices.ContainsFunc(c.cases, func(cs *caseBlock) bool { return cs.mentions(key) })
			if !inCase && !c.top.mentions(key) && !m.mentions(key) {
				put(t, key, m.schema.fallback(key))
			}
		}
		methods = append(methods, t)
	}
	doc["method"] = methods
	for _, cs := range c.cases {
		t := cs.table()
		if cs.methods != nil {
			t["methods"] = cs.methods
		}
		perMethod := table{}
		for label, l := range cs.perMethod {
			perMethod[label], t["method"] = l.table(), perMethod
		}
		if len(t) > 0 || len(c.cases) > 1 {
			cases = append(cases, t)
			doc["case"] = cases
		}
	}
	var out bytes.Buffer
	encoder := toml.NewEncoder(&out)
	encoder.Indent = ""
	err := encoder.Encode(doc)
	return out.Bytes(), err
}
