package userio

import (
	"context"
	"io"

	"gonum.org/v1/gonum/mat"

	"coot/internal/record"
	"coot/report/chart"
	"coot/solver/ot"
)

// maxBins bounds each side of a heat map, whatever the size of the matrix.
const maxBins = 200

// bins maps n positions onto at most maxBins.
func bins(n int) (of []int, count int) {
	of, count = make([]int, n), min(n, maxBins)
	for i := range of {
		of[i] = i * count / n
	}
	return of, count
}

func heatMap(name, title string, grid func() record.Matrix) File {
	return File{name, func(_ context.Context, w io.Writer) error {
		png, err := chart.Figure{Title: title, Panels: []chart.Panel{{Content: chart.HeatMap{Matrix: grid()}}}}.PNG()
		if err == nil {
			_, err = w.Write(png)
		}
		return err
	}}
}

// PlanPNG draws a plan between x and y.
func PlanPNG(name string, plan ot.Plan, x, y Side) File {
	return heatMap(name, "", func() record.Matrix {
		rowBin, rows := bins(x.Len)
		colBin, cols := bins(y.Len)
		grid := record.Matrix{Rows: rows, Cols: cols, Values: make([]float64, rows*cols)}
		for e := range plan.All() {
			grid.Values[rowBin[e.Row]*cols+colBin[e.Col]] += e.Mass
		}
		return grid
	})
}

// ClustersPNG draws t with its rows and columns grouped by cluster.
func ClustersPNG(name string, t *mat.Dense) File {
	return heatMap(name, "", func() record.Matrix {
		n, d := t.Dims()
		rowBin, rows := bins(n)
		colBin, cols := bins(d)
		grid := record.Matrix{Rows: rows, Cols: cols, Values: make([]float64, rows*cols)}
		for i := range n {
			for j, v := range t.RawRowView(i) {
				grid.Values[rowBin[i]*cols+colBin[j]] += v
			}
		}
		return grid
	})
}
