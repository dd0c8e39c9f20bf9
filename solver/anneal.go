package solver

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"coot/internal/prep"
	"coot/solver/ot"
)

const (
	// mostDense is the most rows of a dense plan that the problem did not ask for.
	mostDense = 400

	mostAnneals           = 4
	annealRounds          = 20
	annealHot, annealCold = 1.0, 0.15 // In deviations of the step's cost.
	annealTol             = 1e-2      // These plans only guide the next step.
)

// annealedLeads follows entropic plans from blurred to sharp, so that the broad
// structure of the matrices is matched before their details. The first run
// starts from product plans, and later ones from random plans.
func (s *search) annealedLeads() (leads []lead) {
	reserve := s.left() * 0.45
	for run := 0; run < mostAnneals && s.left() > reserve; run++ {
		if axis, plan, ok := s.anneal(run > 0); ok {
			leads = append(leads, s.probe("annealing", axis, plan)...)
		}
	}
	return leads
}

// anneal works on a subsample of a large problem, and returns a plan of the whole.
func (s *search) anneal(random bool) (Axis, ot.Plan, bool) {
	p, short := s.problem, s.shortAxis()
	if short == Samples {
		p = p.Transpose()
	}
	if !p.Loss.factorises() {
		// Dense plans make any other loss cost the product of all four sizes.
		p.Loss = Squared
	}
	p.EpsSamples, p.EpsFeatures = 0, 0
	// The work of a round grows with the cube of the size.
	size := min(mostDense, int(math.Cbrt(s.left()/float64(annealRounds))))
	fewRows, _ := s.subsample(p, max(size, 100))
	small, narrowed := s.subsample(fewRows.Transpose(), 2*max(size, 100))
	d, err := NewDescent(s.ctx, small.Transpose())
	if !s.ok(err) {
		return 0, ot.Plan{}, false
	}
	defer s.release(d)
	if random {
		a, b := d.Weights(Features)
		d.SetPlan(Features, s.randomPlan(a, b))
	}
	if !s.ok(s.cool(d)) {
		return 0, ot.Plan{}, false
	}
	whole := d
	if narrowed {
		if whole, err = NewDescent(s.ctx, fewRows); !s.ok(err) {
			return 0, ot.Plan{}, false
		}
		defer s.release(whole)
		whole.SetPlan(Samples, d.Plan(Samples))
	}
	ok := s.ok(whole.Step(s.ctx, Features, 0))
	return short, whole.Plan(Features).Clone(), ok
}

func (s *search) cool(d *Descent) error {
	for round := range annealRounds {
		heat := annealHot * math.Pow(annealCold/annealHot, float64(round)/float64(annealRounds-1))
		for _, axis := range []Axis{Samples, Features} {
			cost, err := d.Cost(s.ctx, axis)
			if err != nil {
				return err
			}
			a, b := d.Weights(axis)
			d.sides[axis].solver.Tol = annealTol
			eps := max(heat*cost.Deviation(s.ctx, a, b), 1e-9*s.scale())
			if err := d.StepWith(s.ctx, axis, cost, eps); err != nil {
				return err
			}
		}
	}
	return nil
}

// subsample keeps at most size rows of each matrix, and reports whether it dropped any.
func (s *search) subsample(p Problem, size int) (Problem, bool) {
	if max(len(p.RowWeightsX), len(p.RowWeightsY)) <= size {
		return p, false
	}
	var rowsX, rowsY []int
	p.X, rowsX, p.RowWeightsX = s.drawRows(p.X, p.RowWeightsX, size)
	p.Y, rowsY, p.RowWeightsY = s.drawRows(p.Y, p.RowWeightsY, size)
	if full := p.PriorSamples; full != nil {
		// A subsample may lack the partners that forbidden pairs call for.
		dear := 1e3 * s.scale()
		p.PriorSamples = mat.NewDense(len(rowsX), len(rowsY), nil)
		p.PriorSamples.Apply(func(i, j int, _ float64) float64 {
			if x := full.At(rowsX[i], rowsY[j]); !math.IsInf(x, 1) {
				return x
			}
			return dear
		}, p.PriorSamples)
	}
	return p, true
}

// drawRows samples rows in proportion to their weights, without the clumps of independent draws.
func (s *search) drawRows(m mat.Matrix, weights []float64, size int) (picked *mat.Dense, rows []int, kept []float64) {
	all := prep.Weighty(weights)
	s.rng.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	owed := s.rng.Float64()
	for _, i := range all {
		weight := weights[i]
		if len(all) > size {
			owed += weight * float64(size)
			weight = math.Floor(owed)
			owed -= weight
		}
		if weight > 0 {
			rows, kept = append(rows, i), append(kept, weight)
		}
	}
	_, cols := m.Dims()
	picked = mat.NewDense(len(rows), cols, nil)
	for at, i := range rows {
		mat.Row(picked.RawRowView(at), i, m)
	}
	return picked, rows, kept
}
