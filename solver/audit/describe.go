package audit

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// Names labels the rows and columns. Where a list is nil they are numbered from one.
type Names struct{ RowsX, RowsY, ColsX, ColsY []string }

// firm is the survival from which a match counts as stable.
const firm = 0.9

// mostListed is the length at which a list in a description is cut.
const mostListed = 5

// Describe returns the report in plain words, a short paragraph for each question.
func (r Report) Describe(names Names) string {
	stability := slices.Concat(
		[]string{fmt.Sprintf("Solved again %d times with noise of %.3g on both matrices.", r.Stability.Trials, r.Stability.Noise)},
		describeMatches("row", r.Stability.Samples, names.RowsX, names.RowsY),
		describeMatches("column", r.Stability.Features, names.ColsX, names.ColsY))
	var text strings.Builder
	for _, part := range []struct {
		title string
		lines []string
	}{
		{"Uniqueness", r.uniqueness()},
		{"Symmetry", append(r.X.describe("X", names.RowsX, names.ColsX), r.Y.describe("Y", names.RowsY, names.ColsY)...)},
		{"Stability", stability},
		{"Shared structure", r.Null.describe(r.Value)},
		{"Scale", r.Scale.describe()},
	} {
		fmt.Fprintf(&text, "%s\n  %s\n", part.title, strings.Join(part.lines, "\n  "))
	}
	return text.String()
}

func ties(a, b float64) bool { return math.Abs(a-b) <= 1e-11*math.Abs(a) }

func (r Report) uniqueness() (lines []string) {
	if r.Best < r.Value && !ties(r.Best, r.Value) {
		lines = append(lines, fmt.Sprintf("These plans are not optimal: the audit found a pair of value %.6g, against their %.6g.", r.Best, r.Value))
	}
	tied := r.SecondBest != nil && ties(r.Best, *r.SecondBest)
	switch {
	case r.Certified && r.OptimalPairs == nil:
		return append(lines, "The optimum is not unique: several pairs tie (certified), but counting them would take too long.")
	case r.Certified && r.OptimalPairs.BitLen() > 1:
		return append(lines, fmt.Sprintf("The optimum is not unique: there are %s optimal pairs (certified), so any noise can change the matching.", count(r.OptimalPairs)))
	case r.Certified && r.SecondBest == nil:
		return append(lines, "No other pair of plans is possible.")
	case r.Certified:
		lines = append(lines, fmt.Sprintf("The optimum is unique (certified). The second-best pair costs %.3g more.", *r.SecondBest-r.Best))
	case r.Rival == nil:
		return append(lines, "No rival pair was found. This is not certified.")
	case tied:
		lines = append(lines, "The answer is not unique: another pair ties with it. That it is optimal is not certified.")
	case r.Best == r.Value:
		lines = append(lines, fmt.Sprintf("The best rival found costs %.3g more. This is not certified: a closer or better one may exist.", *r.SecondBest-r.Best))
	}
	if r.Rival != nil {
		lines = append(lines, fmt.Sprintf("The rival moves %.3g%% of the row plan and %.3g%% of the column plan.", 100*r.Rival.SamplesMoved, 100*r.Rival.FeaturesMoved))
	}
	if r.NoiseRadius != nil {
		lines = append(lines, fmt.Sprintf("No noise on one matrix with a root mean square below %.3g can change the optimum.", *r.NoiseRadius))
	}
	return lines
}

func count(n *big.Int) string {
	switch {
	case n == nil:
		return "over 1e+300"
	case n.IsInt64():
		return n.String()
	}
	return new(big.Float).SetInt(n).Text('g', 3)
}

func (s Symmetry) describe(matrix string, rowNames, colNames []string) []string {
	switch none := s.Count != nil && s.Count.BitLen() == 1; {
	case none && s.Complete:
		return []string{matrix + " has no symmetry."}
	case none:
		return []string{"No symmetry of " + matrix + " was found before the search reached its limit."}
	}
	total := count(s.Count)
	if !s.Complete && s.Count != nil {
		total = "at least " + total
	}
	lines := []string{fmt.Sprintf("%s is unchanged by %s relabellings, so no method can tell these apart:", matrix, total)}
	add := func(label string, groups [][]int, names []string) {
		if len(groups) > 0 {
			lines = append(lines, "  "+label+": "+list(groups, func(group []int) string {
				return "{" + list(group, func(i int) string { return name(names, i) }) + "}"
			}))
		}
	}
	add("equal rows", s.EqualRows, rowNames)
	add("equal columns", s.EqualCols, colNames)
	add("rows interchangeable together with columns", s.JointRows, rowNames)
	add("columns interchangeable together with rows", s.JointCols, colNames)
	return lines
}

func list[T any](items []T, text func(T) string) string {
	var parts []string
	for _, item := range items[:min(len(items), mostListed)] {
		parts = append(parts, text(item))
	}
	if len(items) > mostListed {
		parts = append(parts, fmt.Sprintf("and %d more", len(items)-mostListed))
	}
	return strings.Join(parts, ", ")
}

// name quotes a user's text, so that nothing in it can act on a terminal.
func name(names []string, i int) string {
	if i < len(names) && names[i] != "" {
		return strconv.Quote(names[i])
	}
	return strconv.Itoa(i + 1)
}

func describeMatches(noun string, matches []Match, namesX, namesY []string) []string {
	weak := slices.DeleteFunc(slices.Clone(matches), func(m Match) bool { return m.Survival >= firm })
	slices.SortStableFunc(weak, func(a, b Match) int { return cmp.Compare(a.Survival, b.Survival) })
	lines := []string{fmt.Sprintf("%d of %d %s matches survive at least %.0f%% of the time.", len(matches)-len(weak), len(matches), noun, 100*firm)}
	for _, m := range weak[:min(len(weak), mostListed)] {
		line := fmt.Sprintf("  %s %s → %s survives %.0f%%", noun, name(namesX, m.X), name(namesY, m.Y), 100*m.Survival)
		if m.RunnerUp >= 0 {
			line += fmt.Sprintf("; runner-up %s, %.0f%%", name(namesY, m.RunnerUp), 100*m.RunnerUpShare)
		}
		lines = append(lines, line)
	}
	return lines
}

func (n Null) describe(value float64) []string {
	if len(n.Values) == 0 {
		return []string{"Not tested."}
	}
	verdict := "That is no evidence of shared structure: the row matching may be chance."
	if n.Shared {
		verdict = "The matrices share structure beyond their columns' distributions."
	}
	return []string{fmt.Sprintf("The value is %.4g; with each column's entries permuted it is %.4g to %.4g (%d draws).",
		value, slices.Min(n.Values), slices.Max(n.Values), len(n.Values)), verdict}
}

func (s Scale) describe() []string {
	verdict := "The scales are not comparable, and the loss compares entries directly."
	if s.Comparable {
		verdict = "The scales are comparable."
	} else if s.Normalize != "" {
		verdict += " Try --normalize " + s.Normalize + "."
	}
	return []string{fmt.Sprintf("Entries of X have mean %.3g and deviation %.3g; those of Y, %.3g and %.3g.", s.MeanX, s.DeviationX, s.MeanY, s.DeviationY), verdict}
}
