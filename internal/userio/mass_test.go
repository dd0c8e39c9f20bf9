package userio

import (
	"math"
	"strconv"
	"testing"

	"coot/internal/testprob"
)

func TestMassesReadBack(t *testing.T) {
	masses, rng := []float64{0.5, 1, 5e-324}, testprob.Rand(1)
	for power := range 320 {
		for _, edge := range []float64{math.Pow10(-power), math.Ldexp(1, -3*power)} {
			masses = append(masses, edge, math.Nextafter(edge, 0), math.Nextafter(edge, 1), edge*(1-4e-14), edge*(1-6e-14))
		}
	}
	for range 50000 {
		masses = append(masses, math.Exp(-700*rng.Float64()))
	}
	for _, mass := range masses {
		text := string(appendMass(nil, mass))
		if got, err := strconv.ParseFloat(text, 64); err != nil || math.Abs(got-mass) > 5.1e-13*mass {
			t.Fatalf("%v is written as %s", mass, text)
		}
	}
}
