package gw_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/combin"

	"coot/internal/testprob"
	"coot/solver"
	"coot/solver/gw"
	"coot/solver/ot"
)

func unitDistances(x mat.Matrix) *mat.Dense {
	c := between(x.(*mat.Dense), euclidean)
	c.Scale(1/mat.Max(c), c)
	return c
}

func blended(p solver.Problem, weight float64, samples, features ot.Plan) float64 {
	return weight*testprob.FourIndex(unitDistances(p.X), unitDistances(p.Y), samples, samples, testprob.Squared) +
		(1-weight)*testprob.FourIndex(p.X, p.Y, samples, features, p.Loss.At)
}

func TestAugmentedMatchesTheDefinition(t *testing.T) {
	for seed := range uint64(24) {
		rng := testprob.Rand(seed)
		p := solver.Problem{X: testprob.Gaussian(rng, 8, 3), Y: testprob.Gaussian(rng, 6, 4), RowWeightsX: weights(rng, 8), RowWeightsY: weights(rng, 6),
			PriorSamples: testprob.Fill(8, 6, func() float64 { return rng.Float64() / 20 }), PriorFeatures: testprob.Fill(3, 4, rng.Float64),
			Loss: []solver.Loss{solver.Squared, solver.Absolute}[seed%2], EpsSamples: 0.02 * float64(seed/2%2), EpsFeatures: 0.1 * float64(seed/4%2)}
		p.PriorSamples.Set(0, 0, math.Inf(1))
		weight := []float64{0.3, 0.9, 1}[seed%3]
		res, err := gw.Augmented(t.Context(), p, weight, solver.Options{Search: solver.BCD})
		if err != nil {
			t.Fatal(err)
		}
		want := blended(p, weight, res.Samples, res.Features) + res.Samples.Inner(p.PriorSamples) + res.Features.Inner(p.PriorFeatures) +
			p.EpsSamples*testprob.Divergence(res.Samples, p.RowWeightsX, p.RowWeightsY) +
			p.EpsFeatures*testprob.Divergence(res.Features, ot.Uniform(3), ot.Uniform(4))
		near(t, "the value", res.Value, want, 1e-7)
		near(t, "the marginal error", res.MarginalError, 0, 1e-8)
		descends(t, res.Trace)
	}
}

func TestAugmentedNearsTheEnumeratedOptimum(t *testing.T) {
	const weight, trials = 0.8, 10
	reached := 0
	for seed := range uint64(trials) {
		rng := testprob.Rand(seed)
		p := solver.Problem{X: testprob.Gaussian(rng, 4, 3), Y: testprob.Gaussian(rng, 4, 3)}
		best := math.Inf(1)
		for _, rows := range combin.Permutations(4, 4) {
			for _, cols := range combin.Permutations(3, 3) {
				best = min(best, blended(p, weight, ot.Permutation(rows), ot.Permutation(cols)))
			}
		}
		res, err := gw.Augmented(t.Context(), p, weight, solver.Options{})
		if err != nil || res.Value < best-1e-12 || res.LowerBound > best || res.Optimal || res.Agreed == 0 {
			t.Fatalf("value %v against the optimum %v, error %v", res.Value, best, err)
		}
		if res.Value < best+1e-12 {
			reached++
		}
	}
	if reached < trials {
		t.Errorf("reached the optimum in %d of %d trials", reached, trials)
	}
}

func TestAugmentedRecoversAShuffleBesideAWeightlessOutlier(t *testing.T) {
	rng := testprob.Rand(5)
	x := testprob.Gaussian(rng, 41, 6)
	x.Set(40, 0, 1e6)
	y, _, _ := testprob.Shuffle(rng, x.Slice(0, 40, 0, 6))
	res, err := gw.Augmented(t.Context(), solver.Problem{X: x, Y: y, RowWeightsX: append(ot.Uniform(40), 0)}, 0.5, solver.Options{})
	if err != nil {
		t.Fatal(err)
	}
	near(t, "the value", res.Value, 0, 1e-20)
}
