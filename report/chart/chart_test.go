package chart

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"math"
	"testing"

	"coot/internal/record"
)

func render(t *testing.T, contents ...Content) image.Image {
	t.Helper()
	f := Figure{Title: "A title"}
	for _, c := range contents {
		f.Panels = append(f.Panels, Panel{Content: c})
	}
	first, err := f.PNG()
	if second, _ := f.PNG(); err != nil || !bytes.Equal(first, second) {
		t.Fatalf("two drawings differ, or failed: %v", err)
	}
	img, err := png.Decode(bytes.NewReader(first))
	if err != nil {
		t.Fatal(err)
	}
	return img
}

// first returns where a colour first occurs, scanning columns from the left.
func first(t *testing.T, img image.Image, want color.RGBA) image.Point {
	t.Helper()
	for x := range img.Bounds().Dx() {
		for y := range img.Bounds().Dy() {
			if color.RGBAModel.Convert(img.At(x, y)) == want {
				return image.Pt(x, y)
			}
		}
	}
	t.Fatalf("no pixel is %v", want)
	return image.Point{}
}

func TestLoneEntryOfALargeMatrixShowsAtBottomLeft(t *testing.T) {
	m := record.Matrix{Rows: 1000, Cols: 700, Values: make(record.Floats, 700_000)}
	m.Values[997*700+1] = 1
	img := render(t, HeatMap{Matrix: m})
	corner, entry := first(t, img, viridis(0)), first(t, img, viridis(1))
	if entry.X > corner.X+3 || entry.Y < corner.Y+img.Bounds().Dy()/2 {
		t.Errorf("the entry is at %v, and the top left corner at %v", entry, corner)
	}
}

func TestPicturesKeepTheirColoursAndOrder(t *testing.T) {
	img := render(t, Pictures{Columns: 2, Tiles: []record.Image{{}, record.NewImage(1, 2, []float64{1, 0, 0, 0, 0, 7})}})
	red, blue := first(t, img, rgb(0xff0000)), first(t, img, rgb(0x0000ff))
	if red.X != blue.X || red.Y >= blue.Y || red.X < img.Bounds().Dx()/2 {
		t.Errorf("red is at %v and blue at %v", red, blue)
	}
}

func TestAwkwardValuesAreDrawn(t *testing.T) {
	for _, pair := range [][2]float64{{0, 0}, {5, 5 + 1e-15}, {-1, math.Inf(1)}, {math.NaN(), math.NaN()}, {5e-324, 1e99}, {2e-100, 9e99}, {-1e308, 1e308}} {
		a, b := pair[0], pair[1]
		log := Axis{Log: true}
		f := Figure{Panels: []Panel{
			{Content: Lines{X: log, Y: log, Series: []Series{{Name: "名", Points: []Point{{X: a, Y: b, Lo: -b, Hi: b}, {X: b, Y: a}}}}}},
			{Content: Boxes{Boxes: []Box{{Values: pair[:], Lower: a, Median: a, Upper: b}, {}}}},
			{Content: HeatMap{Matrix: record.Matrix{Rows: 1, Cols: 2, Values: pair[:]}}},
		}}
		if _, err := f.PNG(); err != nil {
			t.Errorf("%v: %v", pair, err)
		}
	}
}
