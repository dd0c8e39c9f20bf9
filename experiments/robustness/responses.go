// Package robustness holds the experiments on unbalanced COOT: corrupted rows,
// columns that only one matrix has, and the alignment of single-cell data.
package robustness

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"coot/experiments"
	"coot/internal/record"
	"coot/solver"
)

// respond generates the answers of n subjects to some probes, a column each.
// Every subject has the given traits. A probe has a level of its own (variance
// 0.25), a part explained by the traits (0.6) and a part particular to it (0.15).
func respond(rng *rand.Rand, traits *mat.Dense, probes int) *mat.Dense {
	n, count := traits.Dims()
	var answers mat.Dense
	answers.Mul(traits, gaussian(rng, count, probes, math.Sqrt(0.6/float64(count))))
	answers.Add(&answers, gaussian(rng, n, probes, math.Sqrt(0.15)))
	levels := gaussian(rng, 1, probes, 0.5)
	answers.Apply(func(_, k int, x float64) float64 { return x + levels.At(0, k) }, &answers)
	return &answers
}

func gaussian(rng *rand.Rand, rows, cols int, sd float64) *mat.Dense {
	data := make([]float64, rows*cols)
	for i := range data {
		data[i] = sd * rng.NormFloat64()
	}
	return mat.NewDense(rows, cols, data)
}

// measure returns x with noise added.
func measure(rng *rand.Rand, x *mat.Dense, sd float64) *mat.Dense {
	rows, cols := x.Dims()
	noisy := gaussian(rng, rows, cols, sd)
	noisy.Add(noisy, x)
	return noisy
}

// shuffle returns y with y[rows[i], cols[k]] = x[i, k].
func shuffle(rng *rand.Rand, x *mat.Dense) (y *mat.Dense, rows, cols []int) {
	n, d := x.Dims()
	y, rows, cols = mat.NewDense(n, d, nil), rng.Perm(n), rng.Perm(d)
	for i, row := range rows {
		for k, col := range cols {
			y.Set(row, col, x.At(i, k))
		}
	}
	return y, rows, cols
}

// percentRight compares the first count partners with the true ones.
func percentRight(partners, truth []int, count int) float64 {
	right := 0
	for i := range count {
		if partners[i] == truth[i] {
			right++
		}
	}
	return 100 * float64(right) / float64(count)
}

// matcher is a method of any of this package's experiments.
type matcher interface {
	match(ctx context.Context, x, y *mat.Dense, seed uint64) (solver.Result, error)
}

type balanced struct {
	Eps float64 `toml:"eps" min:"0" help:"entropic weight of both plans; 0 gives exact plans"`
}

func (m balanced) match(ctx context.Context, x, y *mat.Dense, seed uint64) (solver.Result, error) {
	return solver.Solve(ctx, solver.Problem{X: x, Y: y, EpsSamples: m.Eps, EpsFeatures: m.Eps}, solver.Options{Seed: seed})
}

type unbalanced struct {
	Rho float64 `toml:"rho" above:"0" help:"price of leaving the marginals of either matrix"`
	Eps float64 `toml:"eps" min:"0" help:"entropic weight; 0 chooses it from the scale of the entries"`
}

func (m unbalanced) match(ctx context.Context, x, y *mat.Dense, seed uint64) (solver.Result, error) {
	return solver.Solve(ctx, solver.Problem{X: x, Y: y, EpsSamples: m.Eps, RhoX: m.Rho, RhoY: m.Rho}, solver.Options{Seed: seed})
}

func outcome(res solver.Result, metrics map[string]float64) experiments.Outcome {
	out := experiments.Outcome{Metrics: metrics}
	if res.Status != solver.Converged {
		out.Status, out.Message = record.NotConverged, res.Status.String()
	}
	return out
}
