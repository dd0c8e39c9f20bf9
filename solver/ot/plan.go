package ot

import (
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"coot/internal/kernel"
)

// Entry is the mass that a plan moves from a row to a column.
type Entry struct {
	Row, Col int
	Mass     float64
}

// Plan is a coupling, stored as a list of entries, as a dense matrix, or as the
// product of its marginals. It is a read-only mat.Matrix. The zero Plan is empty.
type Plan struct {
	rows, cols int
	entries    []Entry // In order of row, then column, unless flipped.
	dense      *mat.Dense
	a, b       []float64
	flipped    bool // The storage above describes the transpose.
}

// NewSparse returns the plan with the given distinct entries, which it sorts and keeps.
func NewSparse(rows, cols int, entries []Entry) Plan {
	slices.SortFunc(entries, compareEntries)
	return Plan{rows: rows, cols: cols, entries: entries}
}

// NewDense returns the plan stored in m, which it keeps.
func NewDense(m *mat.Dense) Plan {
	rows, cols := m.Dims()
	return Plan{rows: rows, cols: cols, dense: m}
}

// Product returns the plan abᵀ without forming it. a and b each sum to one.
func Product(a, b []float64) Plan { return Plan{rows: len(a), cols: len(b), a: a, b: b} }

// Permutation returns the plan that sends mass 1/n from each row i to column to[i].
func Permutation(to []int) Plan {
	entries := make([]Entry, len(to))
	for i, j := range to {
		entries[i] = Entry{i, j, 1 / float64(len(to))}
	}
	return Plan{rows: len(to), cols: len(to), entries: entries}
}

func compareEntries(x, y Entry) int {
	if x.Row != y.Row {
		return x.Row - y.Row
	}
	return x.Col - y.Col
}

// IsZero reports whether p is the zero Plan.
func (p Plan) IsZero() bool { return p.rows == 0 }

// IsProduct reports whether p came from Product.
func (p Plan) IsProduct() bool { return p.a != nil }

// IsSparse reports whether p is stored as a list of entries.
func (p Plan) IsSparse() bool { return p.dense == nil && p.a == nil }

// Stored is the number of entries that All visits at most.
func (p Plan) Stored() int {
	if p.IsSparse() {
		return len(p.entries)
	}
	return p.rows * p.cols
}

// Dims returns the plan's shape.
func (p Plan) Dims() (rows, cols int) {
	if p.flipped {
		return p.cols, p.rows
	}
	return p.rows, p.cols
}

// At returns the mass moved from row i to column j.
func (p Plan) At(i, j int) float64 {
	if p.flipped {
		i, j = j, i
	}
	switch {
	case p.dense != nil:
		return p.dense.At(i, j)
	case p.a != nil:
		return p.a[i] * p.b[j]
	}
	if k, found := slices.BinarySearchFunc(p.entries, Entry{Row: i, Col: j}, compareEntries); found {
		return p.entries[k].Mass
	}
	return 0
}

// T is Transpose for the mat.Matrix interface.
func (p Plan) T() mat.Matrix { return p.Transpose() }

// Transpose returns the reverse plan, sharing p's storage.
func (p Plan) Transpose() Plan {
	p.flipped = !p.flipped
	return p
}

// All visits the non-zero entries in storage order.
func (p Plan) All() iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		visit := func(e Entry) bool {
			if p.flipped {
				e.Row, e.Col = e.Col, e.Row
			}
			return e.Mass == 0 || yield(e)
		}
		for _, e := range p.entries {
			if !visit(e) {
				return
			}
		}
		for i := 0; i < p.rows && !p.IsSparse(); i++ {
			row, scale := p.b, 1.0
			if p.dense != nil {
				row = p.dense.RawRowView(i)
			} else {
				scale = p.a[i]
			}
			for j, mass := range row {
				if !visit(Entry{i, j, scale * mass}) {
					return
				}
			}
		}
	}
}

// Entries returns the non-zero entries in order of row, then column.
func (p Plan) Entries() []Entry {
	entries := slices.AppendSeq(make([]Entry, 0, len(p.entries)), p.All())
	if p.flipped {
		slices.SortFunc(entries, compareEntries)
	}
	return entries
}

