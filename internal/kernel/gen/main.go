// Command gen writes the amd64 kernels. Each routine is described once and
// emitted for every vector width and precision that uses it.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// width is a vector instruction set. Only AVX-512F is assumed of the wide one.
type width struct {
	name     string
	bytes    int
	tileRows int
	vec      func() reg.VecVirtual
	xor, and func(...operand.Op)
}

var (
	avx2 = width{"AVX2", 32, 4, build.YMM,
		func(o ...operand.Op) { build.VPXOR(o[0], o[1], o[2]) },
		func(o ...operand.Op) { build.VPAND(o[0], o[1], o[2]) }}
	avx512 = width{"AVX512", 64, 8, build.ZMM, build.VPXORQ, build.VPANDQ}
)

func main() {
	build.ConstraintExpr("!purego")
	for _, w := range []width{avx2, avx512} {
		tile(w, "mul64", double, multiplyStep)
		tile(w, "mul32", single, multiplyStep)
		tile(w, "absDiff", double, absDiffStep)
		exp(w)
	}
	dot()
	axpy()
	axpyFour()
	subMin()
	relax()
	logGap()
	narrow()
	cutoff()
	below()
	maskRows()
	build.Generate()
}

func begin(name, signature string) {
	build.TEXT(name, build.NOSPLIT, signature)
	build.Pragma("noescape")
}

func finish() {
	build.VZEROUPPER()
	build.RET()
}

func integer(param string) reg.Register { return build.Load(build.Param(param), build.GP64()) }
func base(param string) reg.Register    { return build.Load(build.Param(param).Base(), build.GP64()) }
func length(param string) reg.Register  { return build.Load(build.Param(param).Len(), build.GP64()) }

func address(param string) operand.Mem {
	basic, err := build.Param(param).Resolve()
	if err != nil {
		panic(err)
	}
	return basic.Addr
}

func (w width) zeros(n int) []reg.VecVirtual {
	v := make([]reg.VecVirtual, n)
	for i := range v {
		v[i] = w.vec()
		w.xor(v[i], v[i], v[i])
	}
	return v
}

func (w width) splat(from operand.Mem) reg.VecVirtual {
	v := w.vec()
	build.VBROADCASTSD(from, v)
	return v
}

// constant is a read-only vector of equal 64-bit words, long enough for any width.
func constant(name string, bits uint64) operand.Mem {
	if m, ok := constants[name]; ok {
		return m
	}
	m := build.GLOBL(name, build.RODATA|build.NOPTR)
	for i := range 8 {
		build.DATA(8*i, operand.U64(bits))
	}
	constants[name] = m
	return m
}

var constants = map[string]operand.Mem{}

// cursor walks several slices of n elements in step.
type cursor struct{ i, n reg.Register }

func newCursor(n reg.Register) cursor {
	i := build.GP64()
	build.XORQ(i, i)
	return cursor{i, n}
}

// at addresses the current element of the slice at p, plus offset bytes.
func (c cursor) at(p reg.Register, size uint8, offset int) operand.Mem {
	return operand.Mem{Base: p, Index: c.i, Scale: size, Disp: offset}
}

// by runs body while at least step elements are left.
func (c cursor) by(step int, label string, body func()) {
	last := build.GP64()
	build.LEAQ(operand.Mem{Base: c.n, Disp: -step}, last)
	build.JMP(operand.LabelRef(label + "Test"))
	build.Label(label)
	body()
	build.ADDQ(operand.U8(step), c.i)
	build.Label(label + "Test")
	build.CMPQ(c.i, last)
	build.JLE(operand.LabelRef(label))
}
