package prep

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func TestNormalize(t *testing.T) {
	x := mat.NewDense(3, 2, []float64{0, 4, 3, 4, -9, 4})
	before := mat.DenseCopyOf(x)
	sd, rms, idf := math.Sqrt(26), math.Sqrt(23), 1+math.Log(4.0/3)
	second, third := math.Hypot(3*idf, 4), math.Hypot(9*idf, 4)
	for names, want := range map[string][]float64{
		"":                  {0, 4, 3, 4, -9, 4},
		"Centre":            {2, 0, 5, 0, -7, 0},
		"zscore":            {2 / sd, 0, 5 / sd, 0, -7 / sd, 0},
		"minmax":            {.75, 0, 1, 0, 0, 0},
		"rank":              {.5, .5, 5.0 / 6, .5, 1.0 / 6, .5},
		"center-rows":       {-2, 2, -.5, .5, -6.5, 6.5},
		"zscore-rows":       {-1, 1, -1, 1, -1, 1},
		"unit-rows":         {0, 1, .6, .8, -9 / math.Sqrt(97), 4 / math.Sqrt(97)},
		"rms":               {0, 4 / rms, 3 / rms, 4 / rms, -9 / rms, 4 / rms},
		"sqrt":              {0, 2, math.Sqrt(3), 2, -3, 2},
		"tfidf":             {0, 1, 3 * idf / second, 4 / second, -9 * idf / third, 4 / third},
		"minmax, unit-rows": {1, 0, 1, 0, 0, 0},
	} {
		got, err := Normalize(x, names)
		if err != nil || !floats.EqualApprox(got.RawMatrix().Data, want, 1e-14) {
			t.Errorf("%q: got %v, %v; want %v", names, got, err, want)
		}
		if got == x || !mat.Equal(x, before) {
			t.Fatalf("%q shares or changes its input", names)
		}
	}
	if err := CheckNames("sqrt,whiten"); err == nil || !strings.Contains(err.Error(), `"whiten": choose from none, zscore`) {
		t.Errorf("got %v", err)
	}
}

func TestZScoreAtAwkwardScales(t *testing.T) {
	// Three times 0.1, divided by three, is not 0.1.
	got := ZScoreCols(mat.NewDense(3, 4, []float64{.1, 1e200, 1e-200, 1e15 + 1, .1, 2e200, 2e-200, 1e15 + 2, .1, 3e200, 3e-200, 1e15 + 3}))
	z := math.Sqrt(1.5)
	if want := []float64{0, -z, -z, -z, 0, 0, 0, 0, 0, z, z, z}; !floats.EqualApprox(got.RawMatrix().Data, want, 1e-14) {
		t.Errorf("got %v", got.RawMatrix().Data)
	}
}

func farPoints(rng *rand.Rand, n int) *mat.Dense {
	x := mat.NewDense(n, 5, nil)
	x.Apply(func(_, _ int, _ float64) float64 { return 1e9 + rng.NormFloat64() }, x)
	return x
}

func TestDistancesMatchTheDefinition(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	a, b := farPoints(rng, 300), farPoints(rng, 17)
	d, nearest := SquaredDistances(t.Context(), a, b), Nearest(t.Context(), a, b, 4)
	for i := range 300 {
		distance := func(j int) float64 { return floats.Distance(a.RawRowView(i), b.RawRowView(j), 2) }
		order := rng.Perm(17)
		for _, j := range order {
			if want := distance(j) * distance(j); math.Abs(d.At(i, j)-want) > 1e-12 {
				t.Fatalf("D[%d,%d] = %g, want %g", i, j, d.At(i, j), want)
			}
		}
		slices.SortFunc(order, func(j, l int) int { return cmp.Compare(distance(j), distance(l)) })
		if !slices.Equal(nearest[i], order[:4]) {
			t.Fatalf("row %d: nearest %v, want %v", i, nearest[i], order[:4])
		}
	}
	if self := SquaredDistances(t.Context(), a, a); mat.Trace(self) != 0 || !mat.Equal(self, self.T()) {
		t.Error("a set's own distances are not symmetric with a zero diagonal")
	}
}
