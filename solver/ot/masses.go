package ot

import (
	"math"
	"math/bits"
	"slices"
)

// masses are the weights as integers with equal totals, so flows never drift.
type masses struct {
	rows, cols []int64
	total      int64
}

func newMasses(a, b []float64) masses {
	// A multiple of both counts keeps uniform weights exact.
	total := int64(len(a)) * int64(len(b))
	total <<= 61 - bits.Len64(uint64(total))
	return masses{apportion(a, total), apportion(b, total), total}
}

func apportion(weights []float64, total int64) []int64 {
	n, heaviest := int64(len(weights)), slices.Max(weights)
	if slices.Min(weights) == heaviest && total%n == 0 {
		return slices.Repeat([]int64{total / n}, len(weights))
	}
	shares, left := make([]int64, n), total
	for i, w := range weights {
		shares[i] = max(1, int64(math.Round(w*float64(total))))
		left -= shares[i]
	}
	shares[slices.Index(weights, heaviest)] += left
	return shares
}

// crumbBits sets the share of all mass, 2⁻⁴⁸, that rounded weights may misplace.
const crumbBits = 48

// crumb reports a flow that exists only because weights such as 0.1 + 0.2 and
// 0.3 round differently. One that matters to a light row or column is no crumb,
// unless its pair is capped.
func (m masses) crumb(f flow, c *cost) bool {
	return f.mass < m.total>>crumbBits && (f.mass < min(m.rows[f.row], m.cols[f.col])>>20 || c.cappedAt(int(f.row), int(f.col)))
}

// flow is the mass on one pair.
type flow struct {
	row, col int32
	mass     int64
}

func sortFlows(flows []flow) {
	slices.SortFunc(flows, func(x, y flow) int {
		if x.row != y.row {
			return int(x.row - y.row)
		}
		return int(x.col - y.col)
	})
}

const unlimited = math.MaxInt64

// filler builds a plan greedily. Each step uses up a row or a column, so the
// flows form a forest.
type filler struct {
	rows, cols []int64
	flows      []flow
}

func (f *filler) start(m masses, flows []flow) {
	f.rows, f.cols, f.flows = append(f.rows[:0], m.rows...), append(f.cols[:0], m.cols...), flows[:0]
}

// pour moves as much as it can from i to j, up to most, and returns the amount.
func (f *filler) pour(i, j int32, most int64) int64 {
	mass := min(f.rows[i], f.cols[j], most)
	if mass > 0 {
		f.rows[i] -= mass
		f.cols[j] -= mass
		f.flows = append(f.flows, flow{i, j, mass})
	}
	return mass
}

// pourInOrder moves up to most, taking rows and columns in turn, and returns
// those that it has not finished with.
func (f *filler) pourInOrder(rows, cols []int32, most int64) (rowsLeft, colsLeft []int32) {
	for len(rows) > 0 && len(cols) > 0 && most > 0 {
		most -= f.pour(rows[0], cols[0], most)
		if f.rows[rows[0]] == 0 {
			rows = rows[1:]
		}
		if f.cols[cols[0]] == 0 {
			cols = cols[1:]
		}
	}
	return rows, cols
}

// share converts a flow back to a fraction, exactly where it is a whole weight.
func (m masses) share(f flow, a, b []float64) float64 {
	switch f.mass {
	case m.rows[f.row]:
		return a[f.row]
	case m.cols[f.col]:
		return b[f.col]
	}
	return float64(f.mass) / float64(m.total)
}
