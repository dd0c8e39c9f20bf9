// Package coclustering holds the co-clustering experiments: COOT and eight
// baselines, on generated block models and on real tables.
package coclustering

import (
	"context"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"coot/solver"
	"coot/solver/cocluster"
)

// task is all that a method may know. It holds no labels.
type task struct {
	x    *mat.Dense
	k, m int
	rng  *rand.Rand
	// rowsOnly says that no one will read the column labels.
	rowsOnly bool
}

type answer struct {
	rows, cols []int
	coot       *cocluster.Result // Nil for a baseline.
}

type method interface {
	fit(ctx context.Context, t task) (answer, error)
	// seconds guesses the CPU time on a dense 400×300 matrix.
	seconds() float64
}

func methods() map[string]method {
	return map[string]method{
		"coot":      paperCOOT{Rounds: 20, InnerRounds: 100},
		"coot-auto": autoCOOT{Model: "detect"},
		"kmeans":    kMeans{Starts: 10},
		"nmf":       nmf{Starts: 4, Rounds: 200},
		"dkm":       doubleKMeans{Starts: 10},
		"trinmf":    triNMF{Starts: 4, Rounds: 200},
		"glbm":      latentBlocks{Starts: 10},
		"itcc":      itcc{Starts: 10},
		"ccot":      ccot{Samples: 200, Eps: 0.02},
		"ccot-gw":   ccotGW{Eps: 1, Rounds: 10},
	}
}

type paperCOOT struct {
	Eps         float64 `toml:"eps" min:"0" help:"entropic weight of both plans; 0 is exact"`
	Rounds      int     `toml:"max_rounds" min:"1" help:"updates of the summary"`
	InnerRounds int     `toml:"max_inner_rounds" min:"1" help:"rounds of each descent"`
}

func (paperCOOT) seconds() float64 { return 0.03 }

func (c paperCOOT) fit(ctx context.Context, t task) (answer, error) {
	return t.solve(ctx, cocluster.Options{Method: cocluster.Paper, EpsRows: c.Eps, EpsCols: c.Eps,
		MaxRounds: c.Rounds, MaxInnerRounds: c.InnerRounds, Tol: solver.UntilStable, AbsTol: 1e-7})
}

type autoCOOT struct {
	Model string `toml:"model" oneof:"detect,levels,counts" help:"what the members of a cluster share"`
}

func (autoCOOT) seconds() float64 { return 0.03 }

func (c autoCOOT) fit(ctx context.Context, t task) (answer, error) {
	model, err := cocluster.ParseModel(c.Model)
	if err != nil {
		return answer{}, err
	}
	return t.solve(ctx, cocluster.Options{Model: model})
}

func (t task) solve(ctx context.Context, opt cocluster.Options) (answer, error) {
	opt.K, opt.M, opt.Seed = t.k, t.m, t.rng.Uint64()
	res, err := cocluster.Fit(ctx, t.x, opt)
	return answer{res.RowLabels, res.ColLabels, &res}, err
}
