package summary

import (
	"math"
	"math/rand/v2"
	"testing"
)

// byEnumeration ranks by counting, and tries every pattern of signs.
func byEnumeration(d []float64) float64 {
	var ranks []float64
	var observed float64
	for _, v := range d {
		rank := 0.5
		for _, w := range d {
			if w != 0 && math.Abs(w) < math.Abs(v) {
				rank++
			} else if math.Abs(w) == math.Abs(v) {
				rank += 0.5
			}
		}
		if v != 0 {
			ranks, observed = append(ranks, rank), observed+math.Copysign(rank, v)
		}
	}
	extreme := 0
	for signs := range 1 << len(ranks) {
		var sum float64
		for i, rank := range ranks {
			sum += rank * float64(signs>>i&1*2-1)
		}
		if math.Abs(sum) >= math.Abs(observed) {
			extreme++
		}
	}
	return float64(extreme) / float64(int(1)<<len(ranks))
}

func TestWilcoxonMatchesEnumeration(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		d := make([]float64, rng.IntN(12))
		for i := range d {
			d[i] = float64(rng.IntN(9) - 3)
		}
		if got, want := Wilcoxon(d), byEnumeration(d); math.Abs(got-want) > 1e-12 {
			t.Fatalf("%v: p = %v, want %v", d, got, want)
		}
	}
}

func TestWilcoxonApproximationContinuesTheExactTest(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	d := make([]float64, maxExactPairs)
	for i := range d {
		d[i] = rng.NormFloat64() + 0.1
	}
	if exact, approximate := Wilcoxon(d), Wilcoxon(append(d, 1e-9)); math.Abs(approximate/exact-1) > 0.1 {
		t.Errorf("p jumps from %v to %v", exact, approximate)
	}
}
