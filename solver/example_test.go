package solver_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"coot/solver"
)

func ExampleSolve() {
	// y is x with its rows and its columns shuffled.
	x := mat.NewDense(3, 3, []float64{1, 2, 3, 4, 5, 7, 0, 9, 2})
	y := mat.NewDense(3, 3, []float64{9, 2, 0, 2, 3, 1, 5, 7, 4})

	res, err := solver.Solve(context.Background(), solver.Problem{X: x, Y: y}, solver.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("value %.3f, optimal %v\n", res.Value, res.Optimal)
	fmt.Println("rows go to", res.Samples.Best())
	fmt.Println("columns go to", res.Features.Best())
	// Output:
	// value 0.000, optimal true
	// rows go to [1 2 0]
	// columns go to [2 0 1]
}

func ExampleSolve_unbalanced() {
	// The last row of y has no counterpart in x.
	x := mat.NewDense(3, 3, []float64{1, 2, 3, 4, 5, 7, 0, 9, 2})
	y := mat.NewDense(4, 3, []float64{9, 2, 0, 2, 3, 1, 5, 7, 4, 90, 80, 70})

	res, err := solver.Solve(context.Background(), solver.Problem{X: x, Y: y, RhoX: 1, RhoY: 1}, solver.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("rows go to", res.Samples.Best())
	fmt.Println("unmatched rows of y:", res.Kept.RowsY.Unmatched)
	// Output:
	// rows go to [1 2 0]
	// unmatched rows of y: [3]
}
