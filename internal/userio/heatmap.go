package userio

import (
	"context"
	"fmt"
	"io"
	"math"
	"path/filepath"

	"coot/internal/record"
	"coot/report/chart"
	"coot/solver/ot"
)

const (
	maxBins  = 200 // Along a heat map's side, whatever the size of the matrix.
	maxNamed = 40  // The most entries whose names fit along a side.
)

// scale lays a Side out along a heat map.
type scale struct {
	bin   []int // Of each entry.
	count int
	names []string // Of each bin, or nil.
	label string
}

// inOrder gives each entry a bin, or shares them out evenly if there are many.
func inOrder(s Side) scale {
	sc := scale{bin: make([]int, s.Len), label: fmt.Sprintf("%ss of %s", s.Noun, filepath.Base(s.Spec))}
	per := (s.Len + maxBins - 1) / maxBins
	for i := range sc.bin {
		sc.bin[i] = i / per
	}
	sc.count = (s.Len + per - 1) / per
	if per > 1 {
		sc.label += fmt.Sprintf(", in bins of %d", per)
	} else if s.Len <= maxNamed {
		sc.names = s.Names
	}
	return sc
}

// byCluster puts the clusters one after another, with an empty bin between them.
func byCluster(s Side, clusters [][]int) scale {
	sc := scale{bin: make([]int, s.Len), label: s.Noun + "s by cluster"}
	per, named := (s.Len+maxBins-1)/maxBins, s.Names != nil && s.Len+len(clusters) <= maxNamed
	for k, cluster := range clusters {
		if k > 0 && len(clusters) <= maxNamed {
			sc.count++
		}
		// Rounding down leaves no thin bin, whose noise would stretch the colours.
		bins := min(max(len(cluster)/per, 1), len(cluster))
		for at, i := range cluster {
			sc.bin[i] = sc.count + at*bins/len(cluster)
		}
		sc.count += bins
	}
	if named {
		sc.names = make([]string, sc.count)
		for k, cluster := range clusters {
			for _, i := range cluster {
				sc.names[sc.bin[i]] = fmt.Sprintf("%s (%d)", s.Names[i], k)
			}
		}
	} else {
		sc.names = []string{""} // Positions mean nothing here, so no numbers either.
	}
	return sc
}

// heatMap draws the values that fill puts in a grid of rows by cols.
func heatMap(w io.Writer, rows, cols scale, label string, span chart.Span, fill func(values []float64)) error {
	grid := record.Matrix{
		Rows: rows.count, Cols: cols.count, Values: make([]float64, rows.count*cols.count),
		RowNames: rows.names, ColNames: cols.names, RowLabel: rows.label, ColLabel: cols.label, ValueLabel: label,
	}
	fill(grid.Values)
	png, err := chart.Figure{Quick: true, Panels: []chart.Panel{{Content: chart.HeatMap{Matrix: grid, Span: span}}}}.PNG()
	if err == nil {
		_, err = w.Write(png)
	}
	return err
}

// PlanPNG draws a plan between x and y.
func PlanPNG(name string, plan ot.Plan, x, y Side) File {
	return File{name, func(_ context.Context, w io.Writer) error {
		rows, cols := inOrder(x), inOrder(y)
		var fromZero chart.Span
		fromZero.Include(0)
		return heatMap(w, rows, cols, "mass", fromZero, func(values []float64) {
			for e := range plan.All() {
				values[rows.bin[e.Row]*cols.count+cols.bin[e.Col]] += e.Mass
			}
		})
	}}
}

// ClustersPNG draws t with its rows and columns grouped by cluster.
func ClustersPNG(name string, t Table, rowClusters, colClusters [][]int) File {
	return File{name, func(_ context.Context, w io.Writer) error {
		rows, cols := byCluster(t.Rows(), rowClusters), byCluster(t.Cols(), colClusters)
		return heatMap(w, rows, cols, "mean value", chart.Span{}, func(values []float64) {
			for i, bin := range rows.bin {
				sums := values[bin*cols.count:][:cols.count]
				for j, v := range t.Scaled.RawRowView(i) {
					sums[cols.bin[j]] += v
				}
			}
			heights, widths := rows.sizes(), cols.sizes()
			for k := range values {
				if cells := heights[k/cols.count] * widths[k%cols.count]; cells > 0 {
					values[k] /= cells
				} else {
					values[k] = math.NaN()
				}
			}
		})
	}}
}

func (sc scale) sizes() []float64 {
	sizes := make([]float64, sc.count)
	for _, bin := range sc.bin {
		sizes[bin]++
	}
	return sizes
}
