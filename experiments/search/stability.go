package search

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"coot/experiments"
	"coot/internal/record"
	"coot/solver"
	"coot/solver/audit"
	"coot/solver/ot"
)

type stabilitySettings struct {
	Pair   string  `toml:"pair" oneof:"copy,unrelated,communities" help:"copy: a noisy shuffle; unrelated: independent matrices; communities: two blocks of ones, with noise on both sides"`
	Rows   int     `toml:"rows" min:"2" max:"30" help:"rows of each matrix"`
	Cols   int     `toml:"cols" min:"2" max:"8" help:"columns of each matrix"`
	Blur   float64 `toml:"blur" above:"0" help:"deviation of the noise that sets a copy or the communities apart"`
	Ratio  float64 `toml:"ratio" min:"0" help:"root mean square of the added noise, over the certified radius"`
	Trials int     `toml:"trials" min:"1" help:"random noises tried on each pair"`
}

// A direction proposes noises for X, of any size.
type direction interface {
	noises(cell experiments.Cell, s stabilitySettings, p solver.Problem, best solver.Result, rival *audit.Rival) []*mat.Dense
}

type (
	random struct{}
	aimed  struct{}
)

func (random) noises(cell experiments.Cell, s stabilitySettings, _ solver.Problem, _ solver.Result, _ *audit.Rival) (all []*mat.Dense) {
	rng := cell.Rand("noise")
	for range s.Trials {
		all = append(all, gaussian(rng, s.Rows, s.Cols))
	}
	return all
}

// noises points from Y as the best pair arranges it to Y as the second best does.
func (aimed) noises(_ experiments.Cell, _ stabilitySettings, p solver.Problem, best solver.Result, rival *audit.Rival) []*mat.Dense {
	arranged := func(samples, features ot.Plan) *mat.Dense {
		y := mat.DenseCopyOf(p.Y)
		y.PermuteRows(samples.Best(), false)
		y.PermuteCols(features.Best(), false)
		return y
	}
	return []*mat.Dense{added(arranged(rival.Samples, rival.Features), -1, arranged(best.Samples, best.Features))}
}

// StabilityKind solves exactly before and after adding noise of a multiple of the certified radius.
var StabilityKind = experiments.Define(experiments.Spec[stabilitySettings, direction]{
	Name:     "stability",
	Summary:  "how often the exact optimum survives noise, against its certified radius",
	Defaults: stabilitySettings{Pair: "copy", Rows: 12, Cols: 6, Blur: 0.1, Ratio: 1, Trials: 10},
	Methods:  map[string]direction{"random": random{}, "aimed": aimed{}},
	Keys:     []string{"pair", "ratio"},
	Metrics: []record.Metric{
		{Name: "survival", Label: "Optimum survives", Unit: "%", Headline: true},
		{Name: "matches_kept", Label: "Row matches kept", Unit: "%", Better: record.Higher},
		{Name: "radius", Label: "Certified radius", Better: record.Higher},
		{Name: "margin", Label: "Second best less best", Better: record.Higher},
		{Name: "unique", Label: "One optimal pair", Unit: "%", Better: record.Higher},
	},
	Case: func(s stabilitySettings) string { return fmt.Sprint(s.Pair, " ", s.Rows, "×", s.Cols) },
	Cost: func(s stabilitySettings, _ direction) float64 { return 1e-3 * float64(s.Trials) },
	Run:  runStability,
})

func stabilityProblem(cell experiments.Cell, s stabilitySettings) solver.Problem {
	rng := cell.Rand("matrices")
	x, y := gaussian(rng, s.Rows, s.Cols), gaussian(rng, s.Rows, s.Cols)
	switch s.Pair {
	case "copy":
		y = added(x, s.Blur, y)
	case "communities":
		var blocks mat.Dense
		blocks.Apply(func(i, k int, _ float64) float64 { return percent(2*i/s.Rows == 2*k/s.Cols) / 100 }, x)
		x, y = added(&blocks, s.Blur, x), added(&blocks, s.Blur, y)
	}
	y, _ = shuffled(rng, y)
	return solver.Problem{X: x, Y: y}
}

func runStability(ctx context.Context, cell experiments.Cell, s stabilitySettings, m direction) (experiments.Outcome, error) {
	p, opt := stabilityProblem(cell, s), solver.Options{Search: solver.Exact}
	best, err := solver.Solve(ctx, p, opt)
	if err != nil {
		return experiments.Outcome{}, err
	}
	report, err := audit.Certify(ctx, p, best)
	if err != nil {
		return experiments.Outcome{}, err
	}
	if report.NoiseRadius == nil || report.OptimalPairs == nil {
		return experiments.NotApplicable("the exact search did not finish"), nil
	}
	metrics := map[string]float64{"radius": *report.NoiseRadius, "margin": *report.SecondBest - report.Best,
		"unique": percent(report.OptimalPairs.BitLen() == 1)}
	noises, x := m.noises(cell, s, p, best, report.Rival), p.X
	var survived, kept float64
	for _, noise := range noises {
		rms := mat.Norm(noise, 2) / math.Sqrt(float64(s.Rows*s.Cols))
		p.X = added(x, s.Ratio**report.NoiseRadius/rms, noise)
		res, err := solver.Solve(ctx, p, opt)
		if err != nil {
			return experiments.Outcome{}, err
		}
		survived += percent(res.Samples.Same(best.Samples) && res.Features.Same(best.Features))
		kept += 100 * (1 - res.Samples.Distance(best.Samples)/2)
	}
	metrics["survival"], metrics["matches_kept"] = survived/float64(len(noises)), kept/float64(len(noises))
	return experiments.Outcome{Metrics: metrics}, nil
}
