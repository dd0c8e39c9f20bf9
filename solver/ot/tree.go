package ot

import (
	"math"
	"slices"

	"coot/internal/kernel"
)

const none = -1

// node is a row or a column with the pair that joins it to its parent.
type node struct {
	parent, child, next, prev int32
	flow                      int64
	cost                      float64
}

// tree is a simplex basis. Columns are nodes 0 to m-1, rows follow, and last is
// a root from which each connected part of the plan hangs by an empty pair of
// any cost, so the parts keep the duals they came with.
//
// Every row has flow to its parent. That makes the tree strongly feasible, which
// rules out cycling on ties. A row's dual follows from its parent's, and a row
// with no children is not in its parent's list, so updates skip it.
type tree struct {
	m, root int32
	nodes   []node
	duals   []float64 // Per column; spread uses the capacity beyond for rows.
	depth   []int32   // Valid for columns.
	queue   []int32
	first   []int32 // Scratch for plant.
	links   []int32
}

func (t *tree) rowDual(i int32) float64 {
	row := &t.nodes[t.m+i]
	return row.cost - t.duals[row.parent]
}

// plant builds the basis for a forest of flows, rooting each part at its first
// column with the given dual.
func (t *tree) plant(n, m int, flows []flow, costs, duals []float64) {
	t.m, t.root = int32(m), int32(n+m)
	t.nodes, t.first = kernel.Resize(t.nodes, n+m+1), kernel.Resize(t.first, n+m+1)
	t.duals, t.depth, t.links = kernel.Resize(t.duals, n+m+1)[:m], kernel.Resize(t.depth, n+m+1), kernel.Resize(t.links, 2*len(flows))
	t.queue = kernel.Resize(t.queue, n+m+2)
	for v := range t.nodes {
		t.nodes[v], t.first[v] = node{parent: none, child: none}, none
	}
	for k, f := range flows {
		t.links[2*k], t.first[f.col] = t.first[f.col], int32(2*k)
		t.links[2*k+1], t.first[t.m+f.row] = t.first[t.m+f.row], int32(2*k+1)
	}
	for top := range t.m {
		if t.nodes[top].parent != none {
			continue
		}
		t.attach(top, t.root, 0, duals[top])
		queue := append(t.queue[:0], top)
		for next := 0; next < len(queue); next++ {
			v := queue[next]
			for end := t.first[v]; end != none; end = t.links[end] {
				f, other := flows[end/2], flows[end/2].col
				if v < t.m {
					other = t.m + f.row
				}
				if other != t.nodes[v].parent {
					t.attach(other, v, f.mass, costs[end/2])
					queue = append(queue, other)
				}
			}
		}
		t.duals[top], t.depth[top] = duals[top], 1
		t.spread(top)
	}
}

func (t *tree) isRow(v int32) bool { return v >= t.m && v != t.root }

func (t *tree) link(v int32) {
	n := &t.nodes[v]
	parent := &t.nodes[n.parent]
	n.prev, n.next = none, parent.child
	if parent.child != none {
		t.nodes[parent.child].prev = v
	}
	parent.child = v
}

func (t *tree) unlink(v int32) {
	n := &t.nodes[v]
	if n.prev == none {
		t.nodes[n.parent].child = n.next
	} else {
		t.nodes[n.prev].next = n.next
	}
	if n.next != none {
		t.nodes[n.next].prev = n.prev
	}
}

func (t *tree) attach(v, parent int32, flow int64, cost float64) {
	n, p := &t.nodes[v], &t.nodes[parent]
	n.parent, n.flow, n.cost = parent, flow, cost
	if t.isRow(parent) && p.child == none {
		t.link(parent)
	}
	if v < t.m || n.child != none {
		t.link(v)
	}
}

func (t *tree) detach(v int32) {
	n := &t.nodes[v]
	if v < t.m || n.child != none {
		t.unlink(v)
	}
	if t.isRow(n.parent) && t.nodes[n.parent].child == none {
		t.unlink(n.parent)
	}
}

