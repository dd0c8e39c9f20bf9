package theory

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"coot/solver/gw"
	"coot/solver/ot"
)

// pairwise returns the table of f between the rows of points, with the same
// weights on both axes.
func pairwise(points *mat.Dense, weights []float64, f func(a, b []float64) float64) table {
	n := len(weights)
	return table{build(n, n, func(i, k int) float64 { return f(points.RawRowView(i), points.RawRowView(k)) }), weights, weights}
}

func squaredDistance(a, b []float64) float64 { return math.Pow(floats.Distance(a, b, 2), 2) }

// clouds returns two sets of points and their squared distances: by turns five
// points of equal weight each, and three against four with random weights.
func (t *trial) clouds() (x, y *mat.Dense, in instance) {
	a, b := even(5), even(5)
	if t.index%2 == 1 {
		a, b = t.weights(3), t.weights(4)
	}
	x, y = t.gaussian(len(a), 2), t.gaussian(len(b), 3)
	return x, y, instance{pairwise(x, a, squaredDistance), pairwise(y, b, squaredDistance), 2}
}

func (t *trial) symmetricPair(n int) instance {
	draw := func() table {
		m := t.gaussian(n, n)
		return uniform(build(n, n, func(i, k int) float64 { return m.At(min(i, k), max(i, k)) }))
	}
	return instance{draw(), draw(), 2}
}

// crossMoment returns xᵀ·c·y.
func crossMoment(x, y *mat.Dense, c coupling) *mat.Dense {
	return build(x.RawMatrix().Cols, y.RawMatrix().Cols, func(k, l int) (sum float64) {
		for _, m := range c {
			sum += m.mass * x.At(m.from, k) * y.At(m.to, l)
		}
		return sum
	})
}

// concavity compares GW on a segment with its chord. The Hessian puts it above
// the chord by 8·s·(1 − s)·‖xᵀ·(p − q)·y‖².
func concavity(t *trial) {
	x, y, in := t.clouds()
	all, s := in.sampleVertices(), t.rng.Float64()
	p, q := t.anyOf(all).mix(t.rng.Float64(), t.anyOf(all)), t.anyOf(all)
	curve, chord := in.gromov(p.mix(s, q)), (1-s)*in.gromov(p)+s*in.gromov(q)
	t.atMost(chord, curve)
	t.equal(curve, chord+8*s*(1-s)*math.Pow(mat.Norm(crossMoment(x, y, append(q.scaled(-1), p...)), 2), 2))
}

// lowerBound can only try the plans that it meets: every vertex and some local optima.
func lowerBound(t *trial) {
	in := t.symmetricPair(t.between(2, 5))
	t.atMost(t.value(in), t.bestGW(in, 8))
}

func (t *trial) bestGW(in instance, starts int) float64 {
	atVertex, _ := least(in.sampleVertices(), in.gromov)
	found := t.solveGW(in, gw.Options{Starts: starts, MaxRounds: 50})
	t.equal(found.Value, in.gromov(couplingOf(found.Plan)))
	return min(atVertex, found.Value)
}

func gapAtFivePoints(t *trial) {
	in := t.symmetricPair(5)
	t.below(t.value(in), t.bestGW(in, 40))
}

// gapAtTwoPoints draws 2×2 pairs until GW, a parabola between the two permutations,
// has its minimum inside. COOT then does better by using a different one on each axis.
func gapAtTwoPoints(t *trial) {
	for {
		in := t.symmetricPair(2)
		ends := in.sampleVertices()
		at := func(s float64) float64 { return in.gromov(ends[0].mix(s, ends[1])) }
		curvature := 2 * (at(0) + at(1) - 2*at(0.5))
		if s := 0.5 - (at(1)-at(0))/(2*curvature); curvature > 0.001 && s > 0.01 && s < 0.99 {
			t.equal(t.solveGW(in, gw.Options{Starts: 1}).Value, at(s))
			t.below(t.value(in), at(s))
			return
		}
	}
}

func equality(t *trial) {
	_, _, in := t.clouds()
	value, _ := t.optimumGW(in)
	t.equal(t.value(in), value)
}

func sharedPlans(t *trial) {
	_, _, in := t.clouds()
	coot, samples, features := t.optimum(in)
	gromov, best := t.optimumGW(in)
	t.equal(in.gromov(samples), gromov)
	t.equal(in.gromov(features), gromov)
	t.equal(in.cost(best, best), coot)
}

