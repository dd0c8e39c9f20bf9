package transfer

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"coot/internal/affinity"
	"coot/internal/kernel"
	"coot/internal/prep"
	"coot/internal/thin"
	"coot/solver/gw"
	"coot/solver/ot"
)

const (
	openStarts     = 40 // Groupings tried if some class has no label in the target.
	anchoredStarts = 9  // And if all have.
	namingStarts   = 40

	// The weights of the evidence for a guess.
	graphWeight   = 1.0 // Its groups follow the target's graph.
	shapeWeight   = 4.0 // They lie as the source's classes do.
	sharesWeight  = 0.8 // They have those classes' shares.
	mixtureWeight = 6.0 // They fit a mixture of Gaussians.
	labelWeight   = 3.0 // The labelled rows sit well in them.
	supportWeight = 1.0 // The given labels alone would place the rows likewise.
	absentCost    = 1.0 // Against each class that it leaves out.
	// temperature divides the sum, whose terms are not independent.
	temperature = 6.0
)

// A guess is one way to label the target.
type guess struct {
	belief *mat.Dense // Each target row's probability of each class.
	labels []int      // Its likeliest class.
	odds   float64    // Log odds, up to a constant that all guesses share.

	// Set once COOT has been run from the guess; see columns.go.
	features ot.Plan
	cost     float64
}

// A guesser groups the target and names the groups after the source's classes.
type guesser struct {
	task
	rng     *rand.Rand
	graph   *affinity.Graph
	mixture *affinity.Mixture // May be nil.
	support *mat.Dense        // See affinity.Supervised. Nil unless the target has a label of every class.
	peers   affinity.Peers    // Set if support is.
	near    *mat.Dense        // See closeness, of the target.
	logs    *mat.Dense        // See logCloseness, of the source.
	shares  []float64         // Of the source's classes.

	// Classes that label some target row, and those that only the source has. Group k
	// is class anchored[k], and any further groups have yet to be named.
	anchored, open []int
	anchors        []int // The group of each labelled target row, or Unknown.
}

// newGuesser takes a task whose source is fully labelled, and both tables' features.
func newGuesser(ctx context.Context, t task, featuresX, featuresY *mat.Dense, rng *rand.Rand) *guesser {
	classes := len(t.classes)
	g := &guesser{task: t, rng: rng, near: closeness(ctx, featuresY), shares: counts(t.labelsX, classes),
		graph: affinity.NewGraph(ctx, featuresY, classes, rng), mixture: affinity.NewMixture(ctx, featuresY, classes, rng),
		logs: logCloseness(ctx, closeness(ctx, featuresX), t.labelsX, classes)}
	floats.Scale(1/floats.Sum(g.shares), g.shares)
	for class, given := range counts(t.labelsY, classes) {
		if given > 0 {
			g.anchored = append(g.anchored, class)
		} else {
			g.open = append(g.open, class)
		}
	}
	if len(g.open) == 0 {
		g.support = affinity.Supervised(ctx, featuresY, t.labelsY, classes)
		g.peers = affinity.NewPeers(ctx, featuresY)
	}
	for _, label := range t.labelsY {
		g.anchors = append(g.anchors, slices.Index(g.anchored, label))
	}
	return g
}

// guesses returns the distinct ways to label the target, likeliest first.
func (g *guesser) guesses(ctx context.Context) ([]guess, error) {
	var all []guess
	for _, members := range g.groupings(ctx) {
		named, err := g.name(ctx, members)
		if err != nil {
			return nil, err
		}
		all = append(all, named...)
	}
	return merge(all), ctx.Err()
}

// groupings returns soft partitions of the target, some with free shares and some
// with the source's.
func (g *guesser) groupings(ctx context.Context) (found []*mat.Dense) {
	rows, classes := len(g.anchors), len(g.classes)
	starts := min(max(2e8/(rows*rows*classes), 4), openStarts)
	if len(g.open) == 0 {
		starts = min(starts, anchoredStarts)
	}
	var seen []float64
	keep := func(members *mat.Dense) {
		if score := g.graph.Modularity(thin.Labels(members), members.RawMatrix().Cols); !slices.Contains(seen, score) {
			found, seen = append(found, members), append(seen, score)
		}
	}
	for start := 0; start < starts && ctx.Err() == nil; start++ {
		seeds := g.seeds(ctx, start)
		free := g.graph.Grow(ctx, seeds, g.anchors, nil)
		keep(free)
		if g.mixture != nil {
			keep(g.mixture.Grow(ctx, seeds, g.anchors))
			keep(g.mixture.Grow(ctx, free, g.anchors))
		}
		if seeds.RawMatrix().Cols == classes {
			held := g.graph.Grow(ctx, seeds, g.anchors, g.sharesFor(free))
			keep(held)
			if start == 0 {
				keep(g.graph.Grow(ctx, held, g.anchors, nil))
			}
		}
	}
	return found
}

