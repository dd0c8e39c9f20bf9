package hda

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"coot/internal/kernel"
	"coot/internal/prep"
	"coot/internal/thin"
)

// cca is ridge-regularised canonical correlation analysis, then nearest neighbours
// in the shared space. Tables are wider than tall, so it works on inner products.
type cca struct {
	Normalize  string  `toml:"normalize" help:"steps applied to each table, such as sqrt,zscore"`
	Ridge      float64 `toml:"ridge" above:"0" help:"in units of the centred kernel's mean diagonal"`
	Neighbours int     `toml:"neighbours" min:"1" help:"rows that vote in the shared space"`
}

func (m cca) Validate() error { return prep.CheckNames(m.Normalize) }
func (cca) seconds() float64  { return 0.05 }

func (m cca) predict(ctx context.Context, t task) (prediction, error) {
	return m.withKernel(ctx, t, linearKernel)
}

func linearKernel(ctx context.Context, x *mat.Dense) *mat.Dense { return kernel.Mul(ctx, x, x.T()) }

// kcca is cca with a Gaussian kernel.
type kcca struct {
	Normalize  string  `toml:"normalize" help:"steps applied to each table, such as sqrt,zscore"`
	Ridge      float64 `toml:"ridge" above:"0" help:"in units of the centred kernel's mean diagonal"`
	Bandwidth  float64 `toml:"bandwidth" above:"0" help:"the kernel is exp(−d²/(bandwidth × mean d²))"`
	Neighbours int     `toml:"neighbours" min:"1" help:"rows that vote in the shared space"`
}

func (m kcca) Validate() error { return prep.CheckNames(m.Normalize) }
func (kcca) seconds() float64  { return 0.05 }

func (m kcca) predict(ctx context.Context, t task) (prediction, error) {
	return cca{m.Normalize, m.Ridge, m.Neighbours}.withKernel(ctx, t, func(ctx context.Context, x *mat.Dense) *mat.Dense {
		return prep.GaussianKernel(ctx, x, x, 1/m.Bandwidth)
	})
}

var errConstant = errors.New("the paired rows of a table are all equal, so nothing correlates")

func (m cca) withKernel(ctx context.Context, t task, kernelOf func(context.Context, *mat.Dense) *mat.Dense) (prediction, error) {
	t, err := t.normalized(m.Normalize)
	if err != nil {
		return prediction{}, err
	}
	pairsX, pairsY := t.pairings()
	fitX, gramX, okX := pairsX.regress(ctx, kernelOf(ctx, t.x), m.Ridge)
	fitY, gramY, okY := pairsY.regress(ctx, kernelOf(ctx, t.y), m.Ridge)
	if !okX || !okY {
		return prediction{}, errConstant
	}
	toX, toY, ok := canonical(ctx, gramX, gramY, max(t.classes-1, 1))
	if !ok {
		return prediction{}, errConstant
	}
	// Rows that were not fitted shrink towards zero, so only directions compare.
	sharedX, sharedY := prep.UnitRows(kernel.Mul(ctx, fitX, toX)), prep.UnitRows(kernel.Mul(ctx, fitY, toY))
	points, labels := t.withLabelledTargets(sharedX, sharedY)
	return prediction{labels: neighboursVote(ctx, sharedY, points, labels, m.Neighbours)}, nil
}

// withLabelledTargets returns a training set: the rows of x, which stand for the
// source, above the labelled rows of y.
func (t task) withLabelledTargets(x, y *mat.Dense) (*mat.Dense, []int) {
	rows := t.labelled()
	if len(rows) == 0 {
		return x, t.labelsX
	}
	var both mat.Dense
	both.Stack(x, prep.Rows(y, rows))
	return &both, slices.Concat(t.labelsX, prep.Pick(t.labelsY, rows))
}

// A pairing puts rows[i] of a table in groups[i]. Each row is paired with all the
// rows of the other table that are in its group.
type pairing struct {
	rows, groups []int
	count        int
}

