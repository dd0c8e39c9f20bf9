package table

import (
	"strings"
	"testing"

	"github.com/BurntSushi/toml"

	"coot/internal/record"
	"coot/report/summary"
)

// experiment makes a record for each score in lines of "pair eps method scores...",
// where a score is a number, "x" for a failure, or a number and "?" if not converged.
func experiment(t *testing.T, config string, lines ...string) summary.Set {
	e := &record.Experiment{
		Keys:    []record.Key{{Name: "pair"}, {Name: "eps", Swept: true}},
		Metrics: []record.Metric{{Name: "accuracy", Unit: "%", Better: record.Higher}},
	}
	for _, line := range lines {
		f := strings.Fields(line)
		for draw, score := range f[3:] {
			r := record.Record{Keys: map[string]string{"pair": f[0], "eps": strings.Trim(f[1], "-")}, Method: f[2], Draw: draw, Status: record.Failed}
			if v, ok := record.Number(strings.TrimSuffix(score, "?")); ok {
				r.Status, r.Metrics = record.OK, map[string]float64{"accuracy": v}
			}
			if strings.HasSuffix(score, "?") {
				r.Status = record.NotConverged
			}
			e.Records = append(e.Records, r)
		}
	}
	e.Index()
	if _, err := toml.Decode(config, &e.Presentation); err != nil {
		t.Fatal(err)
	}
	if err := e.Validate(nil); err != nil {
		t.Fatal(err)
	}
	return summary.All(e)
}

func requireLines(t *testing.T, g Grid, want ...string) {
	t.Helper()
	for _, line := range want {
		if !strings.Contains(g.Markdown(), line) {
			t.Errorf("no %q in\n%s", line, g.Markdown())
		}
	}
}

func TestPivot(t *testing.T) {
	for _, tc := range []struct {
		name, table   string
		records, want []string
	}{
		{
			"pooled rows, test and chance",
			"rows = 'pair'\nmean = true\nchance = 10\ntest = 'coot'\n[[table.group]]\nlabel = 'Only b'\nwhere = [{pair = 'b'}]",
			[]string{"a - knn 10 20 30", "a - coot 11 22 33", "b - knn 40 50 60", "b - coot 44 55 66"},
			[]string{
				"| pair | knn | coot |", "| a | 20.0 ± 10.0 | **22.0 ± 11.0** |",
				"| Only b | 50.0 ± 10.0 | **55.0 ± 11.0** |\n| p against coot | 0.25 |  |",
				"| Mean | 35.0 ± 18.7 | **38.5 ± 20.6** |\n| p against coot | 0.031 |  |", "| Chance | 10 | 10 |", "over 3 draws",
			},
		},
		{
			"survivors are counted and never best", "rows = 'pair'",
			[]string{"a - m 90 x 90", "a - n 1 2? 3", "a - slow 1", "a - o x x x"},
			[]string{"| a | 90.0 ± 0.0 (2/3) | **2.0 ± 1.0†** | 1.0 (n=1) | failed (0/3) |"},
		},
		{
			"an unnamed sweep is not averaged away", "rows = 'pair'\nmean = true",
			[]string{"a 10 m 1", "a 2 m 3", "b 10 m 5", "b 2 m 7"},
			[]string{"| a | 2 | **3.0** |\n| a | 10 | 1.0 |", "| Mean | 2 | **5.0 ± 2.8** |\n| Mean | 10 | 3.0 ± 2.8 |"},
		},
		{
			"a method's own sweep stands beside the baseline", "rows = 'pair'\nratio = 'base'",
			[]string{"a 1 m 1", "a 2 m 8", "a - base 4"},
			[]string{"| pair | m, eps = 1 | m, eps = 2 | base |", "| a | 1.0 (0.250×) | **8.0 (2.00×)** | 4.0 |"},
		},
		{
			"best is scored on draws that did not choose it", "best = 'eps'",
			[]string{"a 1 m 90 10 90 20", "a 2 m 80 99 80 99", "a 3 m 99 99 x 99", "a - base 0 50 0 50"},
			[]string{"| 15.0 ± 7.1 at eps = 1 | **50.0 ± 0.0** |"},
		},
		{
			"medians over pooled cases", "stat = 'median'\nover = 'pair'\ndigits = 2",
			[]string{"a - m 1 2", "b - m 3 100"},
			[]string{`| 2.50 \[1.75, 27.25\] |`},
		},
	} {
		t.Run(tc.name, func(t *testing.T) {
			all := experiment(t, "[[table]]\n"+tc.table, tc.records...)
			g, _ := Pivot(all, all.Experiment.Presentation.Tables[0])
			requireLines(t, g, tc.want...)
		})
	}
}

func TestReferences(t *testing.T) {
	g := References(experiment(t, `reference = [
		{label = "near", where = {method = "m"}, value = 21.5},
		{label = "far", where = {method = "m"}, value = 23},
		{label = "proxy", where = {method = "m"}, value = 5, stand_in = "Other features."},
		{label = "partial", where = {method = "o"}, value = 1},
		{label = "wins", where = {method = ["m", "n"]}, winner = "m"},
		{label = "loses", where = {method = ["m", "n"]}, winner = "n"},
	]`, "a - m 8 10 12", "b - m 28 30 32", "a - n 1 1 1", "a - o 1 x 1"))
	requireLines(t, g, "| near | 21.5 | 20.0 ± 2.0 | reproduced |", "| not reproduced: ours is lower |",
		"| differs on stand-in data: ours is higher |", "(2/3) | not judged |", "| m 20.0; n 1.00 | reproduced |",
		"Did not reproduce: far; loses.", "Stand-in data: Other features.")
}
