package gw

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"coot/internal/prep"
	"coot/internal/stream"
	"coot/internal/threads"
	"coot/solver"
	"coot/solver/ot"
)

// Augmented minimises augmented GW (Demetci et al. 2024): the objective of p
// with its transport cost D(P, Q) replaced by
//
//	weight·GW(P) + (1 − weight)·D(P, Q),
//
// where GW compares the Distances of the rows of X and of Y. The result's
// Terms.Transport is that blend. Weights, loss, priors and ε keep their meaning;
// marginal penalties and the exact search are refused.
// At weight 1 the feature plan has no say; if it has no prior or ε either, the
// one returned is the best for the sample plan.
//
// The search BCD is one descent from opt.Start. The search Auto also descends
// from COOT's answer, from GW's and from random plans, the more the smaller the problem.
// Cancellation is as for solver.Solve.
func Augmented(ctx context.Context, p solver.Problem, weight float64, opt solver.Options) (solver.Result, error) {
	switch {
	case !(weight >= 0 && weight <= 1):
		return solver.Result{}, fmt.Errorf("%w: the GW weight is %v; it must be between 0 and 1", ot.ErrInput, weight)
	case weight == 0:
		return solver.Solve(ctx, p, opt)
	case p.Unbalanced():
		return solver.Result{}, fmt.Errorf("%w: augmented GW moves all the mass; give a GW weight or rho, not both", ot.ErrInput)
	case opt.Search != solver.Auto && opt.Search != solver.BCD:
		return solver.Result{}, fmt.Errorf("%w: a GW weight needs the search auto or bcd", ot.ErrInput)
	case opt.MaxRounds < 0 || opt.Threads < 0 || !(opt.Tol >= 0 || opt.Tol == solver.UntilStable) || !(opt.AbsTol >= 0) || !(opt.InnerTol >= 0):
		return solver.Result{}, fmt.Errorf("%w: MaxRounds, Threads and the tolerances may not be negative", ot.ErrInput)
	}
	if opt.Threads > 0 {
		ctx = threads.WithBudget(ctx, opt.Threads)
	}
	b, err := newBlend(ctx, p, weight, opt)
	if err != nil {
		return solver.Result{}, err
	}
	best, err := b.run(ctx, opt.Start)
	if err != nil {
		return best, err
	}
	attempts, further := []solver.Attempt{{Name: "descent", Value: best.Value}}, 0
	if opt.Search == solver.Auto {
		// Clusters of similar size are easily exchanged, however many rows they have.
		const fewestRandom = 6
		further = 2 + max(affordableStarts(8*b.entries()), fewestRandom)
	}
	rng := stream.New(opt.Seed, "augmented starts")
	for k := range further {
		var res solver.Result
		start, err := b.start(ctx, rng, k)
		if err == nil {
			res, err = b.run(ctx, start)
		}
		if err != nil {
			best.Status = solver.Cancelled
			return summarise(best, attempts, p), err
		}
		attempts = append(attempts, solver.Attempt{Name: []string{"COOT", "GW", "random"}[min(k, 2)], Value: res.Value})
		if res.Value < best.Value {
			best = res
		}
	}
	return summarise(best, attempts, p), nil
}

// summarise records how the starts agreed, and bounds the value by the priors,
// since no other term is ever negative.
func summarise(best solver.Result, attempts []solver.Attempt, p solver.Problem) solver.Result {
	best.Starts = attempts
	for _, attempt := range attempts {
		if attempt.Value-best.Value <= 1e-9*math.Abs(best.Value) {
			best.Agreed++
		}
	}
	for _, prior := range []*mat.Dense{p.PriorSamples, p.PriorFeatures} {
		if prior != nil {
			best.LowerBound += mat.Min(prior)
		}
	}
	best.Optimal = best.Value <= best.LowerBound
	best.LowerBound = min(best.LowerBound, best.Value)
	return best
}

// Distances returns the Euclidean distances between the rows of x, with each
// column counted by its weight, scaled so that the largest is one. A row of
// weight zero does not set the scale. Nil weights mean uniform.
func Distances(ctx context.Context, x *mat.Dense, rowWeights, colWeights []float64) *mat.Dense {
	n, d := x.Dims()
	counts := func(i int) bool { return rowWeights == nil || rowWeights[i] > 0 }
	scaled, origin := mat.NewDense(n, d, nil), 0
	if rowWeights != nil {
		origin = floats.MaxIdx(rowWeights)
	}
	for i := range n {
		if !counts(i) {
			continue
		}
		row := floats.SubTo(scaled.RawRowView(i), x.RawRowView(i), x.RawRowView(origin))
		for k, weight := range colWeights {
			row[k] *= math.Sqrt(weight)
		}
	}
	distances := prep.SquaredDistances(ctx, scaled, scaled)
	largest := cmp.Or(mat.Max(distances), 1)
	for i := range n {
		row := distances.RawRowView(i)
		for k, square := range row {
			row[k] = math.Sqrt(square / largest)
		}
	}
	return distances
}
