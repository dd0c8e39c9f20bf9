package bap

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"coot/internal/testprob"
	"coot/solver/ot"
)

// One solver meets a run of costs, so each starts from the duals of the last.
func TestAssignmentAgainstTransport(t *testing.T) {
	rng := testprob.Rand(1)
	for _, n := range []int{1, 2, 5, 12, 33} {
		a := newAssignment(n, new(float64))
		for range 100 {
			cost := testprob.Fill(n, n, rng.ExpFloat64)
			res, err := ot.Solve(t.Context(), ot.Uniform(n), ot.Uniform(n), ot.Cost{Offset: mat.DenseCopyOf(cost)}, 0)
			if err != nil {
				t.Fatal(err)
			}
			want, cutoff := res.Cost*float64(n), res.Cost*float64(n)*(1+0.1*rng.NormFloat64())
			if want > cutoff {
				want = math.Inf(1)
			}
			if got := a.solve(cost.RawMatrix().Data, cutoff); got != want && !(math.Abs(got-want) < 1e-12) {
				t.Fatalf("n = %d, cutoff %v: got %v, want %v", n, cutoff, got, want)
			}
		}
	}
}
