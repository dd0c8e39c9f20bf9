// Package testprob builds seeded problems and slow, obvious answers for tests.
// It shares no code with the solvers that it checks.
package testprob

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"
)

// Rand returns the random stream with the given seed.
func Rand(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

// Fill returns a matrix whose entries come from draw.
func Fill(rows, cols int, draw func() float64) *mat.Dense {
	data := make([]float64, rows*cols)
	for i := range data {
		data[i] = draw()
	}
	return mat.NewDense(rows, cols, data)
}

// Gaussian returns a matrix of standard normal entries.
func Gaussian(rng *rand.Rand, rows, cols int) *mat.Dense { return Fill(rows, cols, rng.NormFloat64) }

// Map returns f applied to each entry of x.
func Map(x mat.Matrix, f func(float64) float64) *mat.Dense {
	var y mat.Dense
	y.Apply(func(_, _ int, v float64) float64 { return f(v) }, x)
	return &y
}

// Shuffle returns y with y[rows[i], cols[k]] = x[i, k] for random permutations.
func Shuffle(rng *rand.Rand, x mat.Matrix) (y *mat.Dense, rows, cols []int) {
	n, d := x.Dims()
	y, rows, cols = mat.NewDense(n, d, nil), rng.Perm(n), rng.Perm(d)
	for i, j := range rows {
		for k, l := range cols {
			y.Set(j, l, x.At(i, k))
		}
	}
	return y, rows, cols
}

// Squared is the loss (x − y)².
func Squared(x, y float64) float64 { return (x - y) * (x - y) }

// FourIndex returns Σ loss(x[i,k], y[j,l])·p[i,j]·q[k,l].
func FourIndex(x, y, p, q mat.Matrix, loss func(x, y float64) float64) (sum float64) {
	n, d := x.Dims()
	m, e := y.Dims()
	for i := range n {
		for j := range m {
			mass := p.At(i, j)
			for k := 0; k < d && mass != 0; k++ {
				for l := range e {
					sum += loss(x.At(i, k), y.At(j, l)) * mass * q.At(k, l)
				}
			}
		}
	}
	return sum
}

// Divergence returns Σ p·ln(p/q) − p + q for q = abᵀ.
func Divergence(p mat.Matrix, a, b []float64) (sum float64) {
	for i := range a {
		for j := range b {
			if mass := p.At(i, j); mass > 0 {
				sum += mass*math.Log(mass/(a[i]*b[j])) - mass
			}
			sum += a[i] * b[j]
		}
	}
	return sum
}
