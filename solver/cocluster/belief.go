package cocluster

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"coot/internal/kernel"
)

// In a descent a rare column joins the cluster of the few rows that use it, and
// then counts as evidence that those rows belong there. Belief propagation breaks
// that loop: a row hears what each column believes without it, and likewise in reverse.

const (
	beliefRounds = 25
	// beliefBudget bounds non-zero entries × K × M, and so both time and memory.
	beliefBudget = 1e7
)

// link is a non-zero entry.
type link struct {
	ends  [2]int // Its row and column.
	count float64
}

// beliefs holds log-odds of the clusters, each row up to a constant.
type beliefs struct {
	links []link
	total [2]*mat.Dense // A row per member.
	heard [2]*mat.Dense // A row per link: its part in the total at that end.
}

// propagate refines a fit under Counts with free shares, unless it is too large.
func (f *fit) propagate(ctx context.Context) {
	var b beliefs
	for i := range f.data.weights[rows] {
		for j, x := range f.data.x[rows].Row(i) {
			if x > 0 {
				b.links = append(b.links, link{[2]int{i, j}, x})
			}
		}
		if len(b.links)*f.clusters(rows)*f.clusters(cols) > beliefBudget {
			return
		}
	}
	for axis, z := range f.member {
		b.total[axis], b.heard[axis] = &mat.Dense{}, mat.NewDense(len(b.links), f.clusters(axis), nil)
		b.total[axis].Apply(func(_, _ int, share float64) float64 { return math.Log(max(share, 1e-30)) }, z)
	}
	for round := 0; round < beliefRounds && ctx.Err() == nil; round++ {
		b.step(f, rows)
		b.step(f, cols)
	}
	f.refit(ctx, rows)
}

// step updates the memberships along axis, and the summary.
func (b *beliefs) step(f *fit, axis int) {
	k, m := f.clusters(axis), f.clusters(1-axis)
	z, total, summary := f.member[axis], b.total[axis], mat.DenseCopyOf(f.along(axis))
	var logs mat.Dense
	logs.Apply(func(_, _ int, s float64) float64 { return math.Log(max(s, 1e-6)) }, summary)
	for c := range k {
		expected := floats.Dot(summary.RawRowView(c), f.mass[1-axis]) / f.data.variance
		for i, weight := range f.data.weights[axis] {
			total.Set(i, c, -weight*expected)
		}
	}
	without, pairs, sums := make([]float64, m), mat.NewDense(k, m, nil), mat.NewDense(k, m, nil)
	for e, link := range b.links {
		floats.SubTo(without, b.total[1-axis].RawRowView(link.ends[1-axis]), b.heard[1-axis].RawRowView(e))
		floats.AddConst(-floats.Max(without), without)
		heard := b.heard[axis].RawRowView(e)
		for c := range heard {
			pair := floats.AddScaledTo(pairs.RawRowView(c), without, link.count/f.data.variance, logs.RawRowView(c))
			heard[c] = floats.Max(pair)
			floats.AddConst(-heard[c], pair)
		}
		kernel.Exp(pairs.RawMatrix().Data, pairs.RawMatrix().Data, 0, 1)
		for c, share := range z.RawRowView(link.ends[axis]) {
			sum := floats.Sum(pairs.RawRowView(c))
			heard[c] += math.Log(sum)
			floats.AddScaled(sums.RawRowView(c), link.count*share/sum, pairs.RawRowView(c))
		}
		floats.Add(total.RawRowView(link.ends[axis]), heard)
	}
	f.summary.Apply(func(r, c int, _ float64) float64 {
		at := [2]int{r, c}
		return sums.At(at[axis], at[1-axis]) / max(f.mass[rows][r]*f.mass[cols][c], math.SmallestNonzeroFloat64)
	}, f.summary)
	z.Scale(-1, total)
	soften(z, f.sizes[axis], 1)
	total.Apply(func(_, c int, odds float64) float64 { return odds + math.Log(f.sizes[axis][c]) }, total)
	f.tally(axis)
}
