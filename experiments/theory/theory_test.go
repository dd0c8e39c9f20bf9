package theory

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"coot/internal/testprob"
	"coot/solver/ot"
)

func newTrial(t *testing.T) *trial { return &trial{ctx: t.Context(), rng: testprob.Rand(1)} }

func TestClaimsHoldAndControlsFail(t *testing.T) {
	controls := []string{"triangle-squared", "gap-five-points", "random-start", "product-start"}
	for name, c := range claims {
		tr, instances := newTrial(t), 6
		if c.data != nil {
			instances = 2
			for range c.data {
				tr.elections = append(tr.elections, positions(tr.gaussian(6, 5)))
			}
		}
		if slices.Contains(controls, name) {
			instances = 30
		}
		for ; tr.index < instances && !tr.violated; tr.index++ {
			c.check(tr)
		}
		if tr.err != nil || tr.violated != slices.Contains(controls, name) {
			t.Errorf("%s: violated %v, deviation %g, error %v", name, tr.violated, tr.worst, tr.err)
		}
	}
}

func TestVerticesHoldTheOptimumOfAnyLinearCost(t *testing.T) {
	tr := newTrial(t)
	for k := range 40 {
		n, m := tr.between(1, 4), tr.between(1, 4)
		a, b := tr.weights(n), tr.weights(m)
		if k%2 == 0 {
			a, b = even(n), even(m)
		}
		cost := tr.gaussian(n, m)
		got, _ := least(vertices(a, b), func(c coupling) float64 { return c.weigh(cost) })
		want, err := ot.Solve(t.Context(), a, b, ot.Cost{Offset: cost}, 0)
		if err != nil || math.Abs(got-want.Cost) > 1e-12 {
			t.Errorf("%d×%d: best vertex %v, simplex %v, error %v", n, m, got, want.Cost, err)
		}
	}
}

func TestChecksNoticeAFalseStatement(t *testing.T) {
	for name, check := range map[string]func(*trial){
		"a swap of columns is no rotation": func(tr *trial) { isometry(tr, mat.NewDense(2, 2, []float64{0, 1, 1, 0})) },
		"a stretch is no isometry":         func(tr *trial) { isometry(tr, mat.NewDense(2, 2, []float64{2, 0, 0, 1})) },
		"NaN":                              func(tr *trial) { tr.atMost(math.NaN(), 0) },
	} {
		tr := newTrial(t)
		if check(tr); !tr.violated {
			t.Errorf("%s: went unnoticed", name)
		}
	}
}