// sameIterates also requires each iterate to be COOT's best reply to the one before.
func sameIterates(t *trial) {
	_, _, in := t.clouds()
	all := in.sampleVertices()
	last := t.anyOf(all)
	iterates := func(method gw.Method) (plans []ot.Plan) {
		t.solveGW(in, gw.Options{Method: method, Start: plan(last, in.x.rows, in.y.rows), Observe: func(p ot.Plan, step float64) {
			t.equal(step, 1)
			plans = append(plans, p.Clone())
		}})
		return plans
	}
	dc, frankWolfe := iterates(gw.DC), iterates(gw.FrankWolfe)
	t.require(len(dc) > 0 && len(dc) == len(frankWolfe))
	for k := range min(len(dc), len(frankWolfe)) {
		t.equal(dc[k].Distance(frankWolfe[k]), 0)
		reply, _ := least(all, func(c coupling) float64 { return in.cost(c, last) })
		t.equal(in.cost(couplingOf(dc[k]), last), reply)
		last = couplingOf(dc[k])
	}
}

func gromovRestarts(t *trial) {
	in := instance{pairwise(t.gaussian(6, 2), even(6), squaredDistance), pairwise(t.gaussian(6, 3), even(6), squaredDistance), 2}
	best, _ := least(in.sampleVertices(), in.gromov)
	t.equal(t.solveGW(in, gw.Options{}).Value, best)
}

func rotation(t *trial) {
	sin, cos := math.Sincos(0.1 + 6*t.rng.Float64())
	isometry(t, mat.NewDense(2, 2, []float64{cos, sin, -sin, cos}))
}

// mirror changes a sign. The mirror that swaps two columns is invisible to COOT too.
func mirror(t *trial) { isometry(t, mat.NewDense(2, 2, []float64{-1, 0, 0, 1})) }

func isometry(t *trial, linear *mat.Dense) {
	const n = 5
	x := t.gaussian(n, 2)
	var moved mat.Dense
	moved.Mul(x, linear)
	y := t.shuffle(&moved)
	t.below(0, t.value(instance{uniform(x), uniform(y), 2}))
	gromov, _ := t.optimumGW(instance{pairwise(x, even(n), squaredDistance), pairwise(y, even(n), squaredDistance), 2})
	t.equal(gromov, 0)
}

// invariantTransport requires the optimal plans of all three problems to maximise ‖xᵀ·T·y‖.
func invariantTransport(t *trial) {
	x, raw, in := t.clouds()
	a, b := in.x.rows, in.y.rows
	y := whiten(raw, b)
	in = instance{pairwise(x, a, floats.Dot), pairwise(y, b, floats.Dot), 2}
	misalignment := func(c coupling) float64 { return -mat.Norm(crossMoment(x, y, c), 2) }
	residual := func(c coupling) float64 {
		linear := crossMoment(x, y, c)
		linear.Scale(math.Sqrt(float64(x.RawMatrix().Cols))/mat.Norm(linear, 2), linear)
		var image mat.Dense
		image.Mul(y, linear.T())
		return c.weigh(build(len(a), len(b), func(i, j int) float64 { return squaredDistance(x.RawRowView(i), image.RawRowView(j)) }))
	}
	all := in.sampleVertices()
	best, _ := least(all, misalignment)
	value, invariant := least(all, residual)
	_, gromov := t.optimumGW(in)
	_, samples, features := t.optimum(in)
	for _, c := range []coupling{invariant, gromov, samples, features} {
		t.equal(misalignment(c), best)
	}
	res, _, err := gw.InvOT(t.ctx, x, y, a, b, gw.Options{Start: plan(gromov, a, b)})
	t.note(err)
	t.equal(res.Value, value)
}

// whiten returns a matrix with the column space of y and yᵀ·diag(weights)·y = I.
func whiten(y *mat.Dense, weights []float64) *mat.Dense {
	n, d := y.Dims()
	var qr mat.QR
	var basis mat.Dense
	qr.Factorize(build(n, d, func(i, k int) float64 { return y.At(i, k) * math.Sqrt(weights[i]) }))
	qr.QTo(&basis)
	return build(n, d, func(i, k int) float64 { return basis.At(i, k) / math.Sqrt(weights[i]) })
}
