// Package gw solves Gromov-Wasserstein (GW) problems and their relatives.
//
// For square matrices X (n×n) and Y (m×m) of distances or similarities, Solve
// looks for the plan T that minimises
//
//	Σ (X[i,k] − Y[j,l])²·T[i,j]·T[k,l] + ⟨Prior, T⟩ + ε·KL(T | abᵀ).
//
// The problem is not convex, so every answer is a local optimum. Points is a
// faster Solve for squared Euclidean distances, Matchings searches permutations,
// InvOT fits a linear map along with the plan, and Augmented blends GW with COOT.
package gw

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"coot/solver"
	"coot/solver/ot"
)

// Problem is everything that defines the objective.
type Problem struct {
	X, Y               mat.Matrix // Square, and not necessarily symmetric.
	WeightsX, WeightsY []float64  // Normalised to sum to one; nil means uniform.
	Eps                float64    // Entropic weight; zero gives exact steps.
	Prior              *mat.Dense // Optional n×m linear cost. +Inf forbids a pair.

	// Extra is an optional further term of the objective. It returns its value at
	// the plan and adds its gradient there to the n×m matrix. It needs full steps:
	// the method DC, or a positive Eps.
	Extra func(plan ot.Plan, gradient *mat.Dense) float64
}

// checked validates p and returns the COOT problem whose objective at the plans
// (T, T) is p's at T, leaving out Extra.
func (p Problem) checked() (solver.Problem, error) {
	pair, err := solver.Problem{X: p.X, Y: p.Y, EpsSamples: p.Eps, PriorSamples: p.Prior,
		RowWeightsX: p.WeightsX, ColWeightsX: p.WeightsX,
		RowWeightsY: p.WeightsY, ColWeightsY: p.WeightsY}.Checked()
	if err != nil {
		return pair, err
	}
	for i, m := range []mat.Matrix{p.X, p.Y} {
		if rows, cols := m.Dims(); rows != cols {
			return pair, fmt.Errorf("%w: %c is %d×%d, but GW compares square matrices", ot.ErrInput, "XY"[i], rows, cols)
		}
	}
	return pair, nil
}

// Method says how far a round moves towards the best plan for the gradient.
type Method int

const (
	// FrankWolfe moves as far as lowers the value most. With a positive Eps it is DC.
	FrankWolfe Method = iota
	// DC moves all the way, which on symmetric matrices is COOT's descent with both
	// plans equal. It descends where GW is concave, as on Euclidean distances, their
	// squares and kernels; elsewhere it may cycle until the round limit.
	DC
)

// Options says how to search. The zero value is ready to use.
type Options struct {
	Method Method
	Start  ot.Plan // The first start; the zero Plan means the product plan.

	// Starts is the number of descents, all but the first from random plans. Zero
	// means one if Start is set, and otherwise from 256 on small problems down to one
	// on large ones, plus one if the product plan turns out to be stationary.
	Starts int

	MaxRounds int     // Rounds per descent; 0 means 1000.
	Tol       float64 // Stop when a round changes the value by less than this share; 0 means 1e-9.
	InnerTol  float64 // L1 marginal error allowed in an entropic plan; 0 means 1e-9.
	Seed      uint64  // Seeds the random starts.

	// Observe, if set, sees each round's step length and its plan, which it must
	// Clone to keep.
	Observe func(plan ot.Plan, step float64)
}

func (o Options) withDefaults() (Options, error) {
	o.MaxRounds, o.Tol = cmp.Or(o.MaxRounds, 1000), cmp.Or(o.Tol, 1e-9)
	if o.Starts < 0 || o.MaxRounds < 0 || !(o.Tol > 0) || !(o.InnerTol >= 0) {
		return o, fmt.Errorf("%w: Starts is %d, MaxRounds %d, Tol %v and InnerTol %v; none may be negative",
			ot.ErrInput, o.Starts, o.MaxRounds, o.Tol, o.InnerTol)
	}
	return o, nil
}

// Result is the best plan found, with the history of the descent that found it.
type Result struct {
	Plan   ot.Plan
	Value  float64 // The whole objective at Plan.
	Status solver.Status
	Rounds int
	Trace  []float64 // The value after each round.
}

// Solve minimises the objective of p. An exact round takes one transport solve
// and O(nm) work for each row whose match has changed.
func Solve(ctx context.Context, p Problem, opt Options) (Result, error) {
	pair, err := p.checked()
	if err != nil {
		return Result{}, err
	}
	if opt, err = opt.withDefaults(); err != nil {
		return Result{}, err
	}
	if p.Eps > 0 {
		opt.Method = DC
	}
	if p.Extra != nil && opt.Method != DC {
		return Result{}, fmt.Errorf("%w: the line search cannot take an Extra term; use the method DC or a positive Eps", ot.ErrInput)
	}
	a, b := pair.RowWeightsX, pair.RowWeightsY
	if err := checkMemory(len(a), len(b)); err != nil {
		return Result{}, err
	}
	x, y := pair.X.(*mat.Dense), pair.Y.(*mat.Dense)
	d := descent{problem: p, opt: opt, form: newForm(ctx, x, y, a, b)}
	res, err := restart(ctx, x, y, a, b, opt, d.run)
	if err != nil {
		return Result{}, err
	}
	// The running value is a difference of larger terms, so it would miss a zero.
	if res.Plan.Stored() <= 4*(len(a)+len(b)) {
		if res.Value, err = Evaluate(ctx, p, res.Plan); err != nil {
			return Result{}, err
		}
		res.Trace[res.Rounds-1] = res.Value
	}
	return res, nil
}

func checkMemory(n, m int) error {
	const copies = 8
	side := int(math.Sqrt(float64(n)*float64(n)+float64(n)*float64(m)+float64(m)*float64(m)) / math.Sqrt(3))
	if err := ot.CheckMemory(side, side, copies); err != nil {
		return fmt.Errorf("GW between %d and %d points: %w; use fewer points", n, m, err)
	}
	return nil
}

// Evaluate returns the objective of p at any plan of the right shape.
func Evaluate(ctx context.Context, p Problem, plan ot.Plan) (float64, error) {
	pair, err := p.checked()
	if err != nil {
		return 0, err
	}
	terms, err := solver.Evaluate(ctx, pair, plan, plan)
	if err != nil || p.Extra == nil {
		return terms.Sum(), err
	}
	n, m := plan.Dims()
	return terms.Sum() + p.Extra(plan, mat.NewDense(n, m, nil)), nil
}
