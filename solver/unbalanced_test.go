package solver_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"coot/internal/testprob"
	"coot/solver"
	"coot/solver/ot"
)

// unbalancedByDefinition forms every tensor product in the objective.
func unbalancedByDefinition(p solver.Problem, samples, features mat.Matrix) float64 {
	p, _ = p.Checked()
	P, Q := mat.DenseCopyOf(samples), mat.DenseCopyOf(features)
	outer := func(x, y []float64) (products []float64) {
		for _, x := range x {
			for _, y := range y {
				products = append(products, x*y)
			}
		}
		return products
	}
	divergence := func(p, q []float64) float64 {
		return testprob.Divergence(mat.NewDense(len(p), 1, p), q, []float64{1})
	}
	p1, p2 := ot.NewDense(P).Marginals()
	q1, q2 := ot.NewDense(Q).Marginals()
	value := testprob.FourIndex(p.X, p.Y, P, Q, p.Loss.At) +
		p.RhoX*divergence(outer(p1, q1), outer(p.RowWeightsX, p.ColWeightsX)) +
		p.RhoY*divergence(outer(p2, q2), outer(p.RowWeightsY, p.ColWeightsY)) +
		p.EpsSamples*divergence(outer(P.RawMatrix().Data, Q.RawMatrix().Data),
			outer(outer(p.RowWeightsX, p.RowWeightsY), outer(p.ColWeightsX, p.ColWeightsY)))
	if p.PriorSamples != nil {
		value += ot.NewDense(P).Inner(p.PriorSamples) * mat.Sum(Q)
	}
	if p.PriorFeatures != nil {
		value += ot.NewDense(Q).Inner(p.PriorFeatures) * mat.Sum(P)
	}
	return value
}

func solveFree(t *testing.T, p solver.Problem, opt solver.Options) solver.Result {
	t.Helper()
	res, err := solver.Solve(t.Context(), p, opt)
	if err != nil {
		t.Fatal(err)
	}
	return res
}

func agrees(got, want, tol float64) bool { return math.Abs(got-want) <= tol*(1+math.Abs(want)) }

func TestUnbalancedAgainstTheDefinition(t *testing.T) {
	rng := testprob.Rand(3)
	rhos := []float64{0, 0.01, 0.3, 5, 1e4}
	for trial := range 120 {
		n, d, m, e := 3+rng.IntN(9), 3+rng.IntN(6), 3+rng.IntN(9), 3+rng.IntN(6)
		positive := func() float64 { return 0.1 + 2*rng.Float64() }
		p := solver.Problem{X: testprob.Fill(n, d, positive), Y: testprob.Fill(m, e, positive),
			Loss: []solver.Loss{solver.Squared, solver.KL, solver.Absolute, solver.Power(3)}[trial%4],
			RhoX: rhos[rng.IntN(5)], RhoY: rhos[1+rng.IntN(4)], EpsFeatures: []float64{0, 1e-4, 0.05, 2}[rng.IntN(4)]}
		if trial%5 == 0 {
			p.RhoX, p.RhoY = p.RhoY, p.RhoX
		}
		if trial%3 == 0 {
			p.RowWeightsX, p.ColWeightsY = testprob.Fill(1, n, positive).RawRowView(0), testprob.Fill(1, e, positive).RawRowView(0)
			p.RowWeightsX[1], p.ColWeightsY[0] = 0, 0
			p.PriorSamples, p.PriorFeatures = testprob.Fill(n, m, positive), testprob.Fill(d, e, positive)
			p.PriorSamples.Set(0, 0, math.Inf(1))
		}
		res := solveFree(t, p, solver.Options{Search: solver.BCD, Tol: solver.UntilStable, MaxRounds: 2000})
		p.EpsFeatures = res.Eps
		want := unbalancedByDefinition(p, res.Samples, res.Features)
		if !agrees(res.Value, want, 1e-9) || res.Status != solver.Converged || !agrees(mat.Sum(res.Features), res.Kept.Mass, 1e-12) {
			t.Fatalf("trial %d: %v with value %v, but the definition gives %v", trial, res.Status, res.Value, want)
		}
		for round := 1; round < res.Rounds; round++ {
			if res.Trace[round] > res.Trace[round-1]+1e-8 {
				t.Fatalf("trial %d: the value rose in round %d: %v", trial, round+1, res.Trace)
			}
		}
		// Any change of either plan, its mass included, must cost more.
		jiggle := func(plan ot.Plan) ot.Plan {
			return ot.NewDense(testprob.Map(plan, func(x float64) float64 { return x * (1 + 0.02*rng.NormFloat64()) }))
		}
		for _, plans := range [][2]ot.Plan{{jiggle(res.Samples), res.Features}, {res.Samples, jiggle(res.Features)}} {
			near := unbalancedByDefinition(p, plans[0], plans[1])
			terms, err := solver.Evaluate(t.Context(), p, plans[0], plans[1])
			if err != nil || !agrees(terms.Sum(), near, 1e-9) || p.RhoX*p.RhoY > 0 && near < res.Value-1e-10 {
				t.Fatalf("trial %d: nearby plans cost %v (Evaluate: %v, %v) against %v", trial, near, terms.Sum(), err, res.Value)
			}
		}
	}
}

