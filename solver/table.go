package solver

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"coot/internal/kernel"
	"coot/internal/prep"
	"coot/solver/ot"
)

type block = kernel.Block[float64]

// table is X or Y prepared for a loss, held once for each axis: by rows for the
// samples and transposed for the features.
//
// A factorised loss is f(x) + g(y) − h(x)·k(y). Only the last term depends on
// the plans, and it splits into a part from the doubly centred entries and one
// from each axis's means. Keeping them apart means that no offset, however
// large, takes precision from the rest. Other losses keep the entries as they are.
type table struct {
	views        [2]view
	origin, mean float64 // Their sum is the mean of the entries, except for Y under KL.
	typical      float64 // Under KL, the mean of X or the geometric mean of Y.
	own          float64 // The mean loss between the entries and their mean or typical value.
}

type view struct {
	weights []float64
	entries *mat.Dense
	means   []float64  // Of each row, less the table's mean.
	factor  *mat.Dense // The entries, with the means as one more column.

	*buffers
}

// buffers is a view's memory, which outlives it; see Descent.Close.
type buffers struct {
	storage block // Behind factor.
	carried block // The transpose of factor, moved along the other axis's plan.
	carrier ot.Carrier
}

func (t *table) load(ctx context.Context, m *mat.Dense, rowWeights, colWeights []float64, loss Loss, isX bool) {
	n, d := m.Dims()
	rows, cols := &t.views[Samples], &t.views[Features]
	rows.reshape(rowWeights, d)
	cols.reshape(colWeights, n)
	out := kernel.View(rows.entries)
	switch {
	case !loss.factorises():
		rows.entries.Copy(m)
	case loss == KL:
		t.loadKL(ctx, out, kernel.View(m), isX)
	case isX:
		t.own = t.centre(ctx, out, kernel.View(m), 2)
	default:
		t.own = t.centre(ctx, out, kernel.View(m), 1)
	}
	kernel.Transpose(ctx, kernel.View(cols.entries), out)
	rows.factor.SetCol(d, rows.means)
	cols.factor.SetCol(n, cols.means)
}

func (v *view) reshape(weights []float64, cols int) {
	if v.buffers == nil {
		v.buffers, v.means = spareBuffers.Get().(*buffers), make([]float64, len(weights))
		v.storage.Reshape(len(weights), cols+1)
		entries := v.storage
		entries.Cols = cols
		v.factor, v.entries = kernel.Wrap(v.storage), kernel.Wrap(entries)
	}
	v.weights = weights
	v.carrier.Reset()
}

// heaviest returns the index of the view's heaviest row, whose entries are sure to count.
func (v *view) heaviest() int { return floats.MaxIdx(v.weights) }

// loadKL centres x, or ln y, and measures the entries against their typical value.
func (t *table) loadKL(ctx context.Context, out, in block, isX bool) {
	rows, cols := &t.views[Samples], &t.views[Features]
	if isX {
		t.centre(ctx, out, in, 1)
		t.typical = max(t.origin+t.mean, 0)
	} else {
		unit := in.Row(rows.heaviest())[cols.heaviest()]
		for i := range in.Rows {
			for j, y := range in.Row(i) {
				out.Row(i)[j] = logRatio(y, unit)
			}
		}
		t.centre(ctx, out, out, 1)
		t.typical = unit * math.Exp(t.mean/2) * math.Exp(t.mean/2) // In one step it could overflow.
	}
	t.own = 0
	for _, i := range prep.Weighty(rows.weights) {
		for j, x := range in.Row(i) {
			switch weight := rows.weights[i] * cols.weights[j]; {
			case weight == 0:
			case isX:
				t.own += weight * KL.At(x, t.typical)
			default:
				t.own += weight * KL.At(t.typical, x)
			}
		}
	}
}

// centre writes the doubly centred entries times scale to out, sets the means,
// and returns the variance of the entries.
func (t *table) centre(ctx context.Context, out, in block, scale float64) (variance float64) {
	rows, cols := &t.views[Samples], &t.views[Features]
	// Differences from one entry are exact where the entries share an offset.
	origin := in.Row(rows.heaviest())[cols.heaviest()]
	origins := slices.Repeat([]float64{origin}, in.Cols)
	kernel.Split(ctx, in.Rows, in.Cols, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			kernel.SubMin(out.Row(i), in.Row(i), origins)
			rows.means[i] = kernel.Dot(out.Row(i), cols.weights)
		}
	})
	clear(cols.means)
	var batch kernel.Batch
	for i, weight := range rows.weights {
		batch.Axpy(cols.means, weight, out.Row(i))
	}
	batch.Flush()
	mean := kernel.Dot(rows.means, rows.weights)
	floats.AddConst(-mean, cols.means)
	squares := make([]float64, in.Rows)
	kernel.Split(ctx, in.Rows, in.Cols, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			row, rowMean := out.Row(i), rows.means[i]
			colMeans, weights := cols.means[:len(row)], cols.weights[:len(row)]
			var sum float64
			for j, x := range row {
				sum += weights[j] * ((x - mean) * (x - mean))
				row[j] = scale * (x - rowMean - colMeans[j])
			}
			squares[i] = sum
		}
	})
	clearWeightless(out, rows.weights, cols.weights)
	floats.AddConst(-mean, rows.means)
	floats.Scale(scale, rows.means)
	floats.Scale(scale, cols.means)
	t.origin, t.mean = origin, mean
	return kernel.Dot(squares, rows.weights)
}

// clearWeightless zeroes the entries that no plan reaches. Left in, a huge one
// would set the scale against which the transport solvers judge rounding error.
func clearWeightless(entries block, rowWeights, colWeights []float64) {
	someCols := slices.Contains(colWeights, 0)
	for i, weight := range rowWeights {
		row := entries.Row(i)
		if weight == 0 {
			clear(row)
		}
		for j := 0; someCols && j < len(row); j++ {
			if colWeights[j] == 0 {
				row[j] = 0
			}
		}
	}
}

// constants returns the part of the transport cost that no plan changes, as the
// loss between the two means and the rest.
func constants(x, y *table, loss Loss) (level, spread float64) {
	switch loss {
	case Squared:
		gap := (x.origin - y.origin) + (x.mean - y.mean)
		return gap * gap, x.own + y.own
	case KL:
		return 0, x.own + y.own + KL.At(x.typical, y.typical)
	}
	return 0, 0
}
