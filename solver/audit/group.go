package audit

import (
	"context"
	"math/big"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// group finds the joint permutations that fix a matrix with no equal lines, by
// colour refinement and backtracking, as graph isomorphism programs do. Rows and
// then columns are numbered in one series of points.
type group struct {
	ctx  context.Context
	m    *mat.Dense
	left int // The entries that may still be read.

	order   *big.Int
	parent  []int // A forest with a tree for each orbit.
	example []int // Some symmetry other than the identity.
}

func findGroup(ctx context.Context, m *mat.Dense, colours []uint64) *group {
	n, d := m.Dims()
	g := &group{ctx: ctx, m: m, left: 1e8 + 8*n*d, order: big.NewInt(1), parent: identity(n + d)}
	for k := range d {
		colours[n+k] = scramble(colours[n+k]) // No column may share a row's colour.
	}
	g.stabilise(g.refine(colours))
	return g
}

func (g *group) stopped() bool { return g.left < 0 || g.ctx.Err() != nil }

// refine recolours each point by the entries that join it to each colour, until no colour splits.
func (g *group) refine(colours []uint64) []uint64 {
	n, d := g.m.Dims()
	for count := 0; !g.stopped(); {
		now := len(slices.Compact(slices.Sorted(slices.Values(colours))))
		if now == count || now == len(colours) {
			break
		}
		next := make([]uint64, len(colours))
		for i := range n {
			for k, x := range g.m.RawRowView(i) {
				next[i] += mix(colours[n+k], x)
				next[n+k] += mix(colours[i], x)
			}
		}
		for point := range next {
			next[point] = scramble(scramble(next[point]) + colours[point])
		}
		colours, count, g.left = next, now, g.left-n*d-30*(n+d)
	}
	return colours
}

// single gives a point a colour of its own.
func (g *group) single(colours []uint64, point int) []uint64 {
	colours = slices.Clone(colours)
	colours[point] = scramble(colours[point])
	return g.refine(colours)
}

// undecided returns a point that shares its colour, or -1.
func undecided(colours []uint64) int {
	first := make(map[uint64]int, len(colours))
	for point, colour := range colours {
		if earlier, seen := first[colour]; seen {
			return earlier
		}
		first[colour] = point
	}
	return -1
}

// stabilise counts the symmetries that keep the colours: those that also fix one
// point, times the number of places to which that point can go.
func (g *group) stabilise(colours []uint64) {
	point := undecided(colours)
	if point < 0 || g.stopped() {
		return
	}
	fixed := g.single(colours, point)
	g.stabilise(fixed)
	var places int64
	for other, colour := range colours {
		if colour != colours[point] {
			continue
		}
		if g.root(other) == g.root(point) || !g.stopped() && g.carry(fixed, g.single(colours, other)) {
			places++
		}
	}
	g.order.Mul(g.order, big.NewInt(places))
}

// carry looks for a symmetry that takes one colouring to the other, and joins its orbits.
func (g *group) carry(from, to []uint64) bool {
	if g.stopped() || !slices.Equal(slices.Sorted(slices.Values(from)), slices.Sorted(slices.Values(to))) {
		return false
	}
	point := undecided(from)
	if point < 0 {
		return g.adopt(from, to)
	}
	fixed := g.single(from, point)
	for other, colour := range to {
		if colour == from[point] && !g.stopped() && g.carry(fixed, g.single(to, other)) {
			return true
		}
	}
	return false
}

// adopt checks, entry by entry, the map between two colourings that tell all points apart.
func (g *group) adopt(from, to []uint64) bool {
	n, d := g.m.Dims()
	where := make(map[uint64]int, len(to))
	for point, colour := range to {
		where[colour] = point
	}
	image := make([]int, len(from))
	for point, colour := range from {
		image[point] = where[colour]
	}
	g.left -= n * d
	for i := range n {
		for k, x := range g.m.RawRowView(i) {
			if g.m.At(image[i], image[n+k]-n) != x {
				return false
			}
		}
	}
	for point, other := range image {
		g.parent[g.root(point)] = g.root(other)
	}
	g.example = image
	return true
}

func (g *group) root(point int) int {
	for g.parent[point] != point {
		point, g.parent[point] = g.parent[point], g.parent[g.parent[point]]
	}
	return point
}

// orbitsAmong lists the lines of each orbit that joins several classes, whose points start at first.
func (g *group) orbitsAmong(first int, classes [][]int) (orbits [][]int) {
	byRoot := make([][]int, len(g.parent))
	for at, class := range classes {
		root := g.root(first + at)
		byRoot[root] = append(byRoot[root], class...)
	}
	for at, class := range classes {
		// Classes come in order of their first lines, so each orbit is met once.
		if lines := byRoot[g.root(first+at)]; len(lines) > len(class) && lines[0] == class[0] {
			orbits = append(orbits, slices.Sorted(slices.Values(lines)))
		}
	}
	return orbits
}
