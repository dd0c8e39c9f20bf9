package cocluster

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"coot/internal/stream"
	"coot/internal/threads"
)

const (
	// A proposal descends only far enough to be compared. Tolerances are in nats.
	trialRounds, trialTol, finalTol = 30, 0.1, 0.003
	// movesPerPass is the number of kinds of move.
	movesPerPass = 5
	// Work is counted in multiplications. A problem whose round takes less than
	// smallRound is searched harder, and moves end once workBudget is spent.
	smallRound, workBudget = 5e5, 2.5e10
)

// search looks for the best fit under one model. Where shares are free its plans
// are entropic, with ε at the noise level, so that a member in doubt counts in
// part for each cluster and noise is not mistaken for structure.
type search struct {
	data     *data
	opt      Options
	clusters [2]int
	rules    [2]rule
	points   [2]*mat.Dense // A spectral embedding of each axis.
	best     *fit
	rivals   []*fit // Under Counts, the fits that are nearly as good, best among them.
	rounds   int    // Over all proposals.
}

// explore sets s.best, unless ctx ends before the first start.
func (s *search) explore(ctx context.Context) {
	s.clusters = [2]int{s.opt.K, s.opt.M}
	for axis, shares := range [2][]float64{s.opt.RowShares, s.opt.ColShares} {
		s.rules[axis] = rule{shares: shares, soft: shares == nil}
	}
	s.points = s.data.x[rows].Embed(ctx, min(s.opt.K, s.opt.M), s.data.model == Counts, stream.New(s.opt.Seed, "embedding"))
	for s.run(ctx); ctx.Err() == nil && s.sharpen(); s.run(ctx) {
		s.best.rules = s.rules
		s.best.round(ctx)
	}
}

// sharpen makes an axis exact if its clusters blur together, and reports whether
// it changed a rule. Under Levels, with enough members, blur means that the data
// holds fewer clusters than were asked for. Exact steps would cut a real one along
// its noise, so they are then kept for when one cluster has nearly everything.
func (s *search) sharpen() (changed bool) {
	const farAstray, nearlyAll = 0.25, 0.9
	f := s.best
	for axis, sizes := range f.sizes {
		won, n := f.won(axis), floats.Sum(sizes)
		blurred := slices.Contains(won, 0) || floats.Distance(won, sizes, 1)/2 > farAstray*n
		believed := s.data.model == Levels && f.ample(axis) && floats.Max(won) < nearlyAll*n
		if s.rules[axis].soft && blurred && !believed {
			s.rules[axis].soft, changed = false, true
		}
	}
	return changed
}

// run takes the best of several starts, then of its neighbours until they stop helping.
func (s *search) run(ctx context.Context) {
	starts, patience := 6, 2
	work := float64(s.data.x[rows].Work()) * float64(max(s.opt.K, 8)+max(s.opt.M, 8))
	if work < smallRound {
		starts, patience = 24, 4
	}
	before := s.rounds
	s.rivals = nil
	s.try(ctx, "start", starts, s.start)
	for pass, failures := 0, 0; failures < patience && pass < 4+s.opt.K+s.opt.M; pass++ {
		if ctx.Err() != nil || float64(s.rounds-before)*work > workBudget {
			break
		}
		s.best.summed(ctx, rows) // The moves share these.
		s.best.summed(ctx, cols)
		improved := s.try(ctx, pass, movesPerPass, func(ctx context.Context, kind int, rng *rand.Rand) *fit {
			return s.move(ctx, kind, failures, rng)
		})
		if failures++; improved {
			failures = 0
		}
	}
	if ctx.Err() == nil {
		before := s.best.rounds
		s.rounds += s.best.descend(ctx, s.opt.autoRounds(), finalTol).rounds - before
	}
}

// try descends from a number of proposals and keeps the best fit seen. It reports
// whether that gained enough to be a different answer.
func (s *search) try(ctx context.Context, name any, count int, propose func(context.Context, int, *rand.Rand) *fit) (improved bool) {
	fits := make([]*fit, count)
	threads.For(ctx, count, func(t int) {
		if ctx.Err() != nil {
			return
		}
		if f := propose(ctx, t, stream.New(s.opt.Seed, name, t)); f != nil {
			fits[t] = f.descend(ctx, min(trialRounds, s.opt.autoRounds()), trialTol)
		}
	})
	for _, f := range fits {
		if f == nil {
			continue
		}
		s.best = cmp.Or(s.best, f)
		if gain := s.best.score() - f.score(); gain > 0 {
			s.best, improved = f, improved || gain > 1
		}
		s.remember(f)
		s.rounds += f.rounds
		s.opt.report(s.rounds, s.best.value())
	}
	return improved
}

// start clusters each axis by its embedding.
func (s *search) start(ctx context.Context, _ int, rng *rand.Rand) *fit {
	var member [2]*mat.Dense
	for axis, k := range s.clusters {
		if member[axis] = group(ctx, s.points[axis], k, rng); member[axis] == nil {
			return nil
		}
	}
	return newFit(ctx, s.data, member, s.rules)
}

// move proposes a neighbour of the best fit, or nil where the kind does not apply.
func (s *search) move(ctx context.Context, kind, attempt int, rng *rand.Rand) *fit {
	f, axis := s.best, kind%2
	switch {
	case s.clusters[axis] == 1:
	case kind < 2:
		if z := group(ctx, f.profiles(ctx, axis), s.clusters[axis], rng); z != nil {
			return f.with(ctx, axis, z)
		}
	case kind < 4:
		return f.with(ctx, axis, f.mergeAndSplit(ctx, axis, f.profiles(ctx, axis), attempt, rng))
	case s.clusters[cols] > 1:
		// Two clusters that differ only within two others need both cuts at once.
		return newFit(ctx, s.data, [2]*mat.Dense{f.mergeAndSplit(ctx, rows, s.points[rows], attempt, rng),
			f.mergeAndSplit(ctx, cols, s.points[cols], attempt, rng)}, s.rules)
	}
	return nil
}
