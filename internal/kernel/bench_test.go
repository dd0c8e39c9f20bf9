package kernel

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func BenchmarkProducts(b *testing.B) {
	const n, depth, m = 4096, 200, 1024
	rng := rand.New(rand.NewPCG(1, 2))
	x, y := mat.NewDense(n, depth, noise[float64](rng, n*depth)), mat.NewDense(m, depth, noise[float64](rng, m*depth))
	dst, left, right := mat.NewDense(n, m, nil), narrowed(x), narrowed(y)
	short := narrowed(dst)
	var panels Panels[float32]
	var edges Edges[float32]
	run := func(name string, product func()) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				product()
			}
			b.ReportMetric(2*n*depth*m*float64(b.N)/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
		})
	}
	run("float64", func() { MulInto(b.Context(), dst, x, y.T()) })
	run("absolute", func() { AddAbsDiff(b.Context(), dst, x, y.T()) })
	run("float32 on one thread", func() {
		PackRows32(b.Context(), &panels, right)
		panels.Mul(short, left, &edges)
	})
}

func BenchmarkVectors(b *testing.B) {
	const n = 1024
	rng := rand.New(rand.NewPCG(1, 2))
	x, y, dst := noise[float64](rng, n), noise[float64](rng, n), make([]float64, n)
	row, price := noise[float32](rng, n), noise[float32](rng, n)
	var s Scanner
	run := func(name string, kernel func()) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				kernel()
			}
		})
	}
	run("dot", func() { Dot(x, y) })
	run("axpy", func() { Axpy(dst, 0.5, x) })
	run("subMin", func() { SubMin(dst, x, y) })
	run("exp", func() { Exp(dst, x, 0, 1) })
	run("log", func() { LogGap(dst, x, 0) })
	run("narrow", func() { Narrow(row, x, 0, 1, 0, 9) })
	run("shortlist", func() { s.Below(row, price, Cutoff(row, price, 12)) })
}
