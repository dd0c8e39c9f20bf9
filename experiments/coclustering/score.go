package coclustering

import (
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"coot/datasets"
	"coot/experiments"
	"coot/internal/record"
	"coot/internal/thin"
	"coot/solver"
	"coot/solver/ot"
)

// scores compare clusters with classes along one axis.
type scores struct {
	matched float64 // The share that is wrong under the best one-to-one relabelling.
	purity  float64 // The share outside its cluster's commonest class.
	nmi     float64 // Mutual information over the mean of the two entropies.
}

// score leaves out the members whose class is unknown. size bounds both labellings.
func score(ctx context.Context, clusters, classes []int, size int) (scores, error) {
	joint := mat.NewDense(size, size, nil)
	for i, class := range classes {
		if class != datasets.Unknown {
			joint.RawRowView(clusters[i])[class]++
		}
	}
	partners, err := bestMatching(ctx, joint)
	if err != nil {
		return scores{}, err
	}
	total, matched, commonest := mat.Sum(joint), 0.0, 0.0
	for cluster, class := range partners {
		matched, commonest = matched+joint.At(cluster, class), commonest+floats.Max(joint.RawRowView(cluster))
	}
	s := scores{matched: 1 - matched/total, purity: 1 - commonest/total, nmi: 1}
	joint.Scale(1/total, joint)
	if both := stat.Entropy(thin.ColSums(joint)) + stat.Entropy(thin.ColSums(mat.DenseCopyOf(joint.T()))); both > 1e-12 {
		s.nmi = max(2*(both-stat.Entropy(joint.RawMatrix().Data))/both, 0)
	}
	return s, nil
}

// bestMatching returns the permutation that takes the most from a square matrix.
func bestMatching(ctx context.Context, gains *mat.Dense) ([]int, error) {
	var cost mat.Dense
	cost.Scale(-1, gains)
	weights := ot.Uniform(gains.RawMatrix().Rows)
	res, err := ot.Solve(ctx, weights, weights, ot.Cost{Offset: &cost}, 0)
	if err != nil {
		return nil, err
	}
	return res.Plan.Best(), nil
}

// combine is the share of entries whose row or column is wrong.
func combine(rows, cols float64) float64 { return rows + cols - rows*cols }

// cootMetrics are those that only the two COOT methods have.
var cootMetrics = []record.Metric{
	{Name: "value", Label: "COOT value", Better: record.Lower},
	{Name: "rounds", Label: "Updates of the summary"},
}

// outcome starts a cell's outcome with what the method says of itself.
func (a answer) outcome() experiments.Outcome {
	o := experiments.Outcome{Metrics: map[string]float64{}}
	if a.coot != nil {
		o.Metrics["value"], o.Metrics["rounds"] = a.coot.Value, float64(a.coot.Rounds)
		if a.coot.Status != solver.Converged {
			o.Status, o.Message = record.NotConverged, a.coot.Status.String()
		}
	}
	return o
}
