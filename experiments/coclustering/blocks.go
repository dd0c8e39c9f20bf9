package coclustering

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"coot/datasets"
	"coot/experiments"
	"coot/internal/record"
)

type blockSettings struct {
	Dataset    string  `toml:"dataset" oneof:"D1,D2,D3,D4" help:"the paper's block model"`
	Noise      float64 `toml:"noise" min:"0" help:"a factor on the standard deviation of the noise"`
	SD         float64 `toml:"sd" min:"0" help:"replaces the model's own standard deviation, unless 0"`
	SameMatrix bool    `toml:"same_matrix" help:"every draw uses the first draw's matrix, so only the method's start varies"`
}

// Blocks is the kind that scores both axes on generated block models.
var Blocks = experiments.Define(experiments.Spec[blockSettings, method]{
	Name:     "coclustering",
	Summary:  "co-clustering of the generated block models D1 to D4",
	Defaults: blockSettings{Dataset: "D1", Noise: 1},
	Methods:  methods(),
	Keys:     []string{"dataset", "noise"},
	Metrics: slices.Concat([]record.Metric{
		{Name: "error", Label: "Co-clustering error", Better: record.Lower, Headline: true},
		{Name: "purity_error", Label: "Purity error", Better: record.Lower},
		{Name: "squared_error", Label: "Squared error about the block means", Better: record.Lower},
	}, cootMetrics),
	Case: func(s blockSettings) string { return s.Dataset },
	Cost: func(_ blockSettings, m method) float64 { return m.seconds() },
	Run:  runBlocks,
})

func runBlocks(ctx context.Context, cell experiments.Cell, s blockSettings, m method) (experiments.Outcome, error) {
	model, _ := datasets.PaperBlocks(s.Dataset)
	model.SD = s.Noise * cmp.Or(s.SD, model.SD)
	source := cell
	if s.SameMatrix {
		source.Draw = 0
	}
	x, rowClasses, colClasses := model.Generate(source.Rand("matrix"))
	t := task{x: x, k: len(model.RowShares), m: len(model.ColShares), rng: cell.Rand("method")}
	a, err := m.fit(ctx, t)
	if err != nil {
		return experiments.Outcome{}, err
	}
	rows, errRows := score(ctx, a.rows, rowClasses, t.k)
	cols, errCols := score(ctx, a.cols, colClasses, t.m)
	o := a.outcome()
	o.Metrics["error"], o.Metrics["purity_error"] = combine(rows.matched, cols.matched), combine(rows.purity, cols.purity)
	o.Metrics["squared_error"] = summarise(ctx, t, a).squaredError(x)
	return o, errors.Join(errRows, errCols)
}
