// Package digits is the paper's MNIST/USPS experiment: it matches two sets of
// images of different sizes without their labels, and scores the share of the
// sample plan that joins equal labels.
package digits

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"coot/datasets"
	"coot/experiments"
	"coot/internal/record"
	"coot/solver"
	"coot/solver/ot"
)

type settings struct {
	Source       string `toml:"source" help:"a named table, or a file with one image per row"`
	Target       string `toml:"target" help:"likewise, for the other side"`
	SourceLabels string `toml:"source_labels" help:"a file of labels, if the source is a file; used only to draw and to score"`
	TargetLabels string `toml:"target_labels" help:"likewise, for the target"`
	PerClass     int    `toml:"per_class" min:"1" help:"images drawn from each class on each side"`
	PixelWeights string `toml:"pixel_weights" oneof:"ink,uniform" help:"ink weighs a pixel by its sum over the images"`
}

func (s settings) Validate() error {
	return cmp.Or(datasets.CheckName(s.Source), datasets.CheckName(s.Target))
}

var artifactNames = []string{"examples", "samples", "confusion", "grid", "colours", "to_target", "to_source", "value"}

var paper = descent{MaxRounds: 100, Tol: 1e-7}

// Kind describes the experiment to the pipeline.
var Kind = experiments.Define(experiments.Spec[settings, method]{
	Name:     "digits",
	Summary:  "Match two sets of images of different sizes, as the paper does MNIST and USPS",
	Defaults: settings{Source: "mnist", Target: "usps", PerClass: 300, PixelWeights: "ink"},
	Methods: map[string]method{
		"coot":          paper,
		"coot-entropic": descent{EpsFeatures: 0.005, MaxRounds: paper.MaxRounds, Tol: paper.Tol},
		"coot-auto":     search{paper},
		"gw":            gromov{MaxRounds: 100},
	},
	Metrics: []record.Metric{
		{Name: "within_class", Label: "Mass within class", Unit: "%", Better: record.Higher, Headline: true},
		{Name: "value", Label: "Transport cost", Better: record.Lower, Headline: true},
		{Name: "layout", Label: "Correlation of pixel positions", Better: record.Higher},
		{Name: "rounds", Label: "Rounds"},
	},
	Artifacts: artifactNames,
	Case:      func(s settings) string { return s.Source + "→" + s.Target },
	Data:      dataNames,
	Cost: func(s settings, m method) float64 {
		return m.effort() * float64(s.PerClass) * float64(s.PerClass) / 15000
	},
	Run: run,
})

func dataNames(s settings, _ method) []string {
	names := []string{s.Source, s.Target}
	for _, file := range []string{s.SourceLabels, s.TargetLabels} {
		if file != "" {
			names = append(names, file)
		}
	}
	return names
}

// side is one draw of images.
type side struct {
	*datasets.Table
	name    string
	weights []float64 // Of the pixels; nil means uniform.
}

func run(ctx context.Context, cell experiments.Cell, s settings, m method) (experiments.Outcome, error) {
	source, target, err := drawSides(ctx, cell, s)
	if err != nil {
		return experiments.Outcome{}, err
	}
	p := solver.Problem{X: source.X, Y: target.X, ColWeightsX: source.weights, ColWeightsY: target.weights}
	res, err := m.match(ctx, p, cell.Rand("search").Uint64())
	if err != nil {
		return experiments.Outcome{}, err
	}
	flow := classFlow(res.Samples, source, target)
	out := experiments.Outcome{Metrics: map[string]float64{
		"within_class": 100 * mat.Trace(flow), "value": res.Terms.Transport, "rounds": float64(res.Rounds)}}
	if source.width() > 0 && target.width() > 0 {
		if kept := layout(res.Features, source.width(), target.width()); !math.IsNaN(kept) {
			out.Metrics["layout"] = kept
		}
	}
	if res.Status != solver.Converged {
		out.Status, out.Message = record.NotConverged, res.Status.String()
	}
	if cell.KeepArtifacts {
		out.Artifacts = append(planArtifacts(res, flow, source, target), pictureArtifacts(res.Features, source, target)...)
	}
	return out, nil
}

func drawSides(ctx context.Context, cell experiments.Cell, s settings) (source, target side, err error) {
	x, errX := load(ctx, cell, s.Source, s.SourceLabels)
	y, errY := load(ctx, cell, s.Target, s.TargetLabels)
	if err = cmp.Or(errX, errY); err != nil {
		return source, target, err
	}
	if y, err = y.WithClassesOf(x); err != nil {
		return source, target, err
	}
	source = side{Table: x.Draw(cell.Rand("source rows"), s.PerClass), name: s.Source}
	target = side{Table: y.Draw(cell.Rand("target rows"), s.PerClass), name: s.Target}
	if s.PixelWeights == "ink" {
		err = cmp.Or(source.weighByInk(), target.weighByInk())
	}
	return source, target, err
}

func load(ctx context.Context, cell experiments.Cell, name, labels string) (*datasets.Table, error) {
	if labels != "" {
		labels = cell.Path(labels)
	}
	table, err := cell.Data.LoadLabelled(ctx, cell.Path(name), labels)
	if err == nil && table.Classes == 0 {
		return nil, fmt.Errorf("%s has no labels to score by; set source_labels or target_labels", name)
	}
	return table, err
}

func (s *side) weighByInk() error {
	if mat.Min(s.X) < 0 {
		return fmt.Errorf(`%s has negative pixels, which have no weight in ink; set pixel_weights = "uniform"`, s.name)
	}
	images, pixels := s.X.Dims()
	s.weights = make([]float64, pixels)
	for i := range images {
		floats.Add(s.weights, s.X.RawRowView(i))
	}
	return nil
}

// classFlow returns the mass that goes from each source class to each target class.
func classFlow(samples ot.Plan, source, target side) *mat.Dense {
	classes := max(source.Classes, target.Classes)
	flow := mat.NewDense(classes, classes, nil)
	for e := range samples.All() {
		flow.RawRowView(source.Labels[e.Row])[target.Labels[e.Col]] += e.Mass
	}
	return flow
}
