package gw_test

import (
	"fmt"
	"testing"

	"coot/internal/testprob"
	"coot/solver/gw"
)

func BenchmarkSolve(b *testing.B) {
	for _, n := range []int{10, 100, 1000} {
		rng := testprob.Rand(1)
		p := gw.Problem{X: between(testprob.Gaussian(rng, n, 3), euclidean), Y: between(testprob.Gaussian(rng, n, 5), euclidean)}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				res, err := gw.Solve(b.Context(), p, gw.Options{Starts: 1})
				if err != nil {
					b.Fatal(err)
				}
				b.ReportMetric(float64(res.Rounds), "rounds")
			}
		})
	}
}
