package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	lanes    = 32
	lessThan = operand.U8(1)
)

func sums(c cursor, x, y reg.Register) (s [4]reg.VecVirtual) {
	for v := range s {
		s[v] = build.YMM()
		build.VMOVUPS(c.at(x, 4, 32*v), s[v])
		build.VADDPS(c.at(y, 4, 32*v), s[v], s[v])
	}
	return s
}

// cutoff ranks the lane minima by counting, which needs no branches.
func cutoff() {
	begin("cutoffAVX2", "func(x, y []float32, rank uint32) float32")
	x, y, c := base("x"), base("y"), newCursor(length("x"))
	mins := sums(c, x, y)
	c.by(lanes, "scan", func() {
		for v, s := range sums(c, x, y) {
			build.VMINPS(s, mins[v], mins[v])
		}
	})
	stored := build.AllocLocal(4 * lanes)
	for v := range mins {
		build.VMOVUPS(mins[v], stored.Offset(32*v))
	}
	smaller, count := avx2.zeros(4), build.GP64()
	build.MOVQ(operand.U32(lanes), count)
	each := newCursor(count)
	each.by(1, "rank", func() {
		other := build.YMM()
		build.VBROADCASTSS(stored.Idx(each.i, 4), other)
		for v := range mins {
			t := build.YMM()
			build.VCMPPS(lessThan, mins[v], other, t)
			build.VPSUBD(t, smaller[v], smaller[v])
		}
	})
	rank, best := build.YMM(), avx2.splat(constant("minusInfinity32", 0xff800000ff800000))
	build.VBROADCASTSS(address("rank"), rank)
	for v := range mins {
		within := build.YMM()
		build.VPCMPGTD(smaller[v], rank, within)
		build.VMAXPS(best, mins[v], mins[v])
		build.VBLENDVPS(within, mins[v], best, best)
	}
	fold(best, build.VMAXPS)
	odd := build.XMM()
	build.VMOVSHDUP(best.AsX(), odd)
	build.VMAXPS(odd, best.AsX(), best.AsX())
	build.VZEROUPPER()
	build.Store(best.AsX(), build.ReturnIndex(0))
	build.RET()
}

// below always writes the next word and only keeps it if it has a hit.
func below() {
	order := build.GLOBL("unpackOrder", build.RODATA|build.NOPTR)
	for i, from := range []uint32{0, 4, 1, 5, 2, 6, 3, 7} {
		build.DATA(4*i, operand.U32(from))
	}
	begin("belowAVX2", "func(words []uint64, x, y []float32, limit float32) int")
	words, x, y, c := base("words"), base("x"), base("y"), newCursor(length("x"))
	limit, unpack, kept := build.YMM(), build.YMM(), build.GP64()
	build.VBROADCASTSS(address("limit"), limit)
	build.VMOVDQU(order, unpack)
	build.XORQ(kept, kept)
	c.by(lanes, "scan", func() {
		s := sums(c, x, y)
		for _, v := range s {
			build.VCMPPS(lessThan, limit, v, v)
		}
		build.VPACKSSDW(s[1], s[0], s[0])
		build.VPACKSSDW(s[3], s[2], s[2])
		build.VPACKSSWB(s[2], s[0], s[0])
		build.VPERMD(s[0], unpack, s[0])
		mask, word := build.GP32(), operand.Mem{Base: words, Index: kept, Scale: 8}
		build.VPMOVMSKB(s[0], mask)
		build.MOVL(mask, word)
		build.MOVL(c.i.(reg.GPVirtual).As32(), word.Offset(4))
		build.NEGL(mask)
		build.ADCQ(operand.U8(0), kept)
	})
	build.Store(kept, build.ReturnIndex(0))
	finish()
}
