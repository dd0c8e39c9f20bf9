package main

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The routines here are bound by memory, so the AVX-512 level
// runs their 256-bit code too, which also keeps its sums in the same order.

func float(name string, value float64) operand.Mem { return constant(name, math.Float64bits(value)) }

// fold combines the four lanes of v into its lowest.
func fold(v reg.VecVirtual, op func(...operand.Op)) {
	high := build.XMM()
	build.VEXTRACTF128(operand.U8(1), v, high)
	op(high, v.AsX(), v.AsX())
	build.VUNPCKHPD(v.AsX(), v.AsX(), high)
	op(high, v.AsX(), v.AsX())
}

// byVectors runs body on four vectors at a time, then on single ones.
func byVectors(c cursor, body func(v int)) {
	for _, vectors := range []int{4, 1} {
		c.by(4*vectors, fmt.Sprint("by", 4*vectors), func() {
			for v := range vectors {
				body(v)
			}
		})
	}
}

func foldFour(v []reg.VecVirtual, op func(...operand.Op)) reg.Register {
	op(v[1], v[0], v[0])
	op(v[3], v[2], v[2])
	op(v[2], v[0], v[0])
	fold(v[0], op)
	return v[0].AsX()
}

func dot() {
	begin("dotAVX2", "func(x, y []float64) float64")
	x, y, c, sums := base("x"), base("y"), newCursor(length("x")), avx2.zeros(4)
	byVectors(c, func(v int) {
		t := build.YMM()
		build.VMOVUPD(c.at(x, 8, 32*v), t)
		build.VFMADD231PD(c.at(y, 8, 32*v), t, sums[v])
	})
	sum := foldFour(sums, build.VADDPD)
	c.by(1, "tail", func() {
		t := build.XMM()
		build.VMOVSD(c.at(x, 8, 0), t)
		build.VFMADD231SD(c.at(y, 8, 0), t, sum)
	})
	build.VZEROUPPER()
	build.Store(sum, build.ReturnIndex(0))
	build.RET()
}

func axpy() {
	begin("axpyAVX2", "func(dst []float64, alpha float64, x []float64)")
	addMultiples([]reg.VecVirtual{avx2.splat(address("alpha"))}, []reg.Register{base("x")})
}

func axpyFour() {
	begin("axpyFourAVX2", "func(dst []float64, alphas *[4]float64, xs *[4][]float64)")
	const sliceBytes = 24
	var alphas []reg.VecVirtual
	var xs []reg.Register
	factors, slices := integer("alphas"), integer("xs")
	for k := range 4 {
		alphas, xs = append(alphas, avx2.splat(operand.Mem{Base: factors, Disp: 8 * k})), append(xs, build.GP64())
		build.MOVQ(operand.Mem{Base: slices, Disp: sliceBytes * k}, xs[k])
	}
	addMultiples(alphas, xs)
}

// addMultiples adds each alphas[k]·xs[k] to dst, in order.
func addMultiples(alphas []reg.VecVirtual, xs []reg.Register) {
	dst, c := base("dst"), newCursor(length("dst"))
	byVectors(c, func(v int) {
		t := build.YMM()
		build.VMOVUPD(c.at(dst, 8, 32*v), t)
		for k, x := range xs {
			build.VFMADD231PD(c.at(x, 8, 32*v), alphas[k], t)
		}
		build.VMOVUPD(t, c.at(dst, 8, 32*v))
	})
	c.by(1, "tail", func() {
		t := build.XMM()
		build.VMOVSD(c.at(dst, 8, 0), t)
		for k, x := range xs {
			build.VFMADD231SD(c.at(x, 8, 0), alphas[k].AsX(), t)
		}
		build.VMOVSD(t, c.at(dst, 8, 0))
	})
	finish()
}

func subMin() {
	begin("subMinAVX2", "func(dst, x, y []float64) float64")
	dst, x, y, c := base("dst"), base("x"), base("y"), newCursor(length("dst"))
	var mins []reg.VecVirtual
	for range 4 {
		mins = append(mins, avx2.splat(float("infinity", math.Inf(1))))
	}
	byVectors(c, func(v int) {
		t := build.YMM()
		build.VMOVUPD(c.at(x, 8, 32*v), t)
		build.VSUBPD(c.at(y, 8, 32*v), t, t)
		build.VMOVUPD(t, c.at(dst, 8, 32*v))
		build.VMINPD(t, mins[v], mins[v])
	})
	least := foldFour(mins, build.VMINPD)
	c.by(1, "tail", func() {
		t := build.XMM()
		build.VMOVSD(c.at(x, 8, 0), t)
		build.VSUBSD(c.at(y, 8, 0), t, t)
		build.VMOVSD(t, c.at(dst, 8, 0))
		build.VMINSD(t, least, least)
	})
	build.VZEROUPPER()
	build.Store(least, build.ReturnIndex(0))
	build.RET()
}

// relax takes whole groups of four. It finds the least entry, then its place.
func relax() {
	begin("relaxAVX2", "func(dst, x, y []float64, shift float64) int")
	dst, x, y, c := base("dst"), base("x"), base("y"), newCursor(length("dst"))
	shift, least := avx2.splat(address("shift")), avx2.splat(float("infinity", math.Inf(1)))
	c.by(4, "lower", func() {
		t := build.YMM()
		build.VMOVUPD(c.at(x, 8, 0), t)
		build.VSUBPD(c.at(y, 8, 0), t, t)
		build.VADDPD(shift, t, t)
		build.VMINPD(c.at(dst, 8, 0), t, t)
		build.VMOVUPD(t, c.at(dst, 8, 0))
		build.VMINPD(t, least, least)
	})
	fold(least, build.VMINPD)
	build.VBROADCASTSD(least.AsX(), least)
	c, mask := newCursor(c.n), build.GP64()
	c.by(4, "find", func() {
		const notAbove = operand.U8(5)
		t := build.YMM()
		build.VCMPPD(notAbove, c.at(dst, 8, 0), least, t)
		build.VMOVMSKPD(t, mask.As32())
		build.BSFL(mask.As32(), mask.As32())
		build.JNZ(operand.LabelRef("found"))
	})
	build.Label("found")
	build.ADDQ(mask, c.i)
	build.Store(c.i, build.ReturnIndex(0))
	finish()
}

// narrow handles whole groups of four; the caller does the rest.
func narrow() {
	begin("narrowAVX2", "func(dst []float32, x []float64, shift, up, down, limit float64)")
	dst, x, c := base("dst"), base("x"), newCursor(length("dst"))
	up, down, limit := avx2.splat(address("up")), avx2.splat(address("down")), avx2.splat(address("limit"))
	shift := avx2.splat(address("shift"))
	byVectors(c, func(v int) {
		s, t, out := build.YMM(), build.YMM(), build.XMM()
		build.VMOVUPD(c.at(x, 8, 32*v), t)
		build.VSUBPD(shift, t, t)
		build.VMULPD(t, up, s)
		build.VMULPD(t, down, t)
		build.VMINPD(s, t, t)
		build.VMINPD(limit, t, t)
		build.VCVTPD2PSY(t, out)
		build.VMOVUPS(out, c.at(dst, 4, 16*v))
	})
	finish()
}
