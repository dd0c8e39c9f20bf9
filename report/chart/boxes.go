package chart

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Boxes shows samples as horizontal strips of dots over their quartiles.
type Boxes struct {
	Value  Axis
	Boxes  []Box
	Chance *float64
}

// Box is one named sample.
type Box struct {
	Name                 string
	Values               []float64
	Lower, Median, Upper float64
}

func (b Boxes) names() []string {
	var names []string
	for _, box := range slices.Backward(b.Boxes) {
		names = append(names, box.Name)
	}
	return names
}

func (b Boxes) size() vg.Point {
	return vg.Point{X: 200 + widest(b.names()), Y: 36 + 17*vg.Length(len(b.Boxes))}
}

func (b Boxes) draw(c draw.Canvas, _ sheet) {
	for _, box := range b.Boxes {
		b.Value.Span.Include(box.Values...)
	}
	if b.Chance != nil {
		b.Value.Span.Include(*b.Chance)
	}
	p := newPlot()
	b.Value.apply(&p.X, 0)
	Axis{Names: b.names()}.apply(&p.Y, b.size().Y)
	p.Add(painter(func(c draw.Canvas, at func(x, y float64) vg.Point) {
		upright := func(style draw.LineStyle, x float64) { stroke(c, style, at(x, p.Y.Min), at(x, p.Y.Max)) }
		for _, t := range p.X.Tick.Marker.Ticks(p.X.Min, p.X.Max) {
			upright(gridStyle(), t.Value)
		}
		if b.Chance != nil {
			upright(chanceStyle(), *b.Chance)
		}
		for i, box := range b.Boxes {
			box.draw(c, float64(len(b.Boxes)-1-i), at)
		}
	}))
	p.Draw(c)
}

func (b Box) draw(c draw.Canvas, y float64, at func(x, y float64) vg.Point) {
	const half, maxDots = 0.36, 200
	if len(b.Values) == 0 || math.IsNaN(b.Lower+b.Median+b.Upper) {
		return
	}
	c.FillPolygon(rgb(0xc6e2f3), []vg.Point{at(b.Lower, y-half), at(b.Upper, y-half), at(b.Upper, y+half), at(b.Lower, y+half)})
	dots := min(len(b.Values), maxDots)
	for i := range dots {
		// Golden-ratio steps scatter the dots evenly without randomness.
		_, scatter := math.Modf(0.5 + float64(i)*math.Phi)
		v := b.Values[i*(len(b.Values)-1)/max(dots-1, 1)]
		c.DrawGlyphNoClip(draw.GlyphStyle{Color: rgb(0x0072b2), Radius: 1.3, Shape: draw.CircleGlyph{}}, at(v, y+(scatter-0.5)*half*1.5))
	}
	stroke(c, draw.LineStyle{Color: color.Black, Width: 1.25}, at(b.Median, y-half), at(b.Median, y+half))
}
