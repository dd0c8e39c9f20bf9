package ot

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"coot/internal/kernel"
)

// Unbalanced asks for the plan P of total mass one that minimises
//
//	⟨C, P⟩ + RhoRows·KL(P1 | a) + RhoCols·KL(Pᵀ1 | b) + Eps·KL(P | abᵀ).
//
// If its value is F and R = RhoRows + RhoCols + Eps, the best plan of any mass
// is exp(−F/R)·P, with value R·(1 − exp(−F/R)). Unlike that plan, P never underflows.
type Unbalanced struct {
	Cost Cost
	// Optional terms added to each row and each column of Cost.
	RowCosts, ColCosts []float64

	Eps              float64 // Must be positive.
	RhoRows, RhoCols float64 // Zero keeps that marginal exact; one must be positive.
}

// UnbalancedResult is a solved Unbalanced problem.
type UnbalancedResult struct {
	Plan      Plan
	Cost      float64 // ⟨C, P⟩.
	Value     float64 // The whole objective.
	Residual  float64 // About the L1 distance from the plan's marginals to the optimum's.
	Converged bool    // False if Residual misses the tolerance.
}

// Scaled returns a dense copy of p with every entry multiplied by factor.
func (p Plan) Scaled(factor float64) Plan {
	if p.dense == nil {
		p = NewDense(p.Dense())
	} else {
		p = p.Clone()
	}
	floats.Scale(factor, p.dense.RawMatrix().Data)
	return p
}

// forbiddenCost stands in for +Inf, which would turn a row with no partner into NaN.
const forbiddenCost = 1e300

// SolveUnbalanced is Solve with free marginals. A row or column whose pairs are
// all forbidden gets no mass, or is an error if its side is exact.
func (s *Solver) SolveUnbalanced(ctx context.Context, p Unbalanced) (UnbalancedResult, error) {
	c, l, k := &s.cost, &s.layout, &s.scaling
	if err := cmp.Or(ctx.Err(), l.load(ctx, p.Cost, c)); err != nil {
		return UnbalancedResult{}, err
	}
	if l.flipped {
		p.RowCosts, p.ColCosts, p.RhoRows, p.RhoCols = p.ColCosts, p.RowCosts, p.RhoCols, p.RhoRows
	}
	if err := cmp.Or(p.check(l), CheckMemory(c.n, c.m, EntropicCopies), c.survey(ctx)); err != nil {
		return UnbalancedResult{}, err
	}
	if err := s.checkPartners(p); err != nil {
		return UnbalancedResult{}, err
	}
	rowCosts, colCosts := l.rows.pick(p.RowCosts), l.cols.pick(p.ColCosts)
	if c.offset.Cols > 0 {
		floats.Add(rowCosts, c.shift)
	}
	// An exact side's terms are a constant, however large some of them are.
	var constant float64
	if p.RhoRows == 0 {
		constant = kernel.Dot(rowCosts, l.rows.weights)
		clear(rowCosts)
	}
	if p.RhoCols == 0 {
		constant = kernel.Dot(colCosts, l.cols.weights)
		clear(colCosts)
	}
	c.ceiling = forbiddenCost
	c.materialise(ctx)
	for i := range c.n {
		kernel.Axpy(c.full.Row(i), 1, colCosts)
	}
	k.cost, k.a, k.b, k.duals = c, l.rows.weights, l.cols.weights, s.duals
	k.slack.rhoRows, k.slack.rhoCols, k.slack.rowCosts = p.RhoRows, p.RhoCols, rowCosts
	magnitude := c.factorBound + c.largest + floats.Norm(colCosts, math.Inf(1))
	if p.Eps < finestEps*magnitude {
		p.Eps = max(p.Eps, finestEps*usualCost(c))
	}
	converged, err := k.iterate(ctx, p.Eps, cmp.Or(s.Tol, DefaultTol), magnitude)
	if err != nil {
		s.Reset()
		return UnbalancedResult{}, err
	}
	plan, cost := k.finish(ctx)
	for i, term := range rowCosts {
		cost += term * k.u[i] * k.sums[i]
	}
	res := UnbalancedResult{l.restore(plan), constant + cost, constant + k.dualValue(), k.err, converged}
	k.fold()
	k.plans.swap()
	return res, nil
}

func (p Unbalanced) check(l *layout) error {
	if !(p.Eps > 0 && min(p.RhoRows, p.RhoCols) >= 0 && p.RhoRows+p.RhoCols > 0) || math.IsInf(max(p.Eps, p.RhoRows, p.RhoCols), 1) {
		return fmt.Errorf("%w: Eps and at least one of RhoRows and RhoCols must be positive, and all three finite and not negative", ErrInput)
	}
	fits := func(terms []float64, s *side) bool {
		return terms == nil || len(terms) == s.total && floats.Norm(terms, 1) < forbiddenCost
	}
	if !fits(p.RowCosts, &l.rows) || !fits(p.ColCosts, &l.cols) {
		return fmt.Errorf("%w: RowCosts and ColCosts need one finite number for each weight", ErrInput)
	}
	return nil
}

// pick returns a copy of the terms that carry weight; nil means zeros.
func (s *side) pick(terms []float64) []float64 {
	picked := make([]float64, len(s.index))
	for k := 0; k < len(picked) && terms != nil; k++ {
		picked[k] = terms[s.index[k]]
	}
	return picked
}

// usualCost is the size of the middle row's cheapest entry. Unlike the largest
// entry, it does not let far outliers coarsen ε for the rest.
func usualCost(c *cost) float64 {
	cheapest := make([]float64, c.n)
	for i := range cheapest {
		if least := floats.Min(c.full.Row(i)); least < forbiddenCost/2 {
			cheapest[i] = math.Abs(least)
		}
	}
	slices.Sort(cheapest)
	return cheapest[c.n/2]
}

// checkPartners requires an allowed pair for everything on an exact side, and one in all.
func (s *Solver) checkPartners(p Unbalanced) error {
	c, l := &s.cost, &s.layout
	if !c.forbids {
		return nil
	}
	rows, cols := slices.Clone(l.rows.index), slices.Clone(l.cols.index)
	const paired = -1
	for i := range c.n {
		for j, x := range c.offset.Row(i) {
			if !math.IsInf(x, 1) {
				rows[i], cols[j] = paired, paired
			}
		}
	}
	isPaired := func(i int) bool { return i == paired }
	rows, cols = slices.DeleteFunc(rows, isPaired), slices.DeleteFunc(cols, isPaired)
	if len(rows) == c.n {
		return fmt.Errorf("%w: every pair is forbidden", ErrInput)
	}
	stranded, areCallersRows := rows, !l.flipped
	if p.RhoCols == 0 {
		stranded, areCallersRows = cols, l.flipped
	}
	switch {
	case len(stranded) == 0 || p.RhoRows > 0 && p.RhoCols > 0:
		return nil
	case areCallersRows:
		return &InfeasibleError{Rows: stranded}
	}
	return fmt.Errorf("%w: no plan avoids the forbidden pairs: every pair of %s is forbidden", ErrInput, numbered("column", stranded))
}
