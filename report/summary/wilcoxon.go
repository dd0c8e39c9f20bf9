package summary

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const maxExactPairs = 200

// Wilcoxon returns the two-sided p-value of the signed-rank test on paired
// differences. Zeros are dropped and ties share their mean rank. It is exact up
// to 200 pairs, ties included, and uses the normal approximation beyond.
func Wilcoxon(differences []float64) float64 {
	d := slices.DeleteFunc(slices.Clone(differences), func(v float64) bool { return v == 0 || math.IsNaN(v) })
	slices.SortFunc(d, func(a, b float64) int { return cmp.Compare(math.Abs(a), math.Abs(b)) })
	ranks := make([]int, len(d)) // Doubled, so that mean ranks are whole.
	var positive, total int
	var squares float64
	for lo, hi := 0, 0; lo < len(d); lo = hi {
		// Differences of equal scores tie only up to rounding.
		for hi < len(d) && math.Abs(d[hi]) <= math.Abs(d[lo])*(1+1e-9) {
			hi++
		}
		for i := lo; i < hi; i++ {
			ranks[i] = lo + hi + 1
			total += ranks[i]
			squares += float64(ranks[i]) * float64(ranks[i])
			if d[i] > 0 {
				positive += ranks[i]
			}
		}
	}
	tail := min(positive, total-positive)
	if len(d) > maxExactPairs {
		return math.Erfc(float64(total-2*tail) / math.Sqrt(2*squares))
	}
	ways := make([]float64, tail+1) // Sign patterns by their sum of positive ranks.
	ways[0] = 1
	for _, rank := range ranks {
		for sum := tail; sum >= rank; sum-- {
			ways[sum] += ways[sum-rank]
		}
	}
	return min(1, math.Ldexp(floats.Sum(ways), 1-len(d)))
}
