package chart

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Lines plots series of points with bars for their spread.
type Lines struct {
	X, Y   Axis
	Series []Series
	Chance *float64
	extra  vg.Point // Room that a lone panel can take.
}

// Series is one line. Series of the same name look alike across a figure.
type Series struct {
	Name   string
	Points []Point
	Level  bool // One point whose Y holds for every X.
}

// Point is a value and the ends of its bar.
type Point struct {
	X, Y, Lo, Hi float64
	Mark         string // Written beside it.
}

const (
	plotWidth, plotHeight = vg.Length(280), vg.Length(200)
	maxMarkedPoints       = 30
)

// look gives the i-th series an Okabe-Ito colour or a dark purple, and a shape and
// dashes that tell it apart without colour.
func look(i int) (draw.LineStyle, draw.GlyphStyle) {
	colours := []uint32{0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9, 0x000000, 0x8b1a89}
	shapes := []draw.GlyphDrawer{draw.CircleGlyph{}, draw.BoxGlyph{}, draw.PyramidGlyph{}, draw.RingGlyph{}, draw.SquareGlyph{}, draw.TriangleGlyph{}}
	dashes := [][]vg.Length{nil, {5, 2}, {1.5, 1.5}}
	c := rgb(colours[i%len(colours)])
	return draw.LineStyle{Color: c, Width: 1.25, Dashes: dashes[i/len(colours)%len(dashes)]},
		draw.GlyphStyle{Color: c, Radius: 2.6, Shape: shapes[i%len(shapes)]}
}

func rgb(hex uint32) color.RGBA {
	return color.RGBA{R: uint8(hex >> 16), G: uint8(hex >> 8), B: uint8(hex), A: 255}
}

// Cover widens an axis to show the series' values and bars.
func (a *Axis) Cover(series []Series) {
	for _, s := range series {
		for _, pt := range s.Points {
			a.Span.Include(pt.Y, pt.Hi)
			if !a.Log || pt.Lo > 0 {
				a.Span.Include(pt.Lo)
			}
		}
	}
}

func (l Lines) size() vg.Point {
	return vg.Point{X: plotWidth, Y: plotHeight + slant(new(plot.Axis), l.X.Names, plotWidth-50)}.Add(l.extra)
}

func (l Lines) draw(c draw.Canvas, on sheet) {
	var xs []float64
	for _, s := range l.Series {
		for _, pt := range s.Points {
			if !s.Level {
				xs = append(xs, pt.X)
			}
		}
	}
	l.X.Span.Include(xs...)
	l.Y.Cover(l.Series)
	if l.Chance != nil {
		l.Y.Span.Include(*l.Chance)
	}
	p := newPlot()
	l.X.apply(&p.X, plotWidth-50)
	l.Y.apply(&p.Y, plotHeight)
	slant(&p.X, l.X.Names, plotWidth-50)
	if ticks := ticksAt(xs, p.X); ticks != nil && l.X.Names == nil {
		p.X.Tick.Marker = ticks
	}
	p.Add(painter(func(c draw.Canvas, at func(x, y float64) vg.Point) {
		level := func(style draw.LineStyle, y float64) { stroke(c, style, at(p.X.Min, y), at(p.X.Max, y)) }
		for _, t := range p.Y.Tick.Marker.Ticks(p.Y.Min, p.Y.Max) {
			level(gridStyle(), t.Value)
		}
		if l.Chance != nil {
			level(chanceStyle(), *l.Chance)
			c.FillText(small(draw.XRight, draw.YBottom), at(p.X.Max, *l.Chance), "chance")
		}
		for i, s := range l.Series {
			// A slight shift keeps the series' bars from hiding each other.
			var shift vg.Point
			if slices.ContainsFunc(s.Points, func(pt Point) bool { return pt.Lo < pt.Hi }) {
				shift.X = (vg.Length(i) - vg.Length(len(l.Series)-1)/2) * min(1.5, 8/vg.Length(len(l.Series)))
			}
			if s.Level {
				line, _ := look(slices.Index(on.series, s.Name))
				level(line, s.Points[0].Y)
				s.Points = []Point{s.Points[0]}
				s.Points[0].X = l.X.Span.hi
			}
			s.draw(c, slices.Index(on.series, s.Name), func(x, y float64) vg.Point { return at(x, y).Add(shift) })
		}
	}))
	p.Draw(c)
}

// ticksAt puts the ticks at the data, if it has few values and they lie apart.
func ticksAt(xs []float64, axis plot.Axis) plot.ConstantTicks {
	xs = slices.Compact(slices.Sorted(slices.Values(xs)))
	var ticks plot.ConstantTicks
	for i, x := range xs {
		t := tick(x)
		if !finite(x) || len(t.Label) > 7 || i > 0 && axis.Norm(x)-axis.Norm(xs[i-1]) < 0.025*float64(len(t.Label)+1) {
			return nil
		}
		ticks = append(ticks, t)
	}
	return ticks
}

func (s Series) draw(c draw.Canvas, style int, at func(x, y float64) vg.Point) {
	line, glyph := look(style)
	bar := draw.LineStyle{Color: line.Color, Width: 0.6}
	var path []vg.Point
	for _, pt := range s.Points {
		if !finite(pt.X) || !finite(pt.Y) {
			stroke(c, line, path...)
			path = nil
			continue
		}
		centre := at(pt.X, pt.Y)
		path = append(path, centre)
		if pt.Lo < pt.Hi {
			stroke(c, bar, at(pt.X, pt.Lo), at(pt.X, pt.Hi))
		}
		if len(s.Points) <= maxMarkedPoints {
			c.DrawGlyphNoClip(glyph, centre)
		}
		if pt.Mark != "" {
			mark := textStyle(7, draw.XLeft, draw.YBottom)
			mark.Color = line.Color
			c.FillText(mark, centre.Add(vg.Point{X: 2, Y: 2}), pt.Mark)
		}
	}
	stroke(c, line, path...)
}

// legendSteps lays the named series out in centred rows from top, and returns
// where they end.
func legendSteps(series []string, top, width vg.Length) ([]step, vg.Length) {
	const swatch = vg.Length(22)
	var steps []step
	var used vg.Length
	row := 0
	endRow := func() {
		for ; row < len(steps); row++ {
			steps[row].left += (width - used + gap) / 2
		}
		used, top = 0, top+lineHeight
	}
	for i, name := range series {
		if name == "" {
			continue
		}
		size := vg.Point{X: swatch + 4 + widest([]string{name}) + gap, Y: lineHeight}
		if used > 0 && used+size.X > width {
			endRow()
		}
		steps = append(steps, step{used, top - gap/2, size, func(c draw.Canvas, _ sheet) {
			line, glyph := look(i)
			at := func(x vg.Length) vg.Point { return vg.Point{X: c.Min.X + x, Y: c.Center().Y} }
			stroke(c, line, at(0), at(swatch))
			c.DrawGlyphNoClip(glyph, at(swatch/2))
			c.FillText(small(draw.XLeft, draw.YCenter), at(swatch+4), brief(name))
		}})
		used += size.X
	}
	if used > 0 {
		endRow()
	}
	return steps, top
}
