package hda

import (
	"cmp"
	"context"

	"coot/internal/prep"
	"coot/solver/transfer"
)

// sphere tames large entries and makes inner products into correlations.
const sphere = "sqrt,unit-rows,center,unit-rows"

// docs/adaptation.md says how each default was chosen.
var methods = map[string]method{
	"knn":         knn{Normalize: sphere, Neighbours: 3},
	"cca":         cca{Normalize: sphere, Ridge: 0.1, Neighbours: 3},
	"kcca":        kcca{Normalize: sphere, Ridge: 0.01, Bandwidth: 2, Neighbours: 3},
	"egw":         egw{Normalize: sphere, Eps: 0.01, Penalty: 30, Classifier: "svm", MaxRounds: 100},
	"sgw":         sgw{Normalize: sphere, Eps: 0.014, Penalty: 30, Lambda: 0.003, Gamma: 0.003, Classifier: "svm", MaxRounds: 100},
	"target-only": targetOnly{},
	"coot":        coot{Normalize: "none", EpsSamples: 1, MaxRounds: 100},
	"coot-auto":   cootAuto{},
}

// coot is the paper's method.
type coot struct {
	Normalize   string  `toml:"normalize" help:"steps applied to each table, such as sqrt,zscore"`
	EpsSamples  float64 `toml:"eps_samples" min:"0" help:"entropic weight of the sample plan; 0 is exact"`
	EpsFeatures float64 `toml:"eps_features" min:"0" help:"likewise, for the feature plan"`
	MaxRounds   int     `toml:"max_rounds" min:"1" help:"rounds of block descent"`
}

func (m coot) Validate() error { return prep.CheckNames(m.Normalize) }
func (coot) seconds() float64  { return 0.6 }

func (m coot) predict(ctx context.Context, t task) (prediction, error) {
	t, err := t.normalized(m.Normalize)
	if err != nil {
		return prediction{}, err
	}
	return t.transfer(ctx, transfer.Options{Method: transfer.Paper,
		EpsSamples: cmp.Or(m.EpsSamples, transfer.Exact), EpsFeatures: m.EpsFeatures, MaxRounds: m.MaxRounds})
}

// cootAuto is what `coot transfer` does by default.
type cootAuto struct{}

func (cootAuto) seconds() float64 { return 0.2 }

func (cootAuto) predict(ctx context.Context, t task) (prediction, error) {
	return t.transfer(ctx, transfer.Options{Seed: t.seed})
}

func (t task) transfer(ctx context.Context, opt transfer.Options) (prediction, error) {
	res, err := transfer.Predict(ctx, transfer.Problem{X: t.x, Y: t.y, LabelsX: t.labelsX, LabelsY: t.labelsY}, opt)
	return prediction{res.Labels, res.Confidence, res.Status}, err
}