func TestUnbalancedDropsOutliers(t *testing.T) {
	for seed, far := range []float64{20, 1e3, 1e9} {
		rng := testprob.Rand(uint64(seed))
		x := testprob.Gaussian(rng, 30, 8)
		y, rows, cols := testprob.Shuffle(rng, x)
		for _, i := range rows[:3] {
			y.SetRow(i, testprob.Fill(1, 8, func() float64 { return far * (1 + rng.Float64()) }).RawRowView(0))
		}
		for _, rho := range []float64{0.01, 0.1, 1, 10, 1000} {
			res := solveFree(t, solver.Problem{X: x, Y: y, RhoX: rho, RhoY: rho}, solver.Options{})
			if !(res.Value > 0 && res.Value <= 2*rho+res.Eps && res.Value <= res.Starts[0].Value) {
				t.Errorf("outliers at %g, ρ %g: value %v", far, rho, res.Value)
			}
			if rho > 1 {
				continue
			}
			if !slices.Equal(res.Samples.Best()[3:], rows[3:]) || !slices.Equal(res.Features.Best(), cols) {
				t.Errorf("outliers at %g, ρ %g: missed the shuffle; starts %v", far, rho, res.Starts)
			}
			for _, i := range rows[:3] {
				if res.Kept.RowsY.Share[i] > 1e-12 || !slices.Contains(res.Kept.RowsY.Unmatched, i) {
					t.Errorf("outliers at %g, ρ %g: row %d keeps %v", far, rho, i, res.Kept.RowsY.Share[i])
				}
			}
			if rho <= 0.1 && !slices.Equal(res.Kept.RowsX.Unmatched, []int{0, 1, 2}) {
				t.Errorf("outliers at %g, ρ %g: unmatched rows of X are %v", far, rho, res.Kept.RowsX.Unmatched)
			}
		}
	}
}

func shuffledPair() solver.Problem {
	return solver.Problem{X: mat.NewDense(3, 3, []float64{1, 2, 3, 4, 5, 7, 0, 9, 2}), Y: mat.NewDense(3, 3, []float64{9, 2, 0, 2, 3, 1, 5, 7, 4})}
}

func TestUnbalancedTendsToBalanced(t *testing.T) {
	rng := testprob.Rand(5)
	dear := shuffledPair()
	dear.PriorSamples = mat.NewDense(3, 3, []float64{1e18, 0, 0, 0, math.Inf(1), 0, 0, 0, 0})
	for _, p := range []solver.Problem{shuffledPair(), dear, {X: testprob.Gaussian(rng, 14, 5), Y: testprob.Gaussian(rng, 9, 7)}} {
		p.EpsSamples, p.EpsFeatures = 0.05, 0.05
		opt := solver.Options{Search: solver.BCD}
		want := solveFree(t, p, opt)
		for _, rho := range []float64{1e6, 1e12, 1e30, 1e308} {
			p.RhoX, p.RhoY = rho, rho
			if res := solveFree(t, p, opt); !agrees(res.Value, want.Value, 1e-5) || res.Status != solver.Converged || res.Rounds > want.Rounds+3 {
				t.Errorf("ρ %g: %v at %v after %d rounds; balanced %v after %d", rho, res.Status, res.Value, res.Rounds, want.Value, want.Rounds)
			}
		}
	}
}

