package solver_test

import (
	"errors"
	"fmt"
	"runtime"
	"testing"

	"coot/internal/testprob"
	"coot/solver"
)

func BenchmarkDescent(b *testing.B) {
	for _, shape := range [][2]int{{20, 10}, {50, 20}, {200, 50}, {250, 3}, {1000, 100}} {
		b.Run(fmt.Sprintf("%dx%d", shape[0], shape[1]), func(b *testing.B) {
			rng := testprob.Rand(1)
			p := solver.Problem{X: testprob.Gaussian(rng, shape[0], shape[1]), Y: testprob.Gaussian(rng, shape[0], shape[1])}
			b.ReportAllocs()
			for b.Loop() {
				if _, err := solver.Solve(b.Context(), p, solver.Options{Search: solver.BCD}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestRoundsAllocateNextToNothing(t *testing.T) {
	rng := testprob.Rand(1)
	p := solver.Problem{X: testprob.Gaussian(rng, 600, 200), Y: testprob.Gaussian(rng, 600, 100), EpsFeatures: 0.01}
	d, err := solver.NewDescent(t.Context(), p)
	if err != nil {
		t.Fatal(err)
	}
	const warmUp, rounds = 3, 8
	var before, after runtime.MemStats
	for round := range warmUp + rounds {
		if round == warmUp {
			runtime.ReadMemStats(&before)
		}
		if err := errors.Join(d.Step(t.Context(), solver.Samples, 0), d.Step(t.Context(), solver.Features, p.EpsFeatures)); err != nil {
			t.Fatal(err)
		}
	}
	runtime.ReadMemStats(&after)
	if perRound, oneCost := (after.TotalAlloc-before.TotalAlloc)/rounds, uint64(8*600*600); perRound > oneCost/10 {
		t.Errorf("a round allocates %d bytes; one cost matrix is %d", perRound, oneCost)
	}
}