// seeds returns the members that a start grows from. Where classes may be absent,
// every third start has fewer groups.
func (g *guesser) seeds(ctx context.Context, start int) *mat.Dense {
	groups := len(g.classes)
	if len(g.open) == 0 && start > 0 {
		// One odd labelled row can lead its whole group astray.
		return g.graph.SeedBlind(ctx, g.anchors, groups, g.rng)
	}
	if start%3 == 2 {
		groups = max(groups-1-start/3%len(g.open), min(groups, 2))
	}
	return g.graph.Seed(g.anchors, max(min(groups, len(g.anchors)), len(g.anchored)), g.rng)
}

// sharesFor gives each group the share of a source class: its own if it is
// anchored, and otherwise the one of the same rank in size.
func (g *guesser) sharesFor(members *mat.Dense) []float64 {
	classes, anchored := len(g.classes), len(g.anchored)
	shares := append(prep.Pick(g.shares, g.anchored), make([]float64, len(g.open))...)
	sizes, order := counts(thin.Labels(members), classes)[anchored:], make([]int, len(g.open))
	floats.ArgsortStable(sizes, order)
	for rank, share := range slices.Sorted(slices.Values(prep.Pick(g.shares, g.open))) {
		shares[anchored+order[rank]] = share
	}
	for group, share := range shares {
		if share == 0 {
			shares[group] = 1 / float64(classes)
		}
	}
	floats.Scale(1/floats.Sum(shares), shares)
	return shares
}

// name returns a guess for each of the best few ways to name the groups.
func (g *guesser) name(ctx context.Context, members *mat.Dense) (named []guess, err error) {
	labels := thin.Labels(members)
	logs := logCloseness(ctx, g.near, labels, members.RawMatrix().Cols)
	namings, err := g.namings(ctx, logs)
	fit := g.groupingOdds(ctx, members, g.anchors)
	for _, classOf := range namings {
		belief := kernel.Mul(ctx, members, thin.OneHot(classOf, len(g.classes)))
		classes := prep.Pick(classOf, labels)
		named = append(named, guess{belief: belief, labels: classes, odds: fit + g.namingOdds(logs, classOf, classes)})
	}
	return named, err
}

// evidence is how many rows the target counts as. More say little more, since the
// faults of its models do not average out.
func (g *guesser) evidence() float64 { return float64(min(len(g.labelsY), 200)) }

// groupingOdds says how well groups suit the target and its given labels.
func (g *guesser) groupingOdds(ctx context.Context, members *mat.Dense, given []int) float64 {
	labels, groups := thin.Labels(members), members.RawMatrix().Cols
	perRow, ofLabels := graphWeight*g.graph.Modularity(labels, groups), g.graph.LabelFit(ctx, members, given)
	if g.mixture != nil {
		fit, labelFit := g.mixture.Fit(ctx, thin.OneHot(labels, groups), given)
		perRow, ofLabels = perRow+mixtureWeight*fit, ofLabels+labelFit
	}
	if g.support != nil {
		for j, label := range labels {
			perRow += supportWeight * g.support.At(j, label) / float64(len(labels))
		}
	}
	return (g.evidence()*perRow + labelWeight*ofLabels - absentCost*float64(len(g.classes)-groups)) / temperature
}

// namingOdds says how well groups resemble the classes that they are named after.
// logs is their logCloseness, and labels the class that each row then has.
func (g *guesser) namingOdds(logs *mat.Dense, classOf, labels []int) float64 {
	odds := sharesWeight * g.sharesOdds(labels)
	if shared := g.inSource(classOf); len(shared) > 0 {
		// A few columns show only a chance view of how the classes lie.
		trust := min(float64(min(g.x.RawMatrix().Cols, g.y.RawMatrix().Cols)+8)/64, 1)
		odds += shapeWeight * trust * resemblance(shape(logs, shared), shape(g.logs, prep.Pick(classOf, shared)))
	}
	return odds / temperature
}

