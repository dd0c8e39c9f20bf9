package config

import (
	"encoding"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"coot/internal/record"
)

// Schema describes a struct of settings: its keys, their types and defaults.
//
// A field's key is its `toml` tag. Embedded structs are inlined and named ones
// give dotted keys. Fields are booleans, numbers, strings, text unmarshalers or
// lists of these. The tags `min`, `max`, `above` and `oneof` (comma-separated)
// bound the value, and `help` describes it.
type Schema struct {
	defaults reflect.Value
	fields   map[string]reflect.StructField
}

// NewSchema describes the struct defaults. It panics on a field whose key is
// missing or already has a meaning in configs.
func NewSchema(defaults any) Schema {
	s := newSchema(defaults)
	for key := range s.fields {
		if head, _, _ := strings.Cut(key, "."); slices.Contains(reserved, head) {
			panic(fmt.Sprintf("config: %T cannot have a setting named %q", defaults, head))
		}
	}
	return s
}

func newSchema(defaults any) Schema {
	s := Schema{reflect.ValueOf(defaults), map[string]reflect.StructField{}}
	s.collect(s.defaults.Type(), "", nil)
	return s
}

func (s Schema) collect(t reflect.Type, prefix string, index []int) {
	for i := range t.NumField() {
		f := t.Field(i)
		f.Index = append(slices.Clone(index), i)
		key := f.Tag.Get("toml")
		switch {
		case f.Anonymous && f.Type.Kind() == reflect.Struct && key == "":
			s.collect(f.Type, prefix, f.Index)
		case !f.IsExported():
		case key == "":
			panic(fmt.Sprintf("config: %s.%s needs a toml tag", t, f.Name))
		case f.Type.Kind() == reflect.Struct && !isText(f.Type):
			s.collect(f.Type, prefix+key+".", f.Index)
		default:
			s.fields[prefix+key] = f
		}
	}
}

func isText(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

// Keys lists the settings in alphabetical order.
func (s Schema) Keys() []string { return slices.Sorted(maps.Keys(s.fields)) }

func (s Schema) has(key string) bool {
	_, ok := s.fields[key]
	return ok
}

// Describe returns a setting's default as TOML, and its help with its choices.
func (s Schema) Describe(key string) (fallback, help string) {
	f := s.fields[key]
	help = f.Tag.Get("help")
	if choices := f.Tag.Get("oneof"); choices != "" {
		help = strings.TrimSpace(help + " (" + strings.ReplaceAll(choices, ",", ", ") + ")")
	}
	return literal(s.fallback(key)), help
}

func (s Schema) fallback(key string) any {
	return plain(s.defaults.FieldByIndex(s.fields[key].Index))
}

// check reports whether value suits the setting key.
func (s Schema) check(key string, value any) error {
	f := s.fields[key]
	return assign(reflect.New(f.Type).Elem(), value, f.Tag)
}

// build returns the defaults overlaid with those values that the schema has,
// as a struct and as a value for every key.
func (s Schema) build(given values) (any, values, error) {
	built := reflect.New(s.defaults.Type()).Elem()
	built.Set(s.defaults)
	resolved := make(values, len(s.fields))
	for key, f := range s.fields {
		field := built.FieldByIndex(f.Index)
		if value, ok := given[key]; ok {
			if err := assign(field, value, f.Tag); err != nil {
				return nil, nil, fmt.Errorf("%s: %w", key, err)
			}
		}
		resolved[key] = plain(field)
	}
	if v, ok := built.Addr().Interface().(interface{ Validate() error }); ok {
		if err := v.Validate(); err != nil {
			return nil, nil, err
		}
	}
	return built.Interface(), resolved, nil
}

// assign stores a decoded TOML value in dst, within the bounds that tag sets.
func assign(dst reflect.Value, value any, tag reflect.StructTag) error {
	wrong := func(want string) error { return fmt.Errorf("want %s, got %s", want, literal(value)) }
	switch {
	case isText(dst.Type()):
		return dst.Addr().Interface().(encoding.TextUnmarshaler).UnmarshalText([]byte(Text(value)))
	case dst.Kind() == reflect.Bool:
		b, ok := value.(bool)
		if !ok {
			return wrong("true or false")
		}
		dst.SetBool(b)
	case dst.Kind() == reflect.String:
		text, ok := value.(string)
		if !ok {
			return wrong("text in quotes")
		}
		if choices := tag.Get("oneof"); choices != "" && !slices.Contains(strings.Split(choices, ","), text) {
			return record.Unknown("value", text, strings.Split(choices, ","))
		}
		dst.SetString(text)
	case dst.Kind() == reflect.Slice:
		items, ok := value.([]any)
		if !ok {
			return wrong("a list")
		}
		dst.Set(reflect.MakeSlice(dst.Type(), len(items), len(items)))
		for i, item := range items {
			if err := assign(dst.Index(i), item, tag); err != nil {
				return err
			}
		}
	default:
		x, ok := number(value)
		whole, exact := value.(int64)
		if !exact && x == math.Trunc(x) && math.Abs(x) < 1<<53 {
			whole, exact = int64(x), true
		}
		switch _, isList := value.([]any); {
		case isList:
			return fmt.Errorf("%w; to try each value, put the list under [sweep]", wrong("one number"))
		case !ok:
			return wrong("a number")
		case dst.CanFloat():
			dst.SetFloat(x)
		case dst.CanInt() && exact && !dst.OverflowInt(whole):
			dst.SetInt(whole)
		default:
			return wrong("a whole number")
		}
		return checkBounds(x, tag)
	}
	return nil
}

// number returns a decoded value as a finite float.
func number(value any) (float64, bool) {
	switch v := value.(type) {
	case int64:
		return float64(v), true
	case float64:
		return v, !math.IsNaN(v) && !math.IsInf(v, 0)
	}
	return 0, false
}

func checkBounds(x float64, tag reflect.StructTag) error {
	bound := func(name string) float64 {
		if b, err := strconv.ParseFloat(tag.Get(name), 64); err == nil {
			return b
		}
		return math.NaN() // No comparison with it holds.
	}
	switch {
	case x < bound("min"):
		return fmt.Errorf("must be at least %s, got %s", tag.Get("min"), Text(x))
	case x <= bound("above"):
		return fmt.Errorf("must be above %s, got %s", tag.Get("above"), Text(x))
	case x > bound("max"):
		return fmt.Errorf("must be at most %s, got %s", tag.Get("max"), Text(x))
	}
	return nil
}

// plain is the inverse of assign.
func plain(v reflect.Value) any {
	switch {
	case isText(v.Type()):
		text, err := v.Interface().(encoding.TextMarshaler).MarshalText()
		if err != nil {
			panic(err)
		}
		return string(text)
	case v.Kind() == reflect.Bool:
		return v.Bool()
	case v.Kind() == reflect.String:
		return v.String()
	case v.Kind() == reflect.Slice:
		items := make([]any, v.Len())
		for i := range items {
			items[i] = plain(v.Index(i))
		}
		return items
	case v.CanInt():
		return v.Int()
	}
	return v.Float()
}
