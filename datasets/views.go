package datasets

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"coot/internal/kernel"
	"coot/internal/prep"
)

const (
	latentDims  = 32
	hiddenUnits = 192
	// objectsPerClass is the number of lumps in a class: photographs of one
	// object are more alike than those of its class.
	objectsPerClass = 5
)

// A scene is a set of generated classes in a latent space. They fall into a few
// families and differ in spread, so that their geometry tells them apart.
type scene struct {
	centres [][]float64
	spreads []float64
}

func newScene(rng *rand.Rand, classes int) scene {
	families := make([][]float64, (classes+2)/3)
	for i := range families {
		families[i] = scatter(rng, make([]float64, latentDims), 0.7)
	}
	var s scene
	for range classes {
		family := families[rng.IntN(len(families))]
		s.centres = append(s.centres, scatter(rng, family, 0.5+0.5*rng.Float64()))
		s.spreads = append(s.spreads, math.Exp(0.15*rng.NormFloat64()))
	}
	return s
}

// view draws perClass new samples of each class and passes them through a new
// random two-layer ReLU network. Views share the classes and nothing else, and
// each sees the classes a little displaced.
func (s scene) view(ctx context.Context, rng *rand.Rand, perClass, cols int) *Table {
	t := &Table{Classes: len(s.centres)}
	latent := mat.NewDense(perClass*t.Classes, latentDims, nil)
	for class, centre := range s.centres {
		displaced := scatter(rng, centre, 0.25)
		var objects [objectsPerClass][]float64
		for i := range objects {
			objects[i] = scatter(rng, displaced, 0.55*s.spreads[class])
		}
		for range perClass {
			sd := 0.7 * s.spreads[class] * math.Exp(0.25*rng.NormFloat64())
			latent.SetRow(len(t.Labels), scatter(rng, objects[rng.IntN(objectsPerClass)], sd))
			t.Labels = append(t.Labels, class)
		}
	}
	t.X = likeCaffeNet(layer(ctx, rng, layer(ctx, rng, latent, hiddenUnits, 0), cols, -0.6))
	return t
}

// scatter returns a Gaussian point about centre.
func scatter(rng *rand.Rand, centre []float64, sd float64) []float64 {
	point := make([]float64, len(centre))
	for i, c := range centre {
		point[i] = c + sd*rng.NormFloat64()
	}
	return point
}

// layer applies random ReLU units of uneven gain and threshold to standardised
// input. A negative mean bias makes the output sparse.
func layer(ctx context.Context, rng *rand.Rand, in *mat.Dense, units int, meanBias float64) *mat.Dense {
	_, dims := in.Dims()
	weights := mat.NewDense(dims, units, scatter(rng, make([]float64, dims*units), 1/math.Sqrt(float64(dims))))
	out := kernel.Mul(ctx, prep.ZScoreCols(in), weights)
	bias, gain := make([]float64, units), make([]float64, units)
	for j := range units {
		bias[j], gain[j] = meanBias+0.4*rng.NormFloat64(), math.Exp(0.3*rng.NormFloat64())
	}
	for i := range out.RawMatrix().Rows {
		row := out.RawRowView(i)
		for j, v := range row {
			row[j] = max(v+bias[j], 0)
		}
		floats.Mul(row, gain)
	}
	return out
}

// likeCaffeNet scales x to the root mean square of CaffeNet's features, for
// which the paper chose its ε and its label penalty.
func likeCaffeNet(x *mat.Dense) *mat.Dense { return prep.ScaleRMS(x, 1.16) }
