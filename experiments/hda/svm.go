package hda

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"coot/internal/kernel"
	"coot/internal/thin"
)

// svmPredict trains a linear support vector machine for each class against the
// rest (hinge loss, C = 1, a constant feature for the offset) by coordinate
// descent on the dual, and gives each query the class that scores highest.
func svmPredict(ctx context.Context, queries, points *mat.Dense, labels []int, classes int) []int {
	const passes, tolerance = 100, 1e-2
	gram, across := kernel.Mul(ctx, points, points.T()), kernel.Mul(ctx, queries, points.T())
	floats.AddConst(1, gram.RawMatrix().Data)
	floats.AddConst(1, across.RawMatrix().Data)
	duals := mat.NewDense(classes, len(labels), nil) // Each times its point's sign.
	for class := range classes {
		dual, margins := duals.RawRowView(class), make([]float64, len(labels))
		for pass, moved := 0, math.Inf(1); pass < passes && moved > tolerance; pass++ {
			moved = 0
			for i, label := range labels {
				sign := -1.0
				if label == class {
					sign = 1
				}
				next := sign * min(max(sign*dual[i]+(1-sign*margins[i])/gram.At(i, i), 0), 1)
				if step := next - dual[i]; step != 0 {
					kernel.Axpy(margins, step, gram.RawRowView(i))
					dual[i], moved = next, max(moved, math.Abs(step)*gram.At(i, i))
				}
			}
		}
	}
	return thin.Labels(kernel.Mul(ctx, across, duals.T()))
}