// spread derives the duals and depths below column top. Deriving them from the
// costs, not shifting them, keeps rounding error from building up.
func (t *tree) spread(top int32) {
	nodes, duals, depth, queue := t.nodes, t.duals[:len(t.nodes)], t.depth, t.queue[:len(t.nodes)+1]
	queue[0] = nodes[top].child
	end := 1 + int(queue[0]>>31)
	for next := 0; next < end; next++ {
		v := queue[next]
		n := &nodes[v]
		duals[v], depth[v] = n.cost-duals[n.parent], depth[n.parent]+1
		// A link is always written and kept only if it is not none: the tree's
		// shape would defeat branch prediction.
		queue[end] = n.child
		end += 1 + int(n.child>>31)
		queue[end] = n.next
		end += 1 + int(n.next>>31)
	}
}

// place sets column j's dual and depth from its parent row, and all below it.
func (t *tree) place(j int32) {
	row := &t.nodes[t.nodes[j].parent]
	t.duals[j], t.depth[j] = t.nodes[j].cost-(row.cost-t.duals[row.parent]), t.depth[row.parent]+2
	t.spread(j)
}

// pivot brings the pair (i, j) into the basis and pushes flow round its cycle.
func (t *tree) pivot(i, j int32, cost float64) {
	nodes, row := t.nodes, t.m+i
	// Flow falls on rows above i and on columns above j. Of equal bottlenecks,
	// the first met going round from the apex leaves.
	tailOut, tailRoom := int32(none), int64(math.MaxInt64)
	headOut, headRoom := int32(none), int64(math.MaxInt64)
	up, upDepth := row, t.depth[nodes[row].parent]+1
	down, downDepth := j, t.depth[j]
	for up != down {
		if upDepth >= downDepth {
			if n := &nodes[up]; up >= t.m && n.flow <= tailRoom {
				tailOut, tailRoom = up, n.flow
			}
			up, upDepth = nodes[up].parent, upDepth-1
		} else {
			if n := &nodes[down]; down < t.m && n.flow < headRoom {
				headOut, headRoom = down, n.flow
			}
			down, downDepth = nodes[down].parent, downDepth-1
		}
	}
	push := min(tailRoom, headRoom)
	if push > 0 {
		for v, change := row, -push; v != up; v, change = nodes[v].parent, -change {
			nodes[v].flow += change
		}
		for v, change := j, -push; v != up; v, change = nodes[v].parent, -change {
			nodes[v].flow += change
		}
	}
	if tailRoom > headRoom {
		t.rehang(j, row, headOut, push, cost)
		t.place(j)
		return
	}
	t.rehang(row, j, tailOut, push, cost)
	for col := nodes[row].child; col != none; col = nodes[col].next {
		t.place(col)
	}
}

// rehang cuts out from its parent and hangs v, a node at or below it, from
// parent instead, reversing the path between them.
func (t *tree) rehang(v, parent, out int32, flow int64, cost float64) {
	for {
		old := t.nodes[v]
		t.detach(v)
		t.attach(v, parent, flow, cost)
		if v == out {
			return
		}
		v, parent, flow, cost = old.parent, v, old.flow, old.cost
	}
}

// flows appends the plan to dst in order of row, then column, and returns its cost.
func (t *tree) flows(dst []flow) (flows []flow, cost float64) {
	for v := t.m; v < t.root; v++ {
		row, start := &t.nodes[v], len(dst)
		dst = append(dst, flow{v - t.m, row.parent, row.flow})
		cost += float64(row.flow) * row.cost
		for j := row.child; j != none; j = t.nodes[j].next {
			if col := &t.nodes[j]; col.flow > 0 {
				dst = append(dst, flow{v - t.m, j, col.flow})
				cost += float64(col.flow) * col.cost
			}
		}
		if len(dst) > start+1 {
			slices.SortFunc(dst[start:], func(x, y flow) int { return int(x.col - y.col) })
		}
	}
	return dst, cost
}

// tolerance is the rounding error that a reduced cost may carry.
func (t *tree) tolerance() float64 {
	var largest float64
	for j, dual := range t.duals {
		largest = max(largest, math.Abs(dual), math.Abs(t.nodes[j].cost))
	}
	for v := t.m; v < t.root; v++ {
		if cost := math.Abs(t.nodes[v].cost); cost > largest {
			largest = cost
		}
	}
	return roundingError(largest, int(t.m))
}

// roundingError allows for duals that are sums of up to count terms of this size.
func roundingError(size float64, count int) float64 {
	return size * 0x1p-52 * (16 + 4*math.Sqrt(float64(count)))
}
