package theory

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"coot/solver"
	"coot/solver/gw"
	"coot/solver/ot"
)

// tolerance is the deviation that rounding may explain.
const tolerance = 1e-9

// trial draws the instances of one claim and keeps the score.
type trial struct {
	ctx       context.Context
	rng       *rand.Rand
	elections []*mat.Dense
	index     int // Of the current instance.

	violated  bool    // By the current instance.
	worst     float64 // Over all instances.
	err       error   // The first from a solver.
	distances [][]string
}

func (t *trial) require(holds bool) { t.violated = t.violated || !holds }

// atMost requires a ≤ b. The deviation is relative where b exceeds one.
func (t *trial) atMost(a, b float64) {
	excess := (a - b) / max(1, math.Abs(b))
	t.worst = max(t.worst, excess)
	t.require(excess <= tolerance)
}

func (t *trial) equal(a, b float64) {
	t.atMost(a, b)
	t.atMost(b, a)
}

// below requires a < b by more than rounding.
func (t *trial) below(a, b float64) {
	t.atMost(a, b)
	t.require(b-a > tolerance*max(1, math.Abs(b)))
}

func (t *trial) note(err error) { t.err = cmp.Or(t.err, err) }

func (t *trial) solve(in instance, opt solver.Options) solver.Result {
	opt.Seed = t.rng.Uint64()
	res, err := solver.Solve(t.ctx, solver.Problem{X: in.x.entries, Y: in.y.entries, Loss: solver.Power(in.power),
		RowWeightsX: in.x.rows, ColWeightsX: in.x.cols, RowWeightsY: in.y.rows, ColWeightsY: in.y.cols}, opt)
	t.note(err)
	return res
}

func (t *trial) solveGW(in instance, opt gw.Options) gw.Result {
	opt.Seed = t.rng.Uint64()
	res, err := gw.Solve(t.ctx, gw.Problem{X: in.x.entries, Y: in.y.entries, WeightsX: in.x.rows, WeightsY: in.y.rows}, opt)
	t.note(err)
	return res
}

// optimum enumerates COOT, and requires that the solver, started at the optimum,
// reports the same value.
func (t *trial) optimum(in instance) (value float64, samples, features coupling) {
	value, samples, features = in.enumerate()
	start := solver.Start{Features: plan(features, in.x.cols, in.y.cols)}
	t.equal(t.solve(in, solver.Options{Search: solver.BCD, Start: start}).Value, value)
	return value, samples, features
}

func (t *trial) value(in instance) float64 {
	value, _, _ := t.optimum(in)
	return value
}

// optimumGW is optimum for GW, where it is concave.
func (t *trial) optimumGW(in instance) (float64, coupling) {
	value, best := least(in.sampleVertices(), in.gromov)
	t.equal(t.solveGW(in, gw.Options{Start: plan(best, in.x.rows, in.y.rows)}).Value, value)
	return value, best
}

func plan(c coupling, a, b []float64) ot.Plan {
	var entries []ot.Entry
	for _, m := range c {
		entries = append(entries, ot.Entry{Row: m.from, Col: m.to, Mass: m.mass})
	}
	return ot.NewSparse(len(a), len(b), entries)
}

func couplingOf(p ot.Plan) (c coupling) {
	for e := range p.All() {
		c = append(c, move{e.Row, e.Col, e.Mass})
	}
	return c
}

func build(rows, cols int, entry func(i, k int) float64) *mat.Dense {
	m := mat.NewDense(rows, cols, nil)
	m.Apply(func(i, k int, _ float64) float64 { return entry(i, k) }, m)
	return m
}

func (t *trial) between(lo, hi int) int { return lo + t.rng.IntN(hi-lo+1) }

func (t *trial) gaussian(rows, cols int) *mat.Dense {
	return build(rows, cols, func(int, int) float64 { return t.rng.NormFloat64() })
}

func (t *trial) weights(n int) []float64 {
	w := build(1, n, func(int, int) float64 { return 0.2 + t.rng.Float64() }).RawRowView(0)
	floats.Scale(1/floats.Sum(w), w)
	return w
}

// pick returns the given rows and columns of m.
func pick(m *mat.Dense, rows, cols []int) *mat.Dense {
	return build(len(rows), len(cols), func(i, k int) float64 { return m.At(rows[i], cols[k]) })
}

func (t *trial) shuffle(m *mat.Dense) *mat.Dense {
	n, d := m.Dims()
	return pick(m, t.rng.Perm(n), t.rng.Perm(d))
}

func (t *trial) anyOf(all []coupling) coupling { return all[t.rng.IntN(len(all))] }
