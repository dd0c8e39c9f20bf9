package transfer_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"coot/solver/transfer"
)

func ExamplePredict() {
	const unknown = transfer.Unknown
	p := transfer.Problem{
		X:       mat.NewDense(6, 3, []float64{9.1, 5.2, 0.3, 8.8, 5, 0.1, 9.3, 4.7, 0.2, 0.2, 1.1, 3, 0.4, 0.8, 3.2, 0.1, 1, 2.9}),
		LabelsX: []int{0, 0, 0, 1, 1, 1},
		// Other rows, measured in two other ways. One of each class is labelled.
		Y:       mat.NewDense(6, 2, []float64{2, 89, 31, 3, 1, 92, 28, 2, 3, 90, 30, 5}),
		LabelsY: []int{0, 1, unknown, unknown, unknown, unknown},
	}
	res, err := transfer.Predict(context.Background(), p, transfer.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(res.Labels)
	// Output: [0 1 0 1 0 1]
}
