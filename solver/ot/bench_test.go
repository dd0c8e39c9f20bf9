package ot

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

// BenchmarkSolve runs from exact to smooth plans. The hard ones lie between.
func BenchmarkSolve(b *testing.B) {
	const n, rank = 600, 20
	rng := rand.New(rand.NewPCG(1, 1))
	c := Cost{U: randomMatrix(rng, n, rank, entryKinds["gaussian"]), V: randomMatrix(rng, n, rank, entryKinds["gaussian"])}
	deviation := c.Deviation(b.Context(), Uniform(n), Uniform(n))
	for _, deviations := range []float64{0, 1e-4, 0.03, 0.1, 1} {
		b.Run(fmt.Sprint("eps=", deviations), func(b *testing.B) {
			for b.Loop() {
				if res, err := Solve(b.Context(), Uniform(n), Uniform(n), c, deviations*deviation); err != nil || !res.Converged {
					b.Fatal(res.Converged, err)
				}
			}
		})
	}
}
