package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"coot/experiments"
	"coot/internal/record"
)

// The toy kind exists only in the test binary. Its cells are tiny, and fail,
// panic or hang on request.
func init() { kinds = append(kinds, toyKind("toy", false), toyKind("toy-timed", true)) }

type toySettings struct {
	Shape string `toml:"shape" help:"names the case"`
	Size  int    `toml:"size" min:"0"`
	File  string `toml:"file" help:"a table whose first entry is added"`
	Noise struct {
		SD float64 `toml:"sd" min:"0"`
	} `toml:"noise"`
}

type toyMethod interface {
	score(x float64) experiments.Outcome
}

type toyScale struct {
	Factor float64 `toml:"factor" above:"0"`
}

func (m toyScale) score(x float64) experiments.Outcome {
	return experiments.Outcome{Metrics: map[string]float64{"score": m.Factor * x}}
}

type toyPicky struct{}

func (toyPicky) score(x float64) experiments.Outcome {
	if x < 2 {
		return experiments.NotApplicable("too small")
	}
	return experiments.Outcome{Status: record.NotConverged, Metrics: map[string]float64{"score": x}}
}

func toyKind(name string, timed bool) *experiments.Kind {
	defaults := toySettings{Shape: "round", Size: 1}
	defaults.Noise.SD = 0.1
	return experiments.Define(experiments.Spec[toySettings, toyMethod]{
		Name: name, Summary: "tiny cells for tests", Defaults: defaults, Keys: []string{"size"}, Timed: timed,
		Methods:   map[string]toyMethod{"scale": toyScale{Factor: 1}, "picky": toyPicky{}},
		Metrics:   []record.Metric{{Name: "score", Label: "Score", Better: record.Higher}},
		Artifacts: []string{"trace"},
		Case:      func(s toySettings) string { return s.Shape },
		Data:      func(s toySettings, _ toyMethod) []string { return strings.Fields(s.File) },
		Cost:      func(s toySettings, _ toyMethod) float64 { return float64(s.Size) },
		Run:       runToy,
	})
}

func runToy(ctx context.Context, cell experiments.Cell, s toySettings, m toyMethod) (experiments.Outcome, error) {
	x := float64(s.Size) + s.Noise.SD*cell.Rand("noise").Float64()
	switch fmt.Sprint(cell.Draw) {
	case os.Getenv("TOY_FAIL"):
		return experiments.Outcome{}, errors.New("told to fail")
	case os.Getenv("TOY_PANIC"):
		panic("told to panic")
	case os.Getenv("TOY_HANG"):
		if err := os.WriteFile("hanging", nil, 0o644); err != nil {
			return experiments.Outcome{}, err
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Minute):
		}
		x = -1 // Like a solver that hands back unfinished work.
	}
	if s.File != "" {
		table, err := cell.Load(ctx, s.File)
		if err != nil {
			return experiments.Outcome{}, err
		}
		x += table.X.At(0, 0)
	}
	o := m.score(x)
	o.Artifacts = []record.Artifact{{Name: "trace", Trace: &record.Trace{Y: []float64{0, x}}}}
	return o, nil
}
