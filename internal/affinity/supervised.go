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
	near := gaussian(prep.SquaredDistances(ctx, prep.Rows(features, given), features), 1)
	gram := mat.NewSymDense(len(given), prep.Rows(mat.DenseCopyOf(near.T()), given).RawMatrix().Data)
	for i := range given {
		gram.SetSym(i, i, 1+ridge)
	}
	var factor mat.Cholesky
	var weights mat.Dense
	if !factor.Factorize(gram) || factor.SolveTo(&weights, prep.CentreCols(thin.OneHot(prep.Pick(labels, given), classes))) != nil {
		panic("affinity: a kernel with a ridge is not positive")
	}
	return inDeviations(ctx, kernel.Mul(ctx, near.T(), &weights), 1)
}
