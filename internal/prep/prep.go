// Package prep preprocesses matrices whose rows are samples. Every function
// returns a new matrix and leaves its input alone, so calls compose and shared
// tables are safe. Inputs are finite and not empty.
package prep

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// CentreRows subtracts from each row its mean.
func CentreRows(x mat.Matrix) *mat.Dense { return eachRow(x, centre) }

// CentreCols subtracts from each column its mean.
func CentreCols(x mat.Matrix) *mat.Dense { return subtractRow(x, ColMeans(x)) }

// ZScoreRows gives each row mean 0 and population deviation 1. A constant row becomes 0.
func ZScoreRows(x mat.Matrix) *mat.Dense { return eachRow(x, zScore) }

// ZScoreCols gives each column mean 0 and population deviation 1. A constant column becomes 0.
func ZScoreCols(x mat.Matrix) *mat.Dense { return eachCol(x, zScore) }

// UnitRows scales each row to Euclidean length 1. A zero row stays zero.
func UnitRows(x mat.Matrix) *mat.Dense {
	return eachRow(x, func(row []float64) { setNorm(row, 1) })
}

// SignedSqrt replaces each entry v by sign(v)·√|v|, which tames heavy tails.
func SignedSqrt(x mat.Matrix) *mat.Dense {
	return eachRow(x, func(row []float64) {
		for j, v := range row {
			row[j] = math.Copysign(math.Sqrt(math.Abs(v)), v)
		}
	})
}

// ScaleRMS scales x by one factor so that its entries have the given root mean
// square. A zero matrix stays zero.
func ScaleRMS(x mat.Matrix, rms float64) *mat.Dense {
	out := mat.DenseCopyOf(x)
	entries := out.RawMatrix().Data
	setNorm(entries, rms*math.Sqrt(float64(len(entries))))
	return out
}

// MinMaxCols maps each column linearly onto [0, 1]. A constant column becomes 0.
func MinMaxCols(x mat.Matrix) *mat.Dense {
	return eachCol(x, func(col []float64) {
		floats.AddConst(-floats.Min(col), col)
		if top := floats.Max(col); top > 0 {
			for i := range col {
				col[i] /= top
			}
		}
	})
}

// RankCols replaces each entry by (rank − ½)/n within its column, so that tables
// of any height land in (0, 1). Equal entries share their mean rank.
func RankCols(x mat.Matrix) *mat.Dense {
	n, _ := x.Dims()
	type entry struct {
		value float64
		row   int
	}
	sorted := make([]entry, n)
	return eachCol(x, func(col []float64) {
		for i, v := range col {
			sorted[i] = entry{v, i}
		}
		slices.SortFunc(sorted, func(a, b entry) int { return cmp.Compare(a.value, b.value) })
		for from, to := 0, 1; from < n; from, to = to, to+1 {
			for to < n && sorted[to].value == sorted[from].value {
				to++
			}
			for _, e := range sorted[from:to] {
				col[e.row] = float64(from+to) / float64(2*n)
			}
		}
	})
}

// TFIDF weights the counts of term j by 1 + ln((1+n)/(1+n_j)), where n_j of the n
// rows hold the term, and scales each row to length 1.
func TFIDF(counts mat.Matrix) *mat.Dense {
	x := dense(counts)
	n, terms := x.Dims()
	weights := make([]float64, terms)
	for i := range n {
		for j, v := range x.RawRowView(i) {
			if v != 0 {
				weights[j]++
			}
		}
	}
	for j, holders := range weights {
		weights[j] = 1 + math.Log(float64(1+n)/(1+holders))
	}
	return eachRow(x, func(row []float64) {
		floats.Mul(row, weights)
		setNorm(row, 1)
	})
}

// ColMeans returns the mean of each column, exactly so for a constant one.
func ColMeans(x mat.Matrix) []float64 {
	d := dense(x)
	n, cols := d.Dims()
	first, means := d.RawRowView(0), make([]float64, cols)
	for i := range n {
		for j, v := range d.RawRowView(i) {
			means[j] += v - first[j]
		}
	}
	return floats.AddScaledTo(means, first, 1/float64(n), means)
}

// centre shifts by the first entry before it averages, so that a constant
// becomes exactly 0 and leaves no rounding error for zScore to magnify.
func centre(v []float64) {
	floats.AddConst(-v[0], v)
	var sum float64
	for _, e := range v {
		sum += e
	}
	floats.AddConst(-sum/float64(len(v)), v)
}

func zScore(v []float64) {
	centre(v)
	setNorm(v, math.Sqrt(float64(len(v))))
}

func setNorm(v []float64, want float64) {
	if norm := floats.Norm(v, 2); norm > 0 {
		for i, e := range v {
			v[i] = e / norm * want
		}
	}
}

func subtractRow(x mat.Matrix, origin []float64) *mat.Dense {
	return eachRow(x, func(row []float64) { floats.Sub(row, origin) })
}

func eachRow(x mat.Matrix, change func([]float64)) *mat.Dense {
	out := mat.DenseCopyOf(x)
	for i := range out.RawMatrix().Rows {
		change(out.RawRowView(i))
	}
	return out
}

func eachCol(x mat.Matrix, change func([]float64)) *mat.Dense {
	return mat.DenseCopyOf(eachRow(x.T(), change).T())
}

// dense returns x for reading, copying only if it is not already a *mat.Dense.
func dense(x mat.Matrix) *mat.Dense {
	if d, ok := x.(*mat.Dense); ok {
		return d
	}
	return mat.DenseCopyOf(x)
}
