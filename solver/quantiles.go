package solver

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"coot/internal/kernel"
)

// ranking is the entries of a matrix in order of value. One sort serves the
// distribution of the whole matrix, of every row and of every column.
type ranking struct {
	entries block
	weights [2][]float64
	order   []uint64 // The low half is row·cols + column.
	adjust  func(float64) float64
}

// rank sorts the entries of m. adjust must keep their order.
func rank(m *mat.Dense, rowWeights, colWeights []float64, adjust func(float64) float64) ranking {
	r := ranking{entries: kernel.View(m), weights: [2][]float64{rowWeights, colWeights}, adjust: adjust}
	r.order = make([]uint64, 0, r.entries.Rows*r.entries.Cols)
	for i := range r.entries.Rows {
		for _, x := range r.entries.Row(i) {
			bits := math.Float64bits(x + 0)
			bits ^= uint64(int64(bits)>>63) | 1<<63 // Now ordered as the numbers are.
			r.order = append(r.order, bits>>32<<32|uint64(len(r.order)))
		}
	}
	r.order = sortHighHalves(r.order)
	value := func(key uint64) float64 {
		i, k := r.place(key)
		return r.entries.Row(i)[k]
	}
	for lo, hi := 0, 0; lo < len(r.order); lo = hi {
		for hi < len(r.order) && r.order[hi]>>32 == r.order[lo]>>32 {
			hi++
		}
		if hi-lo > 1 {
			slices.SortFunc(r.order[lo:hi], func(p, q uint64) int { return cmp.Compare(value(p), value(q)) })
		}
	}
	return r
}

// sortHighHalves is a radix sort, several times faster than comparing on a large matrix.
func sortHighHalves(keys []uint64) []uint64 {
	const width = 11
	spare := make([]uint64, len(keys))
	for shift := 32; shift < 64; shift += width {
		var next [1<<width + 1]int
		for _, key := range keys {
			next[key>>shift&(1<<width-1)+1]++
		}
		for digit := range 1 << width {
			next[digit+1] += next[digit]
		}
		for _, key := range keys {
			at := &next[key>>shift&(1<<width-1)]
			spare[*at] = key
			*at++
		}
		keys, spare = spare, keys
	}
	return keys
}

func (r ranking) place(key uint64) (row, col int) {
	return int(uint32(key) / uint32(r.entries.Cols)), int(uint32(key) % uint32(r.entries.Cols))
}

// at returns the entry of the given rank and its weight.
func (r ranking) at(rank int) (value, mass float64) {
	i, k := r.place(r.order[rank])
	return r.adjust(r.entries.Row(i)[k]), r.weights[Samples][i] * r.weights[Features][k]
}

// atoms visits each distinct value that has weight, in order.
func (r ranking) atoms() iter.Seq2[float64, float64] {
	return func(yield func(value, mass float64) bool) {
		var last, sum float64
		for rank := range r.order {
			value, mass := r.at(rank)
			if value != last && sum > 0 {
				if !yield(last, sum) {
					return
				}
				sum = 0
			}
			last, sum = value, sum+mass
		}
		if sum > 0 {
			yield(last, sum)
		}
	}
}

// profiles cuts the distribution of each row (or column) into bins of equal
// weight, and returns the bins' means, a row for each.
func (r ranking) profiles(axis Axis, bins int) *mat.Dense {
	count := len(r.weights[axis])
	sums, filled := make([]float64, count*bins), make([]float64, count)
	for _, key := range r.order {
		own, other := r.place(key)
		value := r.adjust(r.entries.Row(own)[other])
		if axis == Features {
			own, other = other, own
		}
		from := filled[own]
		to := from + r.weights[axis.Other()][other]*float64(bins)
		for filled[own] = to; from < to && int(from) < bins; {
			bin := int(from)
			edge := min(to, float64(bin+1))
			sums[own*bins+bin] += (edge - from) * value
			from = edge
		}
	}
	return mat.NewDense(count, bins, sums)
}
