package datasets

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/spatial/r2"
)

// A digitFrame says how a generated digit sits in its square image.
type digitFrame struct {
	side    int     // Of the image, in pixels.
	box     float64 // The side of the square that the ink is scaled to fit.
	pen     float64 // The median width of a stroke.
	slant   float64 // The deviation of the shear.
	stretch float64 // A factor on widths.
}

var (
	// withMargin leaves a border blank, as MNIST does.
	withMargin = digitFrame{side: 28, box: 20, pen: 2.4, slant: 0.22, stretch: 1}
	// fillingFrame is upright and touches the edges, as USPS does.
	fillingFrame = digitFrame{side: 16, box: 16, pen: 2.1, slant: 0.07, stretch: 1.15}
)

// A stroke lists the x, y of points that the pen passes smoothly through, with
// y running down from 0 to 10. A corner is where two strokes meet.
type stroke []float64

// handwriting holds the ways of writing each digit.
var handwriting = [10][][]stroke{
	0: {
		{{4, 0, 1, 2, 0, 6, 2, 10, 5.5, 9, 7, 4.5, 5.8, .7, 3.2, .3}},
		{{3, 0, .3, 3, .5, 8, 3.5, 10, 6.5, 7.5, 6.3, 2.5, 3, 0}},
	},
	1: {
		{{3, 0, 3, 5, 3, 10}},
		{{3.3, 0, 3, 5, 2.8, 10}},
		{{1.2, 2.2, 3.2, 0}, {3.2, 0, 3, 5, 3, 10}},
	},
	2: {
		{{.6, 2, 3, 0, 6, 1.5, 5, 5, 0, 10}, {0, 10, 3.5, 9.6, 7.5, 9.7}},
		{{1, 1.5, 4, 0, 6, 2.5, 4.5, 7.5, 1.5, 10, 0, 8.5, 2, 7, 5, 8.5, 8, 9.5}},
	},
	3: {
		{{.7, 1, 3.5, 0, 5.8, 1.8, 4.8, 4, 2.3, 4.8}, {2.3, 4.8, 5.5, 5.4, 6.3, 8, 3.5, 10, 0, 8.8}},
		{{.6, .2, 6, 0}, {6, 0, 2.5, 4.2}, {2.5, 4.2, 5.8, 5.2, 6, 8.3, 3, 10, 0, 9}},
	},
	4: {
		{{1.2, 0, .6, 3, .3, 5.5, 3, 5.8, 7, 5.2}, {5.8, 0, 5.4, 5, 5.2, 10}},
		{{4, 0, 0, 6.2}, {0, 6.2, 7.3, 5.8}, {5.3, 1, 5.1, 5.5, 5, 10}},
	},
	5: {
		{{7, 0, 1.8, .4}, {1.8, .4, 1, 4.5}, {1, 4.5, 4, 4.1, 6.2, 6.8, 4, 9.8, 0, 8.8}},
		{{7.5, 0, 3, .8, 1.5, 3.5, 4.8, 5.5, 5.2, 8.5, 2.5, 10, 0, 8.3}},
	},
	6: {
		{{5, 0, 1.8, 2.8, .3, 7, 2.5, 10, 6, 8.3, 5.5, 5.3, 2.8, 5.8, 1.2, 8.3}},
		{{3.5, 0, 1, 3.5, .6, 8, 3.5, 10, 6.3, 7.8, 4.5, 5.7, 1, 7}},
	},
	7: {
		{{0, .4, 3.5, .3, 6.8, 0}, {6.8, 0, 4.5, 5, 2.8, 10}},
		{{0, 2, .4, .2}, {.4, .2, 6.3, .2}, {6.3, .2, 5, 5, 4, 10}},
		{{0, .3, 6.3, 0}, {6.3, 0, 4.6, 5, 3, 10}, {2, 5.3, 7, 5}},
	},
	8: {
		{{5.5, 1, 3, 0, .8, 2, 3.2, 4.8, 5.6, 7.8, 3, 10, .6, 8, 3.2, 4.8, 5.9, 1.2}},
		{{3.2, 4.5, .9, 2.3, 3.2, 0, 5.5, 2.2, 3.2, 4.5, .4, 7.3, 3, 10, 5.9, 7.4, 3.2, 4.5}},
	},
	9: {
		{{5.8, 1.5, 3.5, 0, .6, 1.8, .8, 4.6, 3.5, 4.7, 5.8, 2}, {5.8, 1.5, 5.3, 6, 4.8, 10}},
		{{5.8, 2, 3.2, 0, .4, 2.3, 2, 5, 5.8, 3.2}, {5.8, 2, 5.9, 6, 4.3, 9.5, 1.5, 9.7}},
	},
}

