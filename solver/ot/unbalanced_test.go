package ot_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"coot/internal/testprob"
	"coot/solver/ot"
)

func solveUnbalanced(t *testing.T, a, b []float64, p ot.Unbalanced) (ot.UnbalancedResult, error) {
	s, err := ot.NewSolver(a, b)
	if err != nil {
		t.Fatal(err)
	}
	return s.SolveUnbalanced(t.Context(), p)
}

// The solver's Value is a dual bound, so a plan whose objective, summed from the
// definition, meets it is optimal.
func TestUnbalancedClosesTheDualityGap(t *testing.T) {
	rng := testprob.Rand(1)
	rhos := []float64{0, 1e-14, 1e-4, 0.01, 1, 100, 1e6}
	for trial := range 600 {
		n, m := 1+rng.IntN(25), 1+rng.IntN(25)
		p := ot.Unbalanced{Eps: math.Pow(10, 2-8*rng.Float64()), RhoRows: rhos[rng.IntN(7)], RhoCols: rhos[1+rng.IntN(6)]}
		if trial%2 == 0 {
			p.RhoRows, p.RhoCols = p.RhoCols, p.RhoRows
		}
		a, _ := ot.Weights("", testprob.Fill(1, n, rng.Float64).RawRowView(0), n)
		b, _ := ot.Weights("", testprob.Fill(1, m, rng.Float64).RawRowView(0), m)
		p.RowCosts, p.ColCosts = testprob.Gaussian(rng, 1, n).RawRowView(0), testprob.Gaussian(rng, 1, m).RawRowView(0)
		p.Cost.Offset = testprob.Gaussian(rng, n, m)
		if trial%3 == 0 && min(n, m) > 2 {
			if p.RhoRows > 0 {
				p.RowCosts[0] = 1e12
			}
			if p.RhoCols > 0 {
				p.ColCosts[1] = 1e12
			}
			p.Cost.Offset.Set(2, 2, math.Inf(1))
		}
		res, err := solveUnbalanced(t, a, b, p)
		if err != nil {
			t.Fatal(err)
		}
		var cost float64
		for e := range res.Plan.All() {
			cost += e.Mass * (p.Cost.Offset.At(e.Row, e.Col) + p.RowCosts[e.Row] + p.ColCosts[e.Col])
		}
		rows, cols := res.Plan.Marginals()
		value := cost + p.Eps*testprob.Divergence(res.Plan, a, b) +
			p.RhoRows*testprob.Divergence(mat.NewDense(n, 1, rows), a, []float64{1}) +
			p.RhoCols*testprob.Divergence(mat.NewDense(m, 1, cols), b, []float64{1})
		exact := (p.RhoRows > 0 || floats.Distance(rows, a, 1) < 1e-8) && (p.RhoCols > 0 || floats.Distance(cols, b, 1) < 1e-8)
		tol := 1e-7 * (1 + math.Abs(value))
		if !(res.Converged && exact && math.Abs(value-res.Value) < tol && math.Abs(cost-res.Cost) < tol && math.Abs(floats.Sum(rows)-1) < 1e-12) {
			t.Errorf("trial %d, %d×%d, ε %g, ρ %g and %g: value %v against %v, cost %v against %v, residual %g",
				trial, n, m, p.Eps, p.RhoRows, p.RhoCols, res.Value, value, res.Cost, cost, res.Residual)
		}
	}
}

func TestUnbalancedRowWithNoPartner(t *testing.T) {
	inf := math.Inf(1)
	for _, offset := range []*mat.Dense{
		mat.NewDense(2, 3, []float64{0, 1, 2, inf, inf, inf}),
		mat.NewDense(3, 2, []float64{0, 1, inf, inf, 2, 1}),
	} {
		n, m := offset.Dims()
		for _, rho := range []float64{0.01, 1e6} {
			p := ot.Unbalanced{Cost: ot.Cost{Offset: offset}, Eps: 0.1, RhoRows: rho, RhoCols: rho}
			res, err := solveUnbalanced(t, ot.Uniform(n), ot.Uniform(m), p)
			if rows, _ := res.Plan.Marginals(); err != nil || !res.Converged || rows[1] != 0 {
				t.Errorf("ρ %g: rows %v, converged %v, error %v", rho, rows, res.Converged, err)
			}
		}
		_, err := solveUnbalanced(t, ot.Uniform(n), ot.Uniform(m), ot.Unbalanced{Cost: ot.Cost{Offset: offset}, Eps: 0.1, RhoCols: 1})
		if !errors.Is(err, ot.ErrInput) || !strings.Contains(err.Error(), "row 2") {
			t.Errorf("exact rows: %v", err)
		}
		_, err = solveUnbalanced(t, ot.Uniform(m), ot.Uniform(n), ot.Unbalanced{Cost: ot.Cost{Offset: mat.DenseCopyOf(offset.T())}, Eps: 0.1, RhoRows: 1})
		if !errors.Is(err, ot.ErrInput) || !strings.Contains(err.Error(), "column 2") {
			t.Errorf("exact columns: %v", err)
		}
	}
}
