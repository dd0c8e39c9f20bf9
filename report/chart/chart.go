// Package chart draws panels side by side as a small, deterministic PNG. It
// knows nothing of records beyond the shapes of artifacts.
package chart

import (
	"image"
	"image/color"
	"image/png"
	"math"
	"slices"
	"strings"

	xdraw "golang.org/x/image/draw"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

const (
	dpi        = 144
	gap        = vg.Length(12)
	lineHeight = vg.Length(13)
	pageWidth  = vg.Length(800) // Rows of panels wrap here unless told otherwise.
)

// Content is what a panel shows: Lines, Boxes, HeatMap or Pictures.
type Content interface {
	size() vg.Point
	draw(c draw.Canvas, on sheet)
}

// Panel is a titled part of a Figure.
type Panel struct {
	Title   string
	Content Content
}

// Figure is rows of panels under a title, above one legend for all their lines.
type Figure struct {
	Title  string
	Panels []Panel
	PerRow int  // 0 fits the rows to a page.
	Quick  bool // Compresses less, for files that are not kept in git.
}

// sheet is what the panels of a figure share.
type sheet struct {
	pixels xdraw.Image
	series []string // Position here picks a line's style.
}

// paste scales src onto an area without smoothing.
func (s sheet) paste(area vg.Rectangle, src image.Image) {
	px := func(l vg.Length) int { return int(math.Round(l.Dots(dpi))) }
	height := s.pixels.Bounds().Dy()
	to := image.Rect(px(area.Min.X), height-px(area.Max.Y), px(area.Max.X), height-px(area.Min.Y))
	xdraw.NearestNeighbor.Scale(s.pixels, to, src, src.Bounds(), xdraw.Src, nil)
}

// step is one piece of a figure: where it goes, measured down from the top, and
// how to draw it there.
type step struct {
	left, top vg.Length
	size      vg.Point
	draw      func(draw.Canvas, sheet)
}

// PNG draws the figure, which must have a panel.
func (f Figure) PNG() ([]byte, error) {
	if lines, ok := f.Panels[0].Content.(Lines); ok && len(f.Panels) == 1 {
		lines.extra = vg.Point{X: 130, Y: 50}
		f.Panels = []Panel{{f.Panels[0].Title, lines}}
	}
	rows := f.rows()
	var width vg.Length
	for _, row := range rows {
		width = max(width, rowWidth(row))
	}
	heading, top := textStep(f.Title, 12, 0, gap/2, width)
	steps := []step{heading}
	for _, row := range rows {
		left, below, height := (width-rowWidth(row))/2+gap, top, vg.Length(0)
		for _, p := range row {
			_, end := textStep(p.Title, 10, 0, top, p.Content.size().X)
			below = max(below, end)
		}
		for _, p := range row {
			size := p.Content.size()
			title, _ := textStep(p.Title, 10, left, top, size.X)
			steps = append(steps, title, step{left, below, size, p.Content.draw})
			left, height = left+size.X+gap, max(height, size.Y)
		}
		top = below + height + gap
	}
	series := f.series()
	legend, bottom := legendSteps(series, top, width)

	whole := func(l vg.Length) vg.Length { return vg.Length(math.Ceil(float64(l))) }
	canvas := vgimg.NewWith(vgimg.UseWH(whole(width), whole(bottom)), vgimg.UseDPI(dpi))
	for _, s := range append(steps, legend...) {
		corner := vg.Point{X: s.left, Y: whole(bottom) - s.top - s.size.Y}
		s.draw(draw.Canvas{Canvas: canvas, Rectangle: vg.Rectangle{Min: corner, Max: corner.Add(s.size)}}, sheet{canvas.Image(), series})
	}
	hasPictures := slices.ContainsFunc(f.Panels, func(p Panel) bool { _, ok := p.Content.(Pictures); return ok })
	var encoder png.Encoder
	if f.Quick {
		encoder.CompressionLevel = png.BestSpeed
	}
	return encode(encoder, canvas.Image().(*image.RGBA), hasPictures)
}

func (f Figure) rows() [][]Panel {
	perRow := f.PerRow
	if perRow == 0 {
		// The fewest rows that fit, filled evenly.
		perRow = len(f.Panels)
		for n := 2; perRow > 1 && slices.ContainsFunc(slices.Collect(slices.Chunk(f.Panels, perRow)), tooWide); n++ {
			perRow = (len(f.Panels) + n - 1) / n
		}
	}
	return slices.Collect(slices.Chunk(f.Panels, max(perRow, 1)))
}

func tooWide(row []Panel) bool { return rowWidth(row) > pageWidth+gap*10 }

func rowWidth(row []Panel) vg.Length {
	width := gap
	for _, p := range row {
		width += p.Content.size().X + gap
	}
	return width
}

func (f Figure) series() []string {
	var names []string
	for _, p := range f.Panels {
		if lines, ok := p.Content.(Lines); ok {
			for _, s := range lines.Series {
				if !slices.Contains(names, s.Name) {
					names = append(names, s.Name)
				}
			}
		}
	}
	return names
}

// textStep centres wrapped text in a width, and returns where it ends.
func textStep(title string, size, left, top, width vg.Length) (step, vg.Length) {
	style := textStyle(size, draw.XCenter, draw.YTop)
	var lines []string
	for _, word := range strings.Fields(title) {
		if last := len(lines) - 1; last >= 0 && style.Width(lines[last]+" "+word) < width-gap {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	height := vg.Length(len(lines)) * (size + 3)
	if lines != nil {
		height += size / 3
	}
	return step{left, top, vg.Point{X: width, Y: height}, func(c draw.Canvas, _ sheet) {
		for i, line := range lines {
			c.FillText(style, vg.Point{X: c.Center().X, Y: c.Max.Y - vg.Length(i)*(size+3)}, line)
		}
	}}, top + height
}

func textStyle(size vg.Length, x text.XAlignment, y text.YAlignment) text.Style {
	face := font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
	return text.Style{Color: color.Black, Font: face, XAlign: x, YAlign: y, Handler: plot.DefaultTextHandler}
}

func small(x text.XAlignment, y text.YAlignment) text.Style { return textStyle(9, x, y) }

// brief fits a name on one short line, keeping both of its ends.
func brief(name string) string {
	const most = 56
	runes := []rune(strings.Join(strings.Fields(name), " "))
	if len(runes) <= most {
		return string(runes)
	}
	return string(runes[:most/2]) + "…" + string(runes[len(runes)-most/2:])
}

func widest(names []string) vg.Length {
	var width vg.Length
	for _, name := range names {
		width = max(width, small(0, 0).Width(brief(name)))
	}
	return width
}
