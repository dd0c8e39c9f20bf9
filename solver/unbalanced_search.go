package solver

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"coot/solver/ot"
)

// At a small ρ, descent from a poor start soon puts all the mass on a few pairs
// that happen to agree, and cannot leave them. So the search lets every start
// settle under a large ρ, which drops only far outliers, and lowers it by steps.
const (
	hotRho        = 10  // The ρ to begin with, in typical losses.
	hotEps        = 0.5 // The ε to begin with from product plans, likewise.
	coolingRounds = 8
	trialRounds   = 20 // Rounds after cooling, before a start is judged.
	trialTol      = 1e-6
	roughTol      = 1e-5 // The marginal error allowed while cooling.
)

type unbalancedSearch struct {
	*unbalanced
	opt    Options
	best   unitPlans
	starts []Attempt // With unitPlans' values.
	rounds int
}

// solveUnbalanced takes options with their defaults filled in.
func solveUnbalanced(ctx context.Context, p Problem, opt Options) (Result, error) {
	if opt.Search == Exact {
		return Result{}, fmt.Errorf("%w: the exact search needs exact marginals; leave out rho or use the search auto", ErrInput)
	}
	u, err := newUnbalanced(ctx, p)
	if err != nil {
		return Result{}, err
	}
	first, err := u.begin(opt.Start)
	if err != nil {
		return Result{}, err
	}
	if err := u.descend(ctx, first, opt); err != nil && (ctx.Err() == nil || len(u.state.trace) == 0) {
		return Result{Status: Cancelled}, err
	}
	s := &unbalancedSearch{unbalanced: u, opt: opt, best: u.state, rounds: len(u.state.trace)}
	s.starts = []Attempt{{"product", s.best.value}}
	if !opt.Start.Samples.IsZero() || !opt.Start.Features.IsZero() {
		s.starts[0].Name = "given"
	}
	if opt.Search == Auto && ctx.Err() == nil {
		s.best = s.best.clone()
		s.improve(ctx, cmp.Or(p.EpsSamples, p.EpsFeatures))
	}
	return s.outcome(ctx)
}

// improve tries the other starts and runs the best of them to its end. Starts
// are only guesses, so one that fails is dropped.
func (s *unbalancedSearch) improve(ctx context.Context, givenEps float64) {
	if report := s.opt.Progress; report != nil {
		s.opt.Progress = func(int, float64) {
			s.rounds++
			report(s.rounds, s.objective(s.best.value))
		}
	}
	trial := s.opt
	trial.MaxRounds, trial.Tol = min(trial.MaxRounds, trialRounds), max(trial.Tol, trialTol)
	winner := 0
	try := func(name string, first Axis, hot softness, err error) {
		if err != nil || s.cool(ctx, first, hot) != nil || s.descend(ctx, first, trial) != nil {
			return
		}
		if s.starts = append(s.starts, Attempt{name, s.state.value}); s.beatsBest() {
			s.best, winner = s.state.clone(), len(s.starts)-1
		}
	}
	core, err := s.withoutOutliers(ctx)
	if err != nil {
		return
	}
	try("annealing", Samples, s.heated(hotEps), nil)
	x := rank(core.X.(*mat.Dense), core.RowWeightsX, core.ColWeightsX, func(x float64) float64 { return x })
	y := rank(core.Y.(*mat.Dense), core.RowWeightsY, core.ColWeightsY, x.adjust)
	for _, axis := range []Axis{Features, Samples} {
		try(axis.noun()+" quantiles", axis.Other(), s.heated(0), s.matchQuantiles(ctx, axis, x, y))
	}
	core.RhoX, core.RhoY, core.EpsSamples, core.EpsFeatures = 0, 0, givenEps, givenEps
	if balanced, err := Solve(ctx, core, Options{Seed: s.opt.Seed, MaxRounds: s.opt.MaxRounds, Effort: s.opt.Effort}); err == nil {
		first, err := s.begin(Start{balanced.Samples, balanced.Features})
		try("balanced", first, s.heated(0), err)
	}
	if winner > 0 {
		s.finish(ctx, winner)
	}
}

