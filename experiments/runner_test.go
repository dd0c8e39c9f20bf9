package experiments

import (
	"context"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"coot/datasets"
	"coot/internal/record"
)

type testSettings struct {
	Set  string `toml:"set"`
	Step int    `toml:"step"`
	File string `toml:"file"`
}

// rig runs a kind whose one metric is whatever measure returns.
type rig struct {
	*Runner
	t       *testing.T
	calls   atomic.Int64
	measure func(Cell) float64
}

func newRig(t *testing.T) *rig {
	dir := t.TempDir()
	store, err := datasets.NewStore(dir, dir)
	if err != nil {
		t.Fatal(err)
	}
	return &rig{
		Runner: &Runner{Data: store, CacheDir: dir, Build: Build{Code: "one"}, Log: io.Discard}, t: t,
		measure: func(c Cell) float64 { return c.Rand("x").Float64() },
	}
}

func (r *rig) plan(text string) *Plan {
	kind := Define(Spec[testSettings, any]{
		Name: "k", Methods: map[string]any{"a": struct{}{}, "b": struct{}{}}, Metrics: []record.Metric{{Name: "x"}},
		Case: func(s testSettings) string { return s.Set },
		Data: func(s testSettings, _ any) []string { return strings.Fields(s.File) },
		Run: func(_ context.Context, c Cell, _ testSettings, _ any) (Outcome, error) {
			r.calls.Add(1)
			return Outcome{Metrics: map[string]float64{"x": r.measure(c)}}, nil
		},
	})
	source := Source{Path: filepath.Join(r.CacheDir, "e.toml"), Content: []byte("kind = 'k'\n" + text)}
	plans, err := Prepare([]*Kind{kind}, []Source{source}, Overrides{})
	r.must(err)
	r.must(r.Identify(plans))
	return plans[0]
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// run runs p and requires that many cells to be computed.
func (r *rig) run(p *Plan, computed int64) []record.Record {
	r.t.Helper()
	r.calls.Store(0)
	e, err := r.Run(r.t.Context(), p)
	r.must(err)
	if got := r.calls.Load(); got != computed {
		r.t.Errorf("computed %d cells, want %d", got, computed)
	}
	return e.Records
}

func (r *rig) explains(p *Plan, want string) {
	r.t.Helper()
	var out strings.Builder
	if r.Explain(&out, p, r.CacheDir); !strings.Contains(out.String(), want) {
		r.t.Errorf("no %q in\n%s", want, &out)
	}
}

func TestStreamsDependOnCaseAndDrawAlone(t *testing.T) {
	r := newRig(t)
	owners := map[float64]string{}
	for _, rec := range r.run(r.plan("draws = 3\nsweep = {set=['p','q'], step=[1,2]}"), 24) {
		id, x := rec.ID([]string{"set", "draw"}), rec.Metrics["x"]
		if owner, ok := owners[x]; ok && owner != id {
			t.Errorf("%q and %q share a stream", owner, id)
		}
		owners[x] = id
	}
	if len(owners) != 6 {
		t.Errorf("%d streams for 2 cases and 3 draws", len(owners))
	}
}

func TestOtherCodeOrADamagedEntryIsNeverServed(t *testing.T) {
	r := newRig(t)
	p := r.plan("")
	r.run(p, 2)
	r.run(p, 0)

	entries, _ := filepath.Glob(filepath.Join(r.CacheDir, "cells", "*", "*"))
	content, err := os.ReadFile(entries[0])
	r.must(err)
	content[len(content)-3] ^= 1
	r.must(os.WriteFile(entries[0], content, 0o644))
	r.explains(p, "damaged")
	r.run(p, 1)

	r.Build.Code = "two"
	r.explains(p, "code changed")
	r.run(p, 2)
}

func TestNaNFailsTheCell(t *testing.T) {
	r := newRig(t)
	r.measure = func(Cell) float64 { return math.NaN() }
	if got := r.run(r.plan(""), 2)[0]; got.Status != record.Failed {
		t.Errorf("got %+v", got)
	}
}

func TestAFileEditedDuringTheRunStopsIt(t *testing.T) {
	r := newRig(t)
	path := filepath.Join(r.CacheDir, "x.csv")
	r.must(os.WriteFile(path, []byte("1"), 0o644))
	p := r.plan("file = 'x.csv'")
	r.must(os.WriteFile(path, []byte("22"), 0o644))
	if _, err := r.Run(t.Context(), p); err == nil || !strings.Contains(err.Error(), "changed during the run") {
		t.Errorf("got %v", err)
	}
	r.explains(p, "0 cached")
}

func TestMergeRefusesMixedBuilds(t *testing.T) {
	r := newRig(t)
	shards, err := r.Shards(r.plan(""), t.TempDir())
	r.must(err)
	for i, code := range []string{"one", "two"} {
		r.Build.Code = code
		_, err := shards.Run(t.Context(), Shard{i + 1, 2})
		r.must(err)
	}
	if _, err := shards.Merge(0); err == nil || !strings.Contains(err.Error(), "made shards 1/2 (code one") {
		t.Errorf("got %v", err)
	}
	if shards.Finished(Shard{1, 2}) || !shards.Finished(Shard{2, 2}) {
		t.Error("only the shard from other code should be submitted again")
	}
}
