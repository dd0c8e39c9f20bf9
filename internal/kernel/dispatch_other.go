//go:build !amd64 || purego

package kernel

func supported() level          { return portable }
func vectorTiles(level) tileSet { return portableTiles }

func dot(x, y []float64) float64                     { return dotPortable(x, y) }
func axpy(dst []float64, alpha float64, x []float64) { axpyPortable(dst, alpha, x) }
func subMin(dst, x, y []float64) float64             { return subMinPortable(dst, x, y) }
func relax(dst, x, y []float64, shift float64) int   { return relaxPortable(dst, x, y, shift) }
func logGap(dst, x []float64, from float64)          { logGapPortable(dst, x, from) }
func exp(dst, x []float64, shift, scale float64)     { expPortable(dst, x, shift, scale) }
func cutoff(x, y []float32, rank int) float32        { return cutoffPortable(x, y, rank) }

func axpyFour(dst []float64, alphas *[4]float64, xs *[4][]float64) { axpyEach(dst, alphas[:], xs[:]) }

func narrow(dst []float32, x []float64, shift, up, down, limit float64) {
	narrowPortable(dst, x, shift, up, down, limit)
}

func below(words []uint64, x, y []float32, limit float32) int {
	return belowPortable(words, x, y, limit)
}

func maskRows(masks []uint32, x, y, limits []float32) { maskRowsPortable(masks, x, y, limits) }