// sharesOdds is sameShares for the target's labels.
func (g *guesser) sharesOdds(labels []int) float64 {
	sizes := counts(labels, len(g.classes))
	floats.Scale(g.evidence()/float64(len(labels)), sizes)
	return sameShares(sizes, g.shares)
}

// inSource lists the places in classes of those that the source has.
func (g *guesser) inSource(classes []int) (places []int) {
	for place, class := range classes {
		if g.shares[class] > 0 {
			places = append(places, place)
		}
	}
	return places
}

// namings matches groups to classes so that the closeness between groups is like
// that between their classes, which is a small Gromov-Wasserstein problem.
func (g *guesser) namings(ctx context.Context, logs *mat.Dense) (namings [][]int, err error) {
	groups, _ := logs.Dims()
	if groups == len(g.anchored) {
		return [][]int{g.anchored}, nil
	}
	// Both sides list the anchored first. Absent classes are matched to blanks.
	order := slices.Concat(g.anchored, g.open)
	places := g.inSource(order)
	classes, n, absent := prep.Pick(order, places), len(places), len(order)-groups
	fixed := n - len(g.open)
	padded, prior := mat.NewDense(n, n, nil), mat.NewDense(n, n, nil)
	padded.Copy(shape(logs, places[:n-absent]))
	for k := range fixed {
		prior.Set(k, k, -1e3)
	}
	matchings, err := gw.Matchings(ctx, gw.Problem{X: padded, Y: shape(g.logs, classes), Prior: prior},
		gw.MatchOptions{Starts: min(max(1e6/(n*n*n), 1), namingStarts), Keep: min(max(300/n, 2), 8), Seed: g.rng.Uint64()})
	for _, m := range matchings {
		naming := slices.Concat(g.anchored, prep.Pick(classes, m.To[fixed:n-absent]))
		keepsAnchors := slices.Equal(prep.Pick(classes, m.To[:fixed]), classes[:fixed])
		if keepsAnchors && !slices.ContainsFunc(namings, func(other []int) bool { return slices.Equal(other, naming) }) {
			namings = append(namings, naming)
		}
	}
	return namings, err
}

// merge averages guesses that differ in fewer rows than a class holds, and sorts
// them. A blend keeps the odds of its best member, so that a labelling gains
// nothing from being found often.
func merge(all []guess) (merged []guess) {
	sortByOdds(all)
	var totals []float64
	for _, next := range all {
		rows, classes := next.belief.Dims()
		at := slices.IndexFunc(merged, func(m guess) bool {
			return disagreements(m.labels, next.labels)*max(classes, 5) < rows
		})
		if at < 0 {
			merged, totals = append(merged, next), append(totals, 1)
			continue
		}
		weight := math.Exp(next.odds - merged[at].odds)
		kernel.Axpy(merged[at].belief.RawMatrix().Data, weight, next.belief.RawMatrix().Data)
		totals[at] += weight
	}
	for i := range merged {
		merged[i].belief.Scale(1/totals[i], merged[i].belief)
		merged[i].labels = thin.Labels(merged[i].belief)
	}
	return merged
}

func sortByOdds(guesses []guess) {
	slices.SortStableFunc(guesses, func(a, b guess) int { return cmp.Compare(b.odds, a.odds) })
}

func disagreements(a, b []int) (count int) {
	for i := range a {
		if a[i] != b[i] {
			count++
		}
	}
	return count
}

// consensus returns the beliefs averaged by their odds, and the guess that agrees
// best with that average. The average itself may give two groups one name.
func consensus(guesses []guess) (average *mat.Dense, best guess) {
	sortByOdds(guesses)
	rows, classes := guesses[0].belief.Dims()
	average = mat.NewDense(rows, classes, nil)
	var total, most float64
	for _, g := range guesses {
		weight := math.Exp(g.odds - guesses[0].odds)
		kernel.Axpy(average.RawMatrix().Data, weight, g.belief.RawMatrix().Data)
		total += weight
	}
	average.Scale(1/total, average)
	for _, g := range guesses {
		var agreement float64
		for j, label := range g.labels {
			agreement += average.At(j, label)
		}
		if agreement > most && g.odds > guesses[0].odds-2 {
			best, most = g, agreement
		}
	}
	return average, best
}
