package cocluster

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"coot/internal/kmeans"
	"coot/internal/prep"
	"coot/internal/thin"
)

// lloydRounds is few, since a descent follows.
const lloydRounds = 8

// group returns the memberships of one short k-means run, or nil if ctx has ended.
func group(ctx context.Context, points *mat.Dense, k int, rng *rand.Rand) *mat.Dense {
	res, err := kmeans.Cluster(ctx, points, k, rng, kmeans.Options{Restarts: 1, MaxRounds: lloydRounds})
	if err != nil {
		return nil
	}
	return thin.OneHot(res.Labels, k)
}

// profiles returns points for the members along axis whose distances reflect the
// loss while the other plan stays fixed.
func (f *fit) profiles(ctx context.Context, axis int) *mat.Dense {
	points := mat.DenseCopyOf(f.summed(ctx, axis))
	if f.data.model == Counts {
		return prep.UnitRows(prep.SignedSqrt(points))
	}
	points.Apply(func(_, l int, sum float64) float64 { return sum / math.Sqrt(max(f.mass[1-axis][l], 1)) }, points)
	return points
}

// merger returns the two clusters along axis that it costs least to join.
func (f *fit) merger(axis int) (keep, free int) {
	summary, mass, least := f.along(axis), f.mass[axis], math.Inf(1)
	loss := func(mass, s float64) float64 {
		own, cross := f.data.terms(s)
		return mass * (own - s*cross)
	}
	for a := range mass {
		for b := range a {
			rise, both := 0.0, mass[a]+mass[b]
			for l, width := range f.mass[1-axis] {
				if sa, sb := summary.At(a, l), summary.At(b, l); both > 0 {
					rise += width * (loss(both, (mass[a]*sa+mass[b]*sb)/both) - loss(mass[a], sa) - loss(mass[b], sb))
				}
			}
			if rise < least {
				keep, free, least = b, a, rise
			}
		}
	}
	return keep, free
}

// mergeAndSplit joins the two closest clusters along axis, and spends the one set
// free on the best cut of a cluster's points in two. It takes the cut of the
// given rank, so that repeated calls try different ones.
func (f *fit) mergeAndSplit(ctx context.Context, axis int, points *mat.Dense, rank int, rng *rand.Rand) *mat.Dense {
	z := mat.DenseCopyOf(f.member[axis])
	keep, free := f.merger(axis)
	members := make([][]int, f.clusters(axis))
	for i := range z.RawMatrix().Rows {
		row := z.RawRowView(i)
		row[free], row[keep] = 0, row[keep]+row[free]
		label := floats.MaxIdx(row)
		members[label] = append(members[label], i)
	}
	type cut struct {
		gain    float64
		leaving []int
	}
	var cuts []cut
	for _, list := range members {
		if len(list) > 1 {
			gain, leaving := bisect(ctx, points, list, rng)
			cuts = append(cuts, cut{gain, leaving})
		}
	}
	slices.SortStableFunc(cuts, func(a, b cut) int { return cmp.Compare(b.gain, a.gain) })
	for _, i := range cuts[rank%len(cuts)].leaving {
		clear(z.RawRowView(i))
		z.Set(i, free, 1)
	}
	return z
}

// bisect cuts the listed points in two, and returns the fall in their squared
// distances from their means and the members of one half.
func bisect(ctx context.Context, points *mat.Dense, list []int, rng *rand.Rand) (gain float64, half []int) {
	own := mat.NewDense(len(list), points.RawMatrix().Cols, nil)
	for t, i := range list {
		own.SetRow(t, points.RawRowView(i))
	}
	res, err := kmeans.Cluster(ctx, own, 2, rng, kmeans.Options{Restarts: 1, MaxRounds: lloydRounds})
	if err != nil {
		return 0, nil // Only the end of ctx, which the search notices.
	}
	for t, label := range res.Labels {
		if label == 1 {
			half = append(half, list[t])
		}
	}
	gap := floats.Distance(res.Centroids.RawRowView(0), res.Centroids.RawRowView(1), 2)
	return gap * gap * float64(len(half)) * float64(len(list)-len(half)) / float64(len(list)), half
}
