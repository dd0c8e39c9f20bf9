package solver

import (
	"context"
	"fmt"
	"math"
	"math/big"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/combin"

	"coot/internal/prep"
	"coot/solver/internal/bap"
	"coot/solver/ot"
)

// exactBudget is the work allowed for a proof: several times what unrelated
// 30×9 matrices need.
const exactBudget = 8e9

// CheckExact returns an error that names the cause unless the Exact search
// applies to p: equal shapes, uniform weights and no entropy, under which some
// optimum is a pair of permutations. Any loss and any priors will do.
func (p Problem) CheckExact() error {
	p, err := p.Checked()
	if err != nil {
		return err
	}
	return p.checkPermutations()
}

func (p Problem) checkPermutations() error {
	n, d := p.X.Dims()
	m, e := p.Y.Dims()
	var need string
	switch {
	case p.Unbalanced():
		need = "a balanced problem, without rho"
	case n != m || d != e:
		need = fmt.Sprintf("matrices of one shape, but X is %d×%d and Y is %d×%d", n, d, m, e)
	case p.EpsSamples > 0 || p.EpsFeatures > 0:
		need = "both epsilons to be 0"
	case !uniform(p.RowWeightsX, p.RowWeightsY, p.ColWeightsX, p.ColWeightsY):
		need = "uniform weights"
	default:
		return nil
	}
	return fmt.Errorf("%w: the exact search needs %s; use the auto search", ErrInput, need)
}

func uniform(weights ...[]float64) bool {
	return !slices.ContainsFunc(weights, func(w []float64) bool { return slices.Min(w) != slices.Max(w) })
}

// Census is what branch and bound learns about the best pairs of permutations.
type Census struct {
	Proven       bool     // If not, Best and Second are only the best pairs met.
	Best, Second Start    // Second is zero if no other pair was met, and Best if the problem is too large to begin.
	Optima       *big.Int // How many pairs tie with Best; nil unless proven and countable.
}

// TakeCensus finds the two best pairs of permutations and counts the optimal
// ones, within the work that the Exact search allows itself. A good result to
// start from saves work. p must pass CheckExact.
func TakeCensus(ctx context.Context, p Problem, from Result) (Census, error) {
	if err := p.CheckExact(); err != nil {
		return Census{}, err
	}
	d, err := NewDescent(ctx, p)
	if err != nil {
		return Census{}, err
	}
	defer d.Close()
	// One descent turns any plans into permutations.
	if from, err = d.Run(ctx, Options{Start: Start{from.Samples, from.Features}}); err != nil {
		return Census{}, err
	}
	budget := float64(exactBudget)
	if d.proofWork() > 100*exactBudget {
		budget /= 8 // Only closely related matrices can finish, and they finish early.
	}
	return d.branchAndBound(ctx, from, bap.Options{Budget: budget, Census: true}), ctx.Err()
}

// shortAxis is the axis whose plan has the fewer rows and columns that carry weight.
func (d *Descent) shortAxis() Axis {
	if d.extent(Samples) < d.extent(Features) {
		return Samples
	}
	return Features
}

func (d *Descent) extent(axis Axis) int {
	a, b := d.Weights(axis)
	return len(prep.Weighty(a)) + len(prep.Weighty(b))
}

// proofWork is about the work of branch and bound when no bound helps.
func (d *Descent) proofWork() float64 {
	n, k := d.problem.X.Dims()
	long := float64(max(n, k))
	return math.Gamma(float64(min(n, k)+1)) * (3*long*long + 200)
}

func (d *Descent) branchAndBound(ctx context.Context, from Result, opt bap.Options) Census {
	p, short := d.problem, d.shortAxis()
	opt.Start = from.plan(short).Best()
	if short == Samples {
		p = p.Transpose()
	}
	x, y := mat.DenseCopyOf(p.X), mat.DenseCopyOf(p.Y)
	if p.Loss == Squared && d.level > d.spread {
		// The distance between the means costs the same under every pair, and would drown the rest.
		x.Apply(func(_, _ int, v float64) float64 { return d.x.centred(v) }, x)
		y.Apply(func(_, _ int, v float64) float64 { return d.y.centred(v) }, y)
	}
	problem := bap.Problem{X: x, Y: y, Loss: p.Loss.At, Monge: p.Loss.convex(), RowPrior: p.PriorSamples, ColPrior: p.PriorFeatures,
		Resolution: 1e-15 * max(mat.Max(x), -mat.Min(x))}
	if p.Loss != KL {
		problem.Resolution = power(problem.Resolution, max(p.Loss.power(), 1))
	}
	out := bap.Solve(ctx, problem, opt)
	plans := func(pair bap.Pair) Start {
		if short == Samples {
			pair.Rows, pair.Cols = pair.Cols, pair.Rows
		}
		return Start{ot.Permutation(pair.Rows), ot.Permutation(pair.Cols)}
	}
	return Census{Proven: out.Proven, Best: plans(out.Best), Second: plans(out.Second), Optima: out.Count}
}

// prove settles the problem by an exhaustive search, if one fits in budget. With
// hopeful set it also tries branch and bound where only good bounds would let it finish.
func (s *search) prove(budget float64, hopeful bool) {
	if s.finished() {
		return
	}
	short := s.shortAxis()
	a, b := s.Weights(short)
	permutations := s.problem.checkPermutations() == nil
	// The transport solver overtakes plain assignment at about this many rows.
	const long = 200
	switch {
	case permutations && s.extent(short.Other()) <= 2*long && (hopeful || s.proofWork() <= budget):
	case len(a) == len(b) && uniform(a, b) && s.sides[short].eps == 0 &&
		math.Gamma(float64(len(a)+1))*s.stepWork(short.Other(), s.sides[short.Other()].eps) <= budget:
		s.enumerate(short, len(a))
		return
	case !hopeful:
		return
	}
	census := s.branchAndBound(s.ctx, s.best, bap.Options{Budget: 2 * budget})
	if !census.Best.Features.IsZero() {
		s.settle("branch and bound", short, census.Best.plan(short), census.Proven)
	}
}

// enumerate tries every permutation along axis, each with the best other plan.
func (s *search) enumerate(axis Axis, n int) {
	var best ot.Plan
	least, proven := math.Inf(1), true
	for each := combin.NewPermutationGenerator(n, n); each.Next(); {
		plan := ot.Permutation(each.Permutation(nil))
		if s.SetPlan(axis, plan); math.IsInf(s.sides[axis].priorCost, 1) {
			continue
		}
		if !s.ok(s.Step(s.ctx, axis.Other(), s.sides[axis.Other()].eps)) {
			return
		}
		if proven = proven && s.sides[axis.Other()].converged; s.score() < least {
			best, least = plan, s.score()
		}
	}
	s.settle("enumeration", axis, best, proven)
}

// settle adopts the plan that an exhaustive search ended on.
func (s *search) settle(name string, axis Axis, plan ot.Plan, proven bool) {
	if score, ok := s.descendFrom(axis, plan, math.Inf(1)); ok {
		if s.note(name, score); proven && s.bestScore <= score+s.noise() {
			s.bound = s.bestScore
		}
	}
}
