package hda

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"coot/internal/affinity"
	"coot/internal/prep"
	"coot/internal/stream"
	"coot/internal/thin"
	"coot/solver/ot"
)

// knn is the paper's baseline: nearest neighbours among the labelled target rows.
type knn struct {
	Normalize  string `toml:"normalize" help:"steps applied to the target, such as sqrt,zscore"`
	Neighbours int    `toml:"neighbours" min:"1" help:"labelled rows that vote; the nearest breaks a tie"`
}

func (m knn) Validate() error { return prep.CheckNames(m.Normalize) }
func (knn) seconds() float64  { return 0.01 }

func (m knn) predict(ctx context.Context, t task) (prediction, error) {
	rows := t.labelled()
	if len(rows) == 0 {
		return prediction{}, errNeedsLabels
	}
	y, err := prep.Normalize(t.y, m.Normalize)
	if err != nil {
		return prediction{}, err
	}
	return prediction{labels: neighboursVote(ctx, y, prep.Rows(y, rows), prep.Pick(t.labelsY, rows), m.Neighbours)}, nil
}

// neighboursVote gives each query the commonest label among its k nearest points.
// Of tied labels, that of the nearer point wins.
func neighboursVote(ctx context.Context, queries, points *mat.Dense, labels []int, k int) (winners []int) {
	votes := make([]int, slices.Max(labels)+1)
	for _, nearest := range prep.Nearest(ctx, queries, points, k) {
		clear(votes)
		near := prep.Pick(labels, nearest)
		for _, label := range near {
			votes[label]++
		}
		winners = append(winners, slices.MaxFunc(near, func(a, b int) int { return votes[a] - votes[b] }))
	}
	return winners
}

// targetOnly is the control for coot-auto: it groups the target as that does, but
// sees no source, and is told that the classes are of equal size.
type targetOnly struct{}

func (targetOnly) seconds() float64 { return 0.03 }

func (targetOnly) predict(ctx context.Context, t task) (prediction, error) {
	if len(t.labelled()) == 0 {
		return prediction{}, errNeedsLabels
	}
	graph := affinity.NewGraph(ctx, affinity.Features(t.y), t.classes, stream.New(t.seed))
	members := graph.Grow(ctx, thin.OneHot(t.labelsY, t.classes), t.labelsY, ot.Uniform(t.classes))
	return prediction{labels: thin.Labels(members)}, nil
}
