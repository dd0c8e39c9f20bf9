package cocluster

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"coot/internal/kernel"
	"coot/internal/thin"
	"coot/solver/ot"
)

// fit is a pair of plans with the summary that is best for them. A plan is held
// as memberships: each row of it scaled to sum to one.
type fit struct {
	data    *data
	member  [2]*mat.Dense // n×K and d×M.
	sizes   [2][]float64  // The members of each cluster.
	mass    [2][]float64  // Their weight.
	kl      [2]float64    // Of the memberships from the shares, summed over the members.
	rules   [2]rule
	solvers [2]*ot.Solver // For the axes whose shares are fixed.

	sums    [2]*mat.Dense // n×M and d×K: X summed by the other axis's clusters.
	fresh   [2]bool       // Whether sums is up to date.
	summary *mat.Dense
	loss    float64

	rounds  int
	settled bool    // The last descent met its tolerance.
	short   [2]bool // The last entropic solve missed its tolerance.
	err     error   // The first from a transport solver.
}

// newFit starts from the given memberships, which it keeps. Fixed shares are met
// only after a step on their axis.
func newFit(ctx context.Context, d *data, member [2]*mat.Dense, rules [2]rule) *fit {
	for axis, r := range rules {
		if r.shares != nil {
			member[axis] = matchBySize(member[axis], r.shares)
		}
	}
	f := &fit{data: d, member: member, rules: rules}
	n, k := member[rows].Dims()
	e, m := member[cols].Dims()
	f.sums, f.summary = [2]*mat.Dense{mat.NewDense(n, m, nil), mat.NewDense(e, k, nil)}, mat.NewDense(k, m, nil)
	f.tally(cols)
	f.tally(rows)
	f.refit(ctx, rows)
	return f
}

// with returns a new fit that has the given memberships along axis.
func (f *fit) with(ctx context.Context, axis int, z *mat.Dense) *fit {
	var member [2]*mat.Dense
	member[axis], member[1-axis] = z, mat.DenseCopyOf(f.member[1-axis])
	g := newFit(ctx, f.data, member, f.rules)
	g.kl[1-axis] = f.kl[1-axis]
	return g
}

func (f *fit) clusters(axis int) int { return len(f.sizes[axis]) }

// won counts the members whose likeliest cluster each one is.
func (f *fit) won(axis int) []float64 { return count(thin.Labels(f.member[axis]), f.clusters(axis)) }

// ample reports whether an axis has enough members to tell its clusters from noise.
func (f *fit) ample(axis int) bool {
	const perCluster = 10
	return len(f.data.weights[axis]) >= perCluster*f.clusters(axis)
}

// score is the entropic objective at the noise level, in nats. Only soft plans
// count their entropy.
func (f *fit) score() float64 {
	score := f.data.surprise(f.loss)
	for axis, kl := range f.kl {
		if f.rules[axis].soft {
			score += kl
		}
	}
	return score
}

// value is the objective, with each rule's ε.
func (f *fit) value() float64 {
	value := f.loss / f.data.total
	for axis, r := range f.rules {
		value += r.eps * f.kl[axis] / float64(len(f.data.weights[axis]))
	}
	return value
}

// tally records new memberships along axis. It sets kl as if they were certain.
func (f *fit) tally(axis int) {
	z := f.member[axis]
	f.sizes[axis] = thin.ColSums(z)
	f.mass[axis] = f.sizes[axis]
	if f.data.model == Counts {
		f.mass[axis] = make([]float64, f.clusters(axis))
		for i, weight := range f.data.weights[axis] {
			for k, share := range z.RawRowView(i) {
				f.mass[axis][k] += weight * share
			}
		}
	}
	f.kl[axis], f.fresh[1-axis] = 0, false
	for _, size := range f.sizes[axis] {
		if size > 0 {
			f.kl[axis] -= size * math.Log(size/float64(z.RawMatrix().Rows))
		}
	}
}

// summed returns X summed by the clusters of the other axis. It is the only
// place where a step reads X.
func (f *fit) summed(ctx context.Context, axis int) *mat.Dense {
	if !f.fresh[axis] {
		f.data.x[axis].MulInto(ctx, f.sums[axis], f.member[1-axis])
		f.fresh[axis] = true
	}
	return f.sums[axis]
}

// refit sets the summary to the block means, using the sums along axis.
func (f *fit) refit(ctx context.Context, axis int) {
	if sums := f.summed(ctx, axis); axis == rows {
		kernel.MulInto(ctx, f.summary, f.member[rows].T(), sums)
	} else {
		kernel.MulInto(ctx, f.summary, sums.T(), f.member[cols])
	}
	f.loss = f.data.own
	for k, height := range f.mass[rows] {
		row := f.summary.RawRowView(k)
		for l, sum := range row {
			if row[l] = 0; height*f.mass[cols][l] > 0 {
				row[l] = sum / (height * f.mass[cols][l])
			}
			own, cross := f.data.terms(row[l])
			f.loss += height*f.mass[cols][l]*own - sum*cross
		}
	}
	if f.loss < roundingShare*math.Abs(f.data.own) {
		f.loss = 0
	}
}

// along returns the summary with the clusters of axis as its rows.
func (f *fit) along(axis int) mat.Matrix {
	if axis == cols {
		return f.summary.T()
	}
	return f.summary
}

// costs sets dst[i,k] to the loss of member i in cluster k, up to a term in i.
func (f *fit) costs(ctx context.Context, axis int, dst *mat.Dense) {
	summary := f.along(axis)
	owns, crosses := make([]float64, f.clusters(axis)), mat.NewDense(f.clusters(1-axis), f.clusters(axis), nil)
	for k := range owns {
		for l, mass := range f.mass[1-axis] {
			own, cross := f.data.terms(summary.At(k, l))
			owns[k] += mass * own
			crosses.Set(l, k, -cross)
		}
	}
	kernel.MulInto(ctx, dst, f.summed(ctx, axis), crosses)
	for i, weight := range f.data.weights[axis] {
		row := dst.RawRowView(i)
		for k, own := range owns {
			row[k] += weight * own
		}
	}
}

// round steps along both axes.
func (f *fit) round(ctx context.Context) {
	f.step(ctx, rows)
	f.step(ctx, cols)
	f.rounds++
}

// descend takes rounds, at least one, until one changes the score by less than tol.
func (f *fit) descend(ctx context.Context, maxRounds int, tol float64) *fit {
	for range maxRounds {
		before := f.score()
		f.round(ctx)
		if f.settled = math.Abs(before-f.score()) < tol; f.settled || cmp.Or(f.err, ctx.Err()) != nil {
			break
		}
	}
	return f
}
