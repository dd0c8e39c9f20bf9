package solver

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"coot/solver/ot"
)

// Axis names one of the two plans.
type Axis int

const (
	Samples  Axis = iota // The plan between rows.
	Features             // The plan between columns.
)

// Other returns the axis that a is not.
func (a Axis) Other() Axis { return 1 - a }

func (a Axis) String() string { return [...]string{"samples", "features"}[a] }

// side is one plan with its settings and its share of the objective.
type side struct {
	eps     float64
	prior   *mat.Dense
	solver  *ot.Solver
	scratch block

	plan      ot.Plan
	converged bool
	priorCost float64
	meanTerm  float64 // What the plan gains from matching the axis's means.
	kl        float64 // NaN until needed, for a plan that was not solved with ε > 0.
}

// Descent is a prepared Problem and a current pair of plans. It is what Solve
// runs on, for callers that descend many times or want to take single steps.
// It serves one goroutine at a time.
type Descent struct {
	problem  Problem
	x, y     table
	sides    [2]side
	gathered [2]block

	level, spread float64 // See constants.
	varying       float64 // The transport cost less level, as of the last step.
	work          float64 // Spent on steps so far; see stepWork.
}

// NewDescent validates and prepares p, and starts from product plans.
func NewDescent(ctx context.Context, p Problem) (*Descent, error) {
	p, err := p.Checked()
	if err != nil {
		return nil, err
	}
	if p.Unbalanced() {
		return nil, fmt.Errorf("%w: RhoX and RhoY must be 0 here; only Solve takes an unbalanced problem", ErrInput)
	}
	d := &Descent{problem: p}
	d.sides[Samples] = side{eps: p.EpsSamples, prior: p.PriorSamples}
	d.sides[Features] = side{eps: p.EpsFeatures, prior: p.PriorFeatures}
	d.x.load(ctx, p.X.(*mat.Dense), p.RowWeightsX, p.ColWeightsX, p.Loss, true)
	d.loadY(ctx)
	for _, axis := range []Axis{Samples, Features} {
		s := &d.sides[axis]
		a, b := d.Weights(axis)
		if err := checkCostFits(p.Loss, len(a), len(b)); err != nil {
			return nil, err
		}
		if s.eps > 0 {
			if err := ot.CheckMemory(len(a), len(b), ot.EntropicCopies+1); err != nil {
				return nil, fmt.Errorf("an entropic plan for the %v: %w; set its epsilon to 0 or use fewer %[1]v", axis, err)
			}
		}
		if s.solver, err = ot.NewSolver(a, b); err != nil {
			return nil, err
		}
		d.SetPlan(axis, ot.Plan{})
	}
	return d, nil
}

func (d *Descent) loadY(ctx context.Context) {
	p := d.problem
	d.y.load(ctx, p.Y.(*mat.Dense), p.RowWeightsY, p.ColWeightsY, p.Loss, false)
	d.level, d.spread = constants(&d.x, &d.y, p.Loss)
}

// SetY replaces Y by a matrix of the same shape, without preparing X again.
func (d *Descent) SetY(ctx context.Context, y mat.Matrix) error {
	dense, err := checkMatrix("Y", y, d.problem.Loss)
	if err != nil {
		return err
	}
	if m, e := dense.Dims(); m != len(d.problem.RowWeightsY) || e != len(d.problem.ColWeightsY) {
		return fmt.Errorf("%w: the new Y is %d×%d, not %d×%d", ErrInput, m, e, len(d.problem.RowWeightsY), len(d.problem.ColWeightsY))
	}
	d.problem.Y = dense
	d.loadY(ctx)
	d.SetPlan(Samples, d.Plan(Samples))
	d.SetPlan(Features, d.Plan(Features))
	return nil
}

// Problem returns the problem as Checked leaves it.
func (d *Descent) Problem() Problem { return d.problem }

// Weights returns the marginals of the plan along axis.
func (d *Descent) Weights(axis Axis) (x, y []float64) {
	return d.x.views[axis].weights, d.y.views[axis].weights
}

// Plan returns the current plan along axis. It stays valid during the next step
// on that axis and no longer; Clone it to keep it.
func (d *Descent) Plan(axis Axis) ot.Plan { return d.sides[axis].plan }

// SetPlan replaces the plan along axis. It must have the axis's marginals; the
// zero Plan means the product plan.
func (d *Descent) SetPlan(axis Axis, plan ot.Plan) {
	if plan.IsZero() {
		plan = ot.Product(d.Weights(axis))
	}
	s := &d.sides[axis]
	s.plan, s.converged, s.kl, s.priorCost = plan, true, math.NaN(), 0
	s.meanTerm = plan.Bilinear(d.x.views[axis].means, d.y.views[axis].means)
	if s.prior != nil {
		s.priorCost = plan.Inner(s.prior)
	}
}

// Step replaces the plan along axis by the best one for the other plan, under
// the entropic weight eps, which need not be the problem's.
func (d *Descent) Step(ctx context.Context, axis Axis, eps float64) error {
	cost, err := d.Cost(ctx, axis)
	if err != nil {
		return err
	}
	return d.StepWith(ctx, axis, cost, eps)
}

// StepWith is Step for a caller that already holds the result of Cost, for
// instance to choose eps from its Deviation.
func (d *Descent) StepWith(ctx context.Context, axis Axis, cost ot.Cost, eps float64) error {
	s := &d.sides[axis]
	d.work += d.stepWork(axis, eps)
	if cost.Offset == nil {
		cost.Offset = s.prior
	} else if s.prior != nil {
		cost.Offset.Add(cost.Offset, s.prior)
	}
	res, err := s.solver.Solve(ctx, cost, eps)
	if err != nil {
		return fmt.Errorf("matching the %v: %w", axis, err)
	}
	d.SetPlan(axis, res.Plan)
	if s.converged = res.Converged; eps > 0 {
		s.kl = res.KL
	}
	d.varying = d.spread + (res.Cost - s.priorCost) - d.sides[axis.Other()].meanTerm
	return nil
}

// Value returns the problem's objective as of the last step, at no further cost.
// It carries the rounding error of the squares that it is the difference of.
func (d *Descent) Value() float64 { return d.terms().Sum() }

// score is the objective less the loss between the matrices' means, which no plan
// changes and which could dwarf every difference between plans.
func (d *Descent) score() float64 {
	terms := d.terms()
	return d.varying + terms.Prior + terms.Entropy
}

func (d *Descent) terms() Terms {
	terms := Terms{Transport: d.level + max(d.varying, 0)}
	for axis := range d.sides {
		s := &d.sides[axis]
		if s.eps > 0 {
			if math.IsNaN(s.kl) {
				s.kl = s.plan.KL(d.Weights(Axis(axis)))
			}
			terms.Entropy += s.eps * s.kl
		}
		terms.Prior += s.priorCost
	}
	return terms
}
