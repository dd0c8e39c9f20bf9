// Package cocluster groups the rows and the columns of a matrix at once, by
// finding the small summary S that is nearest to it in COOT's sense:
//
//	minimise Σ (X[i,j] − S[k,l])²·P[i,k]·Q[j,l] + εr·KL(P|a·rᵀ) + εc·KL(Q|v·cᵀ)
//
// over S and the plans P and Q. The rows and columns of X weigh the same (a, v);
// those of S weigh their clusters' shares (r, c). For sparse counts, see Counts.
package cocluster

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"coot/internal/threads"
	"coot/solver"
	"coot/solver/ot"
)

// Result is a co-clustering.
type Result struct {
	RowLabels, ColLabels []int      // The cluster, from zero, to which each sends most mass.
	Summary              *mat.Dense // K×M: the mean of each block under the plans.
	Rows, Cols           ot.Plan    // n×K and d×M.
	RowShares, ColShares []float64  // The share of the rows, or columns, in each cluster.
	Value                float64    // The objective at these plans and this summary.
	Rounds               int        // Updates of the summary.
	InnerRounds          int        // Updates of both plans, over all rounds and starts.
	Status               solver.Status
	Model                Model // Levels or Counts.
}

// Fit co-clusters x into opt.K groups of rows and opt.M groups of columns. Errors
// about x or opt wrap solver.ErrInput.
//
// If ctx ends first, Fit returns its error together with the best result so far,
// marked Cancelled; Summary is nil if there is none yet.
func Fit(ctx context.Context, x mat.Matrix, opt Options) (Result, error) {
	if opt.Threads > 0 {
		ctx = threads.WithBudget(ctx, opt.Threads)
	}
	problem, err := opt.problem(x)
	if err != nil {
		return Result{}, err
	}
	if opt.Method == Paper {
		return fitPaper(ctx, problem, opt)
	}
	return fitAuto(ctx, problem, opt)
}