// Dense returns a new matrix holding the plan.
func (p Plan) Dense() *mat.Dense {
	rows, cols := p.Dims()
	data := make([]float64, rows*cols)
	for e := range p.All() {
		data[e.Row*cols+e.Col] = e.Mass
	}
	return mat.NewDense(rows, cols, data)
}

// Clone returns a plan that shares no memory with a Solver.
func (p Plan) Clone() Plan {
	p.entries = slices.Clone(p.entries)
	if p.dense != nil {
		dense := kernel.NewDense(p.rows, p.cols)
		dense.Copy(p.dense)
		p.dense = dense
	}
	return p
}

// Marginals returns the mass of each row and of each column.
func (p Plan) Marginals() (rows, cols []float64) {
	rows, cols = make([]float64, p.rows), make([]float64, p.cols)
	switch {
	case p.dense != nil:
		for i := range rows {
			rows[i] = floats.Sum(p.dense.RawRowView(i))
			kernel.Axpy(cols, 1, p.dense.RawRowView(i))
		}
	case p.a != nil:
		copy(rows, p.a)
		copy(cols, p.b)
	}
	for _, e := range p.entries {
		rows[e.Row] += e.Mass
		cols[e.Col] += e.Mass
	}
	if p.flipped {
		return cols, rows
	}
	return rows, cols
}

// MarginalError is the larger of the L1 distances from p's marginals to a and b.
func (p Plan) MarginalError(a, b []float64) float64 {
	rows, cols := p.Marginals()
	return max(floats.Distance(rows, a, 1), floats.Distance(cols, b, 1))
}

// Best returns the column to which each row sends most mass: the first of any
// tie, or -1 for an empty row.
func (p Plan) Best() []int {
	rows, _ := p.Dims()
	best, most := slices.Repeat([]int{-1}, rows), make([]float64, rows)
	for e := range p.All() {
		if e.Mass > most[e.Row] {
			best[e.Row], most[e.Row] = e.Col, e.Mass
		}
	}
	return best
}

// Inner returns Σ m[i,j]·p[i,j] over p's non-zero entries, so m may be
// infinite elsewhere.
func (p Plan) Inner(m *mat.Dense) (sum float64) {
	view := kernel.View(m)
	for e := range p.All() {
		sum += e.Mass * view.Data[e.Row*view.Stride+e.Col]
	}
	return sum
}

// Bilinear returns xᵀ·p·y.
func (p Plan) Bilinear(x, y []float64) (sum float64) {
	if p.flipped {
		x, y = y, x
	}
	if p.a != nil {
		return kernel.Dot(p.a, x) * kernel.Dot(p.b, y)
	}
	for i := 0; i < p.rows && p.dense != nil; i++ {
		sum += x[i] * kernel.Dot(p.dense.RawRowView(i), y)
	}
	for _, e := range p.entries {
		sum += e.Mass * x[e.Row] * y[e.Col]
	}
	return sum
}

// KL returns Σ p·ln(p/q) − p + q for q = abᵀ.
func (p Plan) KL(a, b []float64) float64 {
	if p.IsProduct() {
		rows, cols := p.Marginals()
		if slices.Equal(rows, a) && slices.Equal(cols, b) {
			return 0
		}
	}
	sum := floats.Sum(a) * floats.Sum(b)
	for e := range p.All() {
		sum += e.Mass * (math.Log(e.Mass/a[e.Row]/b[e.Col]) - 1)
	}
	return max(sum, 0)
}

// Same reports whether two plans are stored alike and equal, without ever
// expanding a sparse one.
func (p Plan) Same(q Plan) bool {
	if p.IsSparse() && q.IsSparse() && p.flipped == q.flipped {
		return slices.Equal(p.entries, q.entries)
	}
	return p.Stored() == q.Stored() && p.Distance(q) == 0
}

// Distance returns the L1 distance between two plans of one shape.
func (p Plan) Distance(q Plan) (sum float64) {
	if p.dense != nil && q.dense != nil && p.flipped == q.flipped {
		for i := range p.rows {
			sum += floats.Distance(p.dense.RawRowView(i), q.dense.RawRowView(i), 1)
		}
		return sum
	}
	for e := range p.All() {
		sum += math.Abs(e.Mass - q.At(e.Row, e.Col))
	}
	for e := range q.All() {
		if p.At(e.Row, e.Col) == 0 {
			sum += e.Mass
		}
	}
	return sum
}
