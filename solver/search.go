package solver

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"coot/internal/prep"
	"coot/internal/stream"
	"coot/solver/ot"
)

const (
	// After the paper's descent, a search may spend this many times its work,
	// or smallBudget if that is more.
	budgetRatio = 3
	smallBudget = 8e8
)

// search is the state of one Solve. It compares scores, not values; see Descent.score.
type search struct {
	*Descent
	ctx    context.Context
	opt    Options
	rng    *rand.Rand
	budget float64 // The limit on Descent.work.
	err    error   // Why the search was cut short.

	best      Result
	bestScore float64
	bound     float64   // No score is lower.
	starts    []Attempt // With scores for values.
	rounds    int
}

// newSearch runs the paper's descent, which every search begins with.
func newSearch(ctx context.Context, d *Descent, opt Options) (*search, error) {
	s := &search{Descent: d, ctx: ctx, opt: opt}
	var err error
	if s.best, err = d.Run(ctx, opt); s.best.Rounds == 0 {
		return nil, err
	}
	s.err, s.bestScore, s.rounds = err, d.score(), s.best.Rounds
	s.bound = d.priorsBound()
	s.budget = d.work + opt.Effort*max(budgetRatio*d.work, smallBudget)
	name := "product"
	if !opt.Start.Samples.IsZero() || !opt.Start.Features.IsZero() {
		name = "given"
	}
	s.note(name, s.bestScore)
	if opt.Progress != nil {
		s.opt.Progress = func(_ int, value float64) {
			s.rounds++
			opt.Progress(s.rounds, min(value, s.best.Value))
		}
	}
	return s, nil
}

// improve is the Auto search.
func (s *search) improve() {
	if s.explore(); s.sharpen() {
		s.explore()
	}
}

// explore does cheap and sure things first, since meeting the lower bound ends it.
func (s *search) explore() {
	if s.forced(Samples) || s.forced(Features) {
		s.bound = s.bestScore // What is left is one convex problem, and the descent has solved it.
	}
	if s.finished() {
		return
	}
	s.rng = stream.New(s.opt.Seed, "search")
	leads := s.quantileLeads()
	if s.prove(s.opt.Effort*smallBudget/4, false); s.finished() {
		return
	}
	leads = append(leads, s.otherLeads()...)
	leads = append(leads, s.annealedLeads()...)
	s.pursue(leads)
	s.budget = min(s.budget, s.work+s.opt.Effort*smallBudget)
	if s.entropic() {
		s.wanderWithoutEntropy()
		// Entropic steps can take several times their estimate.
		s.budget = s.work + s.left()/4
	}
	s.wander(leads)
}

func (d *Descent) entropic() bool { return d.problem.EpsSamples > 0 || d.problem.EpsFeatures > 0 }

// forced reports whether there is only one plan along axis.
func (d *Descent) forced(axis Axis) bool {
	a, b := d.Weights(axis)
	return len(prep.Weighty(a)) == 1 || len(prep.Weighty(b)) == 1
}

// ok reports whether a piece of work succeeded. Starts are only guesses, so one
// that fails is dropped; only the end of the context ends the search.
func (s *search) ok(err error) bool {
	s.err = cmp.Or(s.err, s.ctx.Err())
	return err == nil
}

func (s *search) finished() bool { return s.ok(nil) && (s.err != nil || s.optimal()) }

func (s *search) optimal() bool { return s.bestScore-s.bound <= s.rounding() }

// left is the work that may still be spent.
func (s *search) left() float64 {
	if s.finished() {
		return 0
	}
	return s.budget - s.work
}

// rounding is the error of a score, which is a difference of larger terms.
func (s *search) rounding() float64 { return 1e-12*math.Abs(s.bestScore) + s.cancellation() }

// noise is the difference up to which two descents count as reaching the same score.
func (s *search) noise() float64 {
	if !s.entropic() {
		return s.rounding()
	}
	return s.rounding() + 10*s.opt.InnerTol*(math.Abs(s.spread)+math.Abs(s.bestScore))
}

