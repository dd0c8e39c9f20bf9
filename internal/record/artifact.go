package record

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
)

// Artifact is a small named by-product of a cell that figures can show.
// Exactly one of Matrix, Images, Trace and Text is set.
type Artifact struct {
	Name   string     `json:"name"`
	Title  string     `json:"title,omitempty"` // Default heading of its panel.
	Matrix *Matrix    `json:"matrix,omitempty"`
	Images *Images    `json:"images,omitempty"`
	Trace  *Trace     `json:"trace,omitempty"`
	Text   *TextTable `json:"text,omitempty"`
}

// Matrix is drawn as a heat map with a colour bar, first row on top.
type Matrix struct {
	Rows   int    `json:"rows"`
	Cols   int    `json:"cols"`
	Values Floats `json:"values"` // Row-major; NaN is left blank.
	// Names may be fewer than the rows or columns: each then labels an equal
	// share of the axis, as 10 classes do for 100 rows sorted by class.
	RowNames   []string `json:"row_names,omitempty"`
	ColNames   []string `json:"col_names,omitempty"`
	RowLabel   string   `json:"row_label,omitempty"`
	ColLabel   string   `json:"col_label,omitempty"`
	ValueLabel string   `json:"value_label,omitempty"`
}

// Images is a grid of pictures, filled row by row.
type Images struct {
	Columns  int      `json:"columns"`
	Tiles    []Image  `json:"tiles"` // May differ in size; the zero Image leaves a gap.
	RowNames []string `json:"row_names,omitempty"`
	ColNames []string `json:"col_names,omitempty"`
}

// Image holds row-major pixels: one byte each for grey, or three for RGB.
type Image struct {
	Width  int    `json:"width"`
	Height int    `json:"height"`
	Pixels []byte `json:"pixels"`
}

// NewImage makes an Image from row-major intensities, where 0 is black and 1 is
// white: width·height of them for grey, or three times as many for RGB.
func NewImage(width, height int, intensities []float64) Image {
	pixels := make([]byte, len(intensities))
	for i, v := range intensities {
		if v > 0 {
			pixels[i] = byte(math.Round(255 * min(v, 1)))
		}
	}
	return Image{Width: width, Height: height, Pixels: pixels}
}

// Trace is a curve, such as the value by round.
type Trace struct {
	X      Floats `json:"x,omitempty"` // Nil means 1, 2, 3 and so on.
	Y      Floats `json:"y"`
	XLabel string `json:"x_label,omitempty"`
	YLabel string `json:"y_label,omitempty"`
}

// TextTable is a ready-made table, such as a list of titles.
type TextTable struct {
	Header []string   `json:"header"`
	Rows   [][]string `json:"rows"`
}

// Floats are stored to six significant digits, and as null when not finite.
type Floats []float64

// MarshalJSON implements json.Marshaler.
func (f Floats) MarshalJSON() ([]byte, error) {
	out := []byte{'['}
	for i, v := range f {
		if i > 0 {
			out = append(out, ',')
		}
		if math.IsNaN(v) || math.IsInf(v, 0) {
			out = append(out, "null"...)
		} else {
			out = strconv.AppendFloat(out, v, 'g', 6, 64)
		}
	}
	return append(out, ']'), nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (f *Floats) UnmarshalJSON(data []byte) error {
	var values []*float64
	if err := json.Unmarshal(data, &values); err != nil {
		return err
	}
	*f = make(Floats, len(values))
	for i, v := range values {
		(*f)[i] = math.NaN()
		if v != nil {
			(*f)[i] = *v
		}
	}
	return nil
}

// Check reports an artifact whose parts do not fit together.
func (a Artifact) Check() error {
	fault := func(format string, args ...any) error {
		return fmt.Errorf("artifact %q: %s", a.Name, fmt.Sprintf(format, args...))
	}
	switch {
	case a.Matrix != nil:
		if m := a.Matrix; m.Rows < 1 || m.Cols < 1 || len(m.Values) != m.Rows*m.Cols {
			return fault("%d values for a %d×%d matrix", len(m.Values), m.Rows, m.Cols)
		}
	case a.Images != nil:
		if a.Images.Columns < 1 || len(a.Images.Tiles) == 0 {
			return fault("an image grid needs columns and tiles")
		}
		for _, tile := range a.Images.Tiles {
			if n := tile.Width * tile.Height; tile.Width < 0 || len(tile.Pixels) != n && len(tile.Pixels) != 3*n {
				return fault("%d bytes for a %d×%d image", len(tile.Pixels), tile.Width, tile.Height)
			}
		}
	case a.Trace != nil:
		if t := a.Trace; len(t.X) > 0 && len(t.X) != len(t.Y) {
			return fault("%d x values for %d y values", len(t.X), len(t.Y))
		}
	case a.Text != nil:
		for _, row := range a.Text.Rows {
			if len(row) != len(a.Text.Header) {
				return fault("a row of %d cells under a header of %d", len(row), len(a.Text.Header))
			}
		}
	default:
		return fault("it has no content")
	}
	return nil
}
