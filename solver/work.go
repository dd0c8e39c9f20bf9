package solver

// Work is counted from shapes alone, so that a search repeats exactly. One unit
// is roughly a nanosecond of one core.

// coldStart is how much more a step takes with no similar plan to start from.
const coldStart = 2

// stepWork estimates one step along axis from the present other plan.
func (d *Descent) stepWork(axis Axis, eps float64) float64 {
	a, b := d.Weights(axis)
	v, w := d.Weights(axis.Other())
	n, m, rank := float64(len(a)), float64(len(b)), float64(min(len(v), len(w)))
	other := d.Plan(axis.Other())
	stored := float64(other.Stored())

	// Past a few thousand rows the simplex no longer fits the cache.
	work := 2500 + (n+m)*min(250+20*min(n, m), 1300)*min(1+(n+m)/8000, 2.5) + n*m
	if eps > 0 {
		work = 10000 + 15*n*m + (n+m)*min(800+50*min(n, m), 2500)
	}
	if d.sides[axis].prior != nil {
		work += 3 * n * m
	}
	switch loss := d.problem.Loss; {
	case loss == Absolute:
		return work + n*m*(3+0.15*stored)
	case !loss.factorises():
		return work + n*m*3*stored
	case other.IsProduct():
		return work
	case other.IsSparse():
		return work + 0.04*n*m*rank + 0.5*min(n, m)*stored + (n+m)*rank
	}
	return work + 0.06*(n*m*rank+min(n, m)*stored) + (n+m)*rank
}

func (d *Descent) roundWork() float64 {
	return d.stepWork(Samples, d.problem.EpsSamples) + d.stepWork(Features, d.problem.EpsFeatures)
}
