package digits

import (
	"image"
	"math"
	"slices"

	"golang.org/x/image/draw"
	"gonum.org/v1/gonum/stat"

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
	colours := colourGrid(target.width())
	single := func(s side, rgb []float64) *record.Images {
		return &record.Images{Columns: 1, Tiles: s.tiles([][]float64{rgb})}
	}
	return []record.Artifact{
		{Name: "examples", Title: "Example images", Images: sideBySide(source, target)},
		{Name: "grid", Title: "Pixels of " + target.name, Images: single(target, colours)},
		{Name: "colours", Title: "Colours carried to " + source.name, Images: single(source, carry(features, colours))},
		{Name: "to_target", Title: source.name + " to " + target.name, Images: mapped(features.Transpose(), source, target)},
		{Name: "to_source", Title: target.name + " to " + source.name, Images: mapped(features, target, source)},
	}
}

// sideBySide puts each source example above the target's, in two bands so that
// the panel is about as tall as a heat map.
func sideBySide(source, target side) *record.Images {
	sources, targets := source.tiles(source.examples()), target.tiles(target.examples())
	shown := min(len(sources), len(targets))
	grid := &record.Images{Columns: (shown + 1) / 2}
	for first := 0; first < shown; first += grid.Columns {
		last := min(first+grid.Columns, shown)
		blanks := make([]record.Image, first+grid.Columns-last)
		grid.Tiles = slices.Concat(grid.Tiles, sources[first:last], blanks, targets[first:last], blanks)
		grid.RowNames = append(grid.RowNames, source.name, target.name)
	}
	return grid
}

// layout is the correlation between the positions of matched pixels, averaged over
// the two directions: 1 for a stretch or shift, −1 for a half turn. It is NaN if
// one side's mass lies on a single line.
func layout(features ot.Plan, sourceWidth, targetWidth int) float64 {
	var across, down [2][]float64
	var masses []float64
	for e := range features.All() {
		across[0], down[0] = append(across[0], float64(e.Row%sourceWidth)), append(down[0], float64(e.Row/sourceWidth))
		across[1], down[1] = append(across[1], float64(e.Col%targetWidth)), append(down[1], float64(e.Col/targetWidth))
		masses = append(masses, e.Mass)
	}
	return (stat.Correlation(across[0], across[1], masses) + stat.Correlation(down[0], down[1], masses)) / 2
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
