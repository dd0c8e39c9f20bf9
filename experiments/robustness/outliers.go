package robustness

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"coot/experiments"
	"coot/internal/record"
)

type outlierSettings struct {
	Rows      int     `toml:"rows" min:"2" help:"rows of each matrix"`
	Cols      int     `toml:"cols" min:"1" help:"columns of each matrix"`
	Traits    int     `toml:"traits" min:"1" help:"hidden factors behind the columns"`
	Noise     float64 `toml:"noise" min:"0" help:"deviation of the noise on each matrix; clean entries have deviation 1"`
	Corrupted float64 `toml:"corrupted" min:"0" max:"1" help:"share of the second matrix's rows that are replaced"`
	Spread    float64 `toml:"spread" min:"0" help:"deviation of the entries that replace them"`
}

func (s outlierSettings) clean() int { return s.Rows - int(math.Round(s.Corrupted*float64(s.Rows))) }

func (s outlierSettings) Validate() error {
	if s.clean() == 0 {
		return fmt.Errorf("corrupted = %v leaves none of the %d rows to score", s.Corrupted, s.Rows)
	}
	return nil
}

// Outliers matches a matrix with a noisy shuffle of itself in which some rows are junk.
var Outliers = experiments.Define(experiments.Spec[outlierSettings, matcher]{
	Name:     "outliers",
	Summary:  "balanced and unbalanced COOT on generated matrices with corrupted rows",
	Defaults: outlierSettings{Rows: 60, Cols: 12, Traits: 4, Noise: 0.2, Corrupted: 0.1, Spread: 10},
	Methods:  map[string]matcher{"coot": balanced{}, "unbalanced": unbalanced{Rho: 1}},
	Keys:     []string{"spread", "corrupted"},
	Metrics: []record.Metric{
		{Name: "accuracy", Label: "Clean rows matched", Unit: "%", Better: record.Higher, Headline: true},
		{Name: "column_accuracy", Label: "Columns matched", Unit: "%", Better: record.Higher},
		{Name: "outlier_mass", Label: "Mass on corrupted rows", Unit: "%", Better: record.Lower},
		{Name: "precision", Label: "Precision", Better: record.Higher},
		{Name: "recall", Label: "Recall", Better: record.Higher},
	},
	Cost: func(s outlierSettings, _ matcher) float64 { return 0.2 + 3e-6*float64(s.Rows*s.Rows) },
	Run:  runOutliers,
})

func runOutliers(ctx context.Context, cell experiments.Cell, s outlierSettings, m matcher) (experiments.Outcome, error) {
	rng := cell.Rand("matrices")
	answers := respond(rng, gaussian(rng, s.Rows, s.Traits, 1), s.Cols)
	x, junk := measure(rng, answers, s.Noise), gaussian(rng, s.Rows, s.Cols, s.Spread)
	y, rows, cols := shuffle(rng, measure(rng, answers, s.Noise))
	corrupted := rows[s.clean():]
	for _, j := range corrupted {
		y.SetRow(j, junk.RawRowView(j))
	}
	res, err := m.match(ctx, x, y, cell.Rand("search").Uint64())
	if err != nil {
		return experiments.Outcome{}, err
	}
	_, received := res.Samples.Marginals()
	var wasted float64
	for _, j := range corrupted {
		wasted += received[j]
	}
	metrics := map[string]float64{
		"accuracy":        percentRight(res.Samples.Best(), rows, s.clean()),
		"column_accuracy": percentRight(res.Features.Best(), cols, s.Cols),
		"outlier_mass":    100 * wasted / floats.Sum(received),
	}
	if res.Kept != nil && len(corrupted) > 0 {
		var found detection
		found.add(res.Kept.RowsY, corrupted)
		found.scoreList(metrics)
	}
	return outcome(res, metrics), nil
}
