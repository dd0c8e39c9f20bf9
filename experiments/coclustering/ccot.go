package coclustering

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"coot/internal/kernel"
	"coot/internal/prep"
	"coot/internal/thin"
	"coot/solver/gw"
	"coot/solver/ot"
)

// The two methods of Laclau et al. (2017) read clusters off the steps in a sorted
// Sinkhorn scaling vector.

// sinkhornTol is far below the gaps between steps.
const sinkhornTol = 1e-6

// logScalings returns, up to a constant each, the logarithms of the vectors u and
// v for which plan = diag(u)·exp(−cost/eps)·diag(v).
func logScalings(plan ot.Plan, cost *mat.Dense, eps float64) (u, v []float64, err error) {
	n, m := cost.Dims()
	u, v = make([]float64, n), make([]float64, m)
	for i := range u {
		u[i] = math.Log(plan.At(i, 0)) + cost.At(i, 0)/eps
	}
	for j := range v {
		v[j] = math.Log(plan.At(0, j)) + cost.At(0, j)/eps
	}
	if math.IsInf(floats.Sum(u)+floats.Sum(v), 0) {
		return nil, nil, errors.New("eps is so small that the scaling vectors underflow")
	}
	return u, v, nil
}

// cutAtJumps sorts the values and starts a new cluster at each of the k−1 widest gaps.
func cutAtJumps(values []float64, k int) []int {
	n := len(values)
	sorted, order, byGap := slices.Clone(values), make([]int, n), make([]int, n-1)
	floats.ArgsortStable(sorted, order)
	floats.ArgsortStable(floats.SubTo(make([]float64, n-1), sorted[:n-1], sorted[1:]), byGap)
	labels := make([]int, n)
	for _, gap := range byGap[:min(k, n)-1] {
		for _, i := range order[gap+1:] {
			labels[i]++
		}
	}
	return labels
}

func distances(ctx context.Context, a, b mat.Matrix) (d *mat.Dense, mean float64) {
	d = prep.SquaredDistances(ctx, a, b)
	entries := d.RawMatrix().Data
	for i, square := range entries {
		entries[i] = math.Sqrt(square)
	}
	return d, max(floats.Sum(entries)/float64(len(entries)), tiny)
}

// ccot transports the rows of square submatrices to their columns, and votes.
type ccot struct {
	Samples int     `toml:"samples" min:"1" help:"square submatrices that vote"`
	Eps     float64 `toml:"eps" above:"0" help:"entropic weight, as a share of the mean distance"`
}

func (b ccot) seconds() float64 { return 0.004 * float64(b.Samples) }

func (b ccot) fit(ctx context.Context, t task) (answer, error) {
	n, d := t.x.Dims()
	if n < d {
		flipped, err := b.fit(ctx, task{x: mat.DenseCopyOf(t.x.T()), k: t.m, m: t.k, rng: t.rng})
		return answer{rows: flipped.cols, cols: flipped.rows}, err
	}
	sinkhorn, err := ot.NewSolver(ot.Uniform(d), ot.Uniform(d))
	if err != nil {
		return answer{}, err
	}
	sinkhorn.Tol = sinkhornTol
	votes, square := memberships{mat.NewDense(n, t.k, nil), mat.NewDense(d, t.m, nil)}, mat.NewDense(d, d, nil)
	var queue []int // Working through whole shuffles gives every row a vote.
	for range max(b.Samples, (n+d-1)/d) {
		if len(queue) < d {
			queue = append(queue, t.rng.Perm(n)...)
		}
		for place, i := range queue[:d] {
			square.SetRow(place, t.x.RawRowView(i))
		}
		cost, mean := distances(ctx, square, square.T())
		res, err := sinkhorn.Solve(ctx, ot.Cost{Offset: cost}, b.Eps*mean)
		if err != nil {
			return answer{}, err
		}
		u, v, err := logScalings(res.Plan, cost, b.Eps*mean)
		if err == nil {
			err = errors.Join(vote(ctx, votes[0], queue[:d], cutAtJumps(u, t.k)), vote(ctx, votes[1], indices(d), cutAtJumps(v, t.m)))
		}
		if err != nil {
			return answer{}, err
		}
		queue = queue[d:]
	}
	return answer{rows: thin.Labels(votes[0]), cols: thin.Labels(votes[1])}, nil
}

func indices(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

// vote adds the members' labels to the tally, renamed to agree best with it.
func vote(ctx context.Context, tally *mat.Dense, members, labels []int) error {
	_, k := tally.Dims()
	agreement := mat.NewDense(k, k, nil)
	for place, i := range members {
		floats.Add(agreement.RawRowView(labels[place]), tally.RawRowView(i))
	}
	for label := range k {
		// With no votes in common yet, the order of the steps decides.
		agreement.Set(label, label, agreement.At(label, label)+0.5)
	}
	names, err := bestMatching(ctx, agreement)
	if err != nil {
		return err
	}
	for place, i := range members {
		tally.RawRowView(i)[names[labels[place]]]++
	}
	return nil
}

// ccotGW couples a kernel of the rows and one of the columns to their entropic
// Gromov-Wasserstein barycentre.
type ccotGW struct {
	Eps    float64 `toml:"eps" above:"0" help:"entropic weight"`
	Rounds int     `toml:"max_rounds" min:"1" help:"updates of the barycentre"`
}

func (ccotGW) seconds() float64 { return 0.4 }

func (b ccotGW) fit(ctx context.Context, t task) (answer, error) {
	kernels := [2]*mat.Dense{gaussianKernel(ctx, t.x), gaussianKernel(ctx, mat.DenseCopyOf(t.x.T()))}
	n, _ := t.x.Dims()
	centre := kernels[0]
	var labels [2][]int
	for range b.Rounds {
		next := mat.NewDense(n, n, nil)
		for axis, clusters := range [2]int{t.k, t.m} {
			res, err := gw.Solve(ctx, gw.Problem{X: centre, Y: kernels[axis], Eps: b.Eps}, gw.Options{Starts: 1, Tol: sinkhornTol, InnerTol: sinkhornTol})
			if err != nil {
				return answer{}, err
			}
			carried := res.Plan.Mul(ctx, kernels[axis])
			// One row of the cost fixes v. Sinkhorn's cost is taken to be the cross term of
			// the gradient: the term in the column alone cancels the step between two clusters.
			cost := kernel.Mul(ctx, centre.Slice(0, 1, 0, n), carried)
			cost.Scale(-4, cost)
			_, v, err := logScalings(res.Plan, cost, b.Eps)
			if err != nil {
				return answer{}, err
			}
			labels[axis] = cutAtJumps(v, clusters)
			kernel.Axpy(next.RawMatrix().Data, float64(n*n)/2, kernel.Mul(ctx, carried, res.Plan.Dense().T()).RawMatrix().Data)
		}
		if mat.EqualApprox(next, centre, sinkhornTol) {
			break
		}
		centre = next
	}
	return answer{rows: labels[0], cols: labels[1]}, nil
}

// gaussianKernel compares the rows of x, with their mean distance as bandwidth.
func gaussianKernel(ctx context.Context, x *mat.Dense) *mat.Dense {
	k, width := distances(ctx, x, x)
	entries := k.RawMatrix().Data
	floats.Mul(entries, entries)
	kernel.Exp(entries, entries, 0, -0.5/(width*width))
	return k
}
