package coclustering

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"coot/internal/kernel"
	"coot/internal/thin"
)

// factorTol ends a factorisation, as a share of the matrix's sum of squares.
const factorTol = 1e-6

// loosen lifts a partition's zeros, which multiplicative updates could never
// leave, by the amount that Ding et al. use.
func loosen(z *mat.Dense) { floats.AddConst(0.2, z.RawMatrix().Data) }

// rescale multiplies each entry of z by shape(up/down).
func rescale(z, up, down *mat.Dense, shape func(float64) float64) {
	ups, downs, entries := up.RawMatrix().Data, down.RawMatrix().Data, z.RawMatrix().Data
	for i, entry := range entries {
		entries[i] = max(entry*shape(ups[i]/(downs[i]+tiny)), 1e-30)
	}
}

func identity(x float64) float64 { return x }

func gram(ctx context.Context, z *mat.Dense) *mat.Dense { return kernel.Mul(ctx, z.T(), z) }

func inner(a, b *mat.Dense) float64 { return kernel.Dot(a.RawMatrix().Data, b.RawMatrix().Data) }

// weigh scales each column of z by the length of the component that it multiplies,
// whose square is on the diagonal of squares, so that a row's entries compare.
func weigh(z, squares *mat.Dense) {
	z.Apply(func(_, k int, entry float64) float64 { return entry * math.Sqrt(squares.At(k, k)) }, z)
}

// nmf factorises X ≈ W·Hᵀ by Lee and Seung's updates: at rank K to label the
// rows, and its transpose at rank M to label the columns.
type nmf struct {
	Starts int `toml:"starts" min:"1" help:"starts, of which the best fit is kept"`
	Rounds int `toml:"max_rounds" min:"1" help:"multiplicative updates"`
}

func (nmf) seconds() float64 { return 0.15 }

func (b nmf) fit(ctx context.Context, t task) (answer, error) {
	x := nonNegative(ctx, t.x)
	rows, err := t.bestOf(ctx, b.Starts, x, false, func(z memberships) float64 { return b.factorise(ctx, x, z[0]) })
	if err != nil || t.rowsOnly {
		return answer{rows: rows.rows}, err
	}
	cols, err := t.bestOf(ctx, b.Starts, x, false, func(z memberships) float64 { return b.factorise(ctx, x.T(), z[1]) })
	return answer{rows: rows.rows, cols: cols.cols}, err
}

// factorise improves w, and returns the squared error less ‖x‖².
func (b nmf) factorise(ctx context.Context, x thin.Matrix, w *mat.Dense) float64 {
	loosen(w)
	h := x.T().Mul(ctx, w)
	value := converge(ctx, b.Rounds, factorTol*x.SumSquares(), func() float64 {
		rescale(h, x.T().Mul(ctx, w), kernel.Mul(ctx, h, gram(ctx, w)), identity)
		xh, hh := x.Mul(ctx, h), gram(ctx, h)
		rescale(w, xh, kernel.Mul(ctx, w, hh), identity)
		return inner(gram(ctx, w), hh) - 2*inner(w, xh)
	})
	weigh(w, gram(ctx, h))
	return value
}

// triNMF factorises X ≈ F·S·Gᵀ with F and G near orthogonal (Ding, Li, Peng and
// Park 2006).
type triNMF nmf

func (triNMF) seconds() float64 { return 0.1 }

func (b triNMF) fit(ctx context.Context, t task) (answer, error) {
	x := nonNegative(ctx, t.x)
	return t.bestOf(ctx, b.Starts, x, false, func(z memberships) float64 {
		f, g := z[0], z[1]
		for _, factor := range z {
			loosen(factor)
			lengths := gram(ctx, factor)
			factor.Apply(func(_, k int, entry float64) float64 { return entry / math.Sqrt(lengths.At(k, k)) }, factor)
		}
		xg := x.Mul(ctx, g)
		s := kernel.Mul(ctx, f.T(), xg)
		orthogonalStep := func(factor, pull *mat.Dense) {
			rescale(factor, pull, kernel.Mul(ctx, factor, kernel.Mul(ctx, factor.T(), pull)), math.Sqrt)
		}
		return converge(ctx, b.Rounds, factorTol*x.SumSquares(), func() float64 {
			orthogonalStep(f, kernel.Mul(ctx, xg, s.T()))
			orthogonalStep(g, kernel.Mul(ctx, x.T().Mul(ctx, f), s))
			x.MulInto(ctx, xg, g)
			fxg, ff, gg := kernel.Mul(ctx, f.T(), xg), gram(ctx, f), gram(ctx, g)
			fitted := func() *mat.Dense { return kernel.Mul(ctx, ff, kernel.Mul(ctx, s, gg)) }
			rescale(s, fxg, fitted(), math.Sqrt)
			return inner(s, fitted()) - 2*inner(s, fxg)
		})
	})
}
