package solver

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"coot/internal/kernel"
	"coot/solver/ot"
)

// wholeCost forms the cost of one plan for a given other plan. Free marginals
// make the terms of each row and column matter, which Descent.Cost leaves out,
// and they make far outliers usual, so entries are measured from their median.
type wholeCost struct {
	x, y   factors
	level  float64  // The loss between the medians, left out of every cost.
	direct *Descent // For a loss that does not factorise.
}

// factors is one matrix's part of the loss f(x) + g(y) − h(x)·k(y).
type factors struct {
	own     block    // f or g.
	cross   [2]block // h or k, by axis.
	carried [2]block
}

// newWholeCost takes a checked problem.
func newWholeCost(ctx context.Context, p Problem) *wholeCost {
	c, x, y := new(wholeCost), p.X.(*mat.Dense), p.Y.(*mat.Dense)
	switch p.Loss {
	case Squared:
		fromX, fromY := median(sampleEntries(x, p.RowWeightsX, p.ColWeightsX)), median(sampleEntries(y, p.RowWeightsY, p.ColWeightsY))
		gap := fromX - fromY
		c.level = gap * gap
		c.x.load(ctx, x, func(x float64) (float64, float64) { x -= fromX; return x * (x + 2*gap), 2 * x })
		c.y.load(ctx, y, func(y float64) (float64, float64) { y -= fromY; return y * (y - 2*gap), y })
	case KL:
		unit := median(sampleEntries(y, p.RowWeightsY, p.ColWeightsY))
		c.x.load(ctx, x, func(x float64) (float64, float64) { return KL.At(x, unit), x })
		c.y.load(ctx, y, func(y float64) (float64, float64) { return y - unit, math.Log(y / unit) })
	default:
		c.direct = &Descent{problem: p}
		c.direct.x.load(ctx, x, p.RowWeightsX, p.ColWeightsX, p.Loss, true)
		c.direct.loadY(ctx)
	}
	return c
}

func (f *factors) load(ctx context.Context, m *mat.Dense, split func(float64) (own, cross float64)) {
	n, d := m.Dims()
	f.own.Reshape(n, d)
	f.cross[Samples].Reshape(n, d)
	f.cross[Features].Reshape(d, n)
	for i := range n {
		own, cross := f.own.Row(i), f.cross[Samples].Row(i)
		for k, x := range m.RawRowView(i) {
			own[k], cross[k] = split(x)
		}
	}
	kernel.Transpose(ctx, f.cross[Features], f.cross[Samples])
}

// ownTerms averages f or g across the other axis.
func (f *factors) ownTerms(axis Axis, across []float64) []float64 {
	terms := make([]float64, f.cross[axis].Rows)
	for i := range f.own.Rows {
		if axis == Samples {
			terms[i] = kernel.Dot(f.own.Row(i), across)
		} else {
			kernel.Axpy(terms, across[i], f.own.Row(i))
		}
	}
	return terms
}

func (f *factors) largest() float64 {
	cross := kernel.Wrap(f.cross[Samples])
	return max(mat.Max(cross), -mat.Min(cross))
}

// size is the root mean square of h or k under the given weights.
func (f *factors) size(rowWeights, colWeights []float64) float64 {
	var sum float64
	for i := range f.cross[Samples].Rows {
		for k, x := range f.cross[Samples].Row(i) {
			sum += rowWeights[i] * colWeights[k] * x * x
		}
	}
	return math.Sqrt(sum)
}

// cancelled is the size of the terms that cancel in the transport cost of two plans of mass one.
func (c *wholeCost) cancelled(samples, features ot.Plan) float64 {
	rowsX, rowsY := samples.Marginals()
	colsX, colsY := features.Marginals()
	return c.x.size(rowsX, colsX) * c.y.size(rowsY, colsY)
}

func (f *factors) carry(ctx context.Context, axis Axis, plan ot.Plan) mat.Matrix {
	rank, _ := plan.Dims()
	f.carried[axis].Reshape(rank, f.cross[axis].Rows)
	carried := kernel.Wrap(f.carried[axis])
	plan.MulInto(ctx, carried, kernel.Wrap(f.cross[axis.Other()]))
	return carried.T()
}

// at returns the costs along axis, given another plan of mass one. They are
// valid until the next call for that axis.
func (c *wholeCost) at(ctx context.Context, axis Axis, other ot.Plan) (step ot.Unbalanced, err error) {
	if c.direct != nil {
		c.direct.SetPlan(axis.Other(), other)
		step.Cost, err = c.direct.Cost(ctx, axis)
		return step, err
	}
	acrossX, acrossY := other.Marginals()
	step.RowCosts, step.ColCosts = c.x.ownTerms(axis, acrossX), c.y.ownTerms(axis, acrossY)
	step.Cost = ot.Cost{U: kernel.Wrap(c.x.cross[axis]), V: kernel.Wrap(c.y.cross[axis])}
	n, m, stored := len(step.RowCosts), len(step.ColCosts), other.Stored()
	if n*(stored+m*len(acrossY)) < m*(stored+n*len(acrossX)) {
		step.Cost.U = c.x.carry(ctx, axis, other.Transpose())
	} else {
		step.Cost.V = c.y.carry(ctx, axis, other)
	}
	return step, nil
}

// sampleEntries returns the entries on an even grid of rows and columns with weight.
func sampleEntries(m *mat.Dense, rowWeights, colWeights []float64) []float64 {
	spaced := func(weights []float64) []int {
		const most = 96
		var all []int
		for i, w := range weights {
			if w > 0 {
				all = append(all, i)
			}
		}
		picked := make([]int, min(len(all), most))
		for k := range picked {
			picked[k] = all[k*len(all)/len(picked)]
		}
		return picked
	}
	var entries []float64
	cols := spaced(colWeights)
	for _, i := range spaced(rowWeights) {
		for _, k := range cols {
			entries = append(entries, m.At(i, k))
		}
	}
	return entries
}

// median sorts its argument.
func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}

// typicalLoss is the scale of a checked problem's costs, unmoved by outliers:
// the median loss from an entry to its matrix's median, as a geometric mean
// over X and Y. Entries at the median, such as the zeros of a sparse matrix,
// scale it down by their share instead of making it zero.
func typicalLoss(p Problem) float64 {
	x := sampleEntries(p.X.(*mat.Dense), p.RowWeightsX, p.ColWeightsX)
	y := sampleEntries(p.Y.(*mat.Dense), p.RowWeightsY, p.ColWeightsY)
	centreX, centreY := median(x), median(y)
	if p.Loss == KL && centreX == 0 {
		centreX = centreY
	}
	typical := func(entries []float64, centre float64) float64 {
		var losses []float64
		for _, entry := range entries {
			if loss := p.Loss.At(entry, centre); loss > 0 {
				losses = append(losses, loss)
			}
		}
		if len(losses) == 0 {
			return 0
		}
		return median(losses) * float64(len(losses)) / float64(len(entries))
	}
	inX, inY := typical(x, centreX), typical(y, centreY)
	switch {
	case inX > 0 && inY > 0:
		return math.Sqrt(inX) * math.Sqrt(inY)
	case inX+inY > 0:
		return inX + inY
	}
	return 1
}
