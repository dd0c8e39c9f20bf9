package thin

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"coot/internal/stream"
)

func TestProductsMatchGonum(t *testing.T) {
	rng := stream.New(1)
	for _, density := range []float64{0, 0.05, 1} {
		x := Gaussian(rng, 37, 23)
		x.Apply(func(_, _ int, v float64) float64 { return v * math.Floor(rng.Float64()+density) }, x)
		m := New(t.Context(), x)
		if sparse := m.Work() < 37*23; sparse != (density < 1) {
			t.Errorf("density %v: work %d", density, m.Work())
		}
		for width := 1; width < 8; width++ {
			w, z := Gaussian(rng, 23, width), Gaussian(rng, 37, width)
			var xw, xz mat.Dense
			xw.Mul(x, w)
			xz.Mul(x.T(), z)
			if !mat.EqualApprox(m.Mul(t.Context(), w), &xw, 1e-12) || !mat.EqualApprox(m.T().Mul(t.Context(), z), &xz, 1e-12) {
				t.Errorf("density %v, width %d: wrong product", density, width)
			}
		}
	}
}

func TestEmbeddingKeepsTheInnerProductsOfALowRankMatrix(t *testing.T) {
	rng := stream.New(2)
	var x, want, got mat.Dense
	x.Mul(Gaussian(rng, 20, 3), Gaussian(rng, 3, 15))
	points := New(t.Context(), &x).Embed(t.Context(), 3, false, rng)
	want.Mul(&x, x.T())
	if got.Mul(points[0], points[0].T()); !mat.EqualApprox(&got, &want, 1e-9) {
		t.Error("the rows' inner products changed")
	}
}
