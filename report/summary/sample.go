package summary

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"coot/internal/record"
)

// Sample is one metric over a set of cells.
type Sample struct {
	Values       []float64 // Ascending.
	Failed       int       // Cells that should have given a value and did not.
	NotConverged int
}

// Sample collects a numeric metric.
func (s Set) Sample(metric string) Sample {
	var sample Sample
	for _, r := range s.Records {
		v, ok := r.Score(metric)
		if ok {
			sample.Values = append(sample.Values, v)
			if r.Status == record.NotConverged {
				sample.NotConverged++
			}
		} else if r.Status == record.Failed || r.Status.Scored() && math.IsNaN(v) {
			sample.Failed++
		}
	}
	slices.Sort(sample.Values)
	return sample
}

// Stat returns the mean (the default), median, min, max or sum, or NaN for an
// empty sample.
func (s Sample) Stat(name string) float64 {
	n := len(s.Values)
	switch {
	case n == 0:
		return math.NaN()
	case name == "sum":
		return floats.Sum(s.Values)
	case name == "median":
		return s.Quantile(0.5)
	case name == "max":
		return s.Values[n-1]
	case name == "min" || s.Values[0] == s.Values[n-1]:
		return s.Values[0]
	}
	return stat.Mean(s.Values, nil)
}

// Mean is Stat("mean").
func (s Sample) Mean() float64 { return s.Stat("mean") }

// SD is the sample standard deviation, or 0 where there is no spread to measure.
func (s Sample) SD() float64 {
	if n := len(s.Values); n < 2 || s.Values[0] == s.Values[n-1] {
		return 0
	}
	return stat.StdDev(s.Values, nil)
}

// Quantile interpolates between order statistics, as NumPy and R do by default.
func (s Sample) Quantile(q float64) float64 {
	whole, part := math.Modf(q * float64(len(s.Values)-1))
	if part == 0 {
		return s.Values[int(whole)]
	}
	return (1-part)*s.Values[int(whole)] + part*s.Values[int(whole)+1]
}

// Spread returns the range that goes with a statistic: one standard deviation
// about a mean, the quartiles about a median, and none for the others.
func (s Sample) Spread(name string) (lo, hi float64) {
	centre := s.Stat(name)
	switch {
	case len(s.Values) > 0 && name == "median":
		return s.Quantile(0.25), s.Quantile(0.75)
	case name == "" || name == "mean":
		return centre - s.SD(), centre + s.SD()
	}
	return centre, centre
}

// StatName says in words what Stat and Spread give.
func StatName(name string) string {
	switch name {
	case "median":
		return "Median and quartiles"
	case "min":
		return "Minimum"
	case "max":
		return "Maximum"
	case "sum":
		return "Sum"
	}
	return "Mean ± sd"
}

// Marks are what must follow any value made from the sample: † if cells did not
// converge, and a count such as (8/10) if some failed.
func (s Sample) Marks() string {
	var marks string
	if s.NotConverged > 0 {
		marks = "†"
	}
	if s.Failed > 0 {
		marks += fmt.Sprintf(" (%d/%d)", len(s.Values), len(s.Values)+s.Failed)
	}
	return marks
}

// Format prints v with the decimals that show three digits of scale.
func Format(v, scale float64) string {
	scale = math.Abs(scale)
	switch {
	case scale == 0 || math.IsInf(scale, 0) || math.IsNaN(scale) || scale < 1e-4 || scale >= 1e9:
		return strconv.FormatFloat(v, 'g', 3, 64)
	case scale >= 100:
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'f', 2-int(math.Floor(math.Log10(scale))), 64)
}
