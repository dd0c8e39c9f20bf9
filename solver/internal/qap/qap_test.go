package qap_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/combin"

	"coot/internal/kernel"
	"coot/internal/testprob"
	"coot/solver/internal/qap"
	"coot/solver/ot"
)

func TestAgainstEnumeration(t *testing.T) {
	const tol = 1e-12
	rng := testprob.Rand(1)
	for trial := range 20 {
		// Slices have a stride beyond their width, and neither matrix is symmetric.
		n := 1 + trial%5
		x, y := testprob.Gaussian(rng, n, n+2).Slice(0, n, 0, n).(*mat.Dense), testprob.Gaussian(rng, n, n)
		p := qap.Problem{X: kernel.View(x), Y: kernel.View(y)}
		if trial%2 == 1 {
			p.Prior = testprob.Gaussian(rng, n, n)
		}
		definition := func(to []int) float64 {
			plan := ot.Permutation(to)
			value := testprob.FourIndex(x, y, plan, plan, testprob.Squared)
			if p.Prior != nil {
				value += plan.Inner(p.Prior)
			}
			return value
		}
		for _, start := range combin.Permutations(n, n) {
			end := slices.Clone(start)
			value, _ := p.Descend(end)
			if math.Abs(p.Value(start)-definition(start)) > tol || math.Abs(value-definition(end)) > tol || value > definition(start)+tol {
				t.Fatalf("trial %d: from %v at %v to %v at %v; the definition gives %v and %v", trial, start, p.Value(start), end, value, definition(start), definition(end))
			}
			for i := range n {
				for k := range i {
					change := func(to []int) float64 {
						swapped := slices.Clone(to)
						swapped[i], swapped[k] = to[k], to[i]
						return definition(swapped) - definition(to)
					}
					if got := p.Change(start, i, k); math.Abs(got-change(start)) > tol {
						t.Fatalf("trial %d: swapping %d and %d of %v adds %v, not %v", trial, i, k, start, change(start), got)
					}
					if change(end) < -tol {
						t.Fatalf("trial %d: the descent ended at %v, though swapping %d and %d adds %v", trial, end, i, k, change(end))
					}
				}
			}
		}
	}
}
