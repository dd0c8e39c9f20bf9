package prep

import (
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"
)

type step struct {
	name  string
	apply func(mat.Matrix) *mat.Dense
}

var steps = []step{
	{"none", mat.DenseCopyOf},
	{"zscore", ZScoreCols},
	{"center", CentreCols},
	{"minmax", MinMaxCols},
	{"rank", RankCols},
	{"zscore-rows", ZScoreRows},
	{"center-rows", CentreRows},
	{"unit-rows", UnitRows},
	{"rms", func(x mat.Matrix) *mat.Dense { return ScaleRMS(x, 1) }},
	{"sqrt", SignedSqrt},
	{"tfidf", TFIDF},
}

// Names lists the steps that Normalize accepts. Of the first five, all but
// "none" work on each column.
func Names() []string {
	names := make([]string, len(steps))
	for i, s := range steps {
		names[i] = s.name
	}
	return names
}

// Normalize applies the steps that names lists, separated by commas, in order:
// "sqrt,zscore". An empty list is "none".
func Normalize(x mat.Matrix, names string) (*mat.Dense, error) {
	chosen, err := parseSteps(names)
	if err != nil {
		return nil, err
	}
	out := chosen[0].apply(x)
	for _, s := range chosen[1:] {
		out = s.apply(out)
	}
	return out, nil
}

// CheckNames returns the error that Normalize would, before any data is read.
func CheckNames(names string) error {
	_, err := parseSteps(names)
	return err
}

var spellings = strings.NewReplacer("centre", "center", "z-score", "zscore", "min-max", "minmax", "tf-idf", "tfidf")

func parseSteps(names string) ([]step, error) {
	if names == "" {
		names = "none"
	}
	var chosen []step
	for name := range strings.SplitSeq(names, ",") {
		i := slices.Index(Names(), spellings.Replace(strings.ToLower(strings.TrimSpace(name))))
		if i < 0 {
			return nil, fmt.Errorf("unknown normalization %q: choose from %s", name, strings.Join(Names(), ", "))
		}
		chosen = append(chosen, steps[i])
	}
	return chosen, nil
}
