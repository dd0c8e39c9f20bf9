package hda

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"coot/internal/kernel"
	"coot/internal/prep"
	"coot/internal/thin"
	"coot/solver/gw"
	"coot/solver/ot"
	"coot/solver/transfer"
)

// egw is entropic Gromov-Wasserstein between linear kernels. It uses target labels
// as coot does, by a cost on pairs whose known labels differ.
type egw struct {
	Normalize  string  `toml:"normalize" help:"steps applied to each table, such as sqrt,zscore"`
	Eps        float64 `toml:"eps" above:"0" help:"entropic weight"`
	Penalty    float64 `toml:"penalty" min:"0" help:"cost of pairing rows whose known labels differ, in units of eps"`
	Classifier string  `toml:"classifier" oneof:"vote,svm" help:"vote reads the plan; svm trains on the transported source and the labelled target rows"`
	MaxRounds  int     `toml:"max_rounds" min:"1" help:"rounds of descent"`
}

func (m egw) Validate() error { return prep.CheckNames(m.Normalize) }
func (egw) seconds() float64  { return 0.1 }

func (m egw) predict(ctx context.Context, t task) (prediction, error) {
	return m.solve(ctx, t, func(*gw.Problem) {})
}

type extraTerm = func(plan ot.Plan, gradient *mat.Dense) float64

// solve lets extend add to the problem before it is solved.
func (m egw) solve(ctx context.Context, t task, extend func(*gw.Problem)) (prediction, error) {
	t, err := t.normalized(m.Normalize)
	if err != nil {
		return prediction{}, err
	}
	p := gw.Problem{X: linearKernel(ctx, t.x), Y: linearKernel(ctx, t.y), Eps: m.Eps,
		Prior: transfer.Mismatch(t.labelsX, t.labelsY, m.Penalty*m.Eps)}
	extend(&p)
	opt := gw.Options{Starts: 1, MaxRounds: m.MaxRounds, Tol: 1e-4, InnerTol: 1e-5, Seed: t.seed}
	if len(t.labelled()) == 0 {
		// Between centred kernels the product plan is stationary.
		opt.Starts = 2
	}
	res, err := gw.Solve(ctx, p, opt)
	if err != nil {
		return prediction{}, err
	}
	out := prediction{status: res.Status}
	if m.Classifier == "vote" {
		out.labels, _ = transfer.Vote(res.Plan, t.labelsX)
		return out, nil
	}
	moved := res.Plan.Mul(ctx, t.y)
	moved.Scale(float64(len(t.labelsX)), moved)
	points, labels := t.withLabelledTargets(moved, t.y)
	out.labels = svmPredict(ctx, t.y, points, labels, t.classes)
	return out, nil
}

// sgw is the semi-supervised entropic GW of Yan et al. (IJCAI 2018).
type sgw struct {
	Normalize  string  `toml:"normalize" help:"steps applied to each table, such as sqrt,zscore"`
	Eps        float64 `toml:"eps" above:"0" help:"entropic weight"`
	Penalty    float64 `toml:"penalty" min:"0" help:"as for egw; its authors use none"`
	Lambda     float64 `toml:"lambda" min:"0" help:"weight on the distance from each transported class to its labelled target rows"`
	Gamma      float64 `toml:"gamma" min:"0" help:"weight on the entropy of the classes that reach each target row"`
	Classifier string  `toml:"classifier" oneof:"vote,svm" help:"as for egw"`
	MaxRounds  int     `toml:"max_rounds" min:"1" help:"rounds of descent"`
}

func (m sgw) Validate() error { return prep.CheckNames(m.Normalize) }
func (sgw) seconds() float64  { return 0.1 }

func (m sgw) predict(ctx context.Context, t task) (prediction, error) {
	return egw{m.Normalize, m.Eps, m.Penalty, m.Classifier, m.MaxRounds}.solve(ctx, t, func(p *gw.Problem) {
		p.Extra = m.terms(ctx, t, p.Y)
		if len(t.labelled()) > 0 {
			// The λ term is convex, and full steps on it swing from side to side.
			const curvature = 3 // Of that term, over λ times the kernel's mean diagonal.
			damp(p, curvature*m.Lambda*mat.Trace(p.Y)/float64(len(t.labelsY)))
		}
	})
}

// damp shortens the steps of p's descent and keeps its objective. It adds weight to
// ε and takes as much entropy away in Extra, which ties each plan to the last.
func damp(p *gw.Problem, weight float64) {
	inner := p.Extra
	p.Eps += weight
	p.Extra = func(plan ot.Plan, gradient *mat.Dense) float64 {
		value := inner(plan, gradient)
		n, m := plan.Dims()
		masses := plan.Dense()
		for i := range n {
			slopes := gradient.RawRowView(i)
			for j, mass := range masses.RawRowView(i) {
				log := math.Log(mass*float64(n*m) + 1e-100)
				value -= weight * mass * log
				slopes[j] -= weight * log
			}
		}
		return value
	}
}

// terms returns λ·‖n·A·T·Y − B·Y‖² − γ·Σ S·ln S. A and B average the source and the
// labelled target rows by class, and S sums the plan T by source class.
func (m sgw) terms(ctx context.Context, t task, kernelY mat.Matrix) extraTerm {
	n := float64(len(t.labelsX))
	inSource := thin.OneHot(t.labelsX, t.classes)
	inTarget := mat.DenseCopyOf(thin.OneHot(t.labelsY, t.classes).T())
	sizes := prep.ColMeans(inSource)
	floats.Scale(n, sizes)
	return func(plan ot.Plan, gradient *mat.Dense) (value float64) {
		sums := mat.DenseCopyOf(plan.Transpose().Mul(ctx, inSource).T())
		gaps := mat.NewDense(t.classes, len(t.labelsY), nil)
		for class, size := range sizes {
			if given := floats.Sum(inTarget.RawRowView(class)); given > 0 && size > 0 {
				kernel.Axpy(gaps.RawRowView(class), n/size, sums.RawRowView(class))
				kernel.Axpy(gaps.RawRowView(class), -1/given, inTarget.RawRowView(class))
			}
		}
		slopes := kernel.Mul(ctx, gaps, kernelY)
		for class, size := range sizes {
			slope := slopes.RawRowView(class)
			value += m.Lambda * kernel.Dot(slope, gaps.RawRowView(class))
			floats.Scale(2*m.Lambda*n/max(size, 1), slope)
			for j, mass := range sums.RawRowView(class) {
				// The floor keeps the slope finite where a class sends nothing.
				log := math.Log(mass + 1e-12)
				value -= m.Gamma * mass * log
				slope[j] -= m.Gamma * (log + 1)
			}
		}
		for i, class := range t.labelsX {
			floats.Add(gradient.RawRowView(i), slopes.RawRowView(class))
		}
		return value
	}
}
