package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// eachLevel runs test on every kernel level of this CPU. Where test returns
// numbers, the vector levels must return identical ones.
func eachLevel(t *testing.T, test func(t *testing.T, rng *rand.Rand) []float64) {
	defer func(l level) { active = l }(active)
	var results [len(tiles)][]float64
	for active = portable; active <= supported(); active++ {
		t.Run(Name(), func(t *testing.T) { results[active] = test(t, rand.New(rand.NewPCG(1, 2))) })
	}
	if supported() == avx512 && !slices.Equal(results[avx2], results[avx512]) {
		t.Error("AVX2 and AVX-512 differ")
	}
}

// noise returns n values at an odd offset, with sentinels after them.
func noise[T float](rng *rand.Rand, n int) []T {
	x := make([]T, n+2)
	for i := range x {
		x[i] = T(rng.NormFloat64())
	}
	return x[1 : n+1]
}

func checkClose(t *testing.T, what string, got, want, tol float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tol) {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func TestVectorKernelsMatchTwins(t *testing.T) {
	eachLevel(t, func(t *testing.T, rng *rand.Rand) (results []float64) {
		for n := range 70 {
			x, y := noise[float64](rng, n), noise[float64](rng, n)
			checkClose(t, "dot", Dot(x, y), dotPortable(x, y), 1e-13)
			compare := func(what string, tol float64, fast, twin func(dst []float64)) {
				got := noise[float64](rng, n)
				want := slices.Clone(got[:n+1])
				fast(got)
				twin(want[:n])
				for i, v := range got[:n+1] {
					checkClose(t, fmt.Sprintf("%s[%d] of %d", what, i, n), v, want[i], tol*(1+math.Abs(want[i])))
				}
				results = append(results, got...)
			}
			compare("axpy", 1e-15, func(d []float64) { Axpy(d, 0.3, x) }, func(d []float64) { axpyPortable(d, 0.3, x) })
			terms := [][]float64{x, y, y, x, y, x}
			compare("batch", 0, func(d []float64) {
				var batch Batch
				for k := 0; k < len(terms) && n > 0; k++ {
					batch.Axpy(d, 0.3*float64(k-2), terms[k])
				}
				batch.Flush()
			}, func(d []float64) {
				for k, term := range terms {
					Axpy(d, 0.3*float64(k-2), term)
				}
			})
			compare("exp", 1e-15, func(d []float64) { Exp(d, x, 0.5, -9) }, func(d []float64) { expPortable(d, x, 0.5, -9) })
			compare("log", 1e-15, func(d []float64) { LogGap(d, x, 0.5) }, func(d []float64) { logGapPortable(d, x, 0.5) })
			var got, want float64
			compare("sub", 0, func(d []float64) { got = SubMin(d, x, y) }, func(d []float64) { want = subMinPortable(d, x, y) })
			if got != want {
				t.Fatalf("minimum of %d: got %v, want %v", n, got, want)
			}
			if whole := n &^ 3; whole > 0 {
				var got, want int
				y[rng.IntN(n)] = math.Inf(-1)
				compare("relax", 0, func(d []float64) { got = Relax(d[:whole], x, y, 1) }, func(d []float64) { want = relaxPortable(d[:whole], x, y, 1) })
				if got != want {
					t.Fatalf("place of the minimum of %d: got %v, want %v", whole, got, want)
				}
			}
			short := make([]float32, n+1)
			Narrow(short[:n], x, 0.5, -2, 0.25, 1)
			for i, v := range x {
				checkClose(t, "narrow", float64(short[i]), min(1-2*v-0.25*math.Abs(1-2*v), 1), 1e-6)
			}
			checkClose(t, "past narrow", float64(short[n]), 0, 0)
		}
		return results
	})
}

func TestExpAndLogOverTheirRange(t *testing.T) {
	eachLevel(t, func(t *testing.T, rng *rand.Rand) []float64 {
		x := []float64{math.Inf(-1), -1e300, -500, 0}
		for range 2000 {
			x = append(x, rng.Float64()*1150-450)
		}
		got := make([]float64, len(x))
		Exp(got, x, 0, 1)
		if !slices.Equal(got[:4], []float64{0, 0, 0, 1}) {
			t.Errorf("edge cases gave %v", got[:4])
		}
		for i := 4; i < len(x); i++ {
			checkClose(t, fmt.Sprint("exp ", x[i]), got[i]/math.Exp(x[i]), 1, 1e-15)
		}
		back := make([]float64, len(x))
		LogGap(back, got, 0)
		if !math.IsInf(back[0], -1) {
			t.Errorf("the logarithm of zero is %v", back[0])
		}
		for i := 3; i < len(x); i++ {
			checkClose(t, "log", back[i], x[i], 1e-15*(1+math.Abs(x[i])))
		}
		return got
	})
}

func TestScansMatchTwins(t *testing.T) {
	eachLevel(t, func(t *testing.T, rng *rand.Rand) []float64 {
		var s Scanner
		for trial := range 300 {
			n, rank := Lanes*(1+trial%7), 1+trial%Lanes
			x, y := noise[float32](rng, n), noise[float32](rng, n)
			if trial%2 == 0 {
				for i := range x {
					x[i], y[i] = float32(rng.IntN(9)), float32(-rng.IntN(4))
				}
			}
			y[n-1] = float32(math.Inf(1))
			limit := Cutoff(x, y, rank)
			if twin := cutoffPortable(x, y, rank); limit != twin {
				t.Fatalf("cutoff %d of %d: got %v, want %v", rank, n, limit, twin)
			}
			var want []int32
			for i := range x {
				if x[i]+y[i] < limit {
					want = append(want, int32(i))
				}
			}
			if got := s.Below(x, y, limit); !slices.Equal(got, want) {
				t.Fatalf("below: got %v, want %v", got, want)
			}
			masks, limits := make([]uint32, n/Lanes), noise[float32](rng, n/Lanes)
			MaskRows(masks, x, y, limits)
			for i := range x {
				if got := masks[i/Lanes]>>(i%Lanes)&1 == 1; got != (x[i]+y[i%Lanes] < limits[i/Lanes]) {
					t.Fatalf("mask bit %d of %d is %v", i, n, got)
				}
			}
		}
		return nil
	})
}

func TestProductsMatchDefinition(t *testing.T) {
	shapes := [][3]int{{1, 1, 1}, {3, 5, 2}, {8, 4, 24}, {9, 7, 49}, {17, 300, 13}, {70, 515, 101}, {5, 2, 700}}
	eachLevel(t, func(t *testing.T, rng *rand.Rand) (results []float64) {
		random := func(r, c int, transposed bool) mat.Matrix {
			if transposed {
				return mat.NewDense(c, r, noise[float64](rng, r*c)).T()
			}
			return mat.NewDense(r, c+1, noise[float64](rng, r*(c+1))).Slice(0, r, 0, c)
		}
		for trial := range 2 * len(shapes) {
			n, depth, m := shapes[trial/2][0], shapes[trial/2][1], shapes[trial/2][2]
			a, b := random(n, depth, trial%2 == 0), random(depth, m, trial%4 < 2)
			prod, diff := Mul(t.Context(), a, b), mat.NewDense(n, m, nil)
			AddAbsDiff(t.Context(), diff, a, b)
			var panels Panels[float32]
			var short Block[float32]
			short.Reshape(n, m)
			PackRows32(t.Context(), &panels, narrowed(b.T()))
			panels.Mul(short, narrowed(a), new(Edges[float32]))
			for i := range n {
				for j := range m {
					var wantProd, wantDiff float64
					for k := range depth {
						wantProd += a.At(i, k) * b.At(k, j)
						wantDiff += math.Abs(a.At(i, k) - b.At(k, j))
					}
					checkClose(t, "product", prod.At(i, j), wantProd, 1e-11)
					checkClose(t, "absolute differences", diff.At(i, j), wantDiff, 1e-11)
					checkClose(t, "single product", float64(short.Row(i)[j]), wantProd, 1e-3)
					results = append(results, prod.At(i, j), diff.At(i, j), float64(short.Row(i)[j]))
				}
			}
		}
		return results
	})
}

func narrowed(m mat.Matrix) (b Block[float32]) {
	dense := mat.DenseCopyOf(m)
	b.Reshape(dense.Dims())
	Narrow(b.Data, dense.RawMatrix().Data, 0, 1, 0, math.Inf(1))
	return b
}

func TestChoiceOfKernels(t *testing.T) {
	if l, err := choose("portable"); l != portable || err != nil {
		t.Errorf("portable gave %v, %v", l, err)
	}
	if _, err := choose("sse"); err == nil {
		t.Error("an unknown name was accepted")
	}
}
