package transfer

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"coot/solver"
	"coot/solver/ot"
)

// The settings of the authors' script.
const (
	paperEps     = 1
	paperPenalty = 100
	paperTol     = 1e-7
)

func (t task) paper(ctx context.Context, opt Options) (Result, error) {
	p := solver.Problem{X: t.x, Y: t.y, EpsSamples: opt.epsSamples(paperEps)}
	if slices.Max(t.labelsY) != Unknown {
		if err := ot.CheckMemory(len(t.labelsX), len(t.labelsY), 1); err != nil {
			return Result{}, fmt.Errorf("the paper's method keeps a cost for every pair of rows: %w; use the default method", err)
		}
		p.PriorSamples = Mismatch(t.labelsX, t.labelsY, paperPenalty)
	}
	res, err := opt.solve(ctx, p, solver.Options{AbsTol: paperTol})
	if res.Samples.IsZero() {
		return Result{}, err
	}
	res.Labels, res.Confidence = Vote(res.Samples, t.labelsX)
	return res, err
}

// Mismatch returns the prior that charges penalty for pairing rows whose labels
// are both known and differ.
func Mismatch(labelsX, labelsY []int, penalty float64) *mat.Dense {
	prior := mat.NewDense(len(labelsX), len(labelsY), nil)
	for i, a := range labelsX {
		for j, b := range labelsY {
			if a != b && a != Unknown && b != Unknown {
				prior.Set(i, j, penalty)
			}
		}
	}
	return prior
}

// Vote gives each column of plan the class whose rows send it most mass, and that
// class's share of the mass from labelled rows. A column with none is Unknown.
// At least one row must have a label.
func Vote(plan ot.Plan, labels []int) (winners []int, shares []float64) {
	return decide(classMass(plan, labels, slices.Max(labels)+1))
}

// classMass returns, in a row per column of plan, the mass sent by each class.
func classMass(plan ot.Plan, labels []int, classes int) *mat.Dense {
	_, m := plan.Dims()
	mass := mat.NewDense(m, classes, nil)
	for e := range plan.All() {
		if class := labels[e.Row]; class != Unknown {
			mass.RawRowView(e.Col)[class] += e.Mass
		}
	}
	return mass
}

// decide returns the largest entry of each row and its share of the row.
func decide(scores *mat.Dense) (winners []int, shares []float64) {
	m, _ := scores.Dims()
	winners, shares = slices.Repeat([]int{Unknown}, m), make([]float64, m)
	for j := range m {
		row := scores.RawRowView(j)
		if total := floats.Sum(row); total > 0 {
			winners[j] = floats.MaxIdx(row)
			shares[j] = min(row[winners[j]]/total, 1)
		}
	}
	return winners, shares
}
