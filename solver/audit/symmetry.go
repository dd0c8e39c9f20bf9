package audit

import (
	"math"
	"math/big"
	"slices"

	"gonum.org/v1/gonum/mat"

	"coot/internal/prep"
	"coot/solver"
	"coot/solver/ot"
)

// findSymmetries describes each matrix's symmetries. Any of them turns the
// audited pair into one that ties with it.
func (a *auditor) findSymmetries(report *Report) error {
	x, y := sides(a.p)
	var rows, cols []int
	report.X, rows, cols = a.symmetryOf(x, mat.Row)
	if rows != nil {
		if _, err := a.offer(solver.Start{Samples: relabel(a.res.Samples, rows), Features: relabel(a.res.Features, cols)}); err != nil {
			return err
		}
	}
	if report.Y, rows, cols = a.symmetryOf(y, mat.Col); rows == nil {
		return nil
	}
	_, err := a.offer(solver.Start{Samples: relabel(a.res.Samples.Transpose(), rows).Transpose(),
		Features: relabel(a.res.Features.Transpose(), cols).Transpose()})
	return err
}

// relabel sends row i of a plan to row to[i].
func relabel(plan ot.Plan, to []int) ot.Plan {
	n, m := plan.Dims()
	if !plan.IsSparse() {
		dense := mat.NewDense(n, m, nil)
		for e := range plan.All() {
			dense.Set(to[e.Row], e.Col, e.Mass)
		}
		return ot.NewDense(dense)
	}
	entries := plan.Entries()
	for at := range entries {
		entries[at].Row = to[entries[at].Row]
	}
	return ot.NewSparse(n, m, entries)
}

// A lineReader is mat.Row or mat.Col.
type lineReader func(dst []float64, i int, m mat.Matrix) []float64

// symmetryOf also returns one joint symmetry, if there is any. Rows can change
// places only if their weights and their lines of the prior agree; inPrior reads those.
func (a *auditor) symmetryOf(s side, inPrior lineReader) (sym Symmetry, rowsTo, colsTo []int) {
	rows, rowColours := classes(s.m, mat.Row, s.rows, s.cols, a.p.PriorSamples, inPrior)
	cols, colColours := classes(s.m, mat.Col, s.cols, s.rows, a.p.PriorFeatures, inPrior)
	distinct := mat.NewDense(len(rows), len(cols), nil)
	distinct.Apply(func(i, k int, _ float64) float64 { return s.m.At(rows[i][0], cols[k][0]) }, distinct)
	g := findGroup(a.ctx, distinct, slices.Concat(rowColours, colColours))

	sym = Symmetry{Count: g.order, Complete: !g.stopped(), EqualRows: several(rows), EqualCols: several(cols),
		JointRows: g.orbitsAmong(0, rows), JointCols: g.orbitsAmong(len(rows), cols)}
	const mostBits = 1000
	for _, class := range slices.Concat(sym.EqualRows, sym.EqualCols) {
		if sym.Count.Mul(sym.Count, new(big.Int).MulRange(1, int64(min(len(class), mostBits)))).BitLen() > mostBits {
			break
		}
	}
	if sym.Count.BitLen() > mostBits {
		sym.Count = nil
	}
	if g.example == nil {
		return sym, nil, nil
	}
	return sym, expand(g.example, 0, rows, len(s.rows)), expand(g.example, len(rows), cols, len(s.cols))
}

// classes groups the equal lines of m that have weight. Two classes have the
// same colour if they differ in nothing but their entries.
func classes(m *mat.Dense, read lineReader, weights, across []float64, prior *mat.Dense, inPrior lineReader) (groups [][]int, colours []uint64) {
	line, kept := make([]float64, len(across)), prep.Weighty(across)
	known := map[[2]uint64]int{}
	for _, i := range prep.Weighty(weights) {
		colour := mix(0, weights[i])
		if prior != nil {
			for _, x := range inPrior(nil, i, prior) {
				colour = mix(colour, x)
			}
		}
		// Two independent hashes make a false match rarer than a hardware fault.
		key := [2]uint64{colour, ^colour}
		read(line, i, m)
		for _, k := range kept {
			key = [2]uint64{mix(key[0], line[k]), mix(key[1], line[k])}
		}
		if _, seen := known[key]; !seen {
			known[key], groups, colours = len(groups), append(groups, nil), append(colours, colour)
		}
		groups[known[key]] = append(groups[known[key]], i)
	}
	for at, group := range groups {
		colours[at] = mix(colours[at], float64(len(group)))
	}
	return groups, colours
}

// mix folds a number into a hash. Adding zero makes −0 equal to 0.
func mix(hash uint64, x float64) uint64 { return scramble(scramble(hash) + math.Float64bits(x+0)) }

// scramble is the output function of the SplitMix64 generator.
func scramble(h uint64) uint64 {
	h += 0x9e3779b97f4a7c15
	h = (h ^ h>>30) * 0xbf58476d1ce4e5b9
	h = (h ^ h>>27) * 0x94d049bb133111eb
	return h ^ h>>31
}

func several(groups [][]int) [][]int {
	return slices.DeleteFunc(slices.Clone(groups), func(group []int) bool { return len(group) < 2 })
}

// expand turns a permutation of classes, numbered from first, into one of n lines.
func expand(to []int, first int, groups [][]int, n int) []int {
	lines := identity(n)
	for at, group := range groups {
		for place, i := range group {
			lines[i] = groups[to[first+at]-first][place]
		}
	}
	return lines
}

func identity(n int) []int {
	to := make([]int, n)
	for i := range to {
		to[i] = i
	}
	return to
}
