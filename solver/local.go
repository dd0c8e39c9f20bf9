package solver

import (
	"math"
	"slices"

	"coot/internal/prep"
	"coot/solver/ot"
)

// fewestRounds is the work below which kicks would find nothing.
const fewestRounds = 60

// wanderWithoutEntropy walks on the problem with ε = 0, whose steps are many times
// cheaper, and descends on the real one from where that ends.
func (s *search) wanderWithoutEntropy() {
	axis := s.shortAxis()
	if s.left() < fewestRounds*(s.stepWork(Samples, 0)+s.stepWork(Features, 0)) {
		return
	}
	p, opt := s.problem, s.opt
	p.EpsSamples, p.EpsFeatures = 0, 0
	opt.Start, opt.Progress = Start{s.best.Samples, s.best.Features}, nil
	d, err := NewDescent(s.ctx, p)
	if !s.ok(err) {
		return
	}
	defer s.release(d)
	plain, err := newSearch(s.ctx, d, opt)
	if !s.ok(err) {
		return
	}
	plain.rng, plain.budget = s.rng, s.left()/2
	plain.wander(nil)
	if score, ok := s.descendFrom(axis, plain.best.plan(axis), math.Inf(1)); ok {
		s.note("local search without entropy", score)
	}
}

// wander is iterated local search: it disturbs a few rows of the short plan,
// descends, and moves on from the outcome if that is better. When a walk has
// stalled, a new one begins from the next lead or from a random plan.
func (s *search) wander(leads []lead) {
	axis := s.shortAxis()
	a, b := s.Weights(axis)
	rows, cols := prep.Weighty(a), prep.Weighty(b)
	if min(len(rows), len(cols)) < 2 || s.left() < fewestRounds*s.roundWork() {
		return
	}
	patience := min(len(rows)*len(cols), len(rows)*len(rows), 100)
	// The search has seen enough once this many walks end on its best score, or this many more fail to beat it.
	const enoughAgree, enoughFail = 5, 20
	plan, score := s.best.plan(axis), s.bestScore
	for agree, fail := 0, 0; agree < enoughAgree && fail < enoughFail && s.left() > 0; {
		record := s.bestScore
		for stale := 0; stale < patience && s.left() > 0; stale++ {
			if next, ok := s.descendFrom(axis, s.kick(plan, rows), score); ok && next < score-s.noise() {
				plan, score, stale = s.Plan(axis).Clone(), next, -1
			}
		}
		if !math.IsInf(score, 1) {
			s.note("local search", score)
		}
		switch {
		case s.bestScore < record:
			agree, fail = 1, 0
		case score <= record+s.noise():
			agree++
		default:
			fail++
		}
		if plan, score = s.randomPlan(a, b), math.Inf(1); len(leads) > 0 {
			plan, leads = leads[0].plan, leads[1:]
		}
	}
}

// kick passes the partners of two to five rows round in a cycle. Under unequal
// weights that breaks the marginals, which the next round restores.
func (s *search) kick(plan ot.Plan, rows []int) ot.Plan {
	count := min(2+s.rng.IntN(4), len(rows))
	for k := range count {
		other := k + s.rng.IntN(len(rows)-k)
		rows[k], rows[other] = rows[other], rows[k]
	}
	entries := plan.Entries()
	for at, e := range entries {
		if k := slices.Index(rows[:count], e.Row); k >= 0 {
			entries[at].Row = rows[(k+1)%count]
		}
	}
	n, m := plan.Dims()
	return ot.NewSparse(n, m, entries)
}

// randomPlan fills the rows and columns in random orders, which gives a vertex of the set of plans.
func (s *search) randomPlan(a, b []float64) ot.Plan {
	var entries []ot.Entry
	cols, room := s.rng.Perm(len(b)), slices.Clone(b)
	for _, i := range s.rng.Perm(len(a)) {
		for left := a[i]; left > 0 && len(cols) > 0; {
			j := cols[0]
			moved := min(left, room[j])
			entries, left = append(entries, ot.Entry{Row: i, Col: j, Mass: moved}), left-moved
			if room[j] -= moved; room[j] == 0 {
				cols = cols[1:]
			}
		}
	}
	return ot.NewSparse(len(a), len(b), entries)
}
