package ot

import (
	"context"
	"slices"
)

// merged solves a cost with many repeated rows or columns, as counts and binary
// data give, on one copy of each. Such ties would fill every shortlist.
type merged struct {
	rows, cols groups
	inner      *exact // Nil when the groups have changed.
	cost       cost
	a, b       []float64
	duals      []float64
}

// groups sorts the rows of a factor into sets of equal ones.
type groups struct {
	of      []int32 // Each row's group.
	leaders []int   // Each group's first row.
	byKey   map[float64]int32
}

// update regroups the rows and reports whether anything changed. Rows are
// compared only with the last of the same fingerprint, so some equal rows may
// stay apart, which costs only time.
func (g *groups) update(factor block, norms []float64) (changed bool) {
	if g.byKey == nil {
		g.byKey, g.of, changed = make(map[float64]int32, factor.Rows), make([]int32, factor.Rows), true
	}
	clear(g.byKey)
	g.leaders = g.leaders[:0]
	for i, norm := range norms {
		row, key := factor.Row(i), norm
		for k, x := range row[:min(len(row), 16)] {
			key += x / float64(k*k+7)
		}
		group, seen := g.byKey[key]
		if !seen || !slices.Equal(row, factor.Row(g.leaders[group])) {
			group, g.leaders = int32(len(g.leaders)), append(g.leaders, i)
			g.byKey[key] = group
		}
		changed, g.of[i] = changed || g.of[i] != group, group
	}
	return changed
}

// total returns each group's mass, as an integer and as a fraction.
func (g *groups) total(masses []int64, whole int64) ([]int64, []float64) {
	sums, shares := make([]int64, len(g.leaders)), make([]float64, len(g.leaders))
	for i, group := range g.of {
		sums[group] += masses[i]
	}
	for group, sum := range sums {
		shares[group] = float64(sum) / float64(whole)
	}
	return sums, shares
}

func (g *groups) members() [][]int32 {
	members := make([][]int32, len(g.leaders))
	for i, group := range g.of {
		members[group] = append(members[group], int32(i))
	}
	return members
}

// find reports whether merging shrinks c enough to make up for uneven weights.
func (m *merged) find(c *cost) bool {
	if rows, cols := m.rows.update(c.u, c.uNorm), m.cols.update(c.v, c.vNorm); rows || cols {
		m.inner = nil
	}
	return 3*len(m.rows.leaders)*len(m.cols.leaders) <= c.n*c.m
}

func (e *exact) solveMerged(ctx context.Context, c *cost) (cost float64, err error) {
	m := &e.merged
	// The solver wants its rows on the longer side.
	rows, cols, u, v, masses := &m.rows, &m.cols, c.u, c.v, e.masses
	flipped := len(rows.leaders) < len(cols.leaders)
	if flipped {
		rows, cols, u, v, masses.rows, masses.cols = cols, rows, v, u, masses.cols, masses.rows
	}
	if m.inner == nil {
		m.inner, m.duals = &exact{masses: masses}, make([]float64, len(cols.leaders))
		m.inner.masses.rows, m.a = rows.total(masses.rows, masses.total)
		m.inner.masses.cols, m.b = cols.total(masses.cols, masses.total)
	}
	m.cost.n, m.cost.m = len(m.a), len(m.b)
	gatherRows(ctx, &m.cost.u, u, rows.leaders)
	gatherRows(ctx, &m.cost.v, v, cols.leaders)
	if err := m.cost.survey(ctx); err != nil {
		return 0, err
	}
	if cost, err = m.inner.update(ctx, &m.cost, m.a, m.b, m.duals); err != nil {
		return 0, err
	}
	e.filler.start(e.masses, e.flows)
	rowMembers, colMembers := m.rows.members(), m.cols.members()
	for _, f := range m.inner.support {
		if flipped {
			f.row, f.col = f.col, f.row
		}
		rowMembers[f.row], colMembers[f.col] = e.filler.pourInOrder(rowMembers[f.row], colMembers[f.col], f.mass)
	}
	e.flows = e.filler.flows
	sortFlows(e.flows)
	return cost, nil
}
