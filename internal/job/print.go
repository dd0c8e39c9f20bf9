package job

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"text/tabwriter"

	"coot/solver/audit"
	"coot/solver/ot"
)

// print sums up the answer on the terminal.
func (a *answer) print() {
	a.printStatus(a.Value, a.Status, a.Rounds)
	switch {
	case a.Optimal:
		a.printf("No matching has a lower value.\n")
	case len(a.Starts) > 1:
		a.printf("%d of %d starts reached it. No matching is below %.6g (gap %.3g).\n", a.Agreed, len(a.Starts), a.LowerBound, a.Gap())
	}
	if a.Solve.Samples.Eps.Relative || a.Solve.Features.Eps.Relative || a.Eps > 0 {
		a.printf("Epsilon is %.3g for the rows and %.3g for the columns.\n", cmp.Or(a.Eps, a.problem.EpsSamples), cmp.Or(a.Eps, a.problem.EpsFeatures))
	}
	a.printColumns()
	a.printLabels()
	a.printKept(a.Kept, a.x, a.y)
}

// warnOfScales speaks up when the units, more than the patterns, decide the matching.
func (a *answer) warnOfScales() {
	scale, err := audit.CompareScales(a.problem)
	if err != nil || scale.Comparable {
		return
	}
	advice := "rescale them"
	if scale.Normalize != "" {
		advice = "try --normalize " + scale.Normalize
	}
	fmt.Fprintln(a.Stderr)
	a.warn("the tables are on different scales (mean %.3g and deviation %.3g, against %.3g and %.3g).\nCells are compared as they are, so units may have decided this matching; %s",
		scale.MeanX, scale.DeviationX, scale.MeanY, scale.DeviationY, advice)
}

// match is a column of X and the one of Y that receives most of its mass.
type match struct {
	x, y       int
	share      float64 // Of the most that the two could exchange.
	difference float64 // Between their cells, over each row and its best partner.
}

// columnMatches returns the strongest first: by share, then by difference.
func (a *answer) columnMatches() (matches []match) {
	features := a.Result.Features
	weightsX, weightsY := features.Marginals()
	var unmatched []int
	if a.Kept != nil {
		unmatched = a.Kept.ColsX.Unmatched
	}
	for k, l := range features.Best() {
		if _, left := slices.BinarySearch(unmatched, k); l >= 0 && !left {
			share := features.At(k, l) / min(weightsX[k], weightsY[l])
			matches = append(matches, match{x: k, y: l, share: math.Round(100*share) / 100})
		}
	}
	var total float64
	mass, _ := a.Result.Samples.Marginals()
	for i, j := range a.Result.Samples.Best() {
		if j < 0 {
			continue
		}
		total += mass[i]
		x, y := a.x.Scaled.RawRowView(i), a.y.Scaled.RawRowView(j)
		for k := range matches {
			m := &matches[k]
			m.difference += mass[i] * math.Abs(x[m.x]-y[m.y])
		}
	}
	for k := range matches {
		matches[k].difference /= total
	}
	slices.SortFunc(matches, func(p, q match) int {
		return cmp.Or(cmp.Compare(q.share, p.share), cmp.Compare(p.difference, q.difference), p.x-q.x)
	})
	return matches
}

func (a *answer) printColumns() {
	matches := a.columnMatches()
	if len(matches) == 0 {
		return
	}
	a.printf("\nStrongest column matches:\n")
	w := tabwriter.NewWriter(a.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "  X\tY\tshare\tmean difference")
	for _, m := range matches[:min(len(matches), mostLines)] {
		fmt.Fprintf(w, "  %s\t%s\t%.0f%%\t%.3g\n", a.x.Cols().Name(m.x), a.y.Cols().Name(m.y), 100*m.share, m.difference)
	}
	w.Flush()
	a.printRest(len(matches))
}

// printLabels scores the row matching by labels that the solve never saw.
func (a *answer) printLabels() {
	if share := sameLabel(a.Result.Samples, a.x.Labels, a.y.Labels); !math.IsNaN(share) {
		a.printf("\nMatched rows have the same label in %.0f%% of cases. The labels had no part in the matching.\n", 100*share)
	}
}

// sameLabel is the share of the mass between labelled rows that stays within a
// label, or NaN if there is none.
func sameLabel(plan ot.Plan, x, y []string) float64 {
	if x == nil || y == nil {
		return math.NaN()
	}
	var same, all float64
	for e := range plan.All() {
		if x[e.Row] != "" && y[e.Col] != "" {
			if all += e.Mass; x[e.Row] == y[e.Col] {
				same += e.Mass
			}
		}
	}
	return same / all
}
