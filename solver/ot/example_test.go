package ot_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"coot/solver/ot"
)

func ExampleSolve() {
	supply, demand := []float64{3, 1}, []float64{1, 1}
	cost := ot.Cost{Offset: mat.NewDense(2, 2, []float64{0, 2, 1, 0})}

	res, err := ot.Solve(context.Background(), supply, demand, cost, 0)
	if err != nil {
		log.Fatal(err)
	}
	for _, e := range res.Plan.Entries() {
		fmt.Printf("%d → %d: %.2f\n", e.Row, e.Col, e.Mass)
	}
	fmt.Printf("cost %.2f\n", res.Cost)
	// Output:
	// 0 → 0: 0.50
	// 0 → 1: 0.25
	// 1 → 1: 0.25
	// cost 0.50
}
