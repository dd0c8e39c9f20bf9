package search

import (
	"testing"

	"coot/experiments"
)

func TestSearchesAreScored(t *testing.T) {
	for _, s := range []settings{
		{Problem: "random", Rows: 6, Cols: 5},
		{Problem: "copy", Rows: 40, Cols: 10, Noise: 0.3, Normalize: "center,center-rows"},
		{Problem: "halves", Rows: 50, Cols: 9, Factors: 9},
	} {
		const draws = 6
		solved := map[method]float64{}
		for draw := range draws {
			for _, m := range []method{bcd{}, auto{Effort: 0.02}} {
				out, err := runSearch(t.Context(), experiments.Cell{Draw: draw}, s, m)
				if err != nil {
					t.Fatal(err)
				}
				solved[m] += out.Metrics["success"] / 100
			}
		}
		if solved[auto{Effort: 0.02}] != draws || solved[bcd{}] > draws/2 {
			t.Errorf("%s: solved %v of %d", s.Problem, solved, draws)
		}
	}
}

func TestOptimumSurvivesBelowTheRadiusOnly(t *testing.T) {
	survival := func(pair string, ratio float64, m direction, draw int) float64 {
		s := stabilitySettings{Pair: pair, Rows: 10, Cols: 5, Blur: 0.05, Ratio: ratio, Trials: 3}
		out, err := runStability(t.Context(), experiments.Cell{Draw: draw}, s, m)
		if err != nil {
			t.Fatal(err)
		}
		return out.Metrics["survival"]
	}
	for draw := range 10 {
		for _, pair := range []string{"copy", "unrelated", "communities"} {
			if a, b := survival(pair, 0.99, aimed{}, draw), survival(pair, 0.99, random{}, draw); a != 100 || b != 100 {
				t.Errorf("%s, draw %d: survival %v and %v below the radius", pair, draw, a, b)
			}
		}
		if got := survival("copy", 3, aimed{}, draw); got != 0 {
			t.Errorf("draw %d: survival %v under aimed noise of three radii", draw, got)
		}
	}
}
