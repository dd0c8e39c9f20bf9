package cocluster

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"coot/internal/kmeans"
	"coot/internal/stream"
	"coot/solver"
)

// fitAuto takes the shares and the first summary from k-means on each axis.
func fitAuto(ctx context.Context, problem solver.Problem, opt Options) (Result, error) {
	problem, err := problem.Checked()
	if err != nil {
		return Result{}, err
	}
	rng := stream.New(opt.Seed, "starts")
	rows, err := kmeans.Cluster(ctx, problem.X, opt.K, rng, kmeans.Options{})
	if err != nil {
		return Result{}, err
	}
	cols, err := kmeans.Cluster(ctx, rows.Centroids.T(), opt.M, rng, kmeans.Options{})
	if err != nil {
		return Result{}, err
	}
	count := func(given []float64, labels []int, k int) []float64 {
		if given != nil {
			return given
		}
		sizes := make([]float64, k)
		for _, label := range labels {
			sizes[label]++
		}
		return sizes
	}
	problem.RowWeightsY, problem.ColWeightsY = count(opt.RowShares, rows.Labels, opt.K), count(opt.ColShares, cols.Labels, opt.M)
	if opt.Start == nil {
		problem.Y = mat.DenseCopyOf(cols.Centroids.T())
	}
	return fitPaper(ctx, problem, opt)
}
