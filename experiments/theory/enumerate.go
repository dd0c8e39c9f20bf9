package theory

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/combin"
)

// This file works from the definitions and imports no solver.

type move struct {
	from, to int
	mass     float64
}

// coupling is a plan as a list of moves, in which a pair may repeat.
type coupling []move

// table is a matrix with weights that sum to one on its rows and on its columns.
type table struct {
	entries    *mat.Dense
	rows, cols []float64
}

func even(n int) []float64 { return slices.Repeat([]float64{1 / float64(n)}, n) }

func uniform(m *mat.Dense) table {
	n, d := m.Dims()
	return table{m, even(n), even(d)}
}

// instance is a COOT problem under the loss |x − y|^power.
type instance struct {
	x, y  table
	power float64
}

func (in instance) loss(i, j, k, l int) float64 {
	gap := math.Abs(in.x.entries.At(i, k) - in.y.entries.At(j, l))
	if in.power == 2 {
		return gap * gap
	}
	return math.Pow(gap, in.power)
}

// cost is the objective, as a sum over four indices.
func (in instance) cost(samples, features coupling) (sum float64) {
	for _, s := range samples {
		for _, f := range features {
			sum += in.loss(s.from, s.to, f.from, f.to) * s.mass * f.mass
		}
	}
	return sum
}

func (in instance) gromov(c coupling) float64 { return in.cost(c, c) }

func (in instance) sampleVertices() []coupling  { return vertices(in.x.rows, in.y.rows) }
func (in instance) featureVertices() []coupling { return vertices(in.x.cols, in.y.cols) }

// enumerate tries every pair of vertices. The objective is linear in each plan, so
// one such pair is optimal.
func (in instance) enumerate() (value float64, samples, features coupling) {
	value, all := math.Inf(1), in.sampleVertices()
	for _, q := range in.featureVertices() {
		perPair := build(len(in.x.rows), len(in.y.rows), func(i, j int) float64 { return in.cost(coupling{{i, j, 1}}, q) })
		if v, p := least(all, func(p coupling) float64 { return p.weigh(perPair) }); v < value {
			value, samples, features = v, p, q
		}
	}
	return value, samples, features
}

func (c coupling) weigh(perPair *mat.Dense) (sum float64) {
	for _, m := range c {
		sum += m.mass * perPair.At(m.from, m.to)
	}
	return sum
}

// mix returns (1 − s)·c + s·other.
func (c coupling) mix(s float64, other coupling) coupling {
	return append(c.scaled(1-s), other.scaled(s)...)
}

func (c coupling) scaled(s float64) coupling {
	c = slices.Clone(c)
	for i := range c {
		c[i].mass *= s
	}
	return c
}

func least(all []coupling, f func(coupling) float64) (value float64, best coupling) {
	value = math.Inf(1)
	for _, c := range all {
		if v := f(c); v < value {
			value, best = v, c
		}
	}
	return value, best
}

// vertices lists the extreme couplings of a and b, for at most 64 pairs. Between
// equal uniform weights they are the permutations. Otherwise each comes from
// repeatedly filling some pair with as much as its row and column have left.
func vertices(a, b []float64) (all []coupling) {
	if n := len(a); slices.Equal(a, b) && slices.Min(a) == slices.Max(a) {
		for _, to := range combin.Permutations(n, n) {
			c := make(coupling, n)
			for i, j := range to {
				c[i] = move{i, j, a[i]}
			}
			all = append(all, c)
		}
		return all
	}
	const empty = 1e-14
	type state struct{ pairs, spent uint64 }
	seen := map[state]bool{}
	var fill func(c coupling, pairs uint64, left []float64)
	fill = func(c coupling, pairs uint64, left []float64) {
		now := state{pairs: pairs}
		for line, mass := range left {
			if mass <= empty {
				now.spent |= 1 << line
			}
		}
		if seen[now] {
			return
		}
		if seen[now] = true; slices.Max(left) <= empty {
			all = append(all, c)
		}
		for pair := range len(a) * len(b) {
			i, j := pair/len(b), pair%len(b)
			if mass := min(left[i], left[len(a)+j]); mass > empty {
				next := slices.Clone(left)
				next[i] -= mass
				next[len(a)+j] -= mass
				fill(append(slices.Clip(c), move{i, j, mass}), pairs|1<<pair, next)
			}
		}
	}
	fill(nil, 0, slices.Concat(a, b))
	return all
}
