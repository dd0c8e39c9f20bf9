package compare

import (
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"coot/internal/record"
)

const (
	// alpha is the chance that any interval of a comparison misses its truth.
	alpha = 0.05
	// Values this close, relative to their size, differ only by rounding.
	rounding = 1e-9
	// Timings drift between runs by more than their repeats show, so a smaller
	// relative change than this is never called clear.
	drift = 0.05
)

// Number is null in JSON when it is not finite.
type Number float64

// MarshalJSON implements json.Marshaler.
func (n Number) MarshalJSON() ([]byte, error) {
	if !n.finite() {
		return []byte("null"), nil
	}
	return strconv.AppendFloat(nil, float64(n), 'g', -1, 64), nil
}

func (n Number) finite() bool { return math.Abs(float64(n)) < math.Inf(1) }

// Row is one metric of one case, sweep point and method, over the draws that
// both sides have.
type Row struct {
	Cell       map[string]string `json:"cell"`
	Pooled     bool              `json:"pooled"` // All of a method's cells together.
	Metric     string            `json:"metric"`
	Draws      int               `json:"draws"`
	Old        Number            `json:"old"`
	New        Number            `json:"new"`
	Relative   bool              `json:"relative"` // The next three are new/old − 1, of geometric means.
	Difference Number            `json:"difference"`
	Low        Number            `json:"low"`
	High       Number            `json:"high"`
	Verdict    Verdict           `json:"verdict"`

	metric                   record.Metric
	estimate, stdErr, degree float64 // Of the t statistic; on the log scale if Relative.
}

func same(a, b float64) bool {
	return a == b || math.Abs(a-b) <= rounding*min(math.Abs(a), math.Abs(b))
}

func newRow(cell map[string]string, m record.Metric, olds, news []float64, paired bool) *Row {
	nan := Number(math.NaN())
	r := &Row{
		Cell: cell, Metric: m.Name, metric: m, Draws: len(olds), Low: nan, High: nan,
		Old: Number(stat.Mean(olds, nil)), New: Number(stat.Mean(news, nil)),
	}
	if slices.EqualFunc(olds, news, same) {
		r.Verdict = Equal
		return r
	}
	if r.Relative = m.Noisy && min(slices.Min(olds), slices.Min(news)) > 0; r.Relative {
		for i := range olds {
			olds[i], news[i] = math.Log(olds[i]), math.Log(news[i])
		}
		r.Old, r.New = Number(math.Exp(stat.Mean(olds, nil))), Number(math.Exp(stat.Mean(news, nil)))
	}
	n := float64(len(olds))
	if paired && !m.Noisy {
		differences := make([]float64, len(olds))
		for i := range olds {
			if !same(olds[i], news[i]) {
				differences[i] = news[i] - olds[i]
			}
		}
		mean, variance := stat.MeanVariance(differences, nil)
		r.estimate, r.stdErr, r.degree = mean, math.Sqrt(max(variance, 0)/n), n-1
	} else {
		// Welch's interval: repeats of a timing, and draws of two seeds, have no partners.
		oldMean, a := stat.MeanVariance(olds, nil)
		newMean, b := stat.MeanVariance(news, nil)
		r.estimate, r.stdErr, r.degree = newMean-oldMean, math.Sqrt(max(a+b, 0)/n), (n-1)*(a+b)*(a+b)/(a*a+b*b)
	}
	r.Difference = r.onScale(r.estimate)
	return r
}

func (r *Row) onScale(v float64) Number {
	if r.Relative {
		return Number(math.Expm1(v))
	}
	return Number(v)
}

// judge sets the interval, widened by Bonferroni's rule for the number of
// tests, and the verdict. One draw has no interval: its change is taken as it
// is, unless the metric is noisy.
func (r *Row) judge(tests int, quantiles map[float64]float64) {
	clear := !r.metric.Noisy && r.estimate != 0
	if r.Draws > 1 && Number(r.estimate).finite() {
		var margin float64
		if r.stdErr > 0 {
			if quantiles[r.degree] == 0 {
				quantiles[r.degree] = -distuv.StudentsT{Sigma: 1, Nu: r.degree}.Quantile(alpha / 2 / float64(tests))
			}
			margin = quantiles[r.degree] * r.stdErr
		}
		r.Low, r.High = r.onScale(r.estimate-margin), r.onScale(r.estimate+margin)
		clear = math.Abs(r.estimate) > margin && (!r.Relative || math.Abs(float64(r.Difference)) > drift)
	}
	switch gain := r.metric.Better.Sign() * r.estimate; {
	case !clear:
		r.Verdict = Unclear
	case r.metric.Better == "":
		r.Verdict = Changed
	case gain > 0:
		r.Verdict = Better
	default:
		r.Verdict = Worse
	}
}
