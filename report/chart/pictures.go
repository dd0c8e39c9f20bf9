package chart

import (
	"image"
	"image/color"
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"coot/internal/record"
)

// Pictures shows a grid of images at one size, with captions above and to the left.
type Pictures record.Images

const tileGap = vg.Length(2)

func (p Pictures) rows() int { return (len(p.Tiles) + p.Columns - 1) / p.Columns }

// geometry returns the side of a tile and the room taken by the captions.
func (p Pictures) geometry() (side vg.Length, margin vg.Point) {
	pixels := 1
	for _, tile := range p.Tiles {
		pixels = max(pixels, tile.Width, tile.Height)
	}
	side = min(170/vg.Length(p.rows()), 340/vg.Length(p.Columns))
	// A whole number of dots for each pixel keeps the pixels even.
	dot := vg.Inch / dpi * vg.Length(pixels)
	side = min(dot*vg.Length(math.Ceil(float64(max(side, 24)/dot))), 220)
	side = max(side, min(widest(p.ColNames)+2, 100))
	if len(p.RowNames) > 0 {
		margin.X = widest(p.RowNames) + 5
	}
	if len(p.ColNames) > 0 {
		margin.Y = lineHeight
	}
	return side, margin
}

func (p Pictures) size() vg.Point {
	side, margin := p.geometry()
	return margin.Add(vg.Point{X: vg.Length(p.Columns), Y: vg.Length(p.rows())}.Scale(side + tileGap))
}

func (p Pictures) draw(c draw.Canvas, on sheet) {
	side, margin := p.geometry()
	centre := func(row, col int) vg.Point {
		return vg.Point{
			X: c.Min.X + margin.X + vg.Length(col)*(side+tileGap) + side/2,
			Y: c.Max.Y - margin.Y - vg.Length(row)*(side+tileGap) - side/2,
		}
	}
	for i, tile := range p.Tiles {
		if len(tile.Pixels) == 0 {
			continue
		}
		half := vg.Point{X: vg.Length(tile.Width), Y: vg.Length(tile.Height)}.Scale(side / 2 / vg.Length(max(tile.Width, tile.Height)))
		at := centre(i/p.Columns, i%p.Columns)
		on.paste(vg.Rectangle{Min: at.Sub(half), Max: at.Add(half)}, picture(tile))
	}
	for row, name := range p.RowNames {
		c.FillText(small(draw.XRight, draw.YCenter), centre(row, 0).Sub(vg.Point{X: side/2 + 4}), brief(name))
	}
	for col, name := range p.ColNames {
		c.FillText(small(draw.XCenter, draw.YBottom), centre(0, col).Add(vg.Point{Y: side/2 + 2}), brief(name))
	}
}

func picture(tile record.Image) image.Image {
	bounds := image.Rect(0, 0, tile.Width, tile.Height)
	if len(tile.Pixels) == tile.Width*tile.Height {
		return &image.Gray{Pix: tile.Pixels, Stride: tile.Width, Rect: bounds}
	}
	img := image.NewRGBA(bounds)
	for i := range tile.Width * tile.Height {
		px := tile.Pixels[3*i:]
		img.SetRGBA(i%tile.Width, i/tile.Width, color.RGBA{R: px[0], G: px[1], B: px[2], A: 255})
	}
	return img
}
