package config

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"coot/internal/record"
)

// parsePresentation reads the tables, figures and notes, refusing unknown keys.
func (c *Config) parsePresentation(text string, doc table) error {
	meta, err := toml.Decode(text, &c.Presentation)
	if err != nil {
		return err
	}
	for _, key := range meta.Undecoded() {
		if !slices.Contains(record.PresentationKeys, key[0]) {
			continue
		}
		if err := checkPath(reflect.TypeFor[record.Presentation](), key); err != nil {
			return err
		}
	}
	c.shown = table{}
	for _, key := range record.PresentationKeys {
		if value, ok := doc[key]; ok {
			c.shown[key] = value
		}
	}
	if slices.ContainsFunc(c.Presentation.Figures, func(f record.Figure) bool { return f.Type == record.ArtifactFigure }) {
		c.ArtifactDraws = 1
	}
	return nil
}

// checkPath follows a key through nested structs to the first part they lack.
func checkPath(t reflect.Type, key toml.Key) error {
	for i, part := range key {
		for t.Kind() == reflect.Slice {
			t = t.Elem()
		}
		if t.Kind() != reflect.Struct {
			break
		}
		fields := map[string]reflect.Type{}
		for _, f := range reflect.VisibleFields(t) {
			if name, _, _ := strings.Cut(f.Tag.Get("toml"), ","); name != "" {
				fields[name] = f.Type
			}
		}
		if t = fields[part]; t == nil {
			return fmt.Errorf("[[%s]]: %w", key[:i], record.Unknown("key", part, sortedKeys(fields)))
		}
	}
	return nil
}
