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

func sums(x, y operand.Mem) (s [4]reg.VecVirtual) {
	for v := range s {
		s[v] = build.YMM()
		build.VMOVUPS(x.Offset(32*v), s[v])
		build.VADDPS(y.Offset(32*v), s[v], s[v])
	}
	return s
}

// cutoff ranks the lane minima by counting, which needs no branches.
func cutoff() {
	begin("cutoffAVX2", "func(x, y []float32, rank uint32) float32")
	x, y, c := base("x"), base("y"), newCursor(length("x"))
	mins := sums(c.at(x, 4, 0), c.at(y, 4, 0))
	c.by(lanes, "scan", func() {
		for v, s := range sums(c.at(x, 4, 0), c.at(y, 4, 0)) {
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

// lessMask returns a function that packs the comparisons of 32 sums with a
// limit into a bit mask.
func lessMask() func(s [4]reg.VecVirtual, limit reg.VecVirtual) reg.Register {
	unpack := build.YMM()
	build.VPMOVZXBD(constant("unpackOrder", 0x0703060205010400), unpack)
	return func(s [4]reg.VecVirtual, limit reg.VecVirtual) reg.Register {
		for _, v := range s {
			build.VCMPPS(lessThan, limit, v, v)
		}
		build.VPACKSSDW(s[1], s[0], s[0])
		build.VPACKSSDW(s[3], s[2], s[2])
		build.VPACKSSWB(s[2], s[0], s[0])
		build.VPERMD(s[0], unpack, s[0])
		mask := build.GP32()
		build.VPMOVMSKB(s[0], mask)
		return mask
	}
}

// below always writes the next word and only keeps it if it has a hit.
func below() {
	begin("belowAVX2", "func(words []uint64, x, y []float32, limit float32) int")
	words, x, y, c := base("words"), base("x"), base("y"), newCursor(length("x"))
	limit, kept, less := build.YMM(), build.GP64(), lessMask()
	build.VBROADCASTSS(address("limit"), limit)
	build.XORQ(kept, kept)
	c.by(lanes, "scan", func() {
		mask, word := less(sums(c.at(x, 4, 0), c.at(y, 4, 0)), limit), operand.Mem{Base: words, Index: kept, Scale: 8}
		build.MOVL(mask, word)
		build.MOVL(c.i.(reg.GPVirtual).As32(), word.Offset(4))
		build.NEGL(mask)
		build.ADCQ(operand.U8(0), kept)
	})
	build.Store(kept, build.ReturnIndex(0))
	finish()
}

func maskRows() {
	begin("maskRowsAVX2", "func(masks []uint32, x, y, limits []float32)")
	masks, x, y, limits := base("masks"), base("x"), base("y"), base("limits")
	c, less := newCursor(length("masks")), lessMask()
	c.by(1, "row", func() {
		limit := build.YMM()
		build.VBROADCASTSS(c.at(limits, 4, 0), limit)
		build.MOVL(less(sums(operand.Mem{Base: x}, operand.Mem{Base: y}), limit), c.at(masks, 4, 0))
		build.ADDQ(operand.U32(4*lanes), x)
	})
	finish()
}
