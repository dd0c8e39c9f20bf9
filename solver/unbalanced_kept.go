package solver

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"coot/solver/ot"
)

// UnmatchedShare is the fraction of the average share below which a row or
// column counts as unmatched.
const UnmatchedShare = 0.5

// Kept says what a pair of unbalanced plans does with each row and column.
type Kept struct {
	Mass                       float64 // The total of either plan.
	RowsX, RowsY, ColsX, ColsY Marginal
}

// Marginal covers the rows, or the columns, of one matrix.
type Marginal struct {
	Mass      []float64 // What the plan moves for each.
	Share     []float64 // Mass over weight: 1 is all of it. Zero where the weight is zero.
	Unmatched []int     // Those with weight whose Share is under UnmatchedShare times Kept.Mass.
}

// Matched returns p, which must be checked, with no weight on whatever is unmatched.
func (k *Kept) Matched(p Problem) Problem {
	without := func(weights []float64, m Marginal) []float64 {
		weights = slices.Clone(weights)
		for _, i := range m.Unmatched {
			weights[i] = 0
		}
		return weights
	}
	p.RowWeightsX, p.RowWeightsY = without(p.RowWeightsX, k.RowsX), without(p.RowWeightsY, k.RowsY)
	p.ColWeightsX, p.ColWeightsY = without(p.ColWeightsX, k.ColsX), without(p.ColWeightsY, k.ColsY)
	return p
}

// newKept takes a checked problem and plans of equal mass.
func newKept(p Problem, samples, features ot.Plan) *Kept {
	rowsX, rowsY := samples.Marginals()
	colsX, colsY := features.Marginals()
	return &Kept{Mass: floats.Sum(rowsX),
		RowsX: newMarginal(rowsX, p.RowWeightsX), RowsY: newMarginal(rowsY, p.RowWeightsY),
		ColsX: newMarginal(colsX, p.ColWeightsX), ColsY: newMarginal(colsY, p.ColWeightsY)}
}

func newMarginal(mass, weights []float64) Marginal {
	m := Marginal{Mass: mass, Share: make([]float64, len(mass))}
	limit := UnmatchedShare * floats.Sum(mass)
	for i, weight := range weights {
		if weight == 0 {
			continue
		}
		if m.Share[i] = mass[i] / weight; m.Share[i] < limit || mass[i] == 0 {
			m.Unmatched = append(m.Unmatched, i)
		}
	}
	return m
}
