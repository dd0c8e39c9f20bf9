package theory

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/combin"
)

func (t *trial) anyPower() float64 { return []float64{1, 1.5, 2, 3}[t.rng.IntN(4)] }

// weighted returns a table of random shape and weights. Its random level and
// spread bring some triples close to equality in the triangle inequality.
func (t *trial) weighted() table {
	n, d := t.between(2, 4), t.between(1, 3)
	level, spread := t.rng.NormFloat64(), 2*t.rng.Float64()
	return table{build(n, d, func(int, int) float64 { return level + spread*t.rng.NormFloat64() }), t.weights(n), t.weights(d)}
}

func permutedCopies(t *trial) {
	x := t.gaussian(t.between(2, 5), t.between(2, 4))
	t.equal(t.value(instance{uniform(x), uniform(t.shuffle(x)), t.anyPower()}), 0)
}

// zeroOnlyForCopies scatters the same entries twice, which gives a copy about one time in four.
func zeroOnlyForCopies(t *trial) {
	ones := t.between(2, 4)
	scatter := func() *mat.Dense {
		m := mat.NewDense(3, 3, nil)
		for _, cell := range t.rng.Perm(9)[:ones] {
			m.Set(cell/3, cell%3, 1)
		}
		return m
	}
	x, y := scatter(), scatter()
	orders := combin.Permutations(3, 3)
	isCopy := slices.ContainsFunc(orders, func(rows []int) bool {
		return slices.ContainsFunc(orders, func(cols []int) bool { return mat.Equal(pick(x, rows, cols), y) })
	})
	if value := t.value(instance{uniform(x), uniform(y), t.anyPower()}); isCopy {
		t.equal(value, 0)
	} else {
		t.below(0, value)
	}
}

func symmetry(t *trial) {
	x, y, power := t.weighted(), t.weighted(), t.anyPower()
	t.equal(t.value(instance{x, y, power}), t.value(instance{y, x, power}))
}

func triangleAbsolute(t *trial) { triangle(t, 1, 1) }
func triangleSquared(t *trial)  { triangle(t, 2, 1) }

func triangleRoot(t *trial) {
	power := []float64{1.5, 2, 3}[t.rng.IntN(3)]
	triangle(t, power, power)
}

// triangle requires that the longest side is at most the sum of the others.
func triangle(t *trial, power, root float64) {
	corners := []table{t.weighted(), t.weighted(), t.weighted()}
	var sides []float64
	for k, corner := range corners {
		sides = append(sides, math.Pow(t.value(instance{corner, corners[(k+1)%3], power}), 1/root))
	}
	slices.Sort(sides)
	t.atMost(sides[2], sides[0]+sides[1])
}

// unequalSizes starts with [[1 2] [1 2]] against [[1 2]].
func unequalSizes(t *trial) {
	x, y := mat.NewDense(1, 2, []float64{1, 2}), mat.NewDense(2, 2, []float64{1, 2, 1, 2})
	if t.index > 0 {
		n, d := t.between(1, 3), t.between(1, 2)
		x = t.gaussian(n, d)
		y = t.shuffle(build(2*n, 2*d, func(i, k int) float64 { return x.At(i/2, k/2) }))
	}
	t.equal(t.value(instance{uniform(x), uniform(y), t.anyPower()}), 0)
}
