package bap

import (
	"fmt"
	"math/big"
	"slices"

	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"
)

// countOptimal returns how many permutations tie with the one just solved, or
// nil if they are too tangled to count. They are the perfect matchings among the
// pairs of zero reduced cost, and each stays within one strong component.
func (a *assignment) countOptimal(cost []float64, tol float64) *big.Int {
	n := len(a.u)
	// tight says whether row i can take the place of row k.
	tight := func(i, k int) bool { return cost[i*n+a.colOf[k]]-a.u[i]-a.v[a.colOf[k]] <= tol }
	g := simple.NewDirectedGraph()
	for i := range n {
		for k := range n {
			if i != k && tight(i, k) {
				g.SetEdge(simple.Edge{F: simple.Node(i), T: simple.Node(k)})
				*a.work += 400
			}
		}
	}
	count := big.NewInt(1)
	for _, component := range topo.TarjanSCC(g) {
		var rows []int
		for _, node := range component {
			rows = append(rows, int(node.ID()))
		}
		slices.Sort(rows)
		ways, states := matchings(rows, tight)
		if *a.work += 400 * float64(states); ways == nil {
			count = nil
		} else if count != nil {
			count.Mul(count, ways)
		}
	}
	return count
}

// matchings counts the ways to give each row the place of one that it is tight
// with. Places open to the same rows form one kind, so that a block of equal
// rows costs no more than a single one.
func matchings(rows []int, tight func(i, k int) bool) (ways *big.Int, states int) {
	const mostStates = 1 << 17
	var kinds []int
	var left []rune // How many places of each kind are free.
	kindOf := map[string]int{}
	for _, k := range rows {
		var takers []byte
		for _, i := range rows {
			if tight(i, k) {
				takers = fmt.Append(takers, i, ",")
			}
		}
		if _, seen := kindOf[string(takers)]; !seen {
			kindOf[string(takers)], kinds, left = len(kinds), append(kinds, k), append(left, 0)
		}
		left[kindOf[string(takers)]]++
	}
	known := map[string]*big.Int{}
	var from func(at int) *big.Int
	from = func(at int) *big.Int {
		if at == len(rows) {
			return big.NewInt(1)
		}
		key := string(left)
		if sum := known[key]; sum != nil {
			return sum
		}
		sum := new(big.Int)
		for kind, k := range kinds {
			if free := left[kind]; free > 0 && len(known) < mostStates && tight(rows[at], k) {
				left[kind]--
				sum.Add(sum, new(big.Int).Mul(from(at+1), big.NewInt(int64(free))))
				left[kind]++
			}
		}
		known[key] = sum
		return sum
	}
	if ways = from(0); len(known) >= mostStates {
		ways = nil
	}
	return ways, len(known)
}
