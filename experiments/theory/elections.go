package theory

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/combin"

	"coot/solver"
)

// An election is a matrix of the position that each voter gives each candidate.

var (
	realElections  = []string{"breakfast/2", "breakfast/3", "breakfast/4"}
	distanceHeader = []string{"Election", "Against", "As labelled", "Paper's descent", "Default search", "Lower bound"}
)

// spearman is the distance between two elections when voter i stands for
// voters[i] and candidate k for candidates[k].
func spearman(x, y *mat.Dense, voters, candidates []int) float64 {
	return floats.Distance(x.RawMatrix().Data, pick(y, voters, candidates).RawMatrix().Data, 1)
}

func isomorphism(t *trial, x, y *mat.Dense) {
	n, m := x.Dims()
	distance, orders := math.Inf(1), combin.Permutations(m, m)
	for _, voters := range combin.Permutations(n, n) {
		for _, candidates := range orders {
			distance = min(distance, spearman(x, y, voters, candidates))
		}
	}
	t.equal(float64(n*m)*t.value(instance{uniform(x), uniform(y), 1}), distance)
}

// positions ranks the entries of each row, from 1.
func positions(scores *mat.Dense) *mat.Dense {
	n, m := scores.Dims()
	return build(n, m, func(i, k int) float64 {
		return float64(floats.Count(func(score float64) bool { return score <= scores.At(i, k) }, scores.RawRowView(i)))
	})
}

func randomElections(t *trial) {
	n, m := t.between(2, 5), t.between(3, 4)
	isomorphism(t, positions(t.gaussian(n, m)), positions(t.gaussian(n, m)))
}

// electionPair takes the pairs of real elections in turn.
func (t *trial) electionPair() (first, second int) {
	pairs := combin.Combinations(len(t.elections), 2)
	return pairs[t.index%len(pairs)][0], pairs[t.index%len(pairs)][1]
}

func realParts(t *trial) {
	part := func(election int) *mat.Dense {
		n, m := t.elections[election].Dims()
		return positions(pick(t.elections[election], t.rng.Perm(n)[:5], t.rng.Perm(m)[:4]))
	}
	first, second := t.electionPair()
	isomorphism(t, part(first), part(second))
}

// relabel solves two whole elections, requires that the value is the distance
// under the matchings found, and returns that distance and its lower bound.
func (t *trial) relabel(x, y *mat.Dense, search solver.Search) (distance, bound float64) {
	res := t.solve(instance{uniform(x), uniform(y), 1}, solver.Options{Search: search})
	if t.err != nil {
		return 0, 0
	}
	n, m := x.Dims()
	distance = spearman(x, y, res.Samples.Best(), res.Features.Best())
	t.equal(float64(n*m)*res.Value, distance)
	return distance, float64(n*m) * res.LowerBound
}

func realShuffles(t *trial) {
	x := t.elections[t.index%len(t.elections)]
	distance, _ := t.relabel(x, t.shuffle(x), solver.Auto)
	t.equal(distance, 0)
}

// realPairs shuffles one side, so that the shared order of voters cannot break ties.
func realPairs(t *trial) {
	first, second := t.electionPair()
	x, y := t.elections[first], t.elections[second]
	shuffled := t.shuffle(y)
	paper, _ := t.relabel(x, shuffled, solver.BCD)
	found, bound := t.relabel(x, shuffled, solver.Auto)
	t.atMost(bound, found)
	row := []string{realElections[first], realElections[second]}
	for _, distance := range []float64{floats.Distance(x.RawMatrix().Data, y.RawMatrix().Data, 1), paper, found, bound} {
		row = append(row, fmt.Sprintf("%.0f", distance))
	}
	t.distances = append(t.distances, row)
}
