package solver

import (
	"cmp"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"coot/internal/kernel"
	"coot/solver/ot"
)

// ErrInput is wrapped by every error about a Problem or Options.
var ErrInput = ot.ErrInput

// Problem is everything that defines the objective.
type Problem struct {
	X, Y mat.Matrix // n×d and m×e.

	// Weights are normalised to sum to one and may hold zeros. Nil means uniform.
	RowWeightsX, RowWeightsY []float64
	ColWeightsX, ColWeightsY []float64

	Loss Loss

	// Entropic weights, in units of the loss. Zero gives an exact, sparse plan.
	EpsSamples, EpsFeatures float64

	// Optional linear costs on the plans, n×m and d×e. +Inf forbids a pair.
	PriorSamples, PriorFeatures *mat.Dense

	// What it costs, in units of the loss, for the plans' marginals to stray from
	// the weights of X and of Y. Zero keeps that matrix's marginals exact. If
	// either is positive, rows and columns may go unmatched and the objective is
	//
	//	Σ L·P·Q + RhoX·KL(P1⊗Q1 | a⊗v) + RhoY·KL(Pᵀ1⊗Qᵀ1 | b⊗w) + ε·KL(P⊗Q | abᵀ⊗vwᵀ)
	//
	// plus each prior times the other plan's mass. One positive ε then serves both
	// plans: give it as EpsSamples, EpsFeatures or both, or leave it to Solve.
	RhoX, RhoY float64
}

// Unbalanced reports whether the marginals of either matrix are free.
func (p Problem) Unbalanced() bool { return p.RhoX > 0 || p.RhoY > 0 }

// Transpose returns the same problem with the roles of rows and columns swapped.
func (p Problem) Transpose() Problem {
	p.X, p.Y = p.X.T(), p.Y.T()
	p.RowWeightsX, p.ColWeightsX = p.ColWeightsX, p.RowWeightsX
	p.RowWeightsY, p.ColWeightsY = p.ColWeightsY, p.RowWeightsY
	p.EpsSamples, p.EpsFeatures = p.EpsFeatures, p.EpsSamples
	p.PriorSamples, p.PriorFeatures = p.PriorFeatures, p.PriorSamples
	return p
}

// CellError reports an entry that the loss cannot take. Indices start at zero.
type CellError struct {
	Matrix   string // "X", "Y", "PriorSamples" or "PriorFeatures".
	Row, Col int
	Value    float64
	Reason   string
}

func (e *CellError) Error() string {
	return fmt.Sprintf("%s has %v in row %d, column %d: %s", e.Matrix, e.Value, e.Row+1, e.Col+1, e.Reason)
}

// Unwrap makes the error match ErrInput.
func (e *CellError) Unwrap() error { return ErrInput }

// Checked validates p and returns it with X and Y as *mat.Dense, all four
// weights present and normalised and, if it is unbalanced, equal entropic weights.
func (p Problem) Checked() (Problem, error) {
	x, errX := checkMatrix("X", p.X, p.Loss)
	y, errY := checkMatrix("Y", p.Y, p.Loss)
	if err := cmp.Or(p.Loss.check(), errX, errY); err != nil {
		return p, err
	}
	p.X, p.Y = x, y
	n, d := x.Dims()
	m, e := y.Dims()
	var err error
	weigh := func(name string, w *[]float64, count int) {
		if err == nil {
			*w, err = ot.Weights(name, *w, count)
		}
	}
	weigh("the row weights of X", &p.RowWeightsX, n)
	weigh("the row weights of Y", &p.RowWeightsY, m)
	weigh("the column weights of X", &p.ColWeightsX, d)
	weigh("the column weights of Y", &p.ColWeightsY, e)
	err = cmp.Or(err, checkNotNegative("RhoX", p.RhoX), checkNotNegative("RhoY", p.RhoY),
		checkNotNegative("EpsSamples", p.EpsSamples), checkNotNegative("EpsFeatures", p.EpsFeatures),
		checkPrior("PriorSamples", p.PriorSamples, n, m), checkPrior("PriorFeatures", p.PriorFeatures, d, e))
	if err != nil || !p.Unbalanced() {
		return p, err
	}
	eps := cmp.Or(p.EpsSamples, p.EpsFeatures)
	if p.EpsFeatures != 0 && p.EpsFeatures != eps {
		return p, fmt.Errorf("%w: EpsSamples is %v and EpsFeatures is %v, but an unbalanced problem has one epsilon for both plans", ErrInput, eps, p.EpsFeatures)
	}
	p.EpsSamples, p.EpsFeatures = eps, eps
	return p, nil
}

func checkNotNegative(name string, x float64) error {
	if !(x >= 0) || math.IsInf(x, 1) {
		return fmt.Errorf("%w: %s is %v; it must be finite and not negative", ErrInput, name, x)
	}
	return nil
}

func checkMatrix(name string, m mat.Matrix, loss Loss) (*mat.Dense, error) {
	dense, isDense := m.(*mat.Dense)
	if m == nil || isDense && dense == nil {
		return nil, fmt.Errorf("%w: %s is empty", ErrInput, name)
	}
	rows, cols := m.Dims()
	if rows == 0 || cols == 0 {
		return nil, fmt.Errorf("%w: %s is empty", ErrInput, name)
	}
	if !isDense {
		dense = mat.DenseCopyOf(m)
	}
	// Beyond these bounds the losses would overflow, or all round to zero.
	largestLoss := 1e280
	if !loss.factorises() {
		largestLoss = 1e180 // kernel.Exp has a narrower range.
	}
	largest := math.Pow(largestLoss, 1/max(loss.power(), 1))
	var squares float64
	for i := range rows {
		row := dense.RawRowView(i)
		square := kernel.Dot(row, row)
		if squares += square; math.Sqrt(square) < largest && loss != KL {
			continue
		}
		for j, x := range row {
			reason := ""
			switch {
			case math.IsNaN(x) || math.IsInf(x, 0):
				reason = "entries must be finite numbers"
			case math.Abs(x) > largest:
				reason = "its loss would overflow; scale both matrices down"
			case loss == KL && (x < 0 || x == 0 && name == "Y"):
				reason = "the KL loss needs X not negative and Y positive"
			default:
				continue
			}
			return nil, &CellError{name, i, j, x, reason}
		}
	}
	if math.Sqrt(squares) < 1/largest {
		if size := max(mat.Max(dense), -mat.Min(dense)); size > 0 && size < 1/largest {
			return nil, fmt.Errorf("%w: no entry of %s exceeds %g, so the losses would round to zero; scale both matrices up", ErrInput, name, size)
		}
	}
	return dense, nil
}

func checkPrior(name string, prior *mat.Dense, n, m int) error {
	if prior == nil {
		return nil
	}
	if rows, cols := prior.Dims(); rows != n || cols != m {
		return fmt.Errorf("%w: %s is %d×%d, but the plan is %d×%d", ErrInput, name, rows, cols, n, m)
	}
	for i := range n {
		for j, x := range prior.RawRowView(i) {
			if !(x >= -math.MaxFloat64) {
				return &CellError{name, i, j, x, "a prior must be a number, or +Inf to forbid the pair"}
			}
		}
	}
	return nil
}
