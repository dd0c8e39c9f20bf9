package theory

import (
	"math"

	"coot/solver"
)

func (t *trial) randomFeatures(in instance) solver.Start {
	return solver.Start{Features: plan(t.anyOf(in.featureVertices()), in.x.cols, in.y.cols)}
}

// descent reruns one descent for more and more rounds, so as to score the plans
// after each round by the definition.
func descent(t *trial) {
	const patience = 100
	in := t.gaussianPair()
	if t.index%2 == 1 {
		in = instance{t.weighted(), t.weighted(), t.anyPower()}
	}
	opt := solver.Options{Search: solver.BCD, Start: t.randomFeatures(in), Tol: solver.UntilStable}
	last := math.MaxFloat64
	for opt.MaxRounds = 1; opt.MaxRounds <= patience && t.err == nil; opt.MaxRounds++ {
		res := t.solve(in, opt)
		samples, features := couplingOf(res.Samples), couplingOf(res.Features)
		value := in.cost(samples, features)
		t.equal(res.Value, value)
		t.atMost(value, last)
		if last = value; res.Status == solver.Converged {
			otherSamples, _ := least(in.sampleVertices(), func(c coupling) float64 { return in.cost(c, features) })
			otherFeatures, _ := least(in.featureVertices(), func(c coupling) float64 { return in.cost(samples, c) })
			t.atMost(value, min(otherSamples, otherFeatures))
			return
		}
	}
	t.require(false)
}

func (t *trial) gaussianPair() instance {
	return instance{uniform(t.gaussian(5, 4)), uniform(t.gaussian(5, 4)), 2}
}

// reaches requires a search to end at the enumerated optimum.
func (t *trial) reaches(in instance, opt solver.Options) solver.Result {
	best, _, _ := in.enumerate()
	res := t.solve(in, opt)
	t.equal(res.Value, best)
	return res
}

func randomStart(t *trial) {
	in := t.gaussianPair()
	t.reaches(in, solver.Options{Search: solver.BCD, Start: t.randomFeatures(in)})
}

func productStart(t *trial) { t.reaches(t.gaussianPair(), solver.Options{Search: solver.BCD}) }
func autoSearch(t *trial)   { t.reaches(t.gaussianPair(), solver.Options{Search: solver.Auto}) }

func exactSearch(t *trial) {
	t.require(t.reaches(t.gaussianPair(), solver.Options{Search: solver.Exact}).Optimal)
}
