// Package hda is the paper's experiment in heterogeneous domain adaptation: it
// predicts the classes of a target table from a labelled source with other
// columns and a few target labels, and scores the rows whose labels were hidden.
package hda

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/mat"

	"coot/datasets"
	"coot/experiments"
	"coot/internal/prep"
	"coot/internal/record"
	"coot/solver"
)

type settings struct {
	Source         string  `toml:"source" help:"a named table, or a file with one sample per row"`
	Target         string  `toml:"target" help:"likewise, for the side whose labels are predicted"`
	SourceLabels   string  `toml:"source_labels" help:"a file of labels, if the source is a file"`
	TargetLabels   string  `toml:"target_labels" help:"likewise, for the target; methods see only labels_per_class of them"`
	PerClass       int     `toml:"per_class" min:"1" help:"rows drawn from each class on each side, or all that it has"`
	SourcePerClass int     `toml:"source_per_class" min:"0" help:"the same for the source alone; 0 means per_class"`
	LabelsPerClass int     `toml:"labels_per_class" min:"0" help:"target rows of each class whose label is given"`
	Skewed         string  `toml:"skewed" oneof:"none,source,target,alike,unlike" help:"where class sizes are unequal; alike and unlike skew both sides, in the same or in unrelated orders"`
	SkewRatio      float64 `toml:"skew_ratio" min:"1" help:"on a skewed side, per_class over the size of the smallest class"`
	RMS            float64 `toml:"rms" min:"0" help:"scale each drawn table by one factor to this root mean square; 0 leaves it"`
}

func (s settings) Validate() error {
	return cmp.Or(datasets.CheckName(s.Source), datasets.CheckName(s.Target))
}

// A task is all that a method sees of a draw. The hidden labels are not in it.
type task struct {
	x, y             *mat.Dense
	labelsX, labelsY []int // A class below classes, or datasets.Unknown in labelsY.
	classes          int
	seed             uint64
}

// labelled lists the target rows whose label is given.
func (t task) labelled() (rows []int) {
	for j, label := range t.labelsY {
		if label != datasets.Unknown {
			rows = append(rows, j)
		}
	}
	return rows
}

// normalized applies the steps of prep.Normalize to both tables.
func (t task) normalized(steps string) (task, error) {
	var errX, errY error
	t.x, errX = prep.Normalize(t.x, steps)
	t.y, errY = prep.Normalize(t.y, steps)
	return t, cmp.Or(errX, errY)
}

type prediction struct {
	labels     []int
	confidence []float64 // Nil if the method has none.
	status     solver.Status
}

type method interface {
	predict(context.Context, task) (prediction, error)
	seconds() float64 // Rough CPU time on 200 rows a side.
}

var errNeedsLabels = errors.New("it needs labelled target rows")

// Kind describes the experiment to the pipeline.
var Kind = experiments.Define(experiments.Spec[settings, method]{
	Name:    "hda",
	Summary: "Predict a table's labels from a labelled table with other columns",
	Defaults: settings{Source: "generated/a4096", Target: "generated/b1024",
		PerClass: 20, LabelsPerClass: 3, Skewed: "none", SkewRatio: 4},
	Methods: methods,
	Keys:    []string{"source", "target", "labels_per_class"},
	Metrics: []record.Metric{
		{Name: "accuracy", Label: "Accuracy", Unit: "%", Better: record.Higher, Headline: true},
		{Name: "confidence", Label: "Mean confidence", Unit: "%"},
	},
	Case: func(s settings) string { return s.Source + "→" + s.Target },
	Data: func(s settings, _ method) []string {
		return slices.DeleteFunc([]string{s.Source, s.Target, s.SourceLabels, s.TargetLabels}, func(name string) bool { return name == "" })
	},
	Cost: func(s settings, m method) float64 { return m.seconds() * float64(s.PerClass) / 20 },
	Run:  run,
})

func run(ctx context.Context, cell experiments.Cell, s settings, m method) (experiments.Outcome, error) {
	source, target, err := loadSides(ctx, cell, s)
	if err != nil {
		return experiments.Outcome{}, err
	}
	t, truth := draw(cell, s, source, target)
	if len(t.labelled()) == len(truth) {
		return experiments.NotApplicable("every target row has its label, so none is left to score"), nil
	}
	p, err := m.predict(ctx, t)
	if errors.Is(err, errNeedsLabels) {
		return experiments.NotApplicable(err.Error()), nil
	} else if err != nil {
		return experiments.Outcome{}, err
	}
	out := experiments.Outcome{Metrics: score(p, t.labelsY, truth)}
	if p.status != solver.Converged {
		out.Status, out.Message = record.NotConverged, p.status.String()
	}
	return out, nil
}

// score averages over the rows whose label was hidden.
func score(p prediction, given, truth []int) map[string]float64 {
	var hidden, right, confidence float64
	for j, label := range truth {
		if given[j] != datasets.Unknown {
			continue
		}
		hidden++
		if p.labels[j] == label {
			right++
		}
		if p.confidence != nil {
			confidence += p.confidence[j]
		}
	}
	metrics := map[string]float64{"accuracy": 100 * right / hidden}
	if p.confidence != nil {
		metrics["confidence"] = 100 * confidence / hidden
	}
	return metrics
}
