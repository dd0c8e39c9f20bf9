package prep

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Pick returns the values at the given places.
func Pick[T any](values []T, places []int) []T {
	picked := make([]T, len(places))
	for i, place := range places {
		picked[i] = values[place]
	}
	return picked
}

// Rows returns the given rows of x, of which there is at least one.
func Rows(x *mat.Dense, rows []int) *mat.Dense {
	picked := mat.NewDense(len(rows), x.RawMatrix().Cols, nil)
	for i, row := range rows {
		picked.SetRow(i, x.RawRowView(row))
	}
	return picked
}

// Weighty lists the places of the positive weights.
func Weighty(weights []float64) []int {
	places, _ := floats.Find(nil, func(w float64) bool { return w > 0 }, weights, -1)
	return places
}