func TestUnbalancedIsFiniteAtAnyScale(t *testing.T) {
	rng := testprob.Rand(6)
	p := solver.Problem{X: testprob.Gaussian(rng, 9, 4), Y: testprob.Gaussian(rng, 6, 5)}
	weights := []float64{1e-300, 1e-12, 1e-3, 1e3, 1e200}
	for _, p.EpsSamples = range weights {
		for _, p.RhoX = range weights {
			for _, p.RhoY = range append(weights, 0) {
				res := solveFree(t, p, solver.Options{Search: solver.BCD})
				if !(res.Value >= 0 && res.Value < math.Inf(1) && res.Kept.Mass > 0 && res.Kept.Mass < 1+1e-9) || res.Status == solver.InnerLimit {
					t.Errorf("ε %g, ρ %g and %g: %v with value %v and mass %v", p.EpsSamples, p.RhoX, p.RhoY, res.Status, res.Value, res.Kept.Mass)
				}
			}
		}
	}
}

func TestUnbalancedFollowsUnitsAndIgnoresWeightlessRows(t *testing.T) {
	p, opt := shuffledPair(), solver.Options{Search: solver.BCD}
	p.RhoX, p.RhoY = 2, 5
	want := solveFree(t, p, opt)
	for _, unit := range [][2]float64{{1e-10, 0}, {1e10, 0}, {1, 1e9}} {
		convert, area := func(x float64) float64 { return unit[0]*x + unit[1] }, unit[0]*unit[0]
		res := solveFree(t, solver.Problem{X: testprob.Map(p.X, convert), Y: testprob.Map(p.Y, convert), RhoX: 2 * area, RhoY: 5 * area}, opt)
		if !agrees(res.Value/area, want.Value, 1e-8) || !agrees(res.Eps/area, want.Eps, 1e-12) {
			t.Errorf("%g·x + %g: value %v and ε %v, want %v and %v", unit[0], unit[1], res.Value/area, res.Eps/area, want.Value, want.Eps)
		}
	}
	var longer mat.Dense
	longer.Stack(p.X, mat.NewDense(1, 3, []float64{1e6, 0, -50}))
	p.X, p.RowWeightsX = &longer, []float64{1, 1, 1, 0}
	if res := solveFree(t, p, opt); !agrees(res.Value, want.Value, 1e-9) || !slices.Equal(res.Kept.RowsX.Unmatched, want.Kept.RowsX.Unmatched) {
		t.Errorf("with a weightless row: value %v, want %v; unmatched %v", res.Value, want.Value, res.Kept.RowsX.Unmatched)
	}
}

func TestUnbalancedRefusals(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(1 << 30))
	tall := mat.NewDense(20000, 2, nil)
	for want, change := range map[string]func(*solver.Problem, *solver.Options){
		"RhoY is -1":   func(p *solver.Problem, _ *solver.Options) { p.RhoY = -1 },
		"one epsilon":  func(p *solver.Problem, _ *solver.Options) { p.EpsSamples, p.EpsFeatures = 1, 2 },
		"exact search": func(_ *solver.Problem, o *solver.Options) { o.Search = solver.Exact },
		"is 2×2":       func(_ *solver.Problem, o *solver.Options) { o.Start.Samples = ot.Permutation([]int{0, 1}) },
		"20000×20000":  func(p *solver.Problem, _ *solver.Options) { p.X, p.Y = tall, tall },
		"mass overflows": func(p *solver.Problem, _ *solver.Options) {
			p.PriorSamples = testprob.Fill(3, 3, func() float64 { return -1e6 })
		},
	} {
		p, opt := shuffledPair(), solver.Options{}
		p.RhoX, p.RhoY = 1, 1
		change(&p, &opt)
		if _, err := solver.Solve(t.Context(), p, opt); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestUnbalancedCancellingKeepsThePlansSoFar(t *testing.T) {
	rng := testprob.Rand(7)
	p := solver.Problem{X: testprob.Gaussian(rng, 20, 6), Y: testprob.Gaussian(rng, 15, 7), RhoX: 1, RhoY: 1, EpsSamples: 0.02}
	plain := solveFree(t, p, solver.Options{Search: solver.BCD})
	for _, last := range []int{1, plain.Rounds + 3} {
		ctx, cancel := context.WithCancel(t.Context())
		res, err := solver.Solve(ctx, p, solver.Options{Progress: func(round int, _ float64) {
			if round == last {
				cancel()
			}
		}})
		cancel()
		if !errors.Is(err, context.Canceled) || res.Status != solver.Cancelled || !agrees(res.Value, unbalancedByDefinition(p, res.Samples, res.Features), 1e-9) {
			t.Errorf("after round %d: %v with value %v, error %v", last, res.Status, res.Value, err)
		}
	}
}
