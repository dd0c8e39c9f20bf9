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
	// Auto is the default, for tables of any scale and class shares.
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
	// Exact. An EpsFeatures of 0 gives an exact plan.
	EpsSamples, EpsFeatures float64

	MaxRounds int    // Rounds of the descent; 0 means 100.
	Seed      uint64 // Seeds every random choice.
	Threads   int    // 0 means all of them. Results never depend on it.

	// Progress, if set, is called after each round with the value reached.
	Progress func(round int, value float64)
}

// Result is a prediction for each target row and the solve that it came from.
type Result struct {
	// Labels keeps the labels given. It is Unknown only for a row that receives no
	// mass from any labelled row.
	Labels []int
	// Confidence is from 0 to 1, and is 1 where the label was given.
	Confidence []float64
	// EpsSamples and EpsFeatures are the entropic weights used.
	EpsSamples, EpsFeatures float64

	solver.Result // The plans, from X to Y, with their value and status.
}

// Predict labels the rows of p.Y. Errors about p or opt wrap solver.ErrInput.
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
	res, err := t.paper(ctx, opt)
	if err != nil {
		return Result{}, err
	}
	for j, class := range res.Labels {
		if known := t.labelsY[j]; known != Unknown {
			class, res.Confidence[j] = known, 1
		}
		if class != Unknown {
			res.Labels[j] = t.classes[class]
		}
	}
	return res, nil
}

func (o Options) check() error {
	switch {
	case o.Method != Auto && o.Method != Paper:
		return fmt.Errorf("%w: Method is %d; it must be Auto or Paper", solver.ErrInput, o.Method)
	case o.EpsSamples != Exact && !(o.EpsSamples >= 0), math.IsInf(o.EpsSamples, 1):
		return fmt.Errorf("%w: EpsSamples is %v; it must be finite and not negative, or Exact", solver.ErrInput, o.EpsSamples)
	case o.Threads < 0:
		return fmt.Errorf("%w: Threads is %d; it may not be negative", solver.ErrInput, o.Threads)
	}
	return nil
}

// epsSamples returns the weight asked for, or else the method's choice.
func (o Options) epsSamples(choice float64) float64 { return max(cmp.Or(o.EpsSamples, choice), 0) }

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
	t := task{x: checked.X.(*mat.Dense), y: checked.Y.(*mat.Dense)}
	t.classes = slices.DeleteFunc(slices.Concat(p.LabelsX, p.LabelsY), func(label int) bool { return label == Unknown })
	slices.Sort(t.classes)
	t.classes = slices.Compact(t.classes)
	t.labelsX, t.labelsY = t.renumber(p.LabelsX), t.renumber(p.LabelsY)
	return t, nil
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

func (t task) renumber(labels []int) []int {
	numbers := slices.Clone(labels)
	for i, label := range labels {
		if label != Unknown {
			numbers[i], _ = slices.BinarySearch(t.classes, label)
		}
	}
	return numbers
}
