// Package experiments turns configs into cells, runs them on a pool of workers
// behind a cache, and returns their records. It knows no particular kind of
// experiment: each kind describes itself with Define.
package experiments

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"coot/datasets"
	"coot/experiments/config"
	"coot/internal/record"
	"coot/internal/stream"
)

// Spec describes a kind of experiment. S is the struct of settings that all its
// methods share, and M is the interface that its methods implement.
//
// S and each method are struct values whose fields carry `toml` tags, and may
// carry `help`, `min`, `max`, `above` and `oneof` tags (see config.Schema). If
// one has a method Validate() error, it is called on every combination of
// settings before any work. Cells share them, so Run must not change their lists.
type Spec[S, M any] struct {
	Name    string
	Summary string // One line for `coot kinds`.

	Defaults S
	Methods  map[string]M // Each with its default settings.
	Keys     []string     // Settings of S that name the problem. They are always columns of the records.

	Metrics   []record.Metric
	Artifacts []string // The names that Run may return.

	// Case names the data that the settings draw from, and nothing else: cells
	// with equal names get equal random streams. Nil means one case.
	Case func(S) string
	// Data lists every table, catalogue file or user's file that a cell reads.
	// They are fetched before the run and are part of the cache key. May be nil.
	Data func(S, M) []string
	// Cost guesses a cell's CPU seconds, to order experiments and to estimate
	// the time left. Nil means 1.
	Cost func(S, M) float64
	// Timed cells measure time. They run one at a time with every thread, draw
	// by draw so that methods interleave, and are never cached.
	Timed bool

	// Run computes one cell, from its arguments alone. An error or a panic is
	// recorded as a failed cell. Its threads come from ctx (see threads.For).
	Run func(ctx context.Context, cell Cell, settings S, method M) (Outcome, error)
}

// Outcome is what a cell measured.
type Outcome struct {
	Status    record.Status      // Empty means ok.
	Message   string             // Why it does not apply or did not converge.
	Metrics   map[string]float64 // Leave out those that have no value: NaN fails the cell.
	Texts     map[string]string  // The metrics that are text.
	Artifacts []record.Artifact  // Dropped unless Cell.KeepArtifacts.
}

// NotApplicable is the outcome of a method that cannot be used on a case.
func NotApplicable(why string) Outcome {
	return Outcome{Status: record.NotApplicable, Message: why}
}

// Cell gives a kind its random streams and its data.
type Cell struct {
	Seed          uint64
	Case          string // From Spec.Case.
	Draw          int    // From 0.
	KeepArtifacts bool   // When false, making artifacts is wasted work.
	Data          *datasets.Store
	Dir           string // The config's folder.
}

// Rand starts the stream for a purpose, such as "source rows". It depends only
// on the seed, case, draw and purpose, so all methods and sweep points share it.
func (c Cell) Rand(purpose string) *rand.Rand { return stream.New(c.Seed, c.Case, c.Draw, purpose) }

// Path returns a name from Spec.Data in the form that Data takes: a user's file
// is found relative to the config, and a catalogue name stays as it is.
func (c Cell) Path(name string) string { return locate(c.Dir, name) }

// Load returns a table named by Spec.Data. It is shared, and must not be changed.
func (c Cell) Load(ctx context.Context, name string) (*datasets.Table, error) {
	return c.Data.Load(ctx, c.Path(name))
}

// Kind is a Spec with its types erased, ready to be listed beside others.
type Kind struct {
	Name, Summary string
	Metrics       []record.Metric
	config.Spec

	artifacts []string
	timed     bool
	describe  func(config.Point) (caseName string, data []string, cost float64)
	run       func(context.Context, Cell, config.Point) (Outcome, error)
}

// Define makes a Kind. It panics on a Spec that contradicts itself.
func Define[S, M any](spec Spec[S, M]) *Kind {
	k := &Kind{
		Name: spec.Name, Summary: spec.Summary, Metrics: spec.Metrics, artifacts: spec.Artifacts, timed: spec.Timed,
		Spec: config.Spec{Settings: config.NewSchema(spec.Defaults), Methods: map[string]config.Schema{}, Columns: spec.Keys},
	}
	shared := k.Settings.Keys()
	for _, key := range spec.Keys {
		if !slices.Contains(shared, key) {
			panic(fmt.Sprintf("kind %s: the key %q is not a setting", k.Name, key))
		}
	}
	for _, m := range spec.Metrics {
		shared = append(shared, m.Name)
	}
	for name, method := range spec.Methods {
		k.Methods[name] = config.NewSchema(method)
		names := slices.Concat(shared, k.Methods[name].Keys())
		slices.Sort(names)
		for i := 1; i < len(names); i++ {
			if names[i] == names[i-1] {
				panic(fmt.Sprintf("kind %s, method %s: two settings or metrics are named %q", k.Name, name, names[i]))
			}
		}
	}
	k.describe = func(p config.Point) (caseName string, data []string, cost float64) {
		settings, method, cost := p.Settings.(S), p.Method.(M), 1.0
		if spec.Case != nil {
			caseName = spec.Case(settings)
		}
		if spec.Data != nil {
			data = spec.Data(settings, method)
		}
		if spec.Cost != nil {
			cost = max(spec.Cost(settings, method), 1e-6)
		}
		return caseName, data, cost
	}
	k.run = func(ctx context.Context, cell Cell, p config.Point) (Outcome, error) {
		return spec.Run(ctx, cell, p.Settings.(S), p.Method.(M))
	}
	return k
}
