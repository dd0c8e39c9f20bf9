package assign

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/combin"

	"coot/internal/testprob"
)

func TestSolveMatchesEnumeration(t *testing.T) {
	rng := testprob.Rand(1)
	var s Solver
	for trial := range 600 {
		n := 1 + trial/100
		if trial%100 == 0 {
			s.Resize(n)
		}
		cost := testprob.Fill(n, n, func() float64 {
			return []float64{rng.NormFloat64(), float64(rng.IntN(3)), math.Inf(1)}[rng.IntN(1+trial%3)]
		}).RawMatrix().Data
		want, cutoff := math.Inf(1), []float64{math.Inf(1), -0.5}[trial%2]
		for _, to := range combin.Permutations(n, n) {
			var total float64
			for i, j := range to {
				total += cost[i*n+j]
			}
			if total <= cutoff {
				want = min(want, total)
			}
		}
		got := s.Solve(cost, cutoff)
		if got != want && !(math.Abs(got-want) < 1e-12) {
			t.Fatalf("%v under %v: got %v, want %v", cost, cutoff, got, want)
		}
		for k := 0; k < n*n && !math.IsInf(got, 1); k++ {
			if reduced := cost[k] - s.U[k/n] - s.V[k%n]; reduced < -1e-12 {
				t.Fatalf("%v: reduced cost %v", cost, reduced)
			}
		}
	}
}