// pairings pairs by class or, with no target labels, in the order drawn.
func (t task) pairings() (x, y pairing) {
	all := make([]int, len(t.labelsX))
	for i := range all {
		all[i] = i
	}
	if rows := t.labelled(); len(rows) > 0 {
		return pairing{all, t.labelsX, t.classes}, pairing{rows, prep.Pick(t.labelsY, rows), t.classes}
	}
	both := all[:min(len(all), len(t.labelsY))]
	x = pairing{both, both, len(both)}
	return x, x
}

// regress returns the ridge regression of the groups' indicators A on the kernel,
// for every row, and Aᵀ times its paired rows: the inner products of the groups'
// whitened means.
func (p pairing) regress(ctx context.Context, k *mat.Dense, ridge float64) (fit, gram *mat.Dense, ok bool) {
	k = prep.CentreRows(prep.CentreCols(k))
	across := prep.Rows(k, p.rows)
	among := prep.Rows(mat.DenseCopyOf(across.T()), p.rows)
	indicators := thin.OneHot(p.groups, p.count)
	var coefficients mat.Dense
	factor, ok := factorise(among, ridge*mat.Trace(k)/float64(k.RawMatrix().Rows))
	if !ok || factor.SolveTo(&coefficients, indicators) != nil {
		return nil, nil, false
	}
	fit = kernel.Mul(ctx, across.T(), &coefficients)
	return fit, kernel.Mul(ctx, indicators.T(), prep.Rows(fit, p.rows)), true
}

// factorise returns the Cholesky factors of square + ridge·I.
func factorise(square *mat.Dense, ridge float64) (*mat.Cholesky, bool) {
	n, _ := square.Dims()
	shifted := mat.NewSymDense(n, mat.DenseCopyOf(square).RawMatrix().Data)
	for i := range n {
		shifted.SetSym(i, i, shifted.At(i, i)+ridge)
	}
	var factor mat.Cholesky
	return &factor, factor.Factorize(shifted)
}

// canonical returns the maps from each side's regression to the leading canonical
// variates. With gramX = LLᵀ and Lᵀ·gramY·L·u = σ²u, they are b = Lu/σ for Y and
// gramY·b/σ for X.
func canonical(ctx context.Context, gramX, gramY *mat.Dense, dims int) (toX, toY *mat.Dense, ok bool) {
	factor, ok := factorise(gramX, 1e-9*mat.Trace(gramX))
	if !ok {
		return nil, nil, false
	}
	var triangle mat.TriDense
	factor.LTo(&triangle)
	lower := mat.DenseCopyOf(&triangle)
	squares, directions := eigen(kernel.Mul(ctx, lower.T(), kernel.Mul(ctx, gramY, lower)))
	for dims = min(dims, len(squares)); dims > 0 && squares[dims-1] <= 1e-7*squares[0]; {
		dims--
	}
	if dims == 0 {
		return nil, nil, false
	}
	overSigma := func(m *mat.Dense) *mat.Dense {
		m.Apply(func(_, j int, v float64) float64 { return v / math.Sqrt(squares[j]) }, m)
		return m
	}
	toY = overSigma(kernel.Mul(ctx, lower, directions.Slice(0, len(squares), 0, dims)))
	return overSigma(kernel.Mul(ctx, gramY, toY)), toY, true
}

// eigen returns the eigenvalues of a symmetric matrix, largest first, and their
// eigenvectors as columns. If it fails, there are none.
func eigen(symmetric *mat.Dense) (values []float64, vectors *mat.Dense) {
	n, _ := symmetric.Dims()
	var factors mat.EigenSym
	if !factors.Factorize(mat.NewSymDense(n, symmetric.RawMatrix().Data), true) {
		return nil, nil
	}
	values, vectors = factors.Values(nil), new(mat.Dense)
	factors.VectorsTo(vectors)
	slices.Reverse(values)
	for i := range n {
		slices.Reverse(vectors.RawRowView(i))
	}
	return values, vectors
}
