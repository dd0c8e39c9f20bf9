package main

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// exp handles whole groups of 16. It splits the argument as n·ln 2 + r and sums
// the Taylor series of e^r, whose thirteenth term is below the rounding error.
func exp(w width) {
	const (
		lowest    = -500
		rounder   = 0x1.8p52 + 1023 // Leaves n, biased like an exponent, in the low bits.
		ln2High   = 0x1.62e42feep-1
		degree    = 12
		highest   = 709
		overFloor = 1 + 1e-9
	)
	begin("exp"+w.name, "func(dst, x []float64, shift, scale float64)")
	dst, x, c := base("dst"), base("x"), newCursor(length("dst"))
	shift, scale, zero := w.splat(address("shift")), w.splat(address("scale")), w.zeros(1)[0]
	c.by(16, "loop", func() {
		type lane struct{ r, n, p reg.VecVirtual }
		lanes := make([]lane, 128/w.bytes)
		for v := range lanes {
			l := lane{w.vec(), w.vec(), w.vec()}
			lanes[v] = l
			build.VMOVUPD(c.at(x, 8, v*w.bytes), l.r)
			build.VSUBPD(shift, l.r, l.r)
			build.VMULPD(scale, l.r, l.r)
			build.VMAXPD(float("lowest", lowest), l.r, l.r)
			build.VMINPD(float("highest", highest), l.r, l.r)
			build.VMOVUPD(float("rounder", rounder), l.n)
			build.VFMADD231PD(float("log2e", math.Log2E), l.r, l.n)
			build.VSUBPD(float("rounder", rounder), l.n, l.p)
			build.VFNMADD231PD(float("ln2High", ln2High), l.p, l.r)
			build.VFNMADD231PD(float("ln2Low", math.Ln2-ln2High), l.p, l.r)
			build.VPSLLQ(operand.U8(52), l.n, l.n)
		}
		for k := degree; k >= 0; k-- {
			coefficient := w.splat(float(fmt.Sprint("taylor", k), 1/math.Gamma(float64(k+1))))
			for _, l := range lanes {
				if k == degree {
					build.VMOVAPD(coefficient, l.p)
				} else {
					build.VFMADD213PD(coefficient, l.r, l.p)
				}
			}
		}
		for v, l := range lanes {
			// Taking away e^lowest sends clamped arguments to exactly zero.
			build.VFMSUB213PD(float("floor", math.Exp(lowest)*overFloor), l.n, l.p)
			build.VMAXPD(zero, l.p, l.p)
			build.VMOVUPD(l.p, c.at(dst, 8, v*w.bytes))
		}
	})
	finish()
}

// logGap handles whole groups of four. It splits the gap as 2ⁿ·m with m near
// one, and sums the series of ln m in (m − 1)/(m + 1).
func logGap() {
	const terms = 11
	bits := math.Float64bits
	begin("logGapAVX2", "func(dst, x []float64, from float64)")
	dst, x, c := base("dst"), base("x"), newCursor(length("dst"))
	from, zero := avx2.splat(address("from")), avx2.zeros(1)[0]
	c.by(4, "loop", func() {
		m, n, s, sum, isZero := build.YMM(), build.YMM(), build.YMM(), build.YMM(), build.YMM()
		build.VSUBPD(c.at(x, 8, 0), from, m)
		build.VCMPPD(operand.U8(0), zero, m, isZero)
		build.VPAND(constant("magnitude", math.MaxInt64), m, m)
		build.VPADDQ(constant("recentre", bits(1)-bits(1/math.Sqrt2)), m, m)
		build.VPSRLQ(operand.U8(52), m, n)
		build.VPOR(float("integer", 0x1p52), n, n)
		build.VSUBPD(float("biasedInteger", 0x1p52+1023), n, n)
		build.VPAND(constant("fraction", 1<<52-1), m, m)
		build.VPADDQ(float("rootHalf", 1/math.Sqrt2), m, m)
		build.VSUBPD(float("one", 1), m, s)
		build.VADDPD(float("one", 1), m, m)
		build.VDIVPD(m, s, s)
		build.VMULPD(s, s, m)
		coefficient := func(k int) operand.Mem { return float(fmt.Sprint("series", k), 2/float64(2*k+1)) }
		build.VMOVUPD(coefficient(terms-1), sum)
		for k := terms - 2; k >= 0; k-- {
			build.VFMADD213PD(coefficient(k), m, sum)
		}
		build.VMULPD(s, sum, sum)
		build.VFMADD231PD(float("ln2", math.Ln2), n, sum)
		build.VBLENDVPD(isZero, float("minusInfinity", math.Inf(-1)), sum, sum)
		build.VMOVUPD(sum, c.at(dst, 8, 0))
	})
	finish()
}
