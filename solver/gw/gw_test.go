package gw_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/combin"

	"coot/internal/testprob"
	"coot/solver"
	"coot/solver/gw"
	"coot/solver/ot"
)

func near(t *testing.T, what string, got, want, tol float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tol) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func descends(t *testing.T, trace []float64) {
	t.Helper()
	for k := 1; k < len(trace); k++ {
		if trace[k] > trace[k-1]+1e-8 {
			t.Errorf("the value rose in round %d: %v", k+1, trace)
			return
		}
	}
}

func between(x *mat.Dense, f func(a, b []float64) float64) *mat.Dense {
	n, _ := x.Dims()
	c := mat.NewDense(n, n, nil)
	c.Apply(func(i, k int, _ float64) float64 { return f(x.RawRowView(i), x.RawRowView(k)) }, c)
	return c
}

func euclidean(a, b []float64) float64 { return floats.Distance(a, b, 2) }

func weights(rng *rand.Rand, n int) []float64 {
	w := testprob.Fill(1, n, func() float64 { return 0.2 + rng.Float64() }).RawRowView(0)
	floats.Scale(1/floats.Sum(w), w)
	return w
}

func definition(p gw.Problem, plan ot.Plan) float64 {
	value := testprob.FourIndex(p.X, p.Y, plan, plan, testprob.Squared)
	if p.Prior != nil {
		value += plan.Inner(p.Prior)
	}
	if p.Eps > 0 {
		value += p.Eps * testprob.Divergence(plan, p.WeightsX, p.WeightsY)
	}
	return value
}

func gradient(x, y, plan mat.Matrix) *mat.Dense {
	n, m := plan.Dims()
	g := mat.NewDense(n, m, nil)
	g.Apply(func(i, j int, sum float64) float64 {
		for k := range n {
			for l := range m {
				sum += plan.At(k, l) * (testprob.Squared(x.At(i, k), y.At(j, l)) + testprob.Squared(x.At(k, i), y.At(l, j)))
			}
		}
		return sum
	}, g)
	return g
}

func TestEveryRoundMatchesTheDefinition(t *testing.T) {
	shortSteps := 0
	for seed := range uint64(60) {
		rng := testprob.Rand(seed)
		n, m := 1+rng.IntN(8), 1+rng.IntN(8)
		x, y := testprob.Gaussian(rng, n, n), testprob.Gaussian(rng, m, m)
		if seed%2 == 0 {
			x, y = between(x, euclidean), between(y, euclidean)
		}
		p := gw.Problem{X: x, Y: y, WeightsX: weights(rng, n), WeightsY: weights(rng, m)}
		if seed%3 == 0 {
			p.Prior = testprob.Gaussian(rng, n, m)
		}
		if seed%4 == 0 {
			p.Eps = 0.3
		}
		var values []float64
		res, err := gw.Solve(t.Context(), p, gw.Options{Starts: 1, MaxRounds: 40, Observe: func(plan ot.Plan, step float64) {
			if values = append(values, definition(p, plan)); step < 1 {
				shortSteps++
			}
		}})
		if err != nil {
			t.Fatal(err)
		}
		if !floats.EqualApprox(values, res.Trace, 1e-7) {
			t.Errorf("seed %d: trace %v, by definition %v", seed, res.Trace, values)
		}
		descends(t, res.Trace)
		near(t, "the value", res.Value, definition(p, res.Plan), 1e-7)
		near(t, "the marginal error", res.Plan.MarginalError(p.WeightsX, p.WeightsY), 0, 1e-8)
		if res.Status != solver.Converged {
			continue
		}
		g := gradient(x, y, res.Plan)
		if p.Prior != nil {
			g.Add(g, p.Prior)
		}
		best, _ := ot.Solve(t.Context(), p.WeightsX, p.WeightsY, ot.Cost{Offset: g}, p.Eps)
		near(t, "the linearised value", res.Plan.Inner(g)+p.Eps*res.Plan.KL(p.WeightsX, p.WeightsY), best.Cost+p.Eps*best.KL, 1e-4)
	}
	if shortSteps == 0 {
		t.Error("no case needed the line search")
	}
}

func TestShuffledCyclesCostNothing(t *testing.T) {
	for seed := range uint64(10) {
		for _, n := range []int{6, 11} {
			cycle := func(at []int) *mat.Dense {
				c := mat.NewDense(n, n, nil)
				c.Apply(func(i, k int, _ float64) float64 { return float64(min((at[i]-at[k]+n)%n, (at[k]-at[i]+n)%n)) }, c)
				return c
			}
			rng := testprob.Rand(seed)
			for _, eps := range []float64{0, 0.01} {
				res, err := gw.Solve(t.Context(), gw.Problem{X: cycle(rng.Perm(n)), Y: cycle(rng.Perm(n)), Eps: eps}, gw.Options{})
				if err != nil {
					t.Fatal(err)
				}
				near(t, "the value", res.Value, eps*math.Log(float64(n)), 1e-6*eps)
			}
		}
	}
}

func enumerate(p gw.Problem, n int) (values []float64) {
	for _, to := range combin.Permutations(n, n) {
		values = append(values, definition(p, ot.Permutation(to)))
	}
	slices.Sort(values)
	return values
}

