package gw

import (
	"context"
	"fmt"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"coot/internal/stream"
	"coot/solver/ot"
)

type runFunc func(ctx context.Context, transport *ot.Solver, start ot.Plan) (Result, error)

// restart returns the best of the descents that opt asks for.
func restart(ctx context.Context, x, y *mat.Dense, a, b []float64, opt Options, run runFunc) (best Result, err error) {
	if err := checkStart(opt.Start, a, b, opt.InnerTol); err != nil {
		return best, err
	}
	start, starts := opt.Start, max(opt.Starts, 1)
	automatic := opt.Starts == 0 && start.IsZero()
	if start.IsZero() {
		start = ot.Product(a, b)
	}
	if automatic {
		starts = max(affordableStarts(len(a)*len(b)), 1)
	}
	transport, err := ot.NewSolver(a, b)
	if err != nil {
		return best, err
	}
	transport.Tol = opt.InnerTol
	rng := stream.New(opt.Seed, "gw starts")
	for k := 0; k < starts; k++ {
		if k > 0 {
			if start, err = randomVertex(ctx, rng, x, y, a, b, k%2 == 1); err != nil {
				return Result{}, err
			}
		}
		res, err := run(ctx, transport, start)
		if err != nil {
			return Result{}, err
		}
		if k == 0 && automatic && res.Rounds == 1 {
			starts++
		}
		if k == 0 || res.Value < best.Value {
			best = res
		}
	}
	return best, nil
}

// affordableStarts shares a fixed amount of work among descents on plans with
// the given number of entries.
func affordableStarts(entries int) int {
	const work, most = 1 << 17, 256
	return min(work/entries, most)
}

// randomVertex lines the rows of x and y up in random order, or else by one
// random column of each, which for distances pairs two points and their surroundings.
func randomVertex(ctx context.Context, rng *rand.Rand, x, y *mat.Dense, a, b []float64, byColumn bool) (ot.Plan, error) {
	res, err := ot.Solve(ctx, a, b, ot.Cost{U: randomKey(rng, x, byColumn), V: randomKey(rng, y, byColumn)}, 0)
	return res.Plan, err
}

func randomKey(rng *rand.Rand, m *mat.Dense, fromColumn bool) *mat.Dense {
	n, d := m.Dims()
	key := make([]float64, n)
	if fromColumn {
		return mat.NewDense(n, 1, mat.Col(key, rng.IntN(d), m))
	}
	for i := range key {
		key[i] = rng.NormFloat64()
	}
	return mat.NewDense(n, 1, key)
}

func checkStart(start ot.Plan, a, b []float64, innerTol float64) error {
	if n, m := start.Dims(); start.IsZero() || n == len(a) && m == len(b) && start.MarginalError(a, b) <= max(1e-6, 2*innerTol) {
		return nil
	}
	return fmt.Errorf("%w: a start must be a %d×%d plan whose marginals are the weights", ot.ErrInput, len(a), len(b))
}
