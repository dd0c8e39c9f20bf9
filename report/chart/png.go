package chart

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"image"
	"image/color"
	"image/png"
	"maps"
	"slices"
)

// encode writes a PNG in its 256 commonest colours, which shifts only shades on
// smoothed edges and makes the file a third of the size. With exact, it does so
// only if no colour is lost.
func encode(encoder png.Encoder, img *image.RGBA, exact bool) ([]byte, error) {
	counts := map[uint32]int{}
	eachRun(img, func(rgba uint32, from, to int) { counts[rgba] += to - from })
	colours := slices.SortedFunc(maps.Keys(counts), func(a, b uint32) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	var out bytes.Buffer
	const paletteSize = 256
	if exact && len(colours) > paletteSize {
		err := encoder.Encode(&out, img)
		return out.Bytes(), err
	}
	var palette color.Palette
	index := make(map[uint32]uint8, len(colours))
	for i, rgba := range colours {
		c := color.RGBA{R: uint8(rgba >> 24), G: uint8(rgba >> 16), B: uint8(rgba >> 8), A: 255}
		if i < paletteSize {
			palette, index[rgba] = append(palette, c), uint8(i)
		} else {
			index[rgba] = uint8(palette.Index(c))
		}
	}
	indexed := image.NewPaletted(img.Rect, palette)
	eachRun(img, func(rgba uint32, from, to int) {
		for i, entry := from, index[rgba]; i < to; i++ {
			indexed.Pix[i] = entry
		}
	})
	err := encoder.Encode(&out, indexed)
	return out.Bytes(), err
}

// eachRun visits each stretch of consecutive pixels of one colour.
func eachRun(img *image.RGBA, visit func(rgba uint32, from, to int)) {
	n := len(img.Pix) / 4
	for from, to := 0, 0; from < n; from = to {
		rgba := binary.BigEndian.Uint32(img.Pix[4*from:])
		for to < n && binary.BigEndian.Uint32(img.Pix[4*to:]) == rgba {
			to++
		}
		visit(rgba, from, to)
	}
}
