package digits

import (
	"image"
	"math"
	"slices"

	"golang.org/x/image/draw"

	"coot/internal/record"
	"coot/solver/ot"
)

// mostExamples is the number of classes that a row of pictures shows.
const mostExamples = 10

// pictureArtifacts shows what the pixel plan does, if both sides' images are square.
func pictureArtifacts(features ot.Plan, source, target side) []record.Artifact {
	if source.width() == 0 || target.width() == 0 {
		return nil
	}
	sources, targets := source.examples(), target.examples()
	columns := min(len(sources), len(targets))
	pair := &record.Images{Columns: columns, RowNames: []string{source.name, target.name},
		Tiles: slices.Concat(source.tiles(sources[:columns]), target.tiles(targets[:columns]))}
	colours := colourGrid(target.width())
	single := func(s side, rgb []float64) *record.Images {
		return &record.Images{Columns: 1, Tiles: s.tiles([][]float64{rgb})}
	}
	return []record.Artifact{
		{Name: "examples", Title: "Example images", Images: pair},
		{Name: "grid", Title: "Pixels of " + target.name, Images: single(target, colours)},
		{Name: "colours", Title: "Colours carried to " + source.name, Images: single(source, carry(features, colours))},
		{Name: "to_target", Title: source.name + " to " + target.name, Images: mapped(features.Transpose(), source, target)},
		{Name: "to_source", Title: target.name + " to " + source.name, Images: mapped(features, target, source)},
	}
}

// width is the side of the square that the pixels fill, or zero if there is none.
func (s side) width() int {
	_, pixels := s.X.Dims()
	if width := int(math.Sqrt(float64(pixels))); width*width == pixels {
		return width
	}
	return 0
}

// examples returns the first image drawn from each class.
func (s side) examples() (images [][]float64) {
	for class := range s.Classes {
		if i := slices.Index(s.Labels, class); i >= 0 && len(images) < mostExamples {
			images = append(images, s.X.RawRowView(i))
		}
	}
	return images
}

func (s side) tiles(images [][]float64) (tiles []record.Image) {
	for _, pixels := range images {
		tiles = append(tiles, record.NewImage(s.width(), s.width(), pixels))
	}
	return tiles
}

// colourGrid codes a pixel's column from blue to orange and its row from light to
// dark, which readers with any common colour blindness can tell apart.
func colourGrid(width int) (rgb []float64) {
	blue, orange := [3]float64{0, 0.45, 1}, [3]float64{1, 0.55, 0}
	for pixel := range width * width {
		across, down := (float64(pixel%width)+0.5)/float64(width), (float64(pixel/width)+0.5)/float64(width)
		for channel := range 3 {
			hue := blue[channel] + across*(orange[channel]-blue[channel])
			rgb = append(rgb, hue+1.5*(max(0, 0.5-down)*(1-hue)-max(0, down-0.5)*hue))
		}
	}
	return rgb
}

// carry gives each row of the plan the mean of the pixels that it is matched
// with, channel by channel. A row without mass stays black.
func carry(plan ot.Plan, pixels []float64) []float64 {
	mass, cols := plan.Marginals()
	channels := len(pixels) / len(cols)
	carried := make([]float64, len(mass)*channels)
	for e := range plan.All() {
		for c := range channels {
			carried[e.Row*channels+c] += e.Mass / mass[e.Row] * pixels[e.Col*channels+c]
		}
	}
	return carried
}

// mapped shows examples of from beside their plain resize and their image under
// a plan whose rows are the pixels of to.
func mapped(plan ot.Plan, from, to side) *record.Images {
	examples := from.examples()
	grid := &record.Images{Columns: len(examples), Tiles: from.tiles(examples), RowNames: []string{"Original", "Resized", "Pixel plan"}}
	for k, pixels := range examples {
		grid.Tiles = append(grid.Tiles, resize(grid.Tiles[k], to.width()))
		examples[k] = carry(plan, pixels)
	}
	grid.Tiles = append(grid.Tiles, to.tiles(examples)...)
	return grid
}

func resize(grey record.Image, width int) record.Image {
	from := &image.Gray{Pix: grey.Pixels, Stride: grey.Width, Rect: image.Rect(0, 0, grey.Width, grey.Height)}
	to := image.NewGray(image.Rect(0, 0, width, width))
	draw.BiLinear.Scale(to, to.Rect, from, from.Rect, draw.Src, nil)
	return record.Image{Width: width, Height: width, Pixels: to.Pix}
}