// release charges for the work of a descent on a side problem, and closes it.
func (s *search) release(d *Descent) {
	s.work += d.work
	d.Close()
}

func (s *search) note(name string, score float64) { s.starts = append(s.starts, Attempt{name, score}) }

// descendFrom descends from a plan along axis, which need not have the right
// marginals, and keeps the outcome if it is the best yet. It gives up once it
// is plainly not going to get below target.
func (s *search) descendFrom(axis Axis, plan ot.Plan, target float64) (score float64, ok bool) {
	s.SetPlan(axis, plan)
	return s.descendOn(axis.Other(), func(score, gain float64) bool {
		const roundsAhead = 4
		return score-roundsAhead*gain > target || math.Abs(score-target) <= s.noise() ||
			s.work > s.budget && score > s.bestScore
	})
}

func (s *search) descendOn(first Axis, giveUp func(score, gain float64) bool) (score float64, ok bool) {
	status, trace, err := s.descend(s.ctx, s.opt, first, func(score, gain float64) bool {
		return score >= s.bestScore-s.noise() && giveUp(score, gain)
	})
	if !s.ok(err) && (s.err == nil || len(trace) == 0) {
		return 0, false
	}
	if score = s.score(); score < s.bestScore-s.noise() {
		res := s.result(context.WithoutCancel(s.ctx), status, trace)
		// A plan that misses its marginals can undercut every true one.
		if res.Value <= s.best.Value && (res.Status != InnerLimit || s.best.Status == InnerLimit) {
			s.best, s.bestScore = res, score
		}
	}
	return score, err == nil
}

// lead is a start after its first round, which ranks it against the others.
type lead struct {
	name  string
	axis  Axis
	plan  ot.Plan
	score float64
}

// probe takes one round from a start. It returns no lead if that fails.
func (s *search) probe(name string, axis Axis, plan ot.Plan) []lead {
	if s.finished() {
		return nil
	}
	before := s.work
	s.SetPlan(axis, plan)
	score, ok := s.descendOn(axis.Other(), func(_, _ float64) bool { return true })
	s.work += (coldStart - 1) * min(s.work-before, s.roundWork())
	if !ok {
		return nil
	}
	if score <= s.bestScore+s.noise() {
		// It has run to its end, or met a descent that did.
		s.note(name, score)
		return nil
	}
	short := s.shortAxis()
	return []lead{{name, short, s.Plan(short).Clone(), score}}
}

// pursue runs the leads to their ends, the most promising first, while work is left.
func (s *search) pursue(leads []lead) {
	slices.SortStableFunc(leads, func(p, q lead) int { return cmp.Compare(p.score, q.score) })
	for place, l := range leads {
		target := math.Inf(1)
		if place >= 2 && s.roundWork() > smallBudget/100 {
			target = s.bestScore // Rounds are too dear to watch a loser finish.
		}
		if s.left() > 0 {
			if score, ok := s.descendFrom(l.axis, l.plan, target); ok {
				l.score = score
			}
		}
		s.note(l.name, l.score)
	}
}

// outcome returns the best pair with what the search learnt about it.
func (s *search) outcome() (Result, error) {
	res := s.best
	switch {
	case s.blurred():
		res.LowerBound = max(min(s.level+s.bound, res.Value)-100*s.cancellation(), s.priorsBound())
	case s.optimal() && res.Status != InnerLimit:
		res.Optimal, res.LowerBound = true, res.Value
	default:
		res.LowerBound = min(s.level+s.bound, res.Value)
	}
	// Descents stop short of their limits by about their tolerance.
	same := s.noise() + 100*max(s.opt.Tol, 0)*math.Abs(s.bestScore)
	for _, start := range s.starts {
		if start.Value <= s.bestScore+same {
			res.Agreed++
		}
		res.Starts = append(res.Starts, Attempt{start.Name, res.Value + max(start.Value-s.bestScore, 0)})
	}
	if s.err != nil {
		res.Status = Cancelled
	}
	return res, s.err
}
