package config

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"coot/internal/record"
)

// axis is one factor of a sweep: the values of one key, or of paired keys that
// move in step. Its lists are equally long.
type axis map[string][]any

func (a axis) len() int {
	for _, list := range a {
		return len(list)
	}
	return 1
}

var rangeKeys = []string{"from", "to", "steps", "scale"}

func isRange(t table) bool {
	return slices.ContainsFunc(rangeKeys[:2], func(key string) bool { return t[key] != nil })
}

// parseSweep reads a sweep table as axes.
func parseSweep(value any) ([]axis, error) {
	t, ok := value.(table)
	if !ok {
		return nil, fmt.Errorf("sweep: want a table of lists, got %s", literal(value))
	}
	var axes []axis
	paired := axis{}
	flat := flatten(values{}, "", t, isRange)
	for _, key := range sortedKeys(flat) {
		list, err := sweptValues(flat[key])
		if err != nil {
			return nil, fmt.Errorf("sweep.%s: %w", key, err)
		}
		if name, ok := strings.CutPrefix(key, "paired."); ok {
			if len(paired) > 0 && len(list) != paired.len() {
				return nil, fmt.Errorf("sweep.%s has %d values, but the keys paired with it have %d", key, len(list), paired.len())
			}
			paired[name] = list
		} else {
			axes = append(axes, axis{key: list})
		}
	}
	if len(paired) > 0 {
		axes = append(axes, paired)
	}
	return axes, nil
}

func sweptValues(value any) ([]any, error) {
	switch v := value.(type) {
	case table:
		return expandRange(v)
	case []any:
		if len(v) == 0 {
			return nil, errors.New("the list is empty")
		}
		return v, nil
	}
	return []any{value}, nil
}

// expandRange lists the points of {from, to, steps, scale}, both ends included.
func expandRange(t table) ([]any, error) {
	type span struct {
		From  float64 `toml:"from"`
		To    float64 `toml:"to"`
		Steps int     `toml:"steps" min:"2"`
		Scale string  `toml:"scale" oneof:"linear,log"`
	}
	for _, key := range sortedKeys(t) {
		if !slices.Contains(rangeKeys, key) {
			return nil, record.Unknown("key", key, rangeKeys)
		}
	}
	if t["from"] == nil || t["to"] == nil || t["steps"] == nil {
		return nil, errors.New(`a range needs from, to and steps, as in { from = 0.01, to = 10, steps = 4, scale = "log" }`)
	}
	built, _, err := newSchema(span{Scale: "linear"}).build(values(t))
	if err != nil {
		return nil, err
	}
	r := built.(span)
	if r.Steps > MaxCells {
		return nil, tooManyCells(float64(r.Steps))
	}
	if r.Scale == "log" && (r.From <= 0 || r.To <= 0) {
		return nil, fmt.Errorf("a log range needs positive ends, got %s and %s", Text(r.From), Text(r.To))
	}
	points := make([]any, r.Steps)
	for i := range points {
		f := float64(i) / float64(r.Steps-1)
		x := r.From*(1-f) + r.To*f
		if r.Scale == "log" {
			x = math.Pow(r.From, 1-f) * math.Pow(r.To, f)
		} else if math.Abs(x) < 1e-12*math.Abs(r.To-r.From) {
			x = 0
		}
		// Rounded, 0.1 is the same cell whichever range or list reaches it.
		points[i], _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 10, 64), 64)
	}
	return points, nil
}
