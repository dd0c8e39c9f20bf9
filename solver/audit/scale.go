package audit

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"coot/internal/prep"
	"coot/solver"
)

// moments are weighted, and describe the entries of one matrix.
type moments struct {
	mean, deviation float64
	typical         float64 // The median deviation among the columns that vary.
	count           int
}

func (s side) moments() moments {
	var variances, means, deviations, weights []float64
	column, rows := make([]float64, len(s.rows)), prep.Weighty(s.rows)
	for k, weight := range s.cols {
		mean, variance := stat.PopMeanVariance(mat.Col(column, k, s.m), s.rows)
		means, variances = append(means, mean), append(variances, max(variance, 0))
		if weight > 0 && slices.ContainsFunc(rows, func(i int) bool { return column[i] != column[rows[0]] }) {
			deviations, weights = append(deviations, math.Sqrt(variances[k])), append(weights, weight)
		}
	}
	mean, between := stat.PopMeanVariance(means, s.cols)
	within := stat.Mean(variances, s.cols)
	m := moments{mean: mean, deviation: math.Sqrt(within + max(between, 0)), count: len(s.rows) * len(s.cols)}
	if len(deviations) > 0 {
		stat.SortWeighted(deviations, weights)
		m.typical = stat.Quantile(0.5, stat.Empirical, deviations, weights)
	}
	return m
}

// alike allows means half a deviation apart, deviations a factor of 1.5 and
// typical columns a factor of 2, and more where the entries are few.
func (x moments) alike(y moments) bool {
	luck := 1 / math.Sqrt(float64(min(x.count, y.count)))
	within := func(a, b, factor float64) bool { return max(a, b) <= factor*(1+luck)*min(a, b) }
	return math.Abs(x.mean-y.mean) <= (0.5+luck)*max(x.deviation, y.deviation) &&
		within(x.deviation, y.deviation, 1.5) && (min(x.typical, y.typical) == 0 || within(x.typical, y.typical, 2))
}

// CompareScales is the audit's check of scales alone, which takes a few passes
// over the entries. It suggests the mildest normalisation that makes them alike.
func CompareScales(p solver.Problem) (Scale, error) {
	p, err := p.Checked()
	if err != nil {
		return Scale{}, err
	}
	return compareScales(p), nil
}

func compareScales(p solver.Problem) Scale {
	x, y := sides(p)
	mx, my := x.moments(), y.moments()
	scale := Scale{MeanX: mx.mean, MeanY: my.mean, DeviationX: mx.deviation, DeviationY: my.deviation, Comparable: mx.alike(my)}
	names := []string{"center", "rms", "zscore"}
	if p.Loss == solver.KL {
		names = []string{"rms"} // The others make entries negative.
	}
	for _, name := range names {
		if !scale.Comparable && x.normalised(name).alike(y.normalised(name)) {
			scale.Normalize = name
			break
		}
	}
	return scale
}

func (s side) normalised(name string) moments {
	var err error
	if s.m, err = prep.Normalize(s.m, name); err != nil {
		panic(err)
	}
	return s.moments()
}
