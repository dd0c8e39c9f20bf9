package digits

import (
	"cmp"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"coot/internal/record"
	"coot/solver"
	"coot/solver/ot"
)

// planArtifacts shows where the sample plan sends each class, and the descent.
func planArtifacts(res solver.Result, flow *mat.Dense, source, target side) []record.Artifact {
	classes, _ := flow.Dims()
	names := make([]string, classes)
	for class := range names {
		names[class] = cmp.Or(source.className(class), target.className(class), strconv.Itoa(class))
	}
	heatMap := func(m *mat.Dense, unit string) *record.Matrix {
		rows, cols := m.Dims()
		return &record.Matrix{Rows: rows, Cols: cols, Values: m.RawMatrix().Data, RowNames: names, ColNames: names,
			RowLabel: "Class in " + source.name, ColLabel: "Class in " + target.name, ValueLabel: unit}
	}
	confusion := mat.DenseCopyOf(flow)
	for class := range classes {
		row := confusion.RawRowView(class)
		floats.Scale(100/cmp.Or(floats.Sum(row), 1), row)
	}
	artifacts := []record.Artifact{
		{Name: "samples", Title: "Sample plan", Matrix: heatMap(byClass(res.Samples, classes, source, target), "Images")},
		{Name: "confusion", Title: "Classes", Matrix: heatMap(confusion, "% of the row's class")},
	}
	if res.Trace != nil {
		artifacts = append(artifacts, record.Artifact{Name: "value", Title: "Value by round",
			Trace: &record.Trace{Y: res.Trace, XLabel: "Round", YLabel: "Value"}})
	}
	return artifacts
}

func (s side) className(class int) string {
	if class < len(s.ClassNames) {
		return s.ClassNames[class]
	}
	return ""
}

// byClass returns the plan, counted in source images, with both sides sorted by
// class and pooled into few enough bins to be seen.
func byClass(samples ot.Plan, classes int, source, target side) *mat.Dense {
	perClass := max(1, min(60, len(source.Labels), len(target.Labels))/classes)
	rows, cols := bins(source.Labels, classes, perClass), bins(target.Labels, classes, perClass)
	pooled := mat.NewDense(classes*perClass, classes*perClass, nil)
	for e := range samples.All() {
		pooled.RawRowView(rows[e.Row])[cols[e.Col]] += e.Mass * float64(len(rows))
	}
	return pooled
}

// bins deals each class's images into that class's bins in turn.
func bins(labels []int, classes, perClass int) []int {
	dealt, bin := make([]int, classes), slices.Clone(labels)
	for i, class := range labels {
		bin[i] = class*perClass + dealt[class]%perClass
		dealt[class]++
	}
	return bin
}
