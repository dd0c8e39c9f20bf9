package cocluster

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"coot/internal/stream"
	"coot/internal/thin"
	"coot/solver"
	"coot/solver/ot"
)

// Method chooses how Fit minimises the objective.
type Method int

const (
	// Auto tries several informed starts and learns the shares that are not
	// given. Every cluster gets a member.
	Auto Method = iota
	// Paper is the method of Redko et al.: one random summary, fixed shares, and
	// a descent from product plans after each update of the summary. The value
	// can rise between rounds, and a cluster can be left without a label.
	Paper
)

func (m Method) String() string { return [...]string{"auto", "paper"}[m] }

// Options says what to fit and how. Only K and M are required.
type Options struct {
	K, M   int // The numbers of row and column clusters.
	Method Method
	Model  Model

	// Entropic weights, in squared units of X. Zero gives an exact plan.
	EpsRows, EpsCols float64

	// Positive shares of the clusters, up to a factor. Nil means learned under
	// Auto and equal under Paper.
	RowShares, ColShares []float64

	// Start is the K×M summary that Paper begins from; nil means standard normal.
	Start *mat.Dense

	MaxRounds      int     // Updates of the summary in a descent; 0 means 20 under Paper and 200 under Auto.
	MaxInnerRounds int     // Rounds of each of Paper's descents; 0 means 100.
	Tol            float64 // Stop when a round changes the value by less than this share; 0 means 1e-9. See solver.UntilStable.
	AbsTol         float64 // Also stop when it changes by less than this. The paper uses 1e-7.
	Seed           uint64
	Threads        int // 0 means all of them. Results never depend on it.

	// Progress, if set, is called after each round with the value reached.
	Progress func(round int, value float64)
}

// problem checks o against x and returns the COOT problem between x and a first
// summary. The solver checks the entries.
func (o Options) problem(x mat.Matrix) (solver.Problem, error) {
	dense, isDense := x.(*mat.Dense)
	if x == nil || isDense && (dense == nil || dense.IsEmpty()) {
		return solver.Problem{}, fmt.Errorf("%w: X is empty", solver.ErrInput)
	}
	n, d := x.Dims()
	if err := cmp.Or(checkClusters("row", o.K, n, o.RowShares), checkClusters("column", o.M, d, o.ColShares), o.checkSettings()); err != nil {
		return solver.Problem{}, err
	}
	start := o.Start
	if start == nil {
		start = thin.Gaussian(stream.New(o.Seed, "summary"), o.K, o.M)
	} else if k, m := start.Dims(); k != o.K || m != o.M {
		return solver.Problem{}, fmt.Errorf("%w: the starting summary is %d×%d, not %d×%d", solver.ErrInput, k, m, o.K, o.M)
	}
	return solver.Problem{X: x, Y: start, RowWeightsY: o.RowShares, ColWeightsY: o.ColShares,
		EpsSamples: o.EpsRows, EpsFeatures: o.EpsCols}, nil
}

func (o Options) checkSettings() error {
	switch {
	case o.Method != Auto && o.Method != Paper:
		return fmt.Errorf("%w: Method is %d; it must be Auto or Paper", solver.ErrInput, int(o.Method))
	case o.Model < Detect || o.Model > Counts:
		return fmt.Errorf("%w: Model is %d; it must be Detect, Levels or Counts", solver.ErrInput, int(o.Model))
	case !(min(o.EpsRows, o.EpsCols) >= 0) || math.IsInf(o.EpsRows+o.EpsCols, 1):
		return fmt.Errorf("%w: epsilon is %v for the rows and %v for the columns; each must be finite and not negative", solver.ErrInput, o.EpsRows, o.EpsCols)
	case o.Model == Counts && (o.Method == Paper || o.entropic()):
		return fmt.Errorf("%w: the counts model needs the method auto and no epsilon", solver.ErrInput)
	case o.Start != nil && o.Method != Paper:
		return fmt.Errorf("%w: a starting summary needs the paper's method; auto makes its own starts", solver.ErrInput)
	case min(o.MaxRounds, o.MaxInnerRounds, o.Threads) < 0:
		return fmt.Errorf("%w: MaxRounds is %d, MaxInnerRounds is %d and Threads is %d; none may be negative",
			solver.ErrInput, o.MaxRounds, o.MaxInnerRounds, o.Threads)
	case !(o.Tol >= 0 || o.Tol == solver.UntilStable) || !(o.AbsTol >= 0):
		return fmt.Errorf("%w: Tol is %v and AbsTol is %v; neither may be negative", solver.ErrInput, o.Tol, o.AbsTol)
	}
	return nil
}

func checkClusters(axis string, clusters, items int, shares []float64) error {
	switch {
	case clusters < 1:
		return fmt.Errorf("%w: %d %s clusters were asked for; at least 1 is needed", solver.ErrInput, clusters, axis)
	case clusters > items:
		return fmt.Errorf("%w: %d %s clusters were asked for, but the matrix has only %d %[3]ss", solver.ErrInput, clusters, axis, items)
	}
	if _, err := ot.Weights("the "+axis+" shares", shares, clusters); err != nil {
		return err
	}
	if k := slices.Index(shares, 0); k >= 0 {
		return fmt.Errorf("%w: %s share %d is zero; ask for fewer clusters instead", solver.ErrInput, axis, k+1)
	}
	return nil
}

func (o Options) entropic() bool { return o.EpsRows > 0 || o.EpsCols > 0 }

func (o Options) freeShares() bool { return o.RowShares == nil && o.ColShares == nil }

// settled reports whether a round that took the value from last to now is the last.
func (o Options) settled(last, now float64) bool {
	change := math.Abs(last - now)
	return change <= max(cmp.Or(o.Tol, 1e-9), 0)*now || change < o.AbsTol
}

func (o Options) report(round int, value float64) {
	if o.Progress != nil {
		o.Progress(round, value)
	}
}