// generate draws perClass images of each digit, each in a hand of its own.
func (f digitFrame) generate(rng *rand.Rand, perClass int) *Table {
	n := perClass * len(handwriting)
	t := &Table{X: mat.NewDense(n, f.side*f.side, nil), Labels: make([]int, n), Classes: len(handwriting), ImageSide: f.side}
	for i := range n {
		t.Labels[i] = i % len(handwriting)
		ways := handwriting[t.Labels[i]]
		paths := f.write(rng, ways[rng.IntN(len(ways))])
		pen := f.pen * math.Exp(0.2*rng.NormFloat64())
		f.fit(rng, paths, pen)
		for _, path := range paths {
			for k := 1; k < len(path); k++ {
				f.ink(t.X.RawRowView(i), path[k-1], path[k], pen)
			}
		}
	}
	return t
}

// write distorts the strokes and returns them as polylines. The distortion is
// a smooth function of position, so strokes that met still meet.
func (f digitFrame) write(rng *rand.Rand, strokes []stroke) [][]r2.Vec {
	width := f.stretch * math.Exp(0.15*rng.NormFloat64())
	shear, tilt := f.slant*(rng.NormFloat64()+0.5), 0.09*rng.NormFloat64()
	var waves [6]struct {
		push, frequency r2.Vec
		phase           float64
	}
	for i := range waves {
		waves[i].push = r2.Scale(0.3, normalVec(rng))
		waves[i].frequency = r2.Scale(0.4, normalVec(rng))
		waves[i].phase = 2 * math.Pi * rng.Float64()
	}
	paths := make([][]r2.Vec, len(strokes))
	for i, s := range strokes {
		var knots []r2.Vec
		for k := 0; k < len(s); k += 2 {
			at := r2.Vec{X: s[k], Y: s[k+1]}
			p := at
			for _, w := range waves {
				p = r2.Add(p, r2.Scale(math.Sin(r2.Dot(w.frequency, at)+w.phase), w.push))
			}
			knots = append(knots, r2.Vec{X: width*p.X - shear*p.Y, Y: p.Y + tilt*p.X})
		}
		paths[i] = spline(knots)
	}
	return paths
}

func normalVec(rng *rand.Rand) r2.Vec {
	return r2.Vec{X: rng.NormFloat64(), Y: rng.NormFloat64()}
}

// spline samples the Catmull-Rom curve through the knots.
func spline(knots []r2.Vec) []r2.Vec {
	const steps = 4
	last := len(knots) - 1
	var path []r2.Vec
	for i := range last {
		a, b, c, d := knots[max(i-1, 0)], knots[i], knots[i+1], knots[min(i+2, last)]
		for step := range steps {
			t := float64(step) / steps
			p := r2.Add(b, r2.Scale(t*t*(3-2*t), r2.Sub(c, b)))
			p = r2.Add(p, r2.Scale(t*(1-t)*(1-t)/2, r2.Sub(c, a)))
			path = append(path, r2.Sub(p, r2.Scale(t*t*(1-t)/2, r2.Sub(d, b))))
		}
	}
	return append(path, knots[last])
}

// fit scales the paths into the box and centres them, roughly if there is a margin.
func (f digitFrame) fit(rng *rand.Rand, paths [][]r2.Vec, pen float64) {
	low, high := paths[0][0], paths[0][0]
	for _, path := range paths {
		for _, p := range path {
			low = r2.Vec{X: min(low.X, p.X), Y: min(low.Y, p.Y)}
			high = r2.Vec{X: max(high.X, p.X), Y: max(high.Y, p.Y)}
		}
	}
	scale := (f.box - pen) / max(high.X-low.X, high.Y-low.Y)
	middle := r2.Scale(0.5, r2.Add(low, high))
	half, play := float64(f.side)/2, (float64(f.side)-f.box)/3
	centre := r2.Vec{X: half + play*(rng.Float64()-0.5), Y: half + play*(rng.Float64()-0.5)}
	for _, path := range paths {
		for k, p := range path {
			path[k] = r2.Add(centre, r2.Scale(scale, r2.Sub(p, middle)))
		}
	}
}

// ink draws the segment from a to b with a round pen whose edge fades over a pixel.
func (f digitFrame) ink(image []float64, a, b r2.Vec, pen float64) {
	reach := pen/2 + 0.5
	along := r2.Sub(b, a)
	length2 := max(r2.Norm2(along), 1e-12)
	span := func(u, v float64) (from, to int) {
		return max(int(min(u, v)-reach), 0), min(int(max(u, v)+reach), f.side-1)
	}
	left, right := span(a.X, b.X)
	top, bottom := span(a.Y, b.Y)
	for y := top; y <= bottom; y++ {
		for x := left; x <= right; x++ {
			p := r2.Sub(r2.Vec{X: float64(x) + 0.5, Y: float64(y) + 0.5}, a)
			nearest := r2.Scale(min(max(r2.Dot(p, along)/length2, 0), 1), along)
			if cover := reach - math.Sqrt(r2.Norm2(r2.Sub(p, nearest))); cover > image[y*f.side+x] {
				image[y*f.side+x] = min(cover, 1)
			}
		}
	}
}
