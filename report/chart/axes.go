package chart

import (
	"image/color"
	"math"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Axis describes one side of a plot.
type Axis struct {
	Label string
	Log   bool     // Ignored unless every value is positive.
	Names []string // Makes the axis categorical, with positions 0, 1, 2 and so on.
	Span  Span     // Covered as well as the panel's own data, so that panels share a scale.
}

// Span is a range of finite values. The zero Span is empty.
type Span struct {
	lo, hi float64
	filled bool
}

// Include widens the span to cover the finite values.
func (s *Span) Include(values ...float64) {
	for _, v := range values {
		if !finite(v) {
			continue
		}
		if !s.filled {
			*s = Span{v, v, true}
		}
		s.lo, s.hi = min(s.lo, v), max(s.hi, v)
	}
}

func (s Span) width() float64 { return s.hi - s.lo }

// CommonSpan returns a span that covers all the given ones, so that panels can
// be read against each other, or an empty one if that would flatten most of them.
func CommonSpan(spans []Span) Span {
	var common Span
	for _, s := range spans {
		if s.filled {
			common.Include(s.lo, s.hi)
		}
	}
	flattened := 0
	for _, s := range spans {
		if s.width() < common.width()/5 {
			flattened++
		}
	}
	if 2*flattened >= len(spans) {
		return Span{}
	}
	return common
}

// huge bounds the values drawn, so that no ratio or margin overflows.
const huge = 1e100

func finite(v float64) bool { return math.Abs(v) < huge }

// flat reports whether the span is too narrow for ticks to tell its ends apart.
func (s Span) flat() bool { return s.width() <= 1e-9*max(math.Abs(s.lo), math.Abs(s.hi), 1/huge) }

func (a Axis) logarithmic() bool { return a.Log && a.Span.lo > 1/huge }

func (a Axis) apply(to *plot.Axis, length vg.Length) {
	to.Label.Text = brief(a.Label)
	to.Label.TextStyle.Font, to.Tick.Label.Font = textStyle(10, 0, 0).Font, small(0, 0).Font
	to.Label.Padding, to.Padding, to.Tick.Length = 3, 0, 4
	lo, hi := a.Span.lo, a.Span.hi
	switch {
	case a.Names != nil:
		to.Min, to.Max = -0.5, float64(len(a.Names))-0.5
		to.Tick.Marker = plot.ConstantTicks(nameTicks(a.Names, len(a.Names), length))
	case a.logarithmic():
		margin := max(math.Pow(hi/lo, 0.05), 1.05)
		to.Min, to.Max, to.Scale = lo/margin, hi*margin, plot.LogScale{}
		to.Tick.Marker = plot.ConstantTicks(logTicks(to.Min, to.Max))
	default:
		margin := 0.05 * (hi - lo)
		if a.Span.flat() {
			if margin = 0.1 * math.Abs(hi); margin < 1/huge {
				margin = 1
			}
		}
		if to.Min, to.Max = lo-margin, hi+margin; lo == 0 && hi == 0 {
			to.Min = -0.05 * margin // All zeros are most often errors, which are never negative.
		}
		to.Tick.Marker = plot.ConstantTicks(linearTicks(to.Min, to.Max))
	}
}

// nameTicks labels n positions, sharing them equally among the names and
// leaving out names that would collide.
func nameTicks(names []string, n int, length vg.Length) []plot.Tick {
	var ticks []plot.Tick
	stride := int(math.Ceil(float64(len(names)) * 10 / float64(length)))
	for i := 0; i < len(names); i += stride {
		ticks = append(ticks, plot.Tick{Value: (float64(i)+0.5)*float64(n)/float64(len(names)) - 0.5, Label: brief(names[i])})
	}
	return ticks
}

// slant turns the labels of a horizontal axis that have no room to lie flat,
// and returns the height that this adds.
func slant(axis *plot.Axis, names []string, length vg.Length) vg.Length {
	width := widest(names)
	if (width+4)*vg.Length(len(names)) <= length {
		return 0
	}
	axis.Tick.Label.Rotation, axis.Tick.Label.XAlign, axis.Tick.Label.YAlign = math.Pi/2, draw.XRight, draw.YCenter
	axis.Tick.Color = color.Transparent // Upright labels would touch the ticks.
	return max(0, width-lineHeight/2)
}

func tick(v float64) plot.Tick {
	// Twelve digits drop the rounding error of a multiple of the step.
	v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', 12, 64), 64)
	return plot.Tick{Value: v, Label: strconv.FormatFloat(v+0, 'g', -1, 64)}
}

// linearTicks returns three to seven round values.
func linearTicks(lo, hi float64) []plot.Tick {
	step := math.Pow10(int(math.Floor(math.Log10((hi - lo) / 7))))
	for _, factor := range []float64{1, 2, 5, 10} {
		if (hi-lo)/(step*factor) <= 7 {
			step *= factor
			break
		}
	}
	var ticks []plot.Tick
	for i := math.Ceil(lo / step); i*step <= hi; i++ {
		ticks = append(ticks, tick(i*step+0))
	}
	return ticks
}

func logTicks(lo, hi float64) []plot.Tick {
	decades := math.Log10(hi) - math.Log10(lo)
	if decades < 0.8 {
		return linearTicks(lo, hi)
	}
	factors := []float64{1}
	if decades < 2.5 {
		factors = []float64{1, 2, 5}
	}
	var ticks []plot.Tick
	for power := int(math.Floor(math.Log10(lo))); math.Pow10(power) <= hi; power += int(decades/7) + 1 {
		for _, factor := range factors {
			if v := factor * math.Pow10(power); lo <= v && v <= hi {
				ticks = append(ticks, tick(v))
			}
		}
	}
	return ticks
}

// painter draws inside a plot's axes, given the map from data to the canvas.
type painter func(c draw.Canvas, at func(x, y float64) vg.Point)

// Plot implements plot.Plotter.
func (paint painter) Plot(c draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&c)
	paint(c, func(x, y float64) vg.Point {
		return vg.Point{X: toX(clamp(x, p.X.Min, p.X.Max)), Y: toY(clamp(y, p.Y.Min, p.Y.Max))}
	})
}

// clamp takes NaN to lo.
func clamp(v, lo, hi float64) float64 {
	if v > lo {
		return min(v, hi)
	}
	return lo
}

func newPlot() *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	return p
}

func stroke(c draw.Canvas, style draw.LineStyle, points ...vg.Point) { c.StrokeLines(style, points) }

func gridStyle() draw.LineStyle { return draw.LineStyle{Color: color.Gray{Y: 228}, Width: 0.5} }

func chanceStyle() draw.LineStyle {
	return draw.LineStyle{Color: color.Gray{Y: 110}, Width: 0.75, Dashes: []vg.Length{2, 2}}
}
