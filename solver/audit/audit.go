// Package audit says whether the plans of a COOT problem can be trusted: whether
// other plans tie with them, how much noise they withstand, and whether the two
// matrices have anything in common at all.
//
// Its work is bounded by counts that depend only on the problem, so an audit repeats exactly.
package audit

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"coot/internal/threads"
	"coot/solver"
	"coot/solver/ot"
)

// Options says how to audit. The zero value is ready to use.
type Options struct {
	// Solve is how the audited result was found. Its Start and Progress are not used.
	Solve solver.Options
}

type auditor struct {
	ctx context.Context
	p   solver.Problem // Checked.
	res solver.Result
	opt solver.Options

	rival *Rival
}

// Run audits res, a result of solving p. If ctx ends first it returns only the error.
func Run(ctx context.Context, p solver.Problem, res solver.Result, opt Options) (Report, error) {
	p, err := p.Checked()
	if err != nil {
		return Report{}, err
	}
	if opt.Solve.Threads > 0 {
		ctx = threads.WithBudget(ctx, opt.Solve.Threads)
	}
	if p.Unbalanced() {
		// Left to itself, each solve below would choose an ε of its own.
		p.EpsSamples, p.EpsFeatures = res.Eps, res.Eps
	}
	a := &auditor{ctx: ctx, p: p, res: res, opt: opt.Solve}
	a.opt.Start, a.opt.Progress, a.opt.Threads = solver.Start{}, nil, 0
	if a.res.Value, err = a.evaluate(plansOf(res)); err != nil {
		return Report{}, fmt.Errorf("the result to audit: %w", err)
	}
	report := Report{Value: a.res.Value, Best: a.res.Value, Scale: compareScales(a.matched())}
	for _, part := range []func(*Report) error{a.findSymmetries, a.certify, a.shake, a.permuteColumns} {
		if err := part(&report); err != nil {
			return Report{}, err
		}
	}
	if report.Rival = a.rival; a.rival != nil && !report.Certified {
		second := max(a.rival.Value, report.Value)
		report.Best, report.SecondBest = min(a.rival.Value, report.Value), &second
	}
	return report, ctx.Err()
}

// Certify is the part of Run that an exact search does, where one applies. It
// fills in the Report as far as Rival.
func Certify(ctx context.Context, p solver.Problem, res solver.Result) (Report, error) {
	report := Report{Value: res.Value, Best: res.Value}
	a := &auditor{ctx: ctx, p: p, res: res}
	err := a.certify(&report)
	report.Rival = a.rival
	return report, err
}

func (a *auditor) certify(report *Report) error {
	if a.p.CheckExact() != nil {
		return nil
	}
	census, err := solver.TakeCensus(a.ctx, a.p, a.res)
	if err != nil {
		return err
	}
	var values []float64
	for _, pair := range []solver.Start{census.Best, census.Second} {
		if !pair.Samples.IsZero() {
			value, err := a.offer(pair)
			if err != nil {
				return err
			}
			values = append(values, value)
		}
	}
	if !census.Proven {
		return nil
	}
	report.Certified, report.Best, report.OptimalPairs = true, values[0], census.Optima
	if len(values) == 1 {
		return nil
	}
	second := max(values[1], report.Best)
	if census.Optima == nil || census.Optima.BitLen() > 1 {
		second = report.Best
	}
	report.SecondBest = &second
	if a.p.PriorSamples == nil && a.p.PriorFeatures == nil {
		report.NoiseRadius = noiseRadius(a.p.Loss, report.Best, second)
	}
	return nil
}

// noiseRadius is half the gap between the two pairs as distances. By the triangle
// inequality, noise moves the distance of any pair by at most its root mean square.
func noiseRadius(loss solver.Loss, best, second float64) *float64 {
	switch loss {
	case solver.Squared:
		return new((math.Sqrt(second) - math.Sqrt(best)) / 2)
	case solver.Absolute:
		return new((second - best) / 2)
	}
	return nil
}

// matched returns the problem without the weight of whatever the result leaves
// unmatched, so that outliers set neither the scale nor the noise.
func (a *auditor) matched() solver.Problem {
	if a.res.Kept == nil {
		return a.p
	}
	return a.res.Kept.Matched(a.p)
}

func plansOf(res solver.Result) solver.Start {
	return solver.Start{Samples: res.Samples, Features: res.Features}
}

func (a *auditor) evaluate(pair solver.Start) (float64, error) {
	terms, err := solver.Evaluate(a.ctx, a.p, pair.Samples, pair.Features)
	return terms.Sum(), err
}

// offer evaluates a pair, and keeps it if it is the best rival so far.
func (a *auditor) offer(pair solver.Start) (float64, error) {
	value, err := a.evaluate(pair)
	if err != nil {
		return 0, err
	}
	samples, newSamples := moved(a.res.Samples, pair.Samples)
	features, newFeatures := moved(a.res.Features, pair.Features)
	if (newSamples || newFeatures) && value < math.Inf(1) && (a.rival == nil || value < a.rival.Value) {
		a.rival = &Rival{pair.Samples, pair.Features, value, samples, features}
	}
	return value, nil
}

// moved returns the share of mass that differs between two plans, and whether
// that is more than two descents to one optimum leave between them.
func moved(from, to ot.Plan) (share float64, distinct bool) {
	share = from.Distance(to) / 2
	return share, share > 0.02 || from.IsSparse() && share > 1e-12
}

// size is in proportion to the work of a round.
func (a *auditor) size() float64 {
	n, d := a.p.X.Dims()
	m, e := a.p.Y.Dims()
	if a.p.Loss != solver.Squared && a.p.Loss != solver.KL {
		return 10 * float64(n*m*(d+e)+d*e*(n+m))
	}
	const transport = 30 // What solving for an entry of a plan costs, in terms of its product.
	return float64(n*m*(min(d, e)+transport) + d*e*(min(n, m)+transport))
}

// large is the size from which solves run one at a time, to bound memory.
const large = 1e8

// repeat runs count solves and hands their results to use, in order.
func (a *auditor) repeat(count int, solve func(i int) (solver.Result, error), use func(solver.Result) error) error {
	batch := 8
	if a.size() > large || !a.res.Samples.IsSparse() && a.res.Samples.Stored() > 1<<18 {
		batch = 1
	}
	for done := 0; done < count; done += batch {
		results := make([]solver.Result, min(batch, count-done))
		errs := make([]error, len(results))
		threads.For(a.ctx, len(results), func(i int) { results[i], errs[i] = solve(done + i) })
		for i, res := range results {
			if errs[i] == nil {
				errs[i] = use(res)
			}
			if errs[i] != nil {
				return errs[i]
			}
		}
	}
	return nil
}

// side is one of the two matrices with its weights.
type side struct {
	m          *mat.Dense
	rows, cols []float64
}

func sides(p solver.Problem) (x, y side) {
	return side{p.X.(*mat.Dense), p.RowWeightsX, p.ColWeightsX}, side{p.Y.(*mat.Dense), p.RowWeightsY, p.ColWeightsY}
}
