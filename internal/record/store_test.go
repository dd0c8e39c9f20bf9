package record

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

func sample(score float64) *Experiment {
	return &Experiment{
		Name: "e", Keys: []Key{{Name: "size", Swept: true}}, Config: []byte("title = 'T'\n[[table]]\nwhere = {size = 2.0}\n"),
		Metrics: []Metric{{Name: "score", Better: Higher}, {Name: "claim", Text: true}},
		Run:     Run{Date: "first"},
		Records: []Record{
			{Keys: map[string]string{"size": "10"}, Method: "z", Status: Failed, Metrics: map[string]float64{}, Message: "a,\n\"b\""},
			{
				Keys: map[string]string{"size": "2"}, Method: "=a", Draw: 3, Status: OK,
				Metrics: map[string]float64{"score": score}, Texts: map[string]string{"claim": "-x"},
				Artifacts: []Artifact{{Name: "m", Matrix: &Matrix{Rows: 1, Cols: 2, Values: Floats{0.5, -2}}}},
			},
		},
	}
}

func write(dir string, e *Experiment, derived Files) error {
	s, err := Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(s.Write(e, func(*Experiment) (Files, error) { return derived, nil }), s.Close())
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, dir string) *Experiment {
	t.Helper()
	e, err := Read(os.DirFS(dir), "e")
	must(t, err)
	return e
}

func TestRoundTrip(t *testing.T) {
	for _, score := range []float64{-1.0 / 3, 1e300, math.Inf(-1)} {
		dir, want := t.TempDir(), sample(score)
		must(t, write(dir, want, nil))
		got := read(t, dir)
		slices.Reverse(want.Records) // 2 sorts before 10.
		if !reflect.DeepEqual(got.Records, want.Records) || !reflect.DeepEqual(got.Metrics, want.Metrics) {
			t.Errorf("read %+v, want %+v", got.Records, want.Records)
		}
		if !slices.Equal(got.Methods, []string{"z", "=a"}) || !got.Keys[0].Swept || !got.Presentation.Tables[0].Where.Matches(&got.Records[0]) {
			t.Errorf("lost the order, the sweep or the filter: %+v", got)
		}
	}
}

func TestProvenanceFollowsTheRecords(t *testing.T) {
	dir := t.TempDir()
	must(t, write(dir, sample(1), nil))
	for _, step := range []struct {
		score float64
		want  string
	}{{1, "first"}, {2, "later"}} {
		e := sample(step.score)
		e.Run.Date = "later"
		must(t, write(dir, e, Files{"tables/new.md": nil}))
		if got := read(t, dir).Run.Date; got != step.want {
			t.Errorf("score %v: date %q, want %q", step.score, got, step.want)
		}
	}
}

func TestOnlyOurFilesAreReplaced(t *testing.T) {
	dir := t.TempDir()
	at := func(file string) string { return filepath.Join(dir, "e", file) }
	must(t, write(dir, sample(1), Files{"tables/old.md": nil}), os.MkdirAll(at("mine/deep"), 0o755))
	mine := []string{"tables/mine.md", "mine/deep/x", "notes"}
	for _, file := range mine {
		must(t, os.WriteFile(at(file), []byte(file), 0o644))
	}
	must(t, write(dir, sample(2), nil))
	if err := write(dir, sample(3), Files{"notes": nil}); err == nil || read(t, dir).Records[0].Metrics["score"] != 2 {
		t.Errorf("writing over a user's file gave %v", err)
	}
	for _, file := range mine {
		if content, _ := os.ReadFile(at(file)); string(content) != file {
			t.Errorf("%s holds %q", file, content)
		}
	}
	if exists(at("tables/old.md")) == nil {
		t.Error("a stale table was kept")
	}
}

func TestInterruptedReplacementIsRecovered(t *testing.T) {
	for swapped, want := range map[bool]float64{false: 1, true: 2} {
		dir, other := t.TempDir(), t.TempDir()
		next := stagedPrefix + "e"
		if swapped {
			next = "e"
		}
		must(t, write(dir, sample(1), nil), write(other, sample(2), nil), os.WriteFile(filepath.Join(dir, "e", "mine"), nil, 0o644),
			os.Rename(filepath.Join(dir, "e"), filepath.Join(dir, retiredPrefix+"e")), os.Rename(filepath.Join(other, "e"), filepath.Join(dir, next)))
		s, err := Open(dir)
		must(t, err)
		must(t, s.Close(), exists(dir, "e", "mine"))
		if entries, _ := os.ReadDir(dir); len(entries) != 1 || read(t, dir).Records[0].Metrics["score"] != want {
			t.Errorf("swapped %v: left %v", swapped, entries)
		}
	}
}

func TestWritersDoNotMix(t *testing.T) {
	dir := t.TempDir()
	errs := make([]error, 8)
	var wg sync.WaitGroup
	for i := range errs {
		wg.Go(func() { errs[i] = write(dir, sample(float64(i)), Files{"who": []byte(FormatValue(i))}) })
	}
	wg.Wait()
	must(t, errs...)
	if who, _ := os.ReadFile(filepath.Join(dir, "e", "who")); string(who) != FormatValue(read(t, dir).Records[0].Metrics["score"]) {
		t.Errorf("the derived file of writer %s lies beside another's records", who)
	}
}

func TestDamageIsNamed(t *testing.T) {
	const header = "size,method,draw,status,score\n"
	for _, tc := range []struct{ file, content, want string }{
		{runFile, `{"format": 2}`, "use a newer coot"},
		{RecordsFile, "", "empty"},
		{RecordsFile, "a,b\n", "header"},
		{RecordsFile, header + "1,m,0,ok,high\n", `row 2: score "high"`},
		{RecordsFile, header + "1,m,0,fine,1\n", "unknown status"},
		{RecordsFile, header + "1,m,0,ok,1\n1,m,0,ok,2\n", "row 3 repeats"},
		{RecordsFile, header + "1,m,0\n", "wrong number of fields"},
	} {
		dir := t.TempDir()
		must(t, write(dir, sample(1), nil), os.WriteFile(filepath.Join(dir, "e", tc.file), []byte(tc.content), 0o644))
		if _, err := Read(os.DirFS(dir), "e"); err == nil || !strings.Contains(err.Error(), tc.want) || !strings.Contains(err.Error(), tc.file) {
			t.Errorf("%q: got %v, want %q", tc.content, err, tc.want)
		}
		if err := write(dir, sample(1), nil); (err != nil) != (tc.file == runFile) {
			t.Errorf("%q: writing over it gave %v", tc.content, err)
		}
	}
}

func TestGuardCell(t *testing.T) {
	for text, want := range map[string]string{"=A1": "'=A1", "-1e-3": "-1e-3", "-1+2": "'-1+2", " @x": "' @x", "it's": "it's"} {
		if got := GuardCell(text); got != want {
			t.Errorf("GuardCell(%q) = %q, want %q", text, got, want)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		if text := rapid.StringMatching(`['=+@ 1a-]{0,4}`).Draw(t, "text"); unguardCell(GuardCell(text)) != text {
			t.Fatalf("%q does not survive", text)
		}
	})
}
