package solver

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"coot/internal/kernel"
	"coot/solver/ot"
)

// Evaluate returns the terms of p's objective at any two plans of the right
// shapes, whatever their marginals.
func Evaluate(ctx context.Context, p Problem, samples, features ot.Plan) (Terms, error) {
	p, err := p.Checked()
	if err != nil {
		return Terms{}, err
	}
	var terms Terms
	for axis, plan := range [...]ot.Plan{Samples: samples, Features: features} {
		if n, m := plan.Dims(); n != len(p.RowWeightsX) || m != len(p.RowWeightsY) {
			return Terms{}, fmt.Errorf("%w: the plan for the %v is %d×%d, not %d×%d", ErrInput, Axis(axis), n, m, len(p.RowWeightsX), len(p.RowWeightsY))
		}
		if p.PriorSamples != nil {
			terms.Prior += plan.Inner(p.PriorSamples)
		}
		if p.EpsSamples > 0 {
			terms.Entropy += p.EpsSamples * plan.KL(p.RowWeightsX, p.RowWeightsY)
		}
		p = p.Transpose()
	}
	if p.Unbalanced() {
		terms = unbalancedTerms(p, samples, features)
	}
	terms.Transport = transportCost(ctx, p, samples, features)
	return terms, ctx.Err()
}

// fewTerms is a number of losses that takes no time to add up one by one.
const fewTerms = 1 << 12

// transportCost takes a checked problem. It may give NaN once ctx has ended.
func transportCost(ctx context.Context, p Problem, samples, features ot.Plan) float64 {
	if samples.IsSparse() && features.IsSparse() || samples.Stored()*features.Stored() <= fewTerms {
		return sumLosses(p, samples, features)
	}
	// Taking the plans' own marginals as the weights makes the factorised form exact.
	p.RowWeightsX, p.RowWeightsY = samples.Marginals()
	p.ColWeightsX, p.ColWeightsY = features.Marginals()
	massP, massQ := floats.Sum(p.RowWeightsX), floats.Sum(p.ColWeightsX)
	if massP == 0 || massQ == 0 {
		return 0
	}
	for _, w := range [][]float64{p.RowWeightsX, p.RowWeightsY, p.ColWeightsX, p.ColWeightsY} {
		floats.Scale(1/floats.Sum(w), w)
	}
	d := &Descent{problem: p}
	d.x.load(ctx, p.X.(*mat.Dense), p.RowWeightsX, p.ColWeightsX, p.Loss, true)
	d.loadY(ctx)
	d.SetPlan(Samples, samples)
	d.SetPlan(Features, features)
	// The sparser plan forms the cost, and the other is weighed against it.
	axis := Samples
	if samples.Stored() < features.Stored() {
		axis = Features
	}
	cost, err := d.Cost(ctx, axis)
	if ctx.Err() != nil {
		return math.NaN()
	}
	if err != nil {
		return sumLosses(p, samples, features)
	}
	plan := d.Plan(axis)
	if cost.U == nil {
		return plan.Inner(cost.Offset)
	}
	var uRows, vRows block
	u, v := kernel.RowMajor(ctx, cost.U, &uRows), kernel.RowMajor(ctx, cost.V, &vRows)
	carried := kernel.View(plan.Mul(ctx, kernel.Wrap(v)))
	var centred float64
	for i := range u.Rows {
		centred += kernel.Dot(u.Row(i)[:u.Cols-1], carried.Row(i))
	}
	means := massQ*d.sides[Samples].meanTerm + massP*d.sides[Features].meanTerm
	return massP*massQ*d.level + math.Max(0, massP*massQ*d.spread-centred-means)
}

func sumLosses(p Problem, samples, features ot.Plan) (total float64) {
	x, y, pairs := p.X.(*mat.Dense), p.Y.(*mat.Dense), features.Entries()
	for s := range samples.All() {
		from, to := x.RawRowView(s.Row), y.RawRowView(s.Col)
		var sum float64
		for _, f := range pairs {
			sum += f.Mass * p.Loss.At(from[f.Row], to[f.Col])
		}
		total += s.Mass * sum
	}
	return total
}
