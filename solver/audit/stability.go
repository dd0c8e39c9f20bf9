package audit

import (
	"cmp"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"coot/internal/stream"
	"coot/solver"
	"coot/solver/ot"
)

const (
	noiseShare  = 0.05 // Of a typical column's deviation.
	trialEffort = 0.02 // Trials start from the answer, so they need little search.

	fewestTrials, mostTrials = 5, 40
	trialsBudget             = 2e10 // In units of size.
)

// shake solves the problem again under noise, and looks for rivals on the way.
func (a *auditor) shake(report *Report) error {
	x, y := sides(a.matched())
	tallies := [2]*tally{newTally(a.res.Samples, x.rows), newTally(a.res.Features, x.cols)}
	if err := a.tryExchanges(tallies); err != nil {
		return err
	}
	mx, my := x.moments(), y.moments()
	// The narrower matrix sets the noise, which would otherwise drown it.
	noise := noiseShare * cmp.Or(min(mx.typical, my.typical), mx.typical, my.typical, mx.deviation, my.deviation, math.Hypot(mx.mean, my.mean), 1)
	trials := int(min(max(trialsBudget/a.size(), fewestTrials), mostTrials))
	rival := a.rival
	err := a.repeat(trials, func(trial int) (solver.Result, error) {
		p, rng := a.p, stream.New(a.opt.Seed, "noise", trial)
		p.X, p.Y = x.noisy(rng, noise, p.Loss, mx), y.noisy(rng, noise, p.Loss, my)
		return a.solveAgain(p, rng.Uint64(), rival)
	}, func(res solver.Result) error {
		tallies[solver.Samples].add(res.Samples)
		tallies[solver.Features].add(res.Features)
		if report.Certified {
			return nil
		}
		return a.offerTrial(res)
	})
	report.Stability = Stability{Noise: noise, Trials: trials,
		Samples: tallies[solver.Samples].matches(trials), Features: tallies[solver.Features].matches(trials)}
	return err
}

// noisy adds Gaussian noise or, since the KL loss needs signs kept, multiplies by it.
func (s side) noisy(rng *rand.Rand, noise float64, loss solver.Loss, m moments) *mat.Dense {
	var out mat.Dense
	out.Apply(func(_, _ int, x float64) float64 {
		if loss == solver.KL {
			return x * math.Exp(min(noise/math.Hypot(m.mean, m.deviation), 0.5)*rng.NormFloat64())
		}
		return x + noise*rng.NormFloat64()
	}, s.m)
	return &out
}

// solveAgain descends from the audited plans and from their rival, and searches
// beyond both unless the problem is large.
func (a *auditor) solveAgain(p solver.Problem, seed uint64, rival *Rival) (solver.Result, error) {
	opt := a.opt
	opt.Search, opt.Effort, opt.Seed, opt.Start = solver.Auto, trialEffort, seed, startFrom(plansOf(a.res))
	if a.size() > large {
		opt.Search = solver.BCD
	}
	res, err := solver.Solve(a.ctx, p, opt)
	// A rival that differs in a few matches is within reach of the first descent.
	if err != nil || res.Optimal || rival == nil || min(rival.SamplesMoved, rival.FeaturesMoved) == 0 {
		return res, err
	}
	opt.Search, opt.Start = solver.BCD, startFrom(solver.Start{Samples: rival.Samples, Features: rival.Features})
	if other, err := solver.Solve(a.ctx, p, opt); err != nil || other.Value < res.Value {
		return other, err
	}
	return res, nil
}

// startFrom keeps only the smaller plan, which is the one that noise disturbs less.
func startFrom(pair solver.Start) solver.Start {
	n, m := pair.Samples.Dims()
	if d, e := pair.Features.Dims(); n+m < d+e {
		return solver.Start{Samples: pair.Samples}
	}
	return solver.Start{Features: pair.Features}
}

// offerTrial offers a trial's plans as a rival. Dense plans bear the trial's
// noise in every entry, so they first descend on the real matrices.
func (a *auditor) offerTrial(res solver.Result) (err error) {
	if !res.Samples.IsSparse() || !res.Features.IsSparse() {
		opt := a.opt
		opt.Search, opt.Start = solver.BCD, startFrom(plansOf(res))
		if res, err = solver.Solve(a.ctx, a.p, opt); err != nil {
			return err
		}
	}
	_, err = a.offer(plansOf(res))
	return err
}

// tally counts the partners that each row of one plan takes in the trials.
type tally struct {
	plan    ot.Plan
	partner []int
	next    []int // The runner-up to fall back on, or -1.
	votes   []map[int]int
}

// newTally leaves out the rows of weight zero.
func newTally(plan ot.Plan, weights []float64) *tally {
	t := &tally{plan: plan, partner: plan.Best()}
	for i, weight := range weights {
		if weight == 0 {
			t.partner[i] = -1
		}
	}
	t.next, t.votes = slices.Repeat([]int{-1}, len(t.partner)), make([]map[int]int, len(t.partner))
	most := make([]float64, len(t.partner))
	for e := range plan.All() {
		if e.Col != t.partner[e.Row] && e.Mass > most[e.Row] {
			t.next[e.Row], most[e.Row] = e.Col, e.Mass
		}
	}
	return t
}

func (t *tally) add(plan ot.Plan) {
	for i, j := range plan.Best() {
		if t.partner[i] < 0 || j < 0 {
			continue
		}
		// A row that spreads its mass evenly has several best partners.
		if plan.At(i, t.partner[i]) >= (1-1e-9)*plan.At(i, j) {
			j = t.partner[i]
		}
		if t.votes[i] == nil {
			t.votes[i] = map[int]int{}
		}
		t.votes[i][j]++
	}
}

func (t *tally) matches(trials int) (matches []Match) {
	for i, partner := range t.partner {
		if partner < 0 {
			continue
		}
		votes, next := t.votes[i], t.next[i]
		for _, j := range slices.Sorted(maps.Keys(votes)) {
			if j != partner && votes[j] > votes[next] {
				next = j
			}
		}
		matches = append(matches, Match{i, partner, float64(votes[partner]) / float64(trials), next, float64(votes[next]) / float64(trials)})
	}
	return matches
}
