package bench

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"

	"codeberg.org/sbinet/npyio/npy"
	"gonum.org/v1/gonum/mat"

	"coot/experiments"
	"coot/internal/atomicfile"
	"coot/internal/prep"
	"coot/solver"
)

// job is one draw of a case: the problem in memory, and as files in dir.
type job struct {
	settings
	problem solver.Problem // For linear, X is the cost; for gw, X and Y are distances.
	product *mat.Dense
	dir     string
	weights map[string]string // The file behind each weight flag.
}

func fill(rows, cols int, entry func(i, j int) float64) *mat.Dense {
	m := mat.NewDense(rows, cols, nil)
	m.Apply(func(i, j int, _ float64) float64 { return entry(i, j) }, m)
	return m
}

func independent(entry func(*rand.Rand) float64) func(*rand.Rand, int, int) *mat.Dense {
	return func(rng *rand.Rand, rows, cols int) *mat.Dense {
		return fill(rows, cols, func(int, int) float64 { return entry(rng) })
	}
}

var gaussian = independent((*rand.Rand).NormFloat64)

var generators = map[string]func(rng *rand.Rand, rows, cols int) *mat.Dense{
	"gaussian": gaussian,
	"binary":   independent(func(rng *rand.Rand) float64 { return float64(rng.IntN(2)) }),
	"sparse": independent(func(rng *rand.Rand) float64 {
		if rng.IntN(20) > 0 {
			return 0
		}
		return rng.ExpFloat64()
	}),
	// Structure shared by rows and columns makes a descent last many rounds.
	"mixture": func(rng *rand.Rand, rows, cols int) *mat.Dense {
		const rank = 4
		left, right := gaussian(rng, rows, rank), gaussian(rng, cols, rank)
		return fill(rows, cols, func(i, j int) float64 {
			return (mat.Dot(left.RowView(i), right.RowView(j)) + rng.NormFloat64()) / 2
		})
	},
}

func matrix(ctx context.Context, cell experiments.Cell, side, name string, perClass, rows, cols int) (*mat.Dense, error) {
	if generate := generators[name]; generate != nil {
		return generate(cell.Rand(side), rows, cols), nil
	}
	table, err := cell.Load(ctx, name)
	if err != nil {
		return nil, err
	}
	if perClass > 0 && table.Classes > 0 {
		table = table.Draw(cell.Rand(side), perClass)
	}
	return table.X, nil
}

func newJob(ctx context.Context, cell experiments.Cell, s settings) (*job, error) {
	x, errX := matrix(ctx, cell, "x", s.X, s.PerClass, s.Rows, s.Cols)
	y, errY := matrix(ctx, cell, "y", s.Y, s.PerClass, cmp.Or(s.RowsY, s.Rows), cmp.Or(s.ColsY, s.Cols))
	loss, errLoss := solver.ParseLoss(s.Loss)
	if err := cmp.Or(errX, errY, errLoss); err != nil {
		return nil, err
	}
	p := solver.Problem{X: x, Y: y, Loss: loss, EpsSamples: s.EpsSamples, EpsFeatures: s.EpsFeatures, RhoX: s.Rho, RhoY: s.Rho}
	switch s.Weights {
	case "ink":
		p.ColWeightsX, p.ColWeightsY = columnSums(x), columnSums(y)
	case "uneven":
		draw := independent((*rand.Rand).ExpFloat64)
		p.RowWeightsX = draw(cell.Rand("x weights"), 1, x.RawMatrix().Rows).RawRowView(0)
		p.RowWeightsY = draw(cell.Rand("y weights"), 1, y.RawMatrix().Rows).RawRowView(0)
	}
	if (s.Task == "linear" || s.Task == "product") && x.RawMatrix().Cols != y.RawMatrix().Cols {
		return nil, errors.New("the tasks linear and product need as many columns in x as in y")
	}
	switch s.Task {
	case "linear":
		p.X = prep.SquaredDistances(ctx, x, y)
	case "gw":
		p.X, p.Y = prep.SquaredDistances(ctx, x, x), prep.SquaredDistances(ctx, y, y)
	}
	j := &job{settings: s, problem: p, weights: map[string]string{}}
	return j, j.save()
}

func columnSums(x *mat.Dense) []float64 {
	sums := make([]float64, x.RawMatrix().Cols)
	for j := range sums {
		sums[j] = mat.Sum(x.ColView(j))
	}
	return sums
}

func (j *job) path(name string) string { return filepath.Join(j.dir, name) }

func (j *job) save() (err error) {
	if j.dir, err = os.MkdirTemp("", "coot-bench-"); err != nil {
		return err
	}
	write := func(name string, m mat.Matrix) {
		err = cmp.Or(err, atomicfile.Write(j.path(name), func(w io.Writer) error {
			buffered := bufio.NewWriter(w)
			return cmp.Or(npy.Write(buffered, m), buffered.Flush())
		}))
	}
	p := j.problem
	write("x.npy", p.X)
	write("y.npy", p.Y)
	for flag, w := range map[string][]float64{"row-weights-x": p.RowWeightsX, "row-weights-y": p.RowWeightsY,
		"col-weights-x": p.ColWeightsX, "col-weights-y": p.ColWeightsY} {
		if w != nil {
			write(flag+".npy", mat.NewDense(len(w), 1, w))
			j.weights[flag] = j.path(flag + ".npy")
		}
	}
	if err != nil {
		os.RemoveAll(j.dir)
	}
	return err
}
