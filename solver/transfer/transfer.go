// Package transfer predicts the labels of a target table Y from those of a
// source table X that has other rows and other columns, by CO-Optimal Transport.
package transfer

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"coot/internal/threads"
	"coot/solver"
)

// Unknown is the label of a row whose class is not given.
const Unknown = -1

// Exact, as Options.EpsSamples, asks for a sample plan with no entropy.
const Exact = -1

// Problem is two tables and what is known of their rows' classes.
type Problem struct {
	X, Y mat.Matrix // The source and the target, a row per sample.

	// A class, which is any number from zero up, or Unknown for each row. LabelsY
	// may be nil. A class may occur on one side only.
	LabelsX, LabelsY []int
}

// Method chooses how Predict works.
type Method int

const (
	// Auto is the default, for tables of any scale and class shares. It groups the
	// target, names the groups by the given labels and by how the source's classes
	// lie, and solves COOT from that guess with the guess as a prior.
	Auto Method = iota
	// Paper is the method of Redko et al. (2020): one block descent on the raw
	// tables with uniform weights, ε = 1 on the samples, and a cost of 100 on
	// pairs whose known labels differ. Those numbers suit entries of size about 1.
	Paper
)

// Options says how to solve a Problem. The zero value is ready to use.
type Options struct {
	Method Method

	// Entropic weights. An EpsSamples of 0 leaves the choice to the method; see
	// Exact. An EpsFeatures of 0 gives an exact plan. Auto standardises the
	// columns, so these and the ρs are then in units of a column's variance.
	EpsSamples, EpsFeatures float64

	// RhoX or RhoY, if positive, makes the solve unbalanced, as in solver.Problem.
	// One entropic weight then serves both plans, and a row that keeps less than
	// its share of the mass loses confidence in proportion.
	RhoX, RhoY float64

	MaxRounds int    // Rounds of the descent; 0 means 100.
	Seed      uint64 // Seeds every random choice.
	Threads   int    // 0 means all of them. Results never depend on it.

	// Progress, if set, is called after each round with the value reached.
	Progress func(round int, value float64)
}

// Result is a prediction for each target row and the solve that it came from.
type Result struct {
	// Labels keeps the labels given. Only Paper leaves a row Unknown, if it receives no
	// mass from any labelled row.
	Labels []int
	// Confidence is from 0 to 1, and is 1 where the label was given.
	Confidence []float64
	// EpsSamples and EpsFeatures are the entropic weights used.
	EpsSamples, EpsFeatures float64
	// SourceRows is nil unless the tables were so tall that Auto solved on only
	// these rows of X. They are then the rows of the sample plan.
	SourceRows []int

	solver.Result // The plans, from X to Y, with their value and status.
}

// Predict labels the rows of p.Y. Errors about p or opt wrap solver.ErrInput.
//
// If ctx ends first, Predict returns its error, and labels too if there is a plan yet.
func Predict(ctx context.Context, p Problem, opt Options) (Result, error) {
	if err := opt.check(); err != nil {
		return Result{}, err
	}
	t, err := newTask(p)
	if err != nil {
		return Result{}, err
	}
	if opt.Threads > 0 {
		ctx = threads.WithBudget(ctx, opt.Threads)
	}
	method := t.auto
	if opt.Method == Paper {
		method = t.paper
	}
	res, err := method(ctx, opt)
	if res.Labels == nil {
		return Result{}, err
	}
	for j, class := range res.Labels {
		if res.Kept != nil {
			res.Confidence[j] *= min(res.Kept.RowsY.Share[j]/max(res.Kept.Mass, 1e-300), 1)
		}
		if known := t.labelsY[j]; known != Unknown {
			class, res.Confidence[j] = known, 1
		}
		if class != Unknown {
			res.Labels[j] = t.classes[class]
		}
	}
	return res, err
}

