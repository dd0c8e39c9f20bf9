package chart

import (
	"image"
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"coot/internal/record"
)

// HeatMap shows a matrix, first row on top, beside a colour bar.
type HeatMap struct {
	record.Matrix
	Span  Span     // Covered as well as the values, so that panels share a scale.
	Texts []string // Written in the cells if they have room.
}

const (
	shades      = 96
	colourBar   = vg.Length(72) // With its ticks and label.
	textedCellX = vg.Length(38)
	maxBlocks   = 300 // A side is reduced to this many blocks, each at least a pixel.
)

// viridis interpolates that colour map, which reads the same with any colour vision.
func viridis(t float64) color.RGBA {
	stops := []uint32{0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725}
	t = math.Round(t*(shades-1)) / (shades - 1) * float64(len(stops)-1)
	i := min(int(t), len(stops)-2)
	a, b, part := rgb(stops[i]), rgb(stops[i+1]), t-float64(i)
	mix := func(a, b uint8) uint8 { return uint8(float64(a) + part*(float64(b)-float64(a)) + 0.5) }
	return color.RGBA{R: mix(a.R, b.R), G: mix(a.G, b.G), B: mix(a.B, b.B), A: 255}
}

func (h HeatMap) texted() bool { return h.Texts != nil && h.Cols <= 12 && h.Rows <= 20 }

// area is the size of the matrix itself.
func (h HeatMap) area() vg.Point {
	if h.texted() {
		return vg.Point{X: max(130, max(textedCellX, widest(h.Texts)+6)*vg.Length(h.Cols)), Y: max(110, 20*vg.Length(h.Rows), widest([]string{h.ValueLabel}))}
	}
	side := func(names []string) vg.Length { return min(max(170, 11*vg.Length(len(names))), 440) }
	return vg.Point{X: side(h.ColNames), Y: side(h.RowNames)}
}

func (h HeatMap) size() vg.Point {
	area := h.area()
	return area.Add(vg.Point{X: max(widest(h.RowNames), 16) + 24 + colourBar, Y: 34 + slant(new(plot.Axis), h.ColNames, area.X)})
}

func (h HeatMap) draw(c draw.Canvas, on sheet) {
	h.Span.Include(h.Values...)
	if h.Span.flat() {
		h.Span.hi += max(math.Abs(h.Span.hi), 1)
	}
	p := newPlot()
	side := func(axis *plot.Axis, label string, names []string, n int, length vg.Length) {
		Axis{Label: label, Span: Span{0, float64(n), true}}.apply(axis, length)
		axis.Min, axis.Max, axis.Width = -0.5, float64(n)-0.5, 0
		ticks := nameTicks(names, n, length)
		if len(names) == 0 {
			for _, t := range linearTicks(0, max(float64(n-1), 7)) {
				if t.Value < float64(n) {
					ticks = append(ticks, t)
				}
			}
		}
		axis.Tick.Marker = plot.ConstantTicks(ticks)
	}
	area := h.area()
	side(&p.X, h.ColLabel, h.ColNames, h.Cols, area.X)
	side(&p.Y, h.RowLabel, h.RowNames, h.Rows, area.Y)
	p.Y.Scale = plot.InvertedScale{Normalizer: plot.LinearScale{}}
	slant(&p.X, h.ColNames, area.X)
	p.Add(painter(func(c draw.Canvas, at func(x, y float64) vg.Point) {
		on.paste(c.Rectangle, h.image())
		h.drawColourBar(c, on)
		if !h.texted() {
			return
		}
		for i, text := range h.Texts {
			style := small(draw.XCenter, draw.YCenter)
			if h.share(h.Values[i]) < 0.55 {
				style.Color = color.White
			}
			c.FillText(style, at(float64(i%h.Cols), float64(i/h.Cols)), text)
		}
	}))
	p.Draw(draw.Crop(c, 0, -colourBar, 0, 0))
}

func (h HeatMap) share(v float64) float64 { return clamp((v-h.Span.lo)/h.Span.width(), 0, 1) }

// image colours each block by its largest value, so that the few entries of a
// large sparse plan stay visible.
func (h HeatMap) image() image.Image {
	rows, cols := min(h.Rows, maxBlocks), min(h.Cols, maxBlocks)
	blocks := make([]Span, rows*cols)
	for i, v := range h.Values {
		blocks[i/h.Cols*rows/h.Rows*cols+i%h.Cols*cols/h.Cols].Include(v)
	}
	img := image.NewRGBA(image.Rect(0, 0, cols, rows))
	for i, block := range blocks {
		shade := rgb(0xeeeeee)
		if block.filled {
			shade = viridis(h.share(block.hi))
		}
		img.SetRGBA(i%cols, i/cols, shade)
	}
	return img
}

func (h HeatMap) drawColourBar(beside draw.Canvas, on sheet) {
	ramp := image.NewRGBA(image.Rect(0, 0, 1, shades))
	for i := range shades {
		ramp.SetRGBA(0, shades-1-i, viridis(float64(i)/(shades-1)))
	}
	bar := beside.Rectangle
	bar.Min.X, bar.Max.X = beside.Max.X+8, beside.Max.X+17
	on.paste(bar, ramp)
	var labels []string
	for _, t := range linearTicks(h.Span.lo, h.Span.hi) {
		at := vg.Point{X: bar.Max.X, Y: beside.Y(h.share(t.Value))}
		stroke(beside, draw.LineStyle{Color: color.Black, Width: 0.5}, at, at.Add(vg.Point{X: 3}))
		beside.FillText(small(draw.XLeft, draw.YCenter), at.Add(vg.Point{X: 5}), t.Label)
		labels = append(labels, t.Label)
	}
	style := small(draw.XCenter, draw.YTop)
	style.Rotation = math.Pi / 2
	beside.FillText(style, vg.Point{X: bar.Max.X + 9 + widest(labels), Y: beside.Center().Y}, brief(h.ValueLabel))
}
