package main

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

type precision struct {
	goType         string
	size           int
	broadcast, fma func(...operand.Op)
}

var (
	double = precision{"float64", 8, build.VBROADCASTSD, build.VFMADD231PD}
	single = precision{"float32", 4, build.VBROADCASTSS, build.VFMADD231PS}
)

const tileVectors = 3

// tileStep folds one column of A and one row of the panel into the accumulators.
type tileStep func(w width, p precision, a []operand.Mem, b operand.Mem, acc []reg.VecVirtual)

func multiplyStep(w width, p precision, a []operand.Mem, b operand.Mem, acc []reg.VecVirtual) {
	var row [tileVectors]reg.VecVirtual
	for v := range row {
		row[v] = w.vec()
		build.VMOVUPS(b.Offset(v*w.bytes), row[v])
	}
	for r := range a {
		x := w.vec()
		p.broadcast(a[r], x)
		for v := range row {
			p.fma(row[v], x, acc[r*tileVectors+v])
		}
	}
}

func absDiffStep(w width, _ precision, a []operand.Mem, b operand.Mem, acc []reg.VecVirtual) {
	magnitude := w.splat(constant("magnitude", math.MaxInt64))
	for r := range a {
		x := w.splat(a[r])
		for v := range tileVectors {
			d, sum := w.vec(), acc[r*tileVectors+v]
			build.VSUBPD(b.Offset(v*w.bytes), x, d)
			w.and(magnitude, d, d)
			build.VADDPD(d, sum, sum)
		}
	}
}

// tile emits the register block of a matrix product. Every output sums its
// terms in order of depth, so the tile's shape never changes the result.
func tile(w width, name string, p precision, step tileStep) {
	begin(name+w.name, fmt.Sprintf("func(depth int, a *%[1]s, aStride int, b, c *%[1]s, cStride int, add bool)", p.goType))
	acc := w.zeros(w.tileRows * tileVectors)
	eachOutput := func(visit func(operand.Mem, reg.VecVirtual)) {
		c, stride := integer("c"), integer("cStride")
		for r := range w.tileRows {
			for v := range tileVectors {
				visit(operand.Mem{Base: c, Disp: v * w.bytes}, acc[r*tileVectors+v])
			}
			build.LEAQ(operand.Mem{Base: c, Index: stride, Scale: uint8(p.size)}, c)
		}
	}
	build.CMPB(address("add"), operand.U8(0))
	build.JEQ(operand.LabelRef("start"))
	eachOutput(func(m operand.Mem, v reg.VecVirtual) { build.VMOVUPS(m, v) })
	build.Label("start")

	rows, stride := []reg.Register{integer("a")}, integer("aStride")
	for r := 1; r < w.tileRows; r++ {
		next := build.GP64()
		build.LEAQ(operand.Mem{Base: rows[r-1], Index: stride, Scale: uint8(p.size)}, next)
		rows = append(rows, next)
	}
	b, k := integer("b"), newCursor(integer("depth"))
	for _, unroll := range []int{4, 1} {
		k.by(unroll, fmt.Sprint("by", unroll), func() {
			for u := range unroll {
				a := make([]operand.Mem, len(rows))
				for r := range a {
					a[r] = k.at(rows[r], uint8(p.size), u*p.size)
				}
				step(w, p, a, operand.Mem{Base: b, Disp: u * tileVectors * w.bytes}, acc)
			}
			build.ADDQ(operand.U32(unroll*tileVectors*w.bytes), b)
		})
	}
	eachOutput(func(m operand.Mem, v reg.VecVirtual) { build.VMOVUPS(v, m) })
	finish()
}
