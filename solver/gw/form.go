package gw

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"coot/internal/kernel"
	"coot/solver/ot"
)

type block = kernel.Block[float64]

// centred is a square matrix split into its mean, its row and column means and
// the rest, so that no offset takes precision from the part that varies.
type centred struct {
	rest                   *mat.Dense
	rowMeans, colMeans     []float64 // Less the mean.
	origin, mean, variance float64   // The mean is measured from origin.
}

func centre(m *mat.Dense, weights []float64) centred {
	n, heaviest := len(weights), floats.MaxIdx(weights)
	c := centred{rest: mat.NewDense(n, n, nil), rowMeans: make([]float64, n), colMeans: make([]float64, n), origin: m.At(heaviest, heaviest)}
	origins := slices.Repeat([]float64{c.origin}, n)
	for i, weight := range weights {
		row := c.rest.RawRowView(i)
		kernel.SubMin(row, m.RawRowView(i), origins)
		c.rowMeans[i] = kernel.Dot(row, weights)
		kernel.Axpy(c.colMeans, weight, row)
	}
	c.mean = kernel.Dot(c.rowMeans, weights)
	floats.AddConst(-c.mean, c.colMeans)
	for i, weight := range weights {
		row, squares := c.rest.RawRowView(i), 0.0
		for k, x := range row {
			squares += weights[k] * ((x - c.mean) * (x - c.mean))
			row[k] = x - c.rowMeans[i] - c.colMeans[k]
		}
		c.variance += weight * squares
	}
	floats.AddConst(-c.mean, c.rowMeans)
	return c
}

// symmetric allows for the rounding that computed distances carry.
func (c centred) symmetric(transposed *mat.Dense) bool {
	var gap, size float64
	for i := range c.rowMeans {
		row := c.rest.RawRowView(i)
		for k, x := range transposed.RawRowView(i) {
			gap += (x - row[k]) * (x - row[k])
		}
		size += kernel.Dot(row, row)
	}
	return gap <= 1e-26*size
}

// form is GW as a quadratic function on the plans with marginals a and b. Up to
// terms in the row or column alone, its gradient at T is the gradient at the
// product plan plus scale·Σ leftᵀ·T·right over the pairs.
type form struct {
	a, b  []float64
	x, y  centred
	pairs [][2]*mat.Dense
	scale float64

	level, spread float64 // The squared gap between the means, and the sum of the variances.

	last                     ot.Plan // The last plan given to moveTo, if it was sparse.
	gradient                 *mat.Dense
	gathered, mixed, product block
}

func newForm(ctx context.Context, x, y *mat.Dense, a, b []float64) *form {
	f := &form{a: a, b: b, x: centre(x, a), y: centre(y, b), gradient: mat.NewDense(len(a), len(b), nil)}
	gap := (f.x.origin - f.y.origin) + (f.x.mean - f.y.mean)
	f.level, f.spread = gap*gap, f.x.variance+f.y.variance
	flipped := [2]*mat.Dense{mat.NewDense(len(a), len(a), nil), mat.NewDense(len(b), len(b), nil)}
	kernel.Transpose(ctx, kernel.View(flipped[0]), kernel.View(f.x.rest))
	kernel.Transpose(ctx, kernel.View(flipped[1]), kernel.View(f.y.rest))
	f.pairs, f.scale = [][2]*mat.Dense{{f.x.rest, f.y.rest}}, -4
	if !f.x.symmetric(flipped[0]) || !f.y.symmetric(flipped[1]) {
		f.pairs, f.scale = append(f.pairs, flipped), -2
	}
	return f
}

// varying returns GW less level at a plan with the given gradient.
func (f *form) varying(plan ot.Plan, gradient *mat.Dense) float64 {
	means := plan.Bilinear(f.x.rowMeans, f.y.rowMeans) + plan.Bilinear(f.x.colMeans, f.y.colMeans)
	return max(0, f.spread+plan.Inner(gradient)/2-means)
}

// moveTo sets f.gradient to the gradient at plan. From one sparse plan to the
// next, only the entries that changed are multiplied.
func (f *form) moveTo(ctx context.Context, plan ot.Plan) {
	last := f.last
	if f.last = (ot.Plan{}); plan.IsSparse() {
		f.last = plan.Clone()
		if !last.IsZero() {
			if change := combine(1, plan, -1, last); change.Stored() < 2*plan.Stored() {
				f.add(ctx, change)
				return
			}
		}
	}
	for i := range f.a {
		row := f.gradient.RawRowView(i)
		clear(row)
		kernel.Axpy(row, -2*f.x.rowMeans[i], f.y.rowMeans)
		kernel.Axpy(row, -2*f.x.colMeans[i], f.y.colMeans)
	}
	if !plan.IsProduct() {
		f.add(ctx, plan)
	}
}

// add adds the linear part of the gradient at t, which may have negative entries.
func (f *form) add(ctx context.Context, t ot.Plan) {
	if t.Stored() == 0 {
		return
	}
	f.product.Reshape(len(f.a), len(f.b))
	for _, pair := range f.pairs {
		var left, right *mat.Dense
		if len(f.a) <= len(f.b) {
			left, right = f.factors(ctx, t, pair[0], pair[1])
		} else {
			right, left = f.factors(ctx, t.Transpose(), pair[1], pair[0])
		}
		kernel.MulInto(ctx, kernel.Wrap(f.product), left.T(), right)
		kernel.Axpy(f.gradient.RawMatrix().Data, f.scale, f.product.Data)
	}
}

// factors returns u and v with uᵀ·v = leftᵀ·t·right, leaving out t's empty rows.
func (f *form) factors(ctx context.Context, t ot.Plan, left, right *mat.Dense) (u, v *mat.Dense) {
	n, m := t.Dims()
	u = left
	if t.IsSparse() {
		f.gathered.Reshape(n, n)
		entries, used, previous := t.Entries(), 0, -1
		for k, e := range entries {
			if e.Row != previous {
				copy(f.gathered.Row(used), left.RawRowView(e.Row))
				used, previous = used+1, e.Row
			}
			entries[k].Row = used - 1
		}
		u, t, n = kernel.Wrap(f.gathered.Slice(0, used)), ot.NewSparse(used, m, entries), used
	}
	f.mixed.Reshape(n, m)
	t.MulInto(ctx, kernel.Wrap(f.mixed), right)
	return u, kernel.Wrap(f.mixed)
}

// combine returns s·p + t·q for a sparse q. It is sparse if p is.
func combine(s float64, p ot.Plan, t float64, q ot.Plan) ot.Plan {
	if !p.IsSparse() {
		sum := p.Dense()
		floats.Scale(s, sum.RawMatrix().Data)
		for e := range q.All() {
			sum.RawRowView(e.Row)[e.Col] += t * e.Mass
		}
		return ot.NewDense(sum)
	}
	var entries []ot.Entry
	for e := range p.All() {
		if e.Mass = float64(s*e.Mass) + float64(t*q.At(e.Row, e.Col)); e.Mass != 0 {
			entries = append(entries, e)
		}
	}
	for e := range q.All() {
		if p.At(e.Row, e.Col) == 0 {
			entries = append(entries, ot.Entry{Row: e.Row, Col: e.Col, Mass: t * e.Mass})
		}
	}
	n, m := p.Dims()
	return ot.NewSparse(n, m, entries)
}
