package affinity

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"coot/internal/kernel"
	"coot/internal/prep"
	"coot/internal/thin"
)

const ridge = 0.1

// Supervised scores each row for each class from the labels that are not negative,
// by Gaussian kernel ridge regression. The scores have deviation 1. Unlike a group,
// it cannot drift away from its labelled rows. At least one row must have a label.
func Supervised(ctx context.Context, features *mat.Dense, labels []int, classes int) *mat.Dense {
	var given []int
	for i, label := range labels {
		if label >= 0 {
			given = append(given, i)
		}
	}
	near := prep.GaussianKernel(ctx, prep.Rows(features, given), features, 1)
	inverse := ridgeInverse(prep.Rows(mat.DenseCopyOf(near.T()), given))
	weights := kernel.Mul(ctx, inverse, prep.CentreCols(thin.OneHot(prep.Pick(labels, given), classes)))
	return inDeviations(ctx, kernel.Mul(ctx, near.T(), weights), 1)
}

// Peers is the regression of Supervised for labels on every row.
type Peers struct{ inverse *mat.Dense }

// NewPeers takes rows that come from Features.
func NewPeers(ctx context.Context, features *mat.Dense) Peers {
	return Peers{ridgeInverse(prep.GaussianKernel(ctx, features, features, 1))}
}

// Scores scores each row for each class from the labels of all the others. It
// draws finer boundaries than the groups' centres do.
func (p Peers) Scores(ctx context.Context, labels []int, classes int) *mat.Dense {
	targets := prep.CentreCols(thin.OneHot(labels, classes))
	scores := kernel.Mul(ctx, p.inverse, targets)
	scores.Apply(func(i, k int, weight float64) float64 { return targets.At(i, k) - weight/p.inverse.At(i, i) }, scores)
	return inDeviations(ctx, scores, 1)
}

// ridgeInverse adds the ridge to a Gaussian kernel in place, and returns the inverse.
func ridgeInverse(near *mat.Dense) *mat.Dense {
	n, _ := near.Dims()
	gram := mat.NewSymDense(n, near.RawMatrix().Data)
	for i := range n {
		gram.SetSym(i, i, 1+ridge)
	}
	var factor mat.Cholesky
	var inverse mat.SymDense
	if !factor.Factorize(gram) || factor.InverseTo(&inverse) != nil {
		panic("affinity: a kernel with a ridge is not positive")
	}
	return mat.DenseCopyOf(&inverse)
}
