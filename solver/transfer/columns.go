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
	costWeight    = 30.0 // Log odds lost when the transport cost grows e times.
	blindHandicap = 2.0  // Log odds by which a guess from the columns alone starts behind.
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
	tried := 1
	if g.narrow() {
		tried = min(len(guesses), 8)
	}
	found, err := g.columnGuesses(ctx, guesses[0].odds)
	if err != nil {
		return nil, err
	}
	guesses, tried = append(found, guesses...), tried+len(found)
	least, most := math.Inf(1), 0.0
	for i := range guesses[:tried] {
		res, err := solver.Solve(ctx, g.weighted(guesses[i].belief), solver.Options{Search: solver.BCD, MaxRounds: 3, Start: g.start(guesses[i])})
		if err != nil {
			return nil, err
		}
		cost := res.Terms.Transport + 1e-3
		guesses[i].features, guesses[i].cost = res.Features, cost
		least, most = min(least, cost), max(most, cost)
	}
	for i := range guesses {
		if i >= tried {
			guesses[i].cost = most
		}
		// The closer the best match, the likelier that the columns do correspond.
		guesses[i].odds -= costWeight * math.Log(guesses[i].cost/least)
	}
	return guesses, nil
}

// columnGuesses searches for a matching of columns without the target's labels,
// which can then judge it fairly. The odds are a little below those given.
func (g *guesser) columnGuesses(ctx context.Context, odds float64) (found []guess, err error) {
	// Columns in the same units are known by their means and scales.
	problems := []solver.Problem{{X: standardiseWhole(g.x), Y: standardiseWhole(g.y)}}
	if scored := (solver.Problem{X: prep.ZScoreCols(g.x), Y: prep.ZScoreCols(g.y)}); g.narrow() &&
		!(mat.EqualApprox(scored.X, problems[0].X, 0.01) && mat.EqualApprox(scored.Y, problems[0].Y, 0.01)) {
		problems = append(problems, scored)
	}
	for _, p := range problems {
		res, err := solver.Solve(ctx, p, solver.Options{MaxRounds: 10, Tol: 1e-4, Seed: g.rng.Uint64()})
		if err != nil {
			return nil, err
		}
		// One large column can decide the rows of the search, so match them afresh.
		p = solver.Problem{X: prep.ZScoreCols(g.x), Y: prep.ZScoreCols(g.y)}
		res, err = solver.Solve(ctx, p, solver.Options{Search: solver.BCD, MaxRounds: 3, Start: solver.Start{Features: res.Features}})
		if err != nil {
			return nil, err
		}
		votes := classMass(res.Samples, g.labelsX, len(g.classes))
		votes.Scale(float64(len(g.labelsY)), votes)
		odds := odds - blindHandicap + g.labelOdds(thin.Labels(votes))
		// The plan forces the source's shares on the target; the graph frees them.
		for _, belief := range []*mat.Dense{soften(votes), g.graph.Grow(ctx, votes, g.labelsY, nil)} {
			found = append(found, guess{belief: belief, labels: thin.Labels(belief), odds: odds, features: res.Features})
		}
	}
	return found, nil
}

// labelOdds is the log odds of labels made blind, against labels that were fitted
// to the given ones: nothing if few are wrong, and falling with each further one.
func (t task) labelOdds(labels []int) (odds float64) {
	for j, given := range t.labelsY {
		if given == labels[j] {
			odds += 0.5
		} else if given != Unknown {
			odds -= 3
		}
	}
	return min(odds, 1)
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
