package gw

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"coot/internal/kernel"
	"coot/solver"
	"coot/solver/ot"
)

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
	if opt, err = opt.withDefaults(); err != nil {
		return res, nil, err
	}
	in := invot{x: p.X.(*mat.Dense), y: p.Y.(*mat.Dense), opt: opt, constant: float64(len(p.ColWeightsX))}
	for i, weight := range p.RowWeightsX {
		in.constant += weight * kernel.Dot(in.x.RawRowView(i), in.x.RawRowView(i))
	}
	if res, err = restart(ctx, in.x, in.y, p.RowWeightsX, p.RowWeightsY, opt, in.run); err != nil {
		return res, nil, err
	}
	linear, _ = in.fit(ctx, res.Plan)
	return res, linear, nil
}

type invot struct {
	x, y     *mat.Dense
	opt      Options
	constant float64
}

// fit returns the best map for a plan and its inner product with xᵀ·T·y.
func (in invot) fit(ctx context.Context, plan ot.Plan) (linear *mat.Dense, score float64) {
	linear = kernel.Mul(ctx, in.x.T(), plan.Mul(ctx, in.y))
	d, _ := linear.Dims()
	radius, norm := math.Sqrt(float64(d)), mat.Norm(linear, 2)
	if norm == 0 {
		linear.Set(0, 0, radius) // Every map is as good as any other.
		return linear, 0
	}
	linear.Scale(radius/norm, linear)
	return linear, radius * norm
}

func (in invot) run(ctx context.Context, transport *ot.Solver, start ot.Plan) (Result, error) {
	linear, last := in.fit(ctx, start)
	res := Result{Status: solver.RoundLimit}
	for res.Rounds < in.opt.MaxRounds && res.Status == solver.RoundLimit {
		step, err := transport.Solve(ctx, ot.Cost{U: kernel.Mul(ctx, in.x, linear), V: in.y}, 0)
		if err != nil {
			return Result{}, err
		}
		var score float64
		linear, score = in.fit(ctx, step.Plan)
		res.Plan, res.Value = step.Plan.Clone(), in.constant-2*score
		res.Rounds, res.Trace = res.Rounds+1, append(res.Trace, res.Value)
		if in.opt.Observe != nil {
			in.opt.Observe(res.Plan, 1)
		}
		if score-last <= in.opt.Tol*score {
			res.Status = solver.Converged
		}
		last = score
	}
	return res, nil
}
