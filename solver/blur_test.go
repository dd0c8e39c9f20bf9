package solver_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"coot/internal/testprob"
	"coot/solver"
)

// timestamped is a noisy shuffle whose first column dwarfs the rest.
func timestamped(seed uint64, n, d int) (p solver.Problem, rows, cols []int) {
	rng := testprob.Rand(seed)
	x := testprob.Fill(n, d, rng.ExpFloat64)
	for i := range n {
		x.Set(i, 0, x.At(i, 0)+1.7e9)
	}
	p.Y, rows, cols = testprob.Shuffle(rng, testprob.Map(x, func(v float64) float64 { return v + 0.05*rng.Float64() }))
	p.X = x
	return p, rows, cols
}

func TestAHugeColumnBringsNoFalseProof(t *testing.T) {
	for seed := range uint64(20) {
		p, _, _ := timestamped(seed, 4, 5)
		want := allValues(p)[0]
		if res := mustSolve(t, p, bcd); res.Optimal || res.LowerBound > want {
			t.Errorf("seed %d: one descent has value %v, bound %v, optimal %v; the optimum is %v", seed, res.Value, res.LowerBound, res.Optimal, want)
		}
		if res := mustSolve(t, p, solver.Options{}); math.Abs(res.Value/want-1) > 1e-9 || !res.Optimal {
			t.Errorf("seed %d: value %v, optimal %v; want %v", seed, res.Value, res.Optimal, want)
		}
	}
}

func TestAHugeColumnDoesNotHideTheOthers(t *testing.T) {
	p, rows, cols := timestamped(1, 60, 12)
	if res := mustSolve(t, p, solver.Options{Effort: 0.1}); !slices.Equal(res.Samples.Best(), rows) || !slices.Equal(res.Features.Best(), cols) {
		t.Errorf("ended at %v", res.Starts)
	}
}

// Far from zero the KL loss is all rounding error, which must not pass for an offset to remove.
func TestCensusUnderKLFarFromZero(t *testing.T) {
	rng := testprob.Rand(2)
	for range 20 {
		entry := func() float64 { return 1e12 + float64(rng.IntN(3)) }
		p := solver.Problem{X: testprob.Fill(3, 3, entry), Y: testprob.Fill(3, 3, entry), Loss: solver.KL}
		if census, err := solver.TakeCensus(t.Context(), p, solver.Result{}); err != nil || !census.Proven {
			t.Fatal(census, err)
		}
	}
}

func TestUnbalancedBesideAHugeColumn(t *testing.T) {
	for seed := range uint64(10) {
		p, rows, _ := timestamped(seed, 8, 5)
		p.RhoX, p.RhoY, p.EpsSamples = float64(seed%2), 1, 0.01
		res := solveFree(t, p, solver.Options{Effort: 0.01})
		if want := unbalancedByDefinition(p, res.Samples, res.Features); !agrees(res.Value, want, 1e-7) || !slices.Equal(res.Samples.Best(), rows) {
			t.Errorf("seed %d: value %v, definition %v; starts %v", seed, res.Value, want, res.Starts)
		}
		trace := solveFree(t, p, bcd).Trace
		for round := 1; round < len(trace); round++ {
			if trace[round] > trace[round-1]+1e-7 {
				t.Errorf("seed %d: the value rose: %v", seed, trace)
			}
		}
	}
	// Too large to sum entry by entry, and X must keep its huge column.
	p, _, _ := timestamped(1, 100, 60)
	p.RhoY = 1
	if _, err := solver.Solve(t.Context(), p, solver.Options{Search: solver.BCD, MaxRounds: 2}); !errors.Is(err, solver.ErrInput) {
		t.Errorf("got %v, want a refusal", err)
	}
}
