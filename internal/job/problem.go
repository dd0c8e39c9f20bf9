package job

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"coot/internal/userio"
	"coot/solver"
	"coot/solver/ot"
)

// maxPairs bounds the prior that a list of pairs becomes, at 8 bytes a pair.
const maxPairs = 1 << 28

// Matching holds the flags about one of the two plans. The strings are files.
type Matching struct {
	Eps                     Epsilon
	WeightsX, WeightsY      string
	Prior, Known, Forbidden string
}

// problem reads the files that go with x and y.
func (s *Solve) problem(ctx context.Context, x, y userio.Table, loss solver.Loss) (p solver.Problem, err error) {
	p = solver.Problem{X: x.Scaled, Y: y.Scaled, Loss: loss}
	p.RhoX, p.RhoY = s.Rho.values()
	p.RowWeightsX, p.RowWeightsY, p.PriorSamples, err = s.read(ctx, s.Samples, "row", solver.Samples, x.Rows(), y.Rows())
	if err == nil {
		p.ColWeightsX, p.ColWeightsY, p.PriorFeatures, err = s.read(ctx, s.Features, "col", solver.Features, x.Cols(), y.Cols())
	}
	return p, err
}

// read returns the weights of one plan, and its prior with the pairs folded in.
func (s *Solve) read(ctx context.Context, m Matching, noun string, axis solver.Axis, x, y userio.Side) (a, b []float64, prior *mat.Dense, err error) {
	a, errX := s.Weights("--"+noun+"-weights-x", m.WeightsX, x)
	b, errY := s.Weights("--"+noun+"-weights-y", m.WeightsY, y)
	prior, errPrior := s.Matrix(ctx, "--prior-"+axis.String(), m.Prior, x.Axis, y.Axis)
	known, errKnown := s.Pairs("--known-"+axis.String(), m.Known, x, y)
	forbidden, errForbidden := s.Pairs("--forbid-"+axis.String(), m.Forbidden, x, y)
	if err := cmp.Or(errX, errY, errPrior, errKnown, errForbidden); err != nil || len(known)+len(forbidden) == 0 {
		return a, b, prior, err
	}
	if prior == nil {
		if x.Len*y.Len > maxPairs {
			return nil, nil, nil, fmt.Errorf("--known-%[1]v and --forbid-%[1]v allow for %d possible pairs, and these tables have %d×%d", axis, maxPairs, x.Len, y.Len)
		}
		prior = mat.NewDense(x.Len, y.Len, nil)
	}
	for _, pair := range forbidden {
		prior.Set(pair[0], pair[1], math.Inf(1))
	}
	for _, pair := range known {
		if math.IsInf(prior.At(pair[0], pair[1]), 1) {
			return nil, nil, nil, fmt.Errorf("--known-%v: %s: the pair of %s and %s is also forbidden", axis, m.Known, x.Name(pair[0]), y.Name(pair[1]))
		}
	}
	shareX, errX := ot.Weights("the weights of X", a, x.Len)
	shareY, errY := ot.Weights("the weights of Y", b, y.Len)
	if err := cmp.Or(errX, errY); err != nil {
		return nil, nil, nil, err
	}
	confine(prior, known, [2][]float64{shareX, shareY}, s.Rho.given())
	return a, b, prior, nil
}

// confine forbids each member of a known pair every partner that is not listed.
// One that outweighs its listed partners stays free, since the rest of its mass
// must go somewhere, unless the marginals are free themselves.
func confine(prior *mat.Dense, known [][2]int, weights [2][]float64, freeMarginals bool) {
	listed := map[[2]int]bool{}
	room := [2]map[int]float64{{}, {}}
	for _, pair := range known {
		if !listed[pair] {
			listed[pair] = true
			room[0][pair[0]] += weights[1][pair[1]]
			room[1][pair[1]] += weights[0][pair[0]]
		}
	}
	for side := range room {
		for i, partners := range room[side] {
			if !freeMarginals && partners < weights[side][i]*(1-1e-12) {
				continue
			}
			var pair [2]int
			for other := range weights[1-side] {
				if pair[side], pair[1-side] = i, other; !listed[pair] {
					prior.Set(pair[0], pair[1], math.Inf(1))
				}
			}
		}
	}
}

// epsilons returns the two entropic weights in units of the loss.
func epsilons(ctx context.Context, p solver.Problem, samples, features Epsilon) (epsSamples, epsFeatures float64, err error) {
	if p.Unbalanced() && samples.Given {
		features = Epsilon{}
	}
	epsSamples, errSamples := samples.absolute(ctx, p, solver.Samples)
	epsFeatures, errFeatures := features.absolute(ctx, p, solver.Features)
	return epsSamples, epsFeatures, cmp.Or(errSamples, errFeatures)
}

// absolute scales a relative epsilon by the deviation of its plan's cost. That is
// taken after an exact step on the other plan, since under the product plan the
// cost between centred tables is flat.
func (e Epsilon) absolute(ctx context.Context, p solver.Problem, axis solver.Axis) (float64, error) {
	if !e.Relative || e.Value == 0 {
		return e.Value, nil
	}
	p.RhoX, p.RhoY, p.PriorSamples, p.PriorFeatures = 0, 0, nil, nil
	d, err := solver.NewDescent(ctx, p)
	if err != nil {
		return 0, err
	}
	if err := d.Step(ctx, axis.Other(), 0); err != nil {
		return 0, err
	}
	cost, err := d.Cost(ctx, axis)
	if err != nil {
		return 0, err
	}
	a, b := d.Weights(axis)
	return e.Value * cost.Deviation(ctx, a, b), nil
}
