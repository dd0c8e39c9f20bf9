// Package search measures how often the solver's searches find the optimum, and
// how much noise an optimum withstands. All its problems are generated.
package search

import (
	"context"
	"fmt"
	"math"

	"coot/experiments"
	"coot/internal/prep"
	"coot/internal/record"
	"coot/solver"
)

type settings struct {
	Problem   string  `toml:"problem" oneof:"random,copy,halves,proof" help:"random: unrelated matrices, against enumeration; copy: a noisy shuffle; halves: two samples of one table; proof: unrelated matrices with no reference"`
	Rows      int     `toml:"rows" min:"2" help:"rows of each matrix"`
	Cols      int     `toml:"cols" min:"2" help:"columns of each matrix"`
	Noise     float64 `toml:"noise" min:"0" help:"deviation of the noise on a copy, whose entries have deviation 1"`
	Normalize string  `toml:"normalize" help:"steps applied to both matrices, as for coot solve"`
	Factors   int     `toml:"factors" min:"1" help:"latent factors behind the table that is halved"`
}

func (s settings) Validate() error {
	const most = 8
	if s.Problem == "random" && s.Cols > most {
		return fmt.Errorf("the problem \"random\" enumerates the columns' permutations, so cols may be at most %d", most)
	}
	return prep.CheckNames(s.Normalize)
}

type method interface{ options() solver.Options }

type (
	bcd  struct{}
	auto struct {
		Effort float64 `toml:"effort" above:"0" help:"scales the work allowed beyond the first descent"`
	}
	exact struct{}
)

func (bcd) options() solver.Options    { return solver.Options{Search: solver.BCD} }
func (m auto) options() solver.Options { return solver.Options{Effort: m.Effort} }
func (exact) options() solver.Options  { return solver.Options{Search: solver.Exact} }

// Kind compares the searches on problems whose answer is known.
var Kind = experiments.Define(experiments.Spec[settings, method]{
	Name:     "search",
	Summary:  "how often each search finds the optimum of a generated problem",
	Defaults: settings{Problem: "copy", Rows: 60, Cols: 12, Noise: 0.3, Normalize: "none", Factors: 3},
	Methods:  map[string]method{"bcd": bcd{}, "auto": auto{Effort: 1}, "exact": exact{}},
	Keys:     []string{"problem", "rows", "cols"},
	Metrics: []record.Metric{
		{Name: "success", Label: "Solved", Unit: "%", Better: record.Higher, Headline: true},
		{Name: "value", Label: "Value", Better: record.Lower},
		{Name: "excess", Label: "Value above the reference", Unit: "%", Better: record.Lower},
		{Name: "proven", Label: "Proven optimal", Unit: "%", Better: record.Higher},
		{Name: "gap", Label: "Value less lower bound", Better: record.Lower},
	},
	Case: func(s settings) string { return fmt.Sprint(s.Problem, " ", s.Rows, "×", s.Cols, " ", s.Normalize) },
	Cost: func(s settings, m method) float64 {
		if s.Problem == "random" || m == (bcd{}) {
			return 0.01
		}
		return 0.8
	},
	Run: runSearch,
})

func runSearch(ctx context.Context, cell experiments.Cell, s settings, m method) (experiments.Outcome, error) {
	t, err := newTrial(ctx, cell.Rand("matrices"), s)
	if err != nil {
		return experiments.Outcome{}, err
	}
	opt := m.options()
	opt.Seed = cell.Rand("search").Uint64()
	res, err := solver.Solve(ctx, t.Problem, opt)
	if err != nil {
		return experiments.Outcome{}, err
	}
	metrics := map[string]float64{"value": res.Value, "proven": percent(res.Optimal), "gap": res.Gap()}
	if t.solved != nil {
		metrics["success"] = percent(t.solved(res))
	}
	if t.reference > 0 {
		// Rounded, so that equal values reached by different sums show as equal.
		metrics["excess"] = math.Round(1e9*(res.Value/t.reference-1))/1e7 + 0
	}
	out := experiments.Outcome{Metrics: metrics}
	if res.Status != solver.Converged {
		out.Status, out.Message = record.NotConverged, res.Status.String()
	}
	return out, nil
}

func percent(yes bool) float64 {
	if yes {
		return 100
	}
	return 0
}
