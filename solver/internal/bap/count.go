package bap

import (
	"fmt"
	"math/big"
	"slices"
)

// countOptimal returns how many permutations tie with the one just solved, or
// nil if they are too tangled to count. They are the perfect matchings among the
// pairs of zero reduced cost, and each stays within one strong component.
func (a *assignment) countOptimal(cost []float64, tol float64) *big.Int {
	n := len(a.U)
	// tight says whether row i can take the place of row k.
	tight := func(i, k int) bool { return cost[i*n+a.ColOf[k]]-a.U[i]-a.V[a.ColOf[k]] <= tol }
	*a.work += float64(4 * n * n)
	count := big.NewInt(1)
	for _, rows := range components(n, tight) {
		ways, states := matchings(rows, tight)
		if *a.work += 400*float64(states) + 20*float64(len(rows)*len(rows)); ways == nil {
			count = nil
		} else if count != nil {
			count.Mul(count, ways)
		}
	}
	return count
}

// components returns the strong components of a dense graph without storing its
// edges, by Kosaraju's two searches.
func components(n int, edge func(from, to int) bool) (all [][]int) {
	seen := make([]bool, n)
	var visit func(from int, backward bool, done []int) []int
	visit = func(from int, backward bool, done []int) []int {
		seen[from] = true
		for to := range n {
			if !seen[to] && (!backward && edge(from, to) || backward && edge(to, from)) {
				done = visit(to, backward, done)
			}
		}
		return append(done, from)
	}
	var order []int
	for i := range n {
		if !seen[i] {
			order = visit(i, false, order)
		}
	}
	clear(seen)
	for _, i := range slices.Backward(order) {
		if !seen[i] {
			all = append(all, visit(i, true, nil))
		}
	}
	return all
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
	rows, lastTaker := narrowOrder(rows, kinds, tight)
	known := map[string]*big.Int{}
	var from func(at int) *big.Int
	from = func(at int) *big.Int {
		if at == len(rows) {
			return big.NewInt(1)
		}
		for kind, free := range left {
			if free > 0 && lastTaker[kind] < at {
				return new(big.Int)
			}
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

// narrowOrder takes next the row that touches the fewest new kinds, which keeps
// few of them half used. It also returns the position of each kind's last taker.
func narrowOrder(rows, kinds []int, tight func(i, k int) bool) (order, lastTaker []int) {
	order, lastTaker = slices.Clone(rows), slices.Repeat([]int{-1}, len(kinds))
	for at := range order {
		fewest := len(kinds) + 1
		for other := at; other < len(order) && fewest > 0; other++ {
			fresh := 0
			for kind, k := range kinds {
				if lastTaker[kind] < 0 && tight(order[other], k) {
					fresh++
				}
			}
			if fresh < fewest {
				fewest, order[at], order[other] = fresh, order[other], order[at]
			}
		}
		for kind, k := range kinds {
			if tight(order[at], k) {
				lastTaker[kind] = at
			}
		}
	}
	return order, lastTaker
}
