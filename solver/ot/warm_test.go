package ot

import (
	"errors"
	"math"
	"math/rand/v2"
	"runtime/debug"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// blocks is a problem whose rows and columns may pair only within three groups,
// each of which weighs the same on both sides.
type blocks struct {
	rng  *rand.Rand
	a, b []float64
}

func newBlocks(seed uint64, n, m int, logSpread float64) blocks {
	rng := rand.New(rand.NewPCG(seed, 8))
	weights := func(n int) []float64 {
		w, sums := make([]float64, n), [3]float64{}
		for i := range w {
			w[i] = math.Exp(logSpread * rng.NormFloat64())
			sums[i%3] += w[i]
		}
		for i := range w {
			w[i] *= float64(1+i%3) / 6 / sums[i%3]
		}
		return w
	}
	return blocks{rng, weights(n), weights(m)}
}

func (p blocks) cost(huge float64) *mat.Dense {
	c := mat.NewDense(len(p.a), len(p.b), nil)
	c.Apply(func(i, j int, _ float64) float64 {
		if i%3 != j%3 {
			return huge
		}
		return p.rng.NormFloat64()
	}, c)
	return c
}

func TestSeparateBlocksWithUnevenWeights(t *testing.T) {
	for seed := range uint64(12) {
		for _, logSpread := range []float64{1, 12} {
			for _, huge := range []float64{1e18, math.Inf(1)} {
				p := newBlocks(seed, 150, 11, logSpread)
				s, _ := NewSolver(p.a, p.b)
				for _, eps := range []float64{0, 0, 0.1, 0, 0.01} {
					c := p.cost(huge)
					res, err := s.Solve(t.Context(), Cost{Offset: c}, eps)
					if err != nil {
						t.Fatal(err)
					}
					checkFeasible(t, res, p.a, p.b, c, 1.1*DefaultTol)
					if eps > 0 {
						checkGibbsForm(t, res.Plan, c, eps)
					} else {
						checkOptimal(t, res.Plan, p.a, p.b, c)
					}
				}
			}
		}
	}
}

func TestLongChainIsPreferredToHugeEntry(t *testing.T) {
	// Row 0 loses its free column to row 1, which sets off a chain dearer than the first cap.
	const huge, link = 1e30, 2000
	c := mat.NewDense(6, 6, []float64{
		0, link, huge, huge, huge, huge,
		0, huge, huge, huge, huge, huge,
		huge, 0, link, huge, huge, huge,
		huge, huge, 0, link, link + 2, huge,
		huge, huge, huge, 1, 4, 0,
		huge, huge, huge, 1, 1, 0.5,
	})
	res, err := Solve(t.Context(), Uniform(6), Uniform(6), Cost{Offset: c}, 0.5)
	if err != nil {
		t.Fatal(err)
	}
	checkGibbsForm(t, res.Plan, c, 0.5)
}

func TestRememberedDualsOfLargerCostAreDropped(t *testing.T) {
	rng := rand.New(rand.NewPCG(9, 9))
	a, b := Uniform(400), []float64{0.002, 0.002, 0.002, 0.994}
	for range 20 {
		s, _ := NewSolver(a, b)
		u := randomMatrix(rng, 400, 3, entryKinds["gaussian"])
		for _, scale := range []float64{1e16, 1, 1e16, 1, 1} {
			v := randomMatrix(rng, 4, 3, entryKinds["gaussian"])
			v.Scale(scale, v)
			checkExact(t, s, a, b, Cost{U: u, V: v})
		}
	}
}

func TestClosingTwiceSharesNoMemory(t *testing.T) {
	s, _ := NewSolver(Uniform(2), Uniform(2))
	s.Close()
	s.Close()
	first, _ := NewSolver(Uniform(2), Uniform(2))
	second, _ := NewSolver(Uniform(3), Uniform(3))
	checkExact(t, first, Uniform(2), Uniform(2), Cost{Offset: mat.NewDense(2, 2, nil)})
	checkExact(t, second, Uniform(3), Uniform(3), Cost{Offset: mat.NewDense(3, 3, nil)})
}

func TestToleranceMustBeANumber(t *testing.T) {
	s, _ := NewSolver(Uniform(2), Uniform(2))
	s.Tol = math.NaN()
	if _, err := s.Solve(t.Context(), Cost{Offset: mat.NewDense(2, 2, nil)}, 1); !errors.Is(err, ErrInput) {
		t.Errorf("got %v", err)
	}
}

func TestTooManyRowsAreRefused(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(256 << 20))
	if _, err := NewSolver(Uniform(1_000_000), Uniform(2)); !errors.Is(err, ErrTooLarge) {
		t.Errorf("a million rows under a limit of 256 MiB gave %v", err)
	}
}
