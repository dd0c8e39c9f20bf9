package kernel

import "math"

// Dot returns Σ x[i]·y[i] over the length of x.
func Dot(x, y []float64) float64 { return dot(x, y[:len(x)]) }

func dotPortable(x, y []float64) float64 {
	var s0, s1, s2, s3 float64
	for ; len(x) >= 4 && len(y) >= 4; x, y = x[4:], y[4:] {
		s0, s1, s2, s3 = s0+x[0]*y[0], s1+x[1]*y[1], s2+x[2]*y[2], s3+x[3]*y[3]
	}
	for i, v := range x {
		s0 += v * y[i]
	}
	return (s0 + s1) + (s2 + s3)
}

// Axpy adds alpha·x to dst.
func Axpy(dst []float64, alpha float64, x []float64) { axpy(dst, alpha, x[:len(dst)]) }

func axpyPortable(dst []float64, alpha float64, x []float64) {
	for i, v := range x[:len(dst)] {
		dst[i] += alpha * v
	}
}

// Batch delays calls of Axpy so as to make four at once, which gives the same bits
// and reads memory twice as fast. The zero Batch is empty.
type Batch struct {
	dst    []float64
	count  int
	alphas [4]float64
	xs     [4][]float64
}

// Axpy adds alpha·x to dst, which is not empty, by the time that Flush returns.
func (b *Batch) Axpy(dst []float64, alpha float64, x []float64) {
	if b.count > 0 && &b.dst[0] != &dst[0] {
		b.Flush()
	}
	b.dst, b.alphas[b.count], b.xs[b.count] = dst, alpha, x[:len(dst)]
	if b.count++; b.count == len(b.xs) {
		b.Flush()
	}
}

// Flush makes the calls that are still due.
func (b *Batch) Flush() {
	if b.count == len(b.xs) {
		axpyFour(b.dst, &b.alphas, &b.xs)
	} else {
		axpyEach(b.dst, b.alphas[:b.count], b.xs[:])
	}
	b.count = 0
}

func axpyEach(dst, alphas []float64, xs [][]float64) {
	for k, alpha := range alphas {
		axpy(dst, alpha, xs[k])
	}
}

// SubMin sets dst to x − y and returns its least entry. dst may be x.
func SubMin(dst, x, y []float64) float64 { return subMin(dst, x[:len(dst)], y[:len(dst)]) }

func subMinPortable(dst, x, y []float64) float64 {
	least := math.Inf(1)
	for i := range dst {
		dst[i] = x[i] - y[i]
		least = min(least, dst[i])
	}
	return least
}

// Relax lowers each dst[i] to x[i] − y[i] + shift where that is less, and returns
// the first place of the least entry. The length of dst is a positive multiple
// of four.
func Relax(dst, x, y []float64, shift float64) int {
	return relax(dst, x[:len(dst)], y[:len(dst)], shift)
}

func relaxPortable(dst, x, y []float64, shift float64) (at int) {
	for i := range dst {
		if through := x[i] - y[i] + shift; through < dst[i] {
			dst[i] = through
		}
		if dst[i] < dst[at] {
			at = i
		}
	}
	return at
}

// Exp sets dst[i] to exp((x[i] − shift)·scale). dst may be x. Exponents at or
// below −500 give zero, which keeps denormals out of later products, and those
// above 709 are clamped.
func Exp(dst, x []float64, shift, scale float64) { exp(dst, x[:len(dst)], shift, scale) }

func expPortable(dst, x []float64, shift, scale float64) {
	for i, v := range x {
		dst[i] = 0
		if arg := (v - shift) * scale; arg > -500 {
			dst[i] = math.Exp(min(arg, 709))
		}
	}
}

// LogGap sets dst[i] to ln|from − x[i]|.
func LogGap(dst, x []float64, from float64) { logGap(dst, x[:len(dst)], from) }

func logGapPortable(dst, x []float64, from float64) {
	for i, v := range x {
		dst[i] = math.Log(math.Abs(from - v))
	}
}

// Narrow sets dst to min(y − margin·|y|, limit) in single precision, where
// y = (x − shift)·scale.
func Narrow(dst []float32, x []float64, shift, scale, margin, limit float64) {
	narrow(dst, x[:len(dst)], shift, scale*(1+margin), scale*(1-margin), limit)
}

func narrowPortable(dst []float32, x []float64, shift, up, down, limit float64) {
	for i, v := range x {
		dst[i] = float32(min((v-shift)*up, (v-shift)*down, limit))
	}
}
