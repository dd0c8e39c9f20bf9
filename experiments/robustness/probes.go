package robustness

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"coot/experiments"
	"coot/internal/record"
	"coot/solver"
)

type probeSettings struct {
	Rows      int     `toml:"rows" min:"2" help:"subjects, who answer on both sides"`
	Shared    int     `toml:"shared" min:"1" help:"probes that both matrices have"`
	Own       int     `toml:"own" min:"1" help:"probes that each matrix has to itself"`
	Traits    int     `toml:"traits" min:"1" help:"hidden factors behind the probes"`
	Noise     float64 `toml:"noise" min:"0" help:"deviation of the noise on each matrix; clean entries have deviation 1"`
	OwnProbes string  `toml:"own_probes" oneof:"related,unrelated" help:"whether one-sided probes measure the same traits as the shared ones"`
}

// Probes asks whether the columns left unmatched are those that only one matrix has.
var Probes = experiments.Define(experiments.Spec[probeSettings, matcher]{
	Name:     "unmatched-probes",
	Summary:  "which columns unbalanced COOT leaves unmatched when each generated matrix has some of its own",
	Defaults: probeSettings{Rows: 80, Shared: 20, Own: 5, Traits: 4, Noise: 0.2, OwnProbes: "related"},
	Methods:  map[string]matcher{"unbalanced": unbalanced{Rho: 0.1}},
	Keys:     []string{"own_probes", "noise"},
	Metrics: []record.Metric{
		{Name: "auc", Label: "AUC", Better: record.Higher, Headline: true},
		{Name: "precision", Label: "Precision", Better: record.Higher, Headline: true},
		{Name: "recall", Label: "Recall", Better: record.Higher, Headline: true},
		{Name: "exactly", Label: "Exactly the one-sided probes", Unit: "%", Better: record.Higher},
		{Name: "accuracy", Label: "Shared probes matched", Unit: "%", Better: record.Higher},
	},
	Cost: func(s probeSettings, _ matcher) float64 { return 0.2 + 3e-6*float64(s.Rows*s.Rows) },
	Run:  runProbes,
})

// side appends probes of its own to the shared ones, then measures and shuffles.
func (s probeSettings) side(rng *rand.Rand, traits, shared *mat.Dense) (x *mat.Dense, cols []int) {
	if other := gaussian(rng, s.Rows, s.Traits, 1); s.OwnProbes == "unrelated" {
		traits = other
	}
	var all mat.Dense
	all.Augment(shared, respond(rng, traits, s.Own))
	x, _, cols = shuffle(rng, measure(rng, &all, s.Noise))
	return x, cols
}

func runProbes(ctx context.Context, cell experiments.Cell, s probeSettings, m matcher) (experiments.Outcome, error) {
	rng := cell.Rand("matrices")
	traits := gaussian(rng, s.Rows, s.Traits, 1)
	shared := respond(rng, traits, s.Shared)
	x, colsX := s.side(rng, traits, shared)
	y, colsY := s.side(rng, traits, shared)
	res, err := m.match(ctx, x, y, cell.Rand("search").Uint64())
	if err != nil {
		return experiments.Outcome{}, err
	}
	var found detection
	found.add(res.Kept.ColsX, colsX[s.Shared:])
	found.add(res.Kept.ColsY, colsY[s.Shared:])
	metrics, best, partners := found.metrics(), res.Features.Best(), make([]int, s.Shared)
	for k := range partners {
		partners[k] = best[colsX[k]]
	}
	metrics["accuracy"] = percentRight(partners, colsY, s.Shared)
	return outcome(res, metrics), nil
}

// detection scores the rows or columns left unmatched as a guess at those that have no partner.
type detection struct {
	own, shared   []float64 // The share that each keeps.
	flagged, hits int
}

func (d *detection) add(kept solver.Marginal, own []int) {
	d.flagged += len(kept.Unmatched)
	for k, share := range kept.Share {
		if !slices.Contains(own, k) {
			d.shared = append(d.shared, share)
			continue
		}
		if d.own = append(d.own, share); slices.Contains(kept.Unmatched, k) {
			d.hits++
		}
	}
}

func (d *detection) metrics() map[string]float64 {
	// The AUC is the chance that a one-sided probe keeps less than a shared one; a tie counts half.
	var halves int
	for _, own := range d.own {
		for _, shared := range d.shared {
			halves += 1 + cmp.Compare(shared, own)
		}
	}
	metrics := map[string]float64{
		"auc":     float64(halves) / float64(2*len(d.own)*len(d.shared)),
		"exactly": 0,
	}
	d.scoreList(metrics)
	if d.hits == d.flagged && d.hits == len(d.own) {
		metrics["exactly"] = 100
	}
	return metrics
}

// scoreList adds the recall and, unless the list is empty, the precision.
func (d *detection) scoreList(metrics map[string]float64) {
	metrics["recall"] = float64(d.hits) / float64(len(d.own))
	if d.flagged > 0 {
		metrics["precision"] = float64(d.hits) / float64(d.flagged)
	}
}
