//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

func supported() level {
	switch {
	case !cpu.X86.HasAVX2 || !cpu.X86.HasFMA:
		return portable
	case cpu.X86.HasAVX512F:
		return avx512
	}
	return avx2
}

func vectorTiles(l level) tileSet {
	if l == avx512 {
		return tileSet{asmTile(8, 24, mul64AVX512), asmTile(8, 24, absDiffAVX512), asmTile(8, 48, mul32AVX512)}
	}
	return tileSet{asmTile(4, 12, mul64AVX2), asmTile(4, 12, absDiffAVX2), asmTile(4, 24, mul32AVX2)}
}

func asmTile[T float](rows, cols int, run func(int, *T, int, *T, *T, int, bool)) tile[T] {
	return tile[T]{rows: rows, cols: cols, run: func(depth int, a []T, aStride int, b, c []T, cStride int, add bool) {
		_, _, _ = a[(rows-1)*aStride+depth-1], b[depth*cols-1], c[(rows-1)*cStride+cols-1]
		run(depth, &a[0], aStride, &b[0], &c[0], cStride, add)
	}}
}

func dot(x, y []float64) float64 {
	if active == portable {
		return dotPortable(x, y)
	}
	return dotAVX2(x, y)
}

func axpy(dst []float64, alpha float64, x []float64) {
	if active == portable {
		axpyPortable(dst, alpha, x)
		return
	}
	axpyAVX2(dst, alpha, x)
}

func axpyFour(dst []float64, alphas *[4]float64, xs *[4][]float64) {
	if active == portable {
		axpyEach(dst, alphas[:], xs[:])
		return
	}
	axpyFourAVX2(dst, alphas, xs)
}

func subMin(dst, x, y []float64) float64 {
	if active == portable {
		return subMinPortable(dst, x, y)
	}
	return subMinAVX2(dst, x, y)
}

func relax(dst, x, y []float64, shift float64) int {
	if active == portable {
		return relaxPortable(dst, x, y, shift)
	}
	return relaxAVX2(dst, x, y, shift)
}

func narrow(dst []float32, x []float64, shift, up, down, limit float64) {
	whole := 0
	if active != portable {
		whole = len(dst) &^ 3
		narrowAVX2(dst[:whole], x, shift, up, down, limit)
	}
	narrowPortable(dst[whole:], x[whole:], shift, up, down, limit)
}

func logGap(dst, x []float64, from float64) {
	whole := 0
	if active != portable {
		whole = len(dst) &^ 3
		logGapAVX2(dst[:whole], x, from)
	}
	logGapPortable(dst[whole:], x[whole:], from)
}

func exp(dst, x []float64, shift, scale float64) {
	if active == portable {
		expPortable(dst, x, shift, scale)
		return
	}
	whole := len(dst) &^ 15
	expGroups(dst[:whole], x, shift, scale)
	if whole < len(dst) {
		var tail [16]float64
		copy(tail[:], x[whole:])
		expGroups(tail[:], tail[:], shift, scale)
		copy(dst[whole:], tail[:])
	}
}

func expGroups(dst, x []float64, shift, scale float64) {
	if active == avx512 {
		expAVX512(dst, x, shift, scale)
		return
	}
	expAVX2(dst, x, shift, scale)
}

func cutoff(x, y []float32, rank int) float32 {
	if active == portable {
		return cutoffPortable(x, y, rank)
	}
	return cutoffAVX2(x, y, uint32(rank))
}

func below(words []uint64, x, y []float32, limit float32) int {
	if active == portable {
		return belowPortable(words, x, y, limit)
	}
	return belowAVX2(words, x, y, limit)
}

func maskRows(masks []uint32, x, y, limits []float32) {
	if active == portable {
		maskRowsPortable(masks, x, y, limits)
		return
	}
	maskRowsAVX2(masks, x, y, limits)
}
