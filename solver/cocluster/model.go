package cocluster

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"coot/internal/kernel"
	"coot/internal/prep"
	"coot/internal/thin"
	"coot/solver"
)

// Model says what the members of a cluster have in common.
type Model int

const (
	// Detect chooses Counts, under Auto with exact plans, for a matrix that has
	// no negative entry, is at least half zeros and is clearly better explained
	// that way. Otherwise it chooses Levels.
	Detect Model = iota
	// Levels groups rows, and columns, whose entries are alike: the squared loss
	// with uniform weights.
	Levels
	// Counts groups those whose entries are in like proportions, such as a long
	// and a short document on one topic. Rows and columns weigh their totals, each
	// entry is divided by what those totals predict, and the loss is KL. The value
	// is then the mutual information, in nats, that the grouping loses.
	Counts
)

func (m Model) String() string { return [...]string{"detect", "levels", "counts"}[m] }

// ParseModel is the inverse of String.
func ParseModel(name string) (Model, error) {
	for _, m := range []Model{Detect, Levels, Counts} {
		if m.String() == name {
			return m, nil
		}
	}
	return 0, fmt.Errorf("%w: the model %q is not detect, levels or counts", solver.ErrInput, name)
}

// The two axes, as indices.
const (
	rows = iota
	cols
)

// roundingShare is the part of a sum of squares below which a loss is only rounding.
const roundingShare = 1e-13

// data is X prepared for a model. Its loss is a sum over the entries, where the
// objective takes a mean. Under Counts it is twice the KL sum, so that under both
// models loss/(2·variance) is a negative log-likelihood.
type data struct {
	model    Model
	x        [2]thin.Matrix // By rows and by columns.
	weights  [2][]float64   // 1 under Levels, totals under Counts.
	own      float64        // The loss of a single block with summary zero (Levels) or one (Counts).
	total    float64        // What turns the loss into the objective's mean.
	variance float64        // Under Counts, of an entry over its mean. Under Levels, the least that rounding allows.
}

func levelsData(stored thin.Matrix) *data {
	n, d := stored.Dims()
	own, size := stored.SumSquares(), float64(n)*float64(d)
	return &data{model: Levels, x: [2]thin.Matrix{stored, stored.T()}, own: own, total: size,
		weights:  [2][]float64{slices.Repeat([]float64{1}, n), slices.Repeat([]float64{1}, d)},
		variance: max(roundingShare*own/size, math.SmallestNonzeroFloat64*0x1p53)}
}

func countsData(stored thin.Matrix) *data {
	d := &data{model: Counts, x: [2]thin.Matrix{stored, stored.T()}, weights: [2][]float64{stored.RowSums(), stored.T().RowSums()}}
	sum := floats.Sum(d.weights[rows])
	for i, rowTotal := range d.weights[rows] {
		for j, x := range stored.Row(i) {
			if x > 0 {
				d.own += 2 * x * math.Log(x/rowTotal*(sum/d.weights[cols][j]))
			}
		}
	}
	// Counts come in bursts, or were rescaled: this is the size of the usual event.
	d.total, d.variance = 2*sum, stored.SumSquares()/sum
	// So scaled, a row's weight times a column's is the count that they predict.
	floats.Scale(1/sum, d.weights[cols])
	return d
}

// noise returns the variance of an entry that a fit with this loss implies.
func (d *data) noise(loss float64) float64 {
	if d.model == Counts {
		return d.variance
	}
	return max(loss/d.total, d.variance)
}

// surprise returns the negative log-likelihood of a loss, up to a constant.
func (d *data) surprise(loss float64) float64 {
	if d.model == Counts {
		return loss / (2 * d.variance)
	}
	return d.total / 2 * math.Log(d.noise(loss))
}

// terms splits the loss of an entry x of weight w against a summary entry s into
// w·own − x·cross, leaving out what does not depend on s.
func (d *data) terms(s float64) (own, cross float64) {
	if d.model == Counts {
		// The floor lets a row leave for a block that is empty so far, at a price.
		return 2 * (s - 1), 2 * math.Log(max(s, 1e-30))
	}
	return s * s, 2 * s
}

// candidates prepares x for each model that opt allows, Levels first.
func candidates(ctx context.Context, x *mat.Dense, opt Options) ([]*data, error) {
	zeros, notCounts := survey(x)
	switch {
	case opt.Model == Counts && notCounts != nil:
		return nil, notCounts
	case opt.Model == Counts:
		return []*data{countsData(thin.New(ctx, x))}, nil
	case zeros < 0.5:
		// An offset would drown the differences between blocks in rounding.
		centred, means := mat.DenseCopyOf(x), prep.ColMeans(x)
		floats.AddConst(-floats.Sum(means)/float64(len(means)), centred.RawMatrix().Data)
		return []*data{levelsData(thin.New(ctx, centred))}, nil
	}
	stored := thin.New(ctx, x)
	if opt.Model == Levels || notCounts != nil || opt.entropic() {
		return []*data{levelsData(stored)}, nil
	}
	return []*data{levelsData(stored), countsData(stored)}, nil
}

// survey returns the share of x's entries that are zero, and the reason, if any,
// why they cannot be counts.
func survey(x *mat.Dense) (zeros float64, notCounts error) {
	n, d := x.Dims()
	count := 0
	for i := range n {
		for j, value := range x.RawRowView(i) {
			if value == 0 {
				count++
			} else if value < 0 && notCounts == nil {
				notCounts = &solver.CellError{Matrix: "X", Row: i, Col: j, Value: value, Reason: "counts cannot be negative"}
			}
		}
	}
	if count == n*d {
		notCounts = fmt.Errorf("%w: X is all zeros, so it has no proportions to compare", solver.ErrInput)
	}
	return float64(count) / float64(n*d), notCounts
}

// countsWin compares a fit under each model by Akaike's criterion for Poisson
// counts: the totals of the rows and columns must earn their parameters.
func countsWin(ctx context.Context, counts, levels *fit) bool {
	d := counts.data
	z, w := levels.member[rows], levels.member[cols]
	sums := kernel.Mul(ctx, z.T(), d.x[rows].Mul(ctx, w))
	loss := 0.0
	for i := range d.weights[rows] {
		for _, x := range d.x[rows].Stored(i) {
			if x > 0 {
				loss += 2 * x * math.Log(x)
			}
		}
	}
	for k, height := range levels.mass[rows] {
		for l, width := range levels.mass[cols] {
			if sum := sums.At(k, l); sum > 0 {
				loss -= 2 * sum * math.Log(sum/(height*width))
			}
		}
	}
	return d.surprise(loss)-d.surprise(counts.loss) > float64(len(d.weights[rows])+len(d.weights[cols]))
}
