package transfer

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"coot/internal/affinity"
	"coot/internal/kernel"
	"coot/internal/prep"
	"coot/internal/stream"
	"coot/internal/thin"
	"coot/solver"
)

const (
	// MaxClasses is the most classes that Auto takes.
	MaxClasses = 500
	// maxPairs bounds the last solve's sample plan, and so its time.
	maxPairs = 4e6

	planSoftness = 0.15 // The last solve's least ε, as a share of its transport cost.
	finalTol     = 2e-3
)

// auto guesses the labels on a sample of each table, then solves COOT from the
// best guess.
func (t task) auto(ctx context.Context, opt Options) (Result, error) {
	classes := len(t.classes)
	if classes > MaxClasses {
		return Result{}, fmt.Errorf("%w: the labels name %d classes, and the default method takes at most %d; the paper's has no limit", solver.ErrInput, classes, MaxClasses)
	}
	rng, size := stream.New(opt.Seed, "transfer"), max(800, 6*classes)
	featuresX, featuresY := affinity.Features(t.x), affinity.Features(t.y)
	t.labelsX = complete(ctx, featuresX, t.labelsX, classes, size, rng)

	rowsX, rowsY := sample(t.labelsX, size, rng), sample(t.labelsY, size, rng)
	small := t.withSource(rowsX)
	small.y, small.labelsY = prep.Rows(t.y, rowsY), prep.Pick(t.labelsY, rowsY)
	g := newGuesser(ctx, small, prep.Rows(featuresX, rowsX), prep.Rows(featuresY, rowsY), rng)
	guesses, err := g.guesses(ctx)
	if err == nil && small.mayShareColumns() {
		guesses, err = g.weighByColumns(ctx, guesses)
	}
	if err != nil {
		return Result{}, err
	}
	average, best := consensus(guesses)
	extend := extension(ctx, featuresY, rowsY, t.labelsY)
	settle := func(belief *mat.Dense) *mat.Dense { return extend(poolTwins(g.refine(ctx, belief), small.y)) }
	average, best.belief = settle(average), settle(best.belief)

	size = max(maxPairs/len(t.labelsY), 4*classes)
	if opt.unbalanced() {
		size = len(t.labelsX) // Result.Kept speaks of every row.
	}
	rowsX = sample(t.labelsX, size, rng)
	res, err := t.withSource(rowsX).finish(ctx, best, opt)
	if res.Labels == nil {
		return Result{}, err
	}
	if len(rowsX) < len(t.labelsX) {
		res.SourceRows = rowsX
	}
	// The plan knows one guess only, so discount what rival guesses dispute.
	for j, label := range res.Labels {
		res.Confidence[j] *= min((average.At(j, label)+1e-3)/(best.belief.At(j, label)+1e-3), 1)
	}
	return res, err
}

func (t task) withSource(rows []int) task {
	if len(rows) < len(t.labelsX) {
		t.x, t.labelsX = prep.Rows(t.x, rows), prep.Pick(t.labelsX, rows)
	}
	return t
}

// poolTwins gives equal rows of y their mean belief. Neighbour lists and exact plans
// split such rows by their order, which says nothing.
func poolTwins(belief, y *mat.Dense) *mat.Dense {
	rows, classes := belief.Dims()
	first, sums := make([]int, rows), mat.NewDense(rows, classes, nil)
	for j := range rows {
		for !floats.Equal(y.RawRowView(first[j]), y.RawRowView(j)) {
			first[j]++
		}
		floats.Add(sums.RawRowView(first[j]), belief.RawRowView(j))
	}
	for row, twins := range counts(first, rows) {
		floats.Scale(1/max(twins, 1), sums.RawRowView(row))
	}
	return prep.Rows(sums, first)
}

// finish solves COOT from a guess, which also enters as a prior on the sample
// plan, and reads the labels from that plan.
func (t task) finish(ctx context.Context, g guess, opt Options) (Result, error) {
	// Unrelated standardised columns cost 2 a pair, and about 1.3 once matched.
	cost := cmp.Or(g.cost, 1.3)
	// The worse and the fewer the columns, the softer the plan and the more the guess counts.
	few := 3 / float64(min(t.x.RawMatrix().Cols, t.y.RawMatrix().Cols))
	softness := max(planSoftness, few) * cost / correlation(cost)
	p := t.guided(g.belief, softness)
	p.EpsSamples = opt.epsSamples(softness)
	res, err := opt.solve(ctx, p, solver.Options{Start: t.start(g), Tol: finalTol, InnerTol: 1e-6})
	if res.Samples.IsZero() {
		return Result{}, err
	}
	sizes, scores := counts(t.labelsX, len(t.classes)), classMass(res.Samples, t.labelsX, len(t.classes))
	for j := range t.labelsY {
		// The plan shares out the belief in the source's classes; the rest stands.
		row, belief, inSource := scores.RawRowView(j), g.belief.RawRowView(j), 0.0
		for class, size := range sizes {
			inSource += min(size, 1) * belief[class]
		}
		total := floats.Sum(row)
		for class, size := range sizes {
			if size > 0 && total > 0 {
				row[class] = row[class] / total * inSource
			} else {
				row[class] = belief[class]
			}
		}
	}
	res.Labels, res.Confidence = decide(scores)
	return res, err
}

