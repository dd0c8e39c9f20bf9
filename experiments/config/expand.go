package config

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// MaxCells is the most cells that one config may ask for.
const MaxCells = 100_000

func tooManyCells(n float64) error {
	return fmt.Errorf("the sweep has %s cells, more than the limit of %d; use fewer values or draws, or split it into several configs",
		strconv.FormatFloat(n, 'f', 0, 64), MaxCells)
}

// Point is one case, sweep point and method. Each of its draws is a cell.
type Point struct {
	Keys       []string // A value for each column; empty where the method has none.
	Label      string   // The method's name in the records.
	MethodName string
	Draws      int

	Settings, Method any // The kind's structs, filled in.
	// Resolved holds every setting of both, defaults included, as TOML text.
	Resolved map[string]string
}

// ID tells apart the points of one config.
func (p Point) ID() string { return fmt.Sprintf("%q", append(slices.Clone(p.Keys), p.Label)) }

// pairing is one method in one case, with the layers that reach it merged.
type pairing struct {
	where  string
	method *methodBlock
	layer
	keyed map[string]bool // The method's settings that fill a column.
}

// pairings merges the layers for each case and method, narrowest first.
func (c *Config) pairings() ([]pairing, error) {
	var all []pairing
	used := map[*layer]map[string]bool{}
	for _, cs := range c.cases {
		for _, m := range c.methods {
			if cs.methods != nil && !slices.Contains(cs.methods, m.label) {
				continue
			}
			p := pairing{where: cs.where + m.where, method: m, layer: layer{fixed: values{}}, keyed: map[string]bool{}}
			takes := func(key string) bool { return (c.spec.Settings.has(key) || m.schema.has(key)) && !p.mentions(key) }
			for _, l := range []*layer{cs.perMethod[m.label], m.layer, cs.layer, c.top} {
				if l == nil {
					continue
				}
				if p.draws == 0 {
					p.draws = l.draws
				}
				for key, value := range l.fixed {
					if takes(key) {
						p.fixed[key], p.keyed[key] = value, l == cs.layer
					}
				}
				for _, a := range l.axes {
					a = maps.Clone(a)
					maps.DeleteFunc(a, func(key string, _ []any) bool { return !takes(key) })
					p.axes = append(p.axes, a)
					if used[l] == nil {
						used[l] = map[string]bool{}
					}
					for key := range a {
						p.keyed[key], used[l][key] = true, true
					}
				}
			}
			all = append(all, p)
		}
	}
	for _, l := range c.layers() {
		for _, key := range l.keys() {
			if l.sweeps(key) && !used[l][key] {
				return nil, fmt.Errorf("%ssweep.%s would change no cell, because every case or method that has %s sets its own; remove those lines", l.where, key, key)
			}
		}
	}
	return all, nil
}

// Columns names the keys of the records: the kind's own, then those that a
// case sets or a sweep varies.
func (c *Config) Columns() []string {
	var more []string
	for _, cs := range c.cases {
		more = append(more, cs.keys()...)
	}
	for _, l := range c.layers() {
		more = append(more, slices.DeleteFunc(l.keys(), func(key string) bool { return !l.sweeps(key) })...)
	}
	more = slices.DeleteFunc(more, func(key string) bool { return slices.Contains(c.spec.Columns, key) })
	slices.Sort(more)
	return slices.Concat(c.spec.Columns, slices.Compact(more))
}

// Points expands the config, checking every combination of settings.
func (c *Config) Points() ([]Point, error) {
	points, err := c.expand()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.Path, err)
	}
	return points, nil
}

func (c *Config) expand() ([]Point, error) {
	pairings, err := c.pairings()
	if err != nil {
		return nil, err
	}
	var cells float64
	for _, p := range pairings {
		cells += p.size() * float64(p.draws)
	}
	if cells > MaxCells {
		return nil, tooManyCells(cells)
	}
	columns := c.Columns()
	var points []Point
	seen := map[string]int{}
	for _, p := range pairings {
		for i := range int(p.size()) {
			point, err := c.point(p, i, columns)
			if err != nil {
				return nil, fmt.Errorf("%s%w", p.where, err)
			}
			twin, repeated := seen[point.ID()]
			switch {
			case !repeated:
				seen[point.ID()] = len(points)
				points = append(points, point)
			case !maps.Equal(points[twin].Resolved, point.Resolved) || points[twin].Draws != point.Draws:
				return nil, fmt.Errorf("%san earlier case has the same keys (%s) but other settings, so their records could not be told apart",
					p.where, Describe(columns, point.Keys))
			}
		}
	}
	return points, nil
}

// size is a float because a mistaken sweep can overflow an int.
func (p pairing) size() float64 {
	n := 1.0
	for _, a := range p.axes {
		n *= float64(a.len())
	}
	return n
}

// point builds the i-th combination of the pairing's axes.
func (c *Config) point(p pairing, i int, columns []string) (Point, error) {
	given := maps.Clone(p.fixed)
	for _, a := range slices.Backward(p.axes) {
		for key, list := range a {
			given[key] = list[i%len(list)]
		}
		i /= a.len()
	}
	settings, resolved, err := c.spec.Settings.build(given)
	if err != nil {
		return Point{}, err
	}
	method, own, err := p.method.schema.build(given)
	if err != nil {
		return Point{}, err
	}
	maps.Copy(resolved, own)
	point := Point{
		Keys: make([]string, len(columns)), Label: p.method.label, MethodName: p.method.name, Draws: p.draws,
		Settings: settings, Method: method, Resolved: make(map[string]string, len(resolved)),
	}
	for key, value := range resolved {
		point.Resolved[key] = literal(value)
	}
	for j, key := range columns {
		if p.keyed[key] || c.spec.Settings.has(key) {
			point.Keys[j] = Text(resolved[key])
		}
	}
	return point, nil
}

// Describe writes columns and their values as "a=1 b=2", leaving out empty ones.
func Describe(columns, keys []string) string {
	var parts []string
	for i, column := range columns {
		if keys[i] != "" {
			parts = append(parts, column+"="+keys[i])
		}
	}
	return strings.Join(parts, " ")
}
