package report

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"coot/internal/record"
)

func TestPagesFollowWhatWasRun(t *testing.T) {
	dir := t.TempDir()
	e := &record.Experiment{
		Name: "films", Metrics: []record.Metric{{Name: "value"}},
		Config: []byte("[[figure]]\ntype = 'artifact'\ntitle = 'Top'\nartifact = 'titles'\n"),
		Records: []record.Record{{Method: "m", Status: record.OK, Metrics: map[string]float64{"value": 1}, Artifacts: []record.Artifact{
			{Name: "titles", Text: &record.TextTable{Header: []string{"film"}, Rows: [][]string{{"Metropolis"}}}},
		}}},
	}
	why := record.NotRun{Reason: "No data.", Remedy: "Fetch u.data"}
	store := func() error { return Store(t.Context(), dir, e, io.Discard) }
	skip := func() error { return MarkNotRun(dir, e.Name, why) }
	for i, step := range []struct {
		do             func() error
		shown, skipped bool
	}{{skip, false, true}, {store, true, false}, {skip, true, true}} {
		if err := errors.Join(step.do(), WritePages(dir)); err != nil {
			t.Fatal(err)
		}
		for _, name := range []string{"index.html", "README.md"} {
			page, _ := os.ReadFile(filepath.Join(dir, name))
			has := func(text string) bool { return strings.Contains(string(page), text) }
			if has("Metropolis") != step.shown || has(why.Remedy) != step.skipped || has("earlier run") != (step.shown && step.skipped) {
				t.Errorf("step %d: %s reads\n%s", i, name, page)
			}
		}
	}
}
