package kernel

import "math"

type float interface{ float32 | float64 }

// tile computes a rows×cols block c from rows of a and a packed panel b, over
// depth terms. With add it continues from the sums already in c.
type tile[T float] struct {
	rows, cols int
	run        func(depth int, a []T, aStride int, b, c []T, cStride int, add bool)
	adds       bool // A product adds to its destination instead of replacing it.
}

func (t tile[T]) adding() tile[T] {
	t.adds = true
	return t
}

type tileSet struct {
	mul64, absDiff tile[float64]
	mul32          tile[float32]
}

var portableTiles = tileSet{
	mul64:   tile[float64]{rows: 2, cols: 4, run: mulPortable[float64]},
	absDiff: tile[float64]{rows: 1, cols: 4, run: absDiffPortable},
	mul32:   tile[float32]{rows: 2, cols: 4, run: mulPortable[float32]},
}

var tiles = [...]tileSet{portable: portableTiles, avx2: vectorTiles(avx2), avx512: vectorTiles(avx512)}

func mulPortable[T float](depth int, a []T, aStride int, b, c []T, cStride int, add bool) {
	top, bottom := (*[4]T)(c), (*[4]T)(c[cStride:])
	var s0, s1, s2, s3, t0, t1, t2, t3 T
	if add {
		s0, s1, s2, s3, t0, t1, t2, t3 = top[0], top[1], top[2], top[3], bottom[0], bottom[1], bottom[2], bottom[3]
	}
	second := a[aStride:][:depth]
	for k, x := range a[:depth] {
		y, p := second[k], (*[4]T)(b[4*k:])
		s0, s1, s2, s3 = s0+x*p[0], s1+x*p[1], s2+x*p[2], s3+x*p[3]
		t0, t1, t2, t3 = t0+y*p[0], t1+y*p[1], t2+y*p[2], t3+y*p[3]
	}
	*top, *bottom = [4]T{s0, s1, s2, s3}, [4]T{t0, t1, t2, t3}
}

func absDiffPortable(depth int, a []float64, _ int, b, c []float64, _ int, add bool) {
	out := (*[4]float64)(c)
	var s0, s1, s2, s3 float64
	if add {
		s0, s1, s2, s3 = out[0], out[1], out[2], out[3]
	}
	for k, x := range a[:depth] {
		p := (*[4]float64)(b[4*k:])
		s0, s1, s2, s3 = s0+math.Abs(x-p[0]), s1+math.Abs(x-p[1]), s2+math.Abs(x-p[2]), s3+math.Abs(x-p[3])
	}
	*out = [4]float64{s0, s1, s2, s3}
}
