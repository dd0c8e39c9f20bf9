package cocluster

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"coot/internal/kernel"
	"coot/internal/thin"
	"coot/solver/ot"
)

// rule says what a step along one axis minimises. With free shares it needs no
// transport solver: the best plan is an argmin or a softmax of the cost, and the
// best shares are that plan's sums.
type rule struct {
	shares []float64 // Nil means free.
	eps    float64   // With fixed shares, the entropic weight.
	soft   bool      // With free shares, whether ε is the noise level or zero.
}

// step makes the plan along axis, its shares if they are free, and then the
// summary the best for the rest.
func (f *fit) step(ctx context.Context, axis int) {
	z, r := f.member[axis], f.rules[axis]
	f.costs(ctx, axis, z)
	entropy := 0.0
	switch {
	case r.shares != nil:
		entropy = f.transport(ctx, axis)
	case r.soft:
		entropy = soften(z, f.sizes[axis], 2*f.data.noise(f.loss))
	default:
		harden(z)
	}
	f.tally(axis)
	f.kl[axis] = max(f.kl[axis]-entropy, 0)
	f.refit(ctx, axis)
}

// transport turns the costs along axis into the best memberships with the fixed
// shares, and returns their summed entropy.
func (f *fit) transport(ctx context.Context, axis int) (entropy float64) {
	z, r, n := f.member[axis], f.rules[axis], len(f.data.weights[axis])
	var res ot.Result
	var err error
	if f.solvers[axis] == nil {
		f.solvers[axis], err = ot.NewSolver(ot.Uniform(n), r.shares)
	}
	if err == nil {
		// The solve is short, and finishing it leaves a whole fit to return.
		res, err = f.solvers[axis].Solve(context.WithoutCancel(ctx), ot.Cost{Offset: z}, r.eps*f.data.total/float64(n))
	}
	if z.Zero(); err != nil {
		f.err = cmp.Or(f.err, err)
		return 0
	}
	f.short[axis] = !res.Converged
	for e := range res.Plan.All() {
		share := e.Mass * float64(n)
		if whole := math.Round(share); r.eps == 0 && math.Abs(share-whole) < 1e-9 {
			share = whole
		}
		if z.Set(e.Row, e.Col, share); share > 0 {
			entropy -= share * math.Log(share)
		}
	}
	return entropy
}

// matchBySize renumbers the clusters of z so that the larger get the larger shares.
func matchBySize(z *mat.Dense, shares []float64) *mat.Dense {
	ranked := func(sizes []float64) []int {
		order := make([]int, len(sizes))
		floats.ArgsortStable(slices.Clone(sizes), order)
		return order
	}
	from := ranked(thin.ColSums(z))
	matched := mat.NewDense(z.RawMatrix().Rows, len(shares), nil)
	for rank, to := range ranked(shares) {
		matched.SetCol(to, mat.Col(nil, from[rank], z))
	}
	return matched
}

// harden turns costs into certain memberships. An empty cluster takes the member
// that it costs least to move.
func harden(z *mat.Dense) {
	n, k := z.Dims()
	labels := make([]int, n)
	for i := range labels {
		labels[i] = floats.MinIdx(z.RawRowView(i))
	}
	fillEmpty(labels, k, z.At)
	z.Zero()
	for i, label := range labels {
		z.Set(i, label, 1)
	}
}

// fillEmpty gives each empty cluster, of k, the spare member whose cost rises least.
func fillEmpty(labels []int, k int, cost func(i, cluster int) float64) {
	sizes := count(labels, k)
	for empty := slices.Index(sizes, 0); empty >= 0; empty = slices.Index(sizes, 0) {
		best, least := -1, 0.0
		for i, own := range labels {
			if rise := cost(i, empty) - cost(i, own); sizes[own] > 1 && (best < 0 || rise < least) {
				best, least = i, rise
			}
		}
		sizes[labels[best]]--
		labels[best], sizes[empty] = empty, 1
	}
}

func count(labels []int, k int) []float64 {
	sizes := make([]float64, k)
	for _, label := range labels {
		sizes[label]++
	}
	return sizes
}

// soften turns costs into memberships proportional to size·exp(−cost/temperature),
// and returns their summed entropy.
func soften(z *mat.Dense, sizes []float64, temperature float64) (entropy float64) {
	const negligible = 60 // Keeps products of memberships far from underflow.
	k, all := len(sizes), z.RawMatrix().Data
	priors, gaps := make([]float64, k), make([]float64, len(all))
	for c, size := range sizes {
		priors[c] = -temperature * math.Log(size)
	}
	for i := 0; i < len(all); i += k {
		row, least := gaps[i:i+k], math.Inf(1)
		for c, cost := range all[i : i+k] {
			if row[c] = cost + priors[c]; row[c] < least {
				least = row[c]
			}
		}
		for c := range row {
			row[c] = min((row[c]-least)/temperature, negligible)
		}
	}
	kernel.Exp(all, gaps, 0, -1)
	product := 1.0 // One logarithm serves many rows.
	for i := 0; i < len(all); i += k {
		row, sum := all[i:i+k], 0.0
		for _, share := range row {
			sum += share
		}
		if product *= sum; product > 1e200 {
			entropy, product = entropy+math.Log(product), 1
		}
		sum = 1 / sum
		for c := range row {
			row[c] *= sum
		}
	}
	return entropy + math.Log(product) + kernel.Dot(all, gaps)
}