// finish lets the winning trial descend for the rest of its rounds.
func (s *unbalancedSearch) finish(ctx context.Context, winner int) {
	rest := s.opt
	if rest.MaxRounds -= len(s.best.trace); rest.MaxRounds == 0 {
		return
	}
	s.state = s.best
	if s.descend(ctx, Samples, rest) == nil {
		s.state.trace = slices.Concat(s.best.trace, s.state.trace)
		s.best, s.starts[winner].Value = s.state, s.state.value
	}
}

// beatsBest distrusts plans that miss their tolerance, whose value may be too low.
func (s *unbalancedSearch) beatsBest() bool {
	return s.state.value < s.best.value-s.noise() && (s.state.status != InnerLimit || s.best.status == InnerLimit)
}

func (s *unbalancedSearch) noise() float64 {
	return 10 * s.opt.InnerTol * (s.scale + math.Abs(s.best.value))
}

// heated raises ρ to hotRho, and ε to eps, typical losses.
func (s *unbalancedSearch) heated(eps float64) softness {
	hot := s.own()
	hot.eps = max(hot.eps, eps*s.scale)
	for _, rho := range []*float64{&hot.rhoX, &hot.rhoY} {
		if *rho > 0 {
			*rho = max(*rho, hotRho*s.scale)
		}
	}
	return hot
}

// cool takes rounds with weights that fall geometrically from hot to the problem's.
func (s *unbalancedSearch) cool(ctx context.Context, first Axis, hot softness) error {
	cold := s.own()
	for round := 0; round < coolingRounds && hot != cold; round++ {
		done := float64(max(round-1, 0)) / (coolingRounds - 1)
		between := func(from, to float64) float64 { return math.Pow(from, 1-done) * math.Pow(to, done) }
		soft := softness{between(hot.eps, cold.eps), between(hot.rhoX, cold.rhoX), between(hot.rhoY, cold.rhoY)}
		if err := s.round(ctx, first, soft, roughTol); err != nil {
			return err
		}
	}
	return nil
}

// withoutOutliers returns the problem with no weight on whatever goes unmatched
// even at a large ρ and ε, and leaves the descent at those soft plans.
func (s *unbalancedSearch) withoutOutliers(ctx context.Context) (Problem, error) {
	first, err := s.begin(Start{})
	for round := 0; round < 2 && err == nil; round++ {
		err = s.round(ctx, first, s.heated(hotEps), roughTol)
	}
	if err != nil {
		return Problem{}, err
	}
	return newKept(s.problem, s.plan(Samples), s.plan(Features)).Matched(s.problem).Checked()
}

// matchQuantiles sets the plan along axis from the distribution of each row or column alone.
func (s *unbalancedSearch) matchQuantiles(ctx context.Context, axis Axis, x, y ranking) error {
	const mostBins = 32
	v, w := s.weights(axis.Other())
	bins := min(len(v), len(w), mostBins)
	profiles := Problem{X: x.profiles(axis, bins), Y: y.profiles(axis, bins), Loss: s.problem.Loss}
	profiles.RowWeightsX, profiles.RowWeightsY = s.weights(axis)
	profiles, err := profiles.Checked()
	if err != nil {
		return err
	}
	same := make([]int, bins)
	for k := range same {
		same[k] = k
	}
	costs, err := newWholeCost(ctx, profiles).at(ctx, Samples, ot.Permutation(same))
	if err != nil {
		return err
	}
	return s.stepWith(ctx, axis, costs, s.heated(0), roughTol)
}

func (s *unbalancedSearch) outcome(ctx context.Context) (Result, error) {
	res, err := s.result(context.WithoutCancel(ctx), s.best)
	if err != nil {
		return Result{}, err
	}
	same := s.noise() + 100*max(s.opt.Tol, trialTol)*math.Abs(s.best.value)
	for _, start := range s.starts {
		if start.Value <= s.best.value+same {
			res.Agreed++
		}
		above := s.objective(start.Value) - s.objective(s.best.value)
		res.Starts = append(res.Starts, Attempt{start.Name, res.Value + max(above, 0)})
	}
	if err = ctx.Err(); err != nil {
		res.Status = Cancelled
	}
	return res, err
}