func TestSearchesAgreeWithEnumeration(t *testing.T) {
	const n = 5
	for seed := range uint64(12) {
		rng := testprob.Rand(seed)
		p := gw.Problem{X: testprob.Gaussian(rng, n, n), Y: testprob.Gaussian(rng, n, n), Prior: testprob.Gaussian(rng, n, n)}
		found, err := gw.Matchings(t.Context(), p, gw.MatchOptions{Keep: 4})
		if err != nil || len(found) != 4 {
			t.Fatal(found, err)
		}
		for k, want := range enumerate(p, n)[:4] {
			near(t, "a matching's value", found[k].Value, want, 1e-12)
			near(t, "its definition", definition(p, ot.Permutation(found[k].To)), want, 1e-12)
		}

		p = gw.Problem{X: between(testprob.Gaussian(rng, n, 2), euclidean), Y: between(testprob.Gaussian(rng, n, 3), euclidean)}
		res, _ := gw.Solve(t.Context(), p, gw.Options{})
		near(t, "GW", res.Value, enumerate(p, n)[0], 1e-12)
	}
}

func TestOffsetsAndForbiddenPairs(t *testing.T) {
	x := between(testprob.Gaussian(testprob.Rand(1), 30, 3), euclidean)
	far := testprob.Map(x, func(v float64) float64 { return v + 1e9 })
	prior := mat.NewDense(30, 30, nil)
	prior.Set(0, 1, math.Inf(1))
	res, err := gw.Solve(t.Context(), gw.Problem{X: far, Y: far, Prior: prior}, gw.Options{Starts: 1})
	if err != nil || res.Value != 0 {
		t.Errorf("value %v, error %v", res.Value, err)
	}
}

func TestAnExtraLinearTermActsAsAPrior(t *testing.T) {
	rng := testprob.Rand(2)
	p := gw.Problem{X: between(testprob.Gaussian(rng, 7, 2), euclidean), Y: between(testprob.Gaussian(rng, 9, 2), euclidean), Eps: 0.2}
	q, linear := p, testprob.Gaussian(rng, 7, 9)
	p.Prior, q.Extra = linear, func(plan ot.Plan, g *mat.Dense) float64 {
		g.Add(g, linear)
		return plan.Inner(linear)
	}
	want, _ := gw.Solve(t.Context(), p, gw.Options{Starts: 2})
	got, err := gw.Solve(t.Context(), q, gw.Options{Starts: 2})
	if err != nil {
		t.Fatal(err)
	}
	near(t, "the value", got.Value, want.Value, 1e-12)
	near(t, "the distance between the plans", got.Plan.Distance(want.Plan), 0, 1e-9)
}

func TestInvOTUndoesAnIsometry(t *testing.T) {
	const n = 7
	rng := testprob.Rand(3)
	var rows, turn mat.QR
	var basis, rotation, y, x mat.Dense
	rows.Factorize(testprob.Gaussian(rng, n, 2))
	rows.QTo(&basis)
	turn.Factorize(testprob.Gaussian(rng, 2, 2))
	turn.QTo(&rotation)
	y.Scale(math.Sqrt(n), basis.Slice(0, n, 0, 2))
	x.Mul(&y, rotation.T())
	res, linear, err := gw.InvOT(t.Context(), &x, &y, nil, nil, gw.Options{})
	if err != nil || !mat.EqualApprox(linear, &rotation, 1e-9) {
		t.Fatalf("map %v, error %v", linear, err)
	}
	near(t, "the value", res.Value, 0, 1e-12)
	descends(t, res.Trace)
}

func TestBadInputIsRefused(t *testing.T) {
	square, wide, small := mat.NewDense(3, 3, nil), mat.NewDense(3, 4, nil), mat.NewDense(2, 2, nil)
	solve := func(p gw.Problem, opt gw.Options) error { _, err := gw.Solve(t.Context(), p, opt); return err }
	_, unequal := gw.Matchings(t.Context(), gw.Problem{X: square, Y: small}, gw.MatchOptions{})
	_, weight := gw.Augmented(t.Context(), solver.Problem{X: square, Y: wide}, 1.5, solver.Options{})
	_, rho := gw.Augmented(t.Context(), solver.Problem{X: square, Y: wide, RhoX: 1, RhoY: 1}, 0.5, solver.Options{})
	for name, err := range map[string]error{
		"not square": solve(gw.Problem{X: square, Y: wide}, gw.Options{}),
		"missing":    solve(gw.Problem{X: square}, gw.Options{}),
		"nil":        solve(gw.Problem{X: square, Y: (*mat.Dense)(nil)}, gw.Options{}),
		"NaN":        solve(gw.Problem{X: square, Y: mat.NewDense(1, 1, []float64{math.NaN()})}, gw.Options{}),
		"start":      solve(gw.Problem{X: square, Y: square}, gw.Options{Start: ot.Permutation([]int{0, 1})}),
		"extra":      solve(gw.Problem{X: square, Y: square, Extra: func(ot.Plan, *mat.Dense) float64 { return 0 }}, gw.Options{}),
		"unequal":    unequal,
		"weight":     weight,
		"rho":        rho,
	} {
		if !errors.Is(err, ot.ErrInput) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestPointsRetracesSolveOnSquaredDistances(t *testing.T) {
	squared := func(a, b []float64) float64 { return euclidean(a, b) * euclidean(a, b) }
	for seed := range uint64(10) {
		rng := testprob.Rand(seed)
		x, y := testprob.Gaussian(rng, 12, 1+rng.IntN(15)), testprob.Gaussian(rng, 9, 1+rng.IntN(15))
		p := gw.Problem{X: between(x, squared), Y: between(y, squared), WeightsX: weights(rng, 12), WeightsY: weights(rng, 9)}
		want, _ := gw.Solve(t.Context(), p, gw.Options{Starts: 1})
		got, err := gw.Points(t.Context(), x, y, p.WeightsX, p.WeightsY, gw.Options{Starts: 1})
		if err != nil {
			t.Fatal(err)
		}
		near(t, "the value", got.Value, definition(p, got.Plan), 1e-9)
		near(t, "the distance between the plans", got.Plan.Distance(want.Plan), 0, 1e-9)
	}
}
