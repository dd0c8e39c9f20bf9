package transfer

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"coot/internal/prep"
	"coot/internal/thin"
	"coot/solver"
	"coot/solver/ot"
)

// Where the columns of the two tables measure the same things, COOT's own value
// tells labellings apart far better than the classes' geometry can. In wide tables
// of unrelated columns it does not: some pairing of columns fits any labelling.

const (
	costWeight   = 30.0 // Log odds lost when the transport cost grows e times.
	mostCostOdds = 10.0
)

// narrow reports whether many descents are cheap.
func (t task) narrow() bool { return t.x.RawMatrix().Cols*t.y.RawMatrix().Cols <= 128*128 }

// mayShareColumns reports whether weighByColumns is worth its time.
func (t task) mayShareColumns() bool {
	return t.narrow() || t.x.RawMatrix().Cols == t.y.RawMatrix().Cols
}

// weighByColumns adds the labellings that COOT finds by itself, and moves odds
// towards the guesses under which the tables match best.
func (g *guesser) weighByColumns(ctx context.Context, guesses []guess) ([]guess, error) {
	found, err := g.columnGuesses(ctx)
	if err != nil || len(found) == 1 {
		return found, err
	}
	tried := len(found) + 1
	if g.narrow() {
		tried = len(found) + min(len(guesses), 8)
	}
	guesses = append(found, guesses...)[:tried]
	least := math.Inf(1)
	for i, next := range guesses {
		// The prior keeps the descent from drifting to another labelling.
		p := g.guided(next.belief, 1)
		res, err := solver.Solve(ctx, p, solver.Options{Search: solver.BCD, MaxRounds: 3, Start: g.start(next)})
		if err != nil {
			return nil, err
		}
		guesses[i].features, guesses[i].cost = res.Features, res.Terms.Transport+1e-3
		least = min(least, guesses[i].cost)
	}
	limit := g.columnOdds(least)
	for i := range guesses {
		guesses[i].odds -= min(costWeight*math.Log(guesses[i].cost/least), limit)
	}
	return guesses, nil
}

// columnOdds is the most that a match of the given cost may count for. A few unrelated
// columns can match well by chance, and labels must then be able to overrule them.
func (t task) columnOdds(cost float64) float64 {
	d, e := t.x.RawMatrix().Cols, t.y.RawMatrix().Cols
	odds := float64(min(d, e)) * correlation(cost)
	if d != e {
		odds /= 3
	}
	return min(odds, mostCostOdds)
}

// correlation is that between matched standardised columns with the given cost.
func correlation(cost float64) float64 { return max(1-cost/2, 0.02) }

// columnGuesses searches for a matching of columns without the target's labels,
// and reads labellings from it. It returns only one if that is beyond doubt.
func (g *guesser) columnGuesses(ctx context.Context) (found []guess, err error) {
	// Columns in the same units are known by their means and scales.
	problems := []solver.Problem{{X: standardiseWhole(g.x), Y: standardiseWhole(g.y)}}
	scored := solver.Problem{X: prep.ZScoreCols(g.x), Y: prep.ZScoreCols(g.y)}
	if g.narrow() {
		problems = append(problems, scored)
	}
	classOf := make([]int, len(g.classes))
	for class := range classOf {
		classOf[class] = class
	}
	// A few columns have few matchings to search.
	effort := min(float64(g.x.RawMatrix().Cols+g.y.RawMatrix().Cols)/100, 1)
	for _, p := range problems {
		res, err := solver.Solve(ctx, p, solver.Options{MaxRounds: 10, Tol: 1e-4, Effort: effort, Seed: g.rng.Uint64()})
		if err != nil {
			return nil, err
		}
		// One large column can decide the rows of the search, so match them afresh.
		res, err = solver.Solve(ctx, scored, solver.Options{Search: solver.BCD, MaxRounds: 3, Start: solver.Start{Features: res.Features}})
		if err != nil {
			return nil, err
		}
		votes := classMass(res.Samples, g.labelsX, len(g.classes))
		votes.Scale(float64(len(g.labelsY)), votes)
		if cost := res.Terms.Transport; sameRows(ctx, scored, cost) && g.fitsLabels(votes) {
			return []guess{{belief: soften(votes), labels: thin.Labels(votes), features: res.Features, cost: cost + 1e-3}}, nil
		}
		// The plan forces the source's shares on the target; growing frees them.
		beliefs := []*mat.Dense{soften(votes), g.graph.Grow(ctx, votes, g.labelsY, nil)}
		if g.mixture != nil {
			beliefs = append(beliefs, g.mixture.Grow(ctx, votes, g.labelsY))
		}
		for _, belief := range beliefs {
			labels := thin.Labels(belief)
			odds := g.groupingOdds(ctx, belief, g.labelsY) + g.namingOdds(logCloseness(ctx, g.near, labels, len(classOf)), classOf, labels)
			found = append(found, guess{belief: belief, labels: labels, odds: odds, features: res.Features})
		}
	}
	return found, nil
}

// soften turns hard votes into beliefs that a plan can still overrule.
func soften(votes *mat.Dense) *mat.Dense {
	const doubt = 0.1
	shares := prep.ColMeans(votes)
	var belief mat.Dense
	belief.Apply(func(_, class int, vote float64) float64 { return (1-doubt)*vote + doubt*shares[class] }, votes)
	return &belief
}

// standardiseWhole gives the entries of x, taken together, mean 0 and deviation 1.
func standardiseWhole(x *mat.Dense) *mat.Dense {
	n, cols := x.Dims()
	entries := prep.ZScoreRows(mat.NewDense(1, n*cols, mat.DenseCopyOf(x).RawMatrix().Data))
	return mat.NewDense(n, cols, entries.RawRowView(0))
}

// start returns the guess's feature plan if it has one, and otherwise the sample
// plan that spreads each target row over the source rows of its likely classes.
func (t task) start(g guess) solver.Start {
	if !g.features.IsZero() {
		return solver.Start{Features: g.features}
	}
	perRow, _, _ := t.classPlan(g.belief)
	return solver.Start{Samples: ot.NewDense(prep.Rows(perRow, t.labelsX))}
}
