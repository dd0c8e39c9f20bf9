package bap

import (
	"cmp"
	"math/big"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"coot/internal/kernel"
)

// lossWork is the work of calling the loss, in entries read.
const lossWork = 4

// tables holds a Problem as sums over entries, none of them negative.
type tables struct {
	Problem
	n, d               int
	x, y               [][]float64 // By column.
	rowPrior, colPrior []float64
	order              []int       // The columns of X, widest first.
	twin               []int       // The last column of Y before this one that equals it, or -1.
	apart              []float64   // The least that each pair of columns can cost.
	losses             [][]float64 // Between the rows, for each pair of columns; nil if they would not fit.
	byValue            [][]int     // The columns of each row of Y, in order of value.
	scratch, sorted    []float64
}

func newTables(p Problem) *tables {
	n, d := p.X.Dims()
	t := &tables{Problem: p, n: n, d: d, rowPrior: lowered(p.RowPrior, n, n*d), colPrior: lowered(p.ColPrior, d, n*d)}
	var sortedX, sortedY [][]float64
	for k := range d {
		t.x, t.y = append(t.x, mat.Col(nil, k, p.X)), append(t.y, mat.Col(nil, k, p.Y))
		sortedX, sortedY = append(sortedX, slices.Sorted(slices.Values(t.x[k]))), append(sortedY, slices.Sorted(slices.Values(t.y[k])))
		t.twin = append(t.twin, -1)
		for l := range k {
			if slices.Equal(t.y[k], t.y[l]) && (p.ColPrior == nil || mat.Equal(p.ColPrior.ColView(k), p.ColPrior.ColView(l))) {
				t.twin[k] = l
			}
		}
	}
	t.order = ascending(d, func(k int) float64 { return -stat.PopVariance(t.x[k], nil) })
	for j := range n {
		t.byValue = append(t.byValue, ascending(d, func(l int) float64 { return t.y[l][j] }))
	}
	t.apart = slices.Clone(t.colPrior)
	for at := 0; at < d*d && p.Monge; at++ {
		for i := range n {
			t.apart[at] += p.Loss(sortedX[at/d][i], sortedY[at%d][i])
		}
	}
	if n*n*d*d <= mostEntries/2 {
		t.losses = make([][]float64, d*d)
	}
	return t
}

func ascending(n int, key func(int) float64) []int {
	order := make([]int, n)
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(key(i), key(j)) })
	return order
}

// lowered returns an n×n prior with each row's least entry at zero, scaled to
// stand beside a sum of so many losses.
func lowered(prior *mat.Dense, n, losses int) []float64 {
	out := make([]float64, n*n)
	for i := 0; i < n && prior != nil; i++ {
		row := mat.Row(out[i*n:][:n], i, prior)
		floats.AddConst(-floats.Min(row), row)
		floats.Scale(float64(losses/n), row)
	}
	return out
}

// relabellings is the number of ways to exchange equal columns of Y, of which a search visits one.
func (t *tables) relabellings() *big.Int {
	ways, rank := big.NewInt(1), make([]int64, t.d)
	for l, twin := range t.twin {
		if twin >= 0 {
			rank[l] = rank[twin] + 1
			ways.Mul(ways, big.NewInt(rank[l]+1))
		}
	}
	return ways
}

// addLosses sets dst to src plus the losses between columns k and l, and returns its work.
func (t *tables) addLosses(dst, src []float64, k, l int) float64 {
	copy(dst, src)
	if t.losses == nil {
		t.addOuter(dst, t.x[k], t.y[l])
		return lossWork * float64(len(dst))
	}
	losses := &t.losses[k*t.d+l]
	if *losses == nil {
		*losses = make([]float64, len(dst))
		t.addOuter(*losses, t.x[k], t.y[l])
	}
	kernel.Axpy(dst, 1, *losses)
	return float64(len(dst)/4 + 32)
}

func (t *tables) addOuter(dst, xs, ys []float64) {
	for i, x := range xs {
		row := dst[i*len(ys):][:len(ys)]
		for j, y := range ys {
			row[j] += t.Loss(x, y)
		}
	}
}

// freeColumns returns apart among the columns not yet paired.
func (t *tables) freeColumns(depth int, used []bool) []float64 {
	t.scratch = t.scratch[:0]
	for _, k := range t.order[depth:] {
		for l, taken := range used {
			if !taken {
				t.scratch = append(t.scratch, t.apart[k*t.d+l])
			}
		}
	}
	return t.scratch
}

// addFreeRows sets dst to src plus, for each pair of rows, the loss between
// their unpaired entries in sorted order, and returns its work.
func (t *tables) addFreeRows(dst, src []float64, depth int, used []bool) float64 {
	n, left := t.n, t.d-depth
	t.sorted = kernel.Resize(t.sorted, 2*left*n)
	xs, ys := t.sorted[:left*n], t.sorted[left*n:]
	for i := range n {
		t.scratch = t.scratch[:0]
		for _, k := range t.order[depth:] {
			t.scratch = append(t.scratch, t.x[k][i])
		}
		slices.Sort(t.scratch)
		rank := 0
		for _, l := range t.byValue[i] {
			if !used[l] {
				xs[rank*n+i], ys[rank*n+i] = t.scratch[rank], t.y[l][i]
				rank++
			}
		}
	}
	copy(dst, src)
	for rank := range left {
		t.addOuter(dst, xs[rank*n:][:n], ys[rank*n:][:n])
	}
	return lossWork * float64(left*n*(n+8))
}
