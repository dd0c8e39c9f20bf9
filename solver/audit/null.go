package audit

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"coot/internal/prep"
	"coot/internal/stream"
	"coot/solver"
)

// permuteColumns solves the problem again on matrices whose rows mean nothing.
func (a *auditor) permuteColumns(report *Report) error {
	draws := 5
	if a.size() > 10*large {
		draws = 3
	}
	x, y := sides(a.p)
	null := &report.Null
	err := a.repeat(draws, func(draw int) (solver.Result, error) {
		p, rng := a.p, stream.New(a.opt.Seed, "null", draw)
		p.X, p.Y = x.scrambled(rng), y.scrambled(rng)
		return solver.Solve(a.ctx, p, a.opt)
	}, func(res solver.Result) error {
		null.Values = append(null.Values, res.Value)
		return nil
	})
	if err != nil {
		return err
	}
	// The lower end of a prediction interval for one more such value.
	mean, deviation := stat.MeanStdDev(null.Values, nil)
	t := distuv.StudentsT{Sigma: 1, Nu: float64(draws - 1)}.Quantile(0.99)
	limit := min(mean-t*deviation*math.Sqrt(1+1/float64(draws)), slices.Min(null.Values))
	null.Shared = report.Value < limit-1e-7*math.Abs(mean)
	return nil
}

// scrambled permutes each column's entries among the rows that have weight.
func (s side) scrambled(rng *rand.Rand) *mat.Dense {
	out, rows := mat.DenseCopyOf(s.m), prep.Weighty(s.rows)
	for k := range s.cols {
		rng.Shuffle(len(rows), func(i, j int) {
			from, to := out.RawRowView(rows[i]), out.RawRowView(rows[j])
			from[k], to[k] = to[k], from[k]
		})
	}
	return out
}
