package kernel

import (
	"math/bits"
	"slices"
)

// Lanes is the multiple to which scanned rows are padded.
const Lanes = 32

// Cutoff returns a value that at least rank of the sums x[i] + y[i] do not
// exceed, and usually few more: the rank-th smallest of the minima taken over
// each residue of i modulo Lanes.
func Cutoff(x, y []float32, rank int) float32 {
	_ = x[Lanes-1]
	return cutoff(x, y[:len(x)], rank)
}

func cutoffPortable(x, y []float32, rank int) float32 {
	var mins [Lanes]float32
	for i, v := range x {
		if s := v + y[i]; i < Lanes || s < mins[i%Lanes] {
			mins[i%Lanes] = s
		}
	}
	slices.Sort(mins[:])
	return mins[rank-1]
}

// Scanner finds the small entries of rows. It serves one goroutine.
type Scanner struct {
	words []uint64 // A group's first index above its bit mask of hits.
	hits  []int32
}

// Below lists in order each i with x[i] + y[i] < limit. The next call
// overwrites the list.
func (s *Scanner) Below(x, y []float32, limit float32) []int32 {
	s.words = Resize(s.words, len(x)/Lanes)
	hits := s.hits[:0]
	for _, word := range s.words[:below(s.words, x, y[:len(x)], limit)] {
		for mask := uint32(word); mask != 0; mask &= mask - 1 {
			hits = append(hits, int32(word>>32)+int32(bits.TrailingZeros32(mask)))
		}
	}
	s.hits = hits
	return hits
}

func belowPortable(words []uint64, x, y []float32, limit float32) (kept int) {
	for start := 0; start+Lanes <= len(x); start += Lanes {
		if mask := lessMask(x[start:], y[start:], limit); mask != 0 {
			words[kept] = uint64(start)<<32 | uint64(mask)
			kept++
		}
	}
	return kept
}

// MaskRows takes x as rows of Lanes entries, and sets bit j of masks[i] to
// whether x[i,j] + y[j] < limits[i].
func MaskRows(masks []uint32, x, y, limits []float32) {
	maskRows(masks, x[:len(masks)*Lanes], y[:Lanes], limits[:len(masks)])
}

func maskRowsPortable(masks []uint32, x, y, limits []float32) {
	for i, limit := range limits {
		masks[i] = lessMask(x[i*Lanes:], y, limit)
	}
}

func lessMask(x, y []float32, limit float32) (mask uint32) {
	y = y[:Lanes]
	for j, v := range x[:Lanes] {
		if v+y[j] < limit {
			mask |= 1 << j
		}
	}
	return mask
}