// classPlan returns the sample plan that a belief implies and its marginals, with
// one row and one weight standing for each source row of a class. A class weighs
// what it is believed to weigh in the target, and a target row of a class that the
// source lacks weighs almost nothing.
func (t task) classPlan(belief *mat.Dense) (perRow *mat.Dense, weights, weightsY []float64) {
	sizes := counts(t.labelsX, len(t.classes))
	perRow, weightsY = mat.DenseCopyOf(belief.T()), make([]float64, len(t.labelsY))
	for class, size := range sizes {
		floats.AddConst(1e-6, perRow.RawRowView(class))
		kernel.Axpy(weightsY, min(size, 1), perRow.RawRowView(class))
	}
	total := floats.Sum(weightsY)
	floats.Scale(1/total, weightsY)
	for class, size := range sizes {
		floats.Scale(1/(total*max(size, 1)), perRow.RawRowView(class))
		weights = append(weights, floats.Sum(perRow.RawRowView(class)))
	}
	return perRow, weights, weightsY
}

// guided returns COOT between the standardised tables, with the weights of classPlan
// and a prior that charges each pair strength times its surprise under the belief.
func (t task) guided(belief *mat.Dense, strength float64) solver.Problem {
	var costs mat.Dense
	costs.Apply(func(class, j int, chance float64) float64 {
		if given := t.labelsY[j]; given != Unknown && given != class {
			return 30 * strength
		}
		return -strength * math.Log(chance+1e-6)
	}, belief.T())
	_, weights, weightsY := t.classPlan(belief)
	weightsX := prep.Pick(weights, t.labelsX)
	return solver.Problem{X: standardise(t.x, weightsX), Y: standardise(t.y, weightsY),
		RowWeightsX: weightsX, RowWeightsY: weightsY, PriorSamples: prep.Rows(&costs, t.labelsX)}
}

// standardise gives each column mean 0 and deviation 1 under the rows' weights, so
// that other class shares do not shift one table against the other.
func standardise(x *mat.Dense, weights []float64) *mat.Dense {
	z := prep.ZScoreCols(x)
	_, cols := z.Dims()
	means, scales := make([]float64, cols), make([]float64, cols)
	for i, w := range weights {
		for j, v := range z.RawRowView(i) {
			means[j] += w * v
			scales[j] += w * v * v
		}
	}
	for j, square := range scales {
		scales[j] = 1 / math.Sqrt(max(square-means[j]*means[j], 0.01))
	}
	for i := range weights {
		floats.Sub(z.RawRowView(i), means)
		floats.Mul(z.RawRowView(i), scales)
	}
	return z
}

// sample returns, in order, all the rows or about size of them: a few of every
// label, and the rest at random.
func sample(labels []int, size int, rng *rand.Rand) (rows []int) {
	quota, taken := max(size/(4*(slices.Max(labels)+2)), 1), map[int]int{}
	for place, row := range rng.Perm(len(labels)) {
		if taken[labels[row]]++; place < size || taken[labels[row]] <= quota {
			rows = append(rows, row)
		}
	}
	slices.Sort(rows)
	return rows
}

// extension returns a function that carries beliefs about the sampled rows to all
// rows. A row outside the sample has its label, or else its neighbours' mean belief.
func extension(ctx context.Context, features *mat.Dense, rows, labels []int) func(*mat.Dense) *mat.Dense {
	if len(rows) == len(labels) {
		return func(belief *mat.Dense) *mat.Dense { return belief }
	}
	nearest := prep.Nearest(ctx, features, prep.Rows(features, rows), 7)
	for place, row := range rows {
		nearest[row] = []int{place}
	}
	return func(belief *mat.Dense) *mat.Dense {
		all := thin.OneHot(labels, belief.RawMatrix().Cols)
		for row, places := range nearest {
			for _, place := range places {
				if labels[row] == Unknown {
					kernel.Axpy(all.RawRowView(row), 1/float64(len(places)), belief.RawRowView(place))
				}
			}
		}
		return all
	}
}

// complete gives each row without a label one of the labels that occur.
func complete(ctx context.Context, features *mat.Dense, labels []int, classes, size int, rng *rand.Rand) []int {
	if !slices.Contains(labels, Unknown) {
		return labels
	}
	present := distinct(labels)
	groups := renumber(labels, present)
	rows := sample(groups, size, rng)
	given := prep.Pick(groups, rows)
	graph := affinity.NewGraph(ctx, prep.Rows(features, rows), classes, rng)
	belief := graph.Grow(ctx, thin.OneHot(given, len(present)), given, nil)
	return prep.Pick(present, thin.Labels(extension(ctx, features, rows, groups)(belief)))
}
