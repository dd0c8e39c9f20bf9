package gw

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"coot/internal/kernel"
	"coot/solver"
	"coot/solver/ot"
)

// Points is Solve on the squared Euclidean distances among the rows of x (n×d,
// weights a) and among those of y (m×e, weights b), without forming them. A round
// takes O(nm·min(d, e)) time and memory linear in the input. GW is concave here,
// so every step is full and opt.Method has no effect.
func Points(ctx context.Context, x, y mat.Matrix, a, b []float64, opt Options) (Result, error) {
	p, err := solver.Problem{X: x, Y: y, RowWeightsX: a, RowWeightsY: b}.Checked()
	if err != nil {
		return Result{}, err
	}
	from, to := newCloud(ctx, p.X.(*mat.Dense), p.RowWeightsX), newCloud(ctx, p.Y.(*mat.Dense), p.RowWeightsY)
	d, e := len(p.ColWeightsX), len(p.ColWeightsY)
	constant := (from.mean-to.mean)*(from.mean-to.mean) + from.variance + to.variance
	return alternate(ctx, p, opt, func(plan ot.Plan) (ot.Cost, float64) {
		// The centred distances are −2·x·xᵀ, and their row means are the norms.
		cross, middle := crossMoment(ctx, from.points, plan, to.points), mat.NewDense(d+1, e+1, nil)
		middle.Slice(0, d, 0, e).(*mat.Dense).Scale(4, cross)
		middle.Set(d, e, 1)
		size := mat.Norm(cross, 2)
		return sandwich(ctx, from.factor, middle, to.factor), max(0, constant-8*size*size-4*plan.Bilinear(from.norms, to.norms))
	})
}

// cloud is a set of points, centred.
type cloud struct {
	points, factor *mat.Dense // The factor has the norms as one more column.
	norms          []float64  // Squared, less their mean.
	mean, variance float64    // Of the squared distances.
}

func newCloud(ctx context.Context, x *mat.Dense, weights []float64) cloud {
	n, d := x.Dims()
	c := cloud{factor: mat.NewDense(n, d+1, nil), norms: make([]float64, n)}
	c.points = c.factor.Slice(0, n, 0, d).(*mat.Dense)
	centroid, weighted := make([]float64, d), mat.NewDense(n, d, nil)
	for i, weight := range weights {
		kernel.Axpy(centroid, weight, x.RawRowView(i))
	}
	for i, weight := range weights {
		row := floats.SubTo(c.points.RawRowView(i), x.RawRowView(i), centroid)
		c.norms[i] = kernel.Dot(row, row)
		floats.ScaleTo(weighted.RawRowView(i), math.Sqrt(weight), row)
	}
	c.mean = 2 * kernel.Dot(c.norms, weights)
	floats.AddConst(-c.mean/2, c.norms)
	c.factor.SetCol(d, c.norms)
	var short mat.Matrix = weighted
	if d < n {
		short = weighted.T()
	}
	size := mat.Norm(kernel.Mul(ctx, short, short.T()), 2)
	c.variance = 4 * size * size
	for i, weight := range weights {
		c.variance += 2 * weight * c.norms[i] * c.norms[i]
	}
	return c
}

// InvOT aligns the rows of x (n×d, weights a) and y (m×e, weights b) up to a
// linear map M (d×e) of Frobenius norm √d. It alternates an exact transport step
// with the best map, which is a multiple of xᵀ·T·y, so it maximises ‖xᵀ·T·y‖.
//
// The value is Σ a[i]·‖x[i]‖² + d − 2·⟨M, xᵀ·T·y⟩. When y is whitened, so that
// yᵀ·diag(b)·y = I, that equals Σ T[i,j]·‖x[i] − M·y[j]‖². opt.Method has no effect.
func InvOT(ctx context.Context, x, y mat.Matrix, a, b []float64, opt Options) (res Result, linear *mat.Dense, err error) {
	p, err := solver.Problem{X: x, Y: y, RowWeightsX: a, RowWeightsY: b}.Checked()
	if err != nil {
		return res, nil, err
	}
	from, to, constant := p.X.(*mat.Dense), p.Y.(*mat.Dense), float64(len(p.ColWeightsX))
	radius := math.Sqrt(constant)
	for i, weight := range p.RowWeightsX {
		constant += weight * kernel.Dot(from.RawRowView(i), from.RawRowView(i))
	}
	fit := func(plan ot.Plan) (ot.Cost, float64) {
		linear = crossMoment(ctx, from, plan, to)
		size := mat.Norm(linear, 2)
		if size == 0 {
			linear.Set(0, 0, radius) // Every map is as good as any other.
		} else {
			linear.Scale(radius/size, linear)
		}
		return sandwich(ctx, from, linear, to), constant - 2*radius*size
	}
	if res, err = alternate(ctx, p, opt, fit); err != nil {
		return res, nil, err
	}
	fit(res.Plan)
	return res, linear, nil
}

// crossMoment returns xᵀ·plan·y.
func crossMoment(ctx context.Context, x *mat.Dense, plan ot.Plan, y *mat.Dense) *mat.Dense {
	return kernel.Mul(ctx, x.T(), plan.Mul(ctx, y))
}

// sandwich returns the cost −x·middle·yᵀ with the narrower factors.
func sandwich(ctx context.Context, x, middle, y *mat.Dense) ot.Cost {
	if d, e := middle.Dims(); d < e {
		return ot.Cost{U: x, V: kernel.Mul(ctx, y, middle.T())}
	}
	return ot.Cost{U: kernel.Mul(ctx, x, middle), V: y}
}

// alternate minimises a concave function of the plan between the rows of a checked
// problem, given its value and a multiple of its gradient.
func alternate(ctx context.Context, p solver.Problem, opt Options, linearise func(ot.Plan) (ot.Cost, float64)) (Result, error) {
	opt, err := opt.withDefaults()
	if err != nil {
		return Result{}, err
	}
	run := func(ctx context.Context, transport *ot.Solver, start ot.Plan) (Result, error) {
		cost, first := linearise(start)
		res := Result{Value: first, Status: solver.RoundLimit}
		for res.Rounds < opt.MaxRounds && res.Status == solver.RoundLimit {
			step, err := transport.Solve(ctx, cost, 0)
			if err != nil {
				return Result{}, err
			}
			last := res.Value
			cost, res.Value = linearise(step.Plan)
			res.Plan, res.Rounds, res.Trace = step.Plan.Clone(), res.Rounds+1, append(res.Trace, res.Value)
			if opt.Observe != nil {
				opt.Observe(res.Plan, 1)
			}
			// Measured against the gain so far, so that no constant can end the descent.
			if last-res.Value <= opt.Tol*math.Abs(first-res.Value) {
				res.Status = solver.Converged
			}
		}
		return res, nil
	}
	return restart(ctx, p.X.(*mat.Dense), p.Y.(*mat.Dense), p.RowWeightsX, p.RowWeightsY, opt, run)
}