func (o Options) check() error {
	switch {
	case o.Method != Auto && o.Method != Paper:
		return fmt.Errorf("%w: Method is %d; it must be Auto or Paper", solver.ErrInput, o.Method)
	case o.EpsSamples != Exact && !(o.EpsSamples >= 0), math.IsInf(o.EpsSamples, 1):
		return fmt.Errorf("%w: EpsSamples is %v; it must be finite and not negative, or Exact", solver.ErrInput, o.EpsSamples)
	case !(o.RhoX >= 0 && o.RhoY >= 0):
		return fmt.Errorf("%w: RhoX is %v and RhoY %v; neither may be negative", solver.ErrInput, o.RhoX, o.RhoY)
	case o.unbalanced() && o.EpsSamples == Exact:
		return fmt.Errorf("%w: an unbalanced plan cannot be exact; give a positive epsilon, or none", solver.ErrInput)
	case o.Threads < 0:
		return fmt.Errorf("%w: Threads is %d; it may not be negative", solver.ErrInput, o.Threads)
	}
	return nil
}

func (o Options) unbalanced() bool { return solver.Problem{RhoX: o.RhoX, RhoY: o.RhoY}.Unbalanced() }

// epsSamples returns the weight asked for, or else the method's choice.
func (o Options) epsSamples(choice float64) float64 { return max(cmp.Or(o.EpsSamples, choice), 0) }

// solve runs one descent with the settings that both methods share.
func (o Options) solve(ctx context.Context, p solver.Problem, descent solver.Options) (Result, error) {
	p.EpsFeatures, p.RhoX, p.RhoY = o.EpsFeatures, o.RhoX, o.RhoY
	descent.Search, descent.MaxRounds, descent.Progress = solver.BCD, o.MaxRounds, o.Progress
	if p.Unbalanced() {
		p.EpsSamples = o.EpsSamples
	}
	solved, err := solver.Solve(ctx, p, descent)
	return Result{Result: solved, EpsSamples: cmp.Or(solved.Eps, p.EpsSamples), EpsFeatures: cmp.Or(solved.Eps, p.EpsFeatures)}, err
}

// task is a checked Problem with its classes numbered from zero without gaps.
type task struct {
	x, y             *mat.Dense
	labelsX, labelsY []int
	classes          []int // The caller's number for each class.
}

func newTask(p Problem) (task, error) {
	checked, err := solver.Problem{X: p.X, Y: p.Y}.Checked()
	if err != nil {
		return task{}, err
	}
	n, m := len(checked.RowWeightsX), len(checked.RowWeightsY)
	if p.LabelsY == nil {
		p.LabelsY = slices.Repeat([]int{Unknown}, m)
	}
	if err := cmp.Or(checkLabels("X", p.LabelsX, n), checkLabels("Y", p.LabelsY, m)); err != nil {
		return task{}, err
	}
	if slices.Max(p.LabelsX) == Unknown {
		return task{}, fmt.Errorf("%w: no row of X has a label, so there is nothing to transfer", solver.ErrInput)
	}
	classes := distinct(slices.Concat(p.LabelsX, p.LabelsY))
	return task{x: checked.X.(*mat.Dense), y: checked.Y.(*mat.Dense), classes: classes,
		labelsX: renumber(p.LabelsX, classes), labelsY: renumber(p.LabelsY, classes)}, nil
}

func checkLabels(table string, labels []int, rows int) error {
	if len(labels) != rows {
		return fmt.Errorf("%w: %s has %d rows but %d labels", solver.ErrInput, table, rows, len(labels))
	}
	if i := slices.IndexFunc(labels, func(label int) bool { return label < Unknown }); i >= 0 {
		return fmt.Errorf("%w: row %d of %s has label %d; a label is a number from zero up, or Unknown", solver.ErrInput, i+1, table, labels[i])
	}
	return nil
}

// distinct lists the known labels in order.
func distinct(labels []int) []int {
	sorted := slices.Compact(slices.Sorted(slices.Values(labels)))
	return slices.DeleteFunc(sorted, func(label int) bool { return label == Unknown })
}

// renumber replaces each known label by its place in the sorted classes.
func renumber(labels, classes []int) []int {
	numbers := slices.Clone(labels)
	for i, label := range labels {
		if label != Unknown {
			numbers[i], _ = slices.BinarySearch(classes, label)
		}
	}
	return numbers
}
