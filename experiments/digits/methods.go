package digits

import (
	"context"

	"coot/solver"
	"coot/solver/gw"
)

// method matches the images of a problem, which holds no labels.
type method interface {
	match(ctx context.Context, p solver.Problem, seed uint64) (solver.Result, error)
	effort() float64 // Its work, relative to one descent.
}

// descent is the paper's algorithm.
type descent struct {
	EpsSamples  float64 `toml:"eps_samples" min:"0" help:"entropic weight of the plan between images; 0 is exact"`
	EpsFeatures float64 `toml:"eps_features" min:"0" help:"entropic weight of the plan between pixels; 0 is exact"`
	MaxRounds   int     `toml:"max_rounds" min:"1" help:"rounds per descent"`
	Tol         float64 `toml:"tol" min:"0" help:"stop when a round changes the transport cost by less than this"`
}

func (descent) effort() float64 { return 1 }

func (m descent) match(ctx context.Context, p solver.Problem, _ uint64) (solver.Result, error) {
	return m.solve(ctx, p, solver.Options{Search: solver.BCD})
}

func (m descent) solve(ctx context.Context, p solver.Problem, opt solver.Options) (solver.Result, error) {
	p.EpsSamples, p.EpsFeatures = m.EpsSamples, m.EpsFeatures
	opt.MaxRounds, opt.AbsTol = m.MaxRounds, m.Tol
	return solver.Solve(ctx, p, opt)
}

// search is the solver's default search on the same problem.
type search struct{ descent }

func (search) effort() float64 { return 3 }

func (m search) match(ctx context.Context, p solver.Problem, seed uint64) (solver.Result, error) {
	return m.solve(ctx, p, solver.Options{Search: solver.Auto, Seed: seed})
}

// gromov is GW on squared Euclidean distances. So that its transport cost can be
// compared with the others', it is given the best pixel plan for its sample plan.
type gromov struct {
	MaxRounds int `toml:"max_rounds" min:"1" help:"rounds of the descent"`
}

func (gromov) effort() float64 { return 1 }

func (m gromov) match(ctx context.Context, p solver.Problem, _ uint64) (solver.Result, error) {
	found, err := gw.Points(ctx, p.X, p.Y, nil, nil, gw.Options{Starts: 1, MaxRounds: m.MaxRounds, Tol: 1e-6})
	if err != nil {
		return solver.Result{}, err
	}
	d, err := solver.NewDescent(ctx, p)
	if err != nil {
		return solver.Result{}, err
	}
	d.SetPlan(solver.Samples, found.Plan)
	err = d.Step(ctx, solver.Features, 0)
	return solver.Result{Samples: found.Plan, Features: d.Plan(solver.Features),
		Terms: solver.Terms{Transport: d.Value()}, Status: found.Status, Rounds: found.Rounds}, err
}
