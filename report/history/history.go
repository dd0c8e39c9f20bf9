// Package history follows an experiment's headline metrics through its commits.
// It stacks the versions into one experiment with the commit as a key, so that
// the ordinary tables and figures can show it.
package history

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coot/internal/record"
	"coot/report/figure"
	"coot/report/revision"
	"coot/report/summary"
	"coot/report/table"
)

const (
	commitKey  = "commit"
	subjectKey = "subject"
)

// Query says what to follow.
type Query struct {
	Dir     string // The results folder, within the repository.
	Name    string
	Metrics []string // By default the headline metrics.
	By      []string // Keys of the cases to keep apart; the others are pooled.
	Where   record.Where
}

// History is the table and the plot.
type History struct {
	Table  table.Grid
	Figure figure.Figure
}

type version struct {
	*record.Experiment
	label, subject string
}

// Follow reads each commit that changed the experiment, and its uncommitted state.
func Follow(ctx context.Context, repo revision.Repo, q Query) (History, error) {
	versions, err := readVersions(ctx, repo, q)
	if err != nil {
		return History{}, err
	}
	e := stack(versions, q)
	all := summary.All(e)
	view := record.View{Title: "History of " + q.Name, Where: q.Where, Metric: q.Metrics}
	apart := slices.Clone(q.By)
	// Times of different problems have no useful mean.
	timed := slices.ContainsFunc(all.Metrics(q.Metrics...), func(m record.Metric) bool { return m.Noisy })
	for _, key := range e.Keys[2:] {
		switch varies := all.Filter(q.Where.Matches).Varies(key.Name); {
		case !varies || slices.Contains(apart, key.Name):
		case !key.Swept && !timed:
			view.Over = append(view.Over, key.Name)
		case all.Shared(key.Name):
			apart = append(apart, key.Name)
		}
	}
	spec := record.Table{View: view, Rows: append(apart, commitKey, subjectKey), Columns: record.List{record.MethodColumn}}
	e.Presentation.Tables = []record.Table{spec}
	if err := e.Validate(nil); err != nil {
		return History{}, errors.New(asFlags.Replace(err.Error()))
	}
	grid, ok := table.Pivot(all, spec)
	if !ok {
		return History{}, fmt.Errorf("no cell of %s matches", q.Name)
	}
	return History{grid, figure.Build(all, record.Figure{View: view, Type: record.LineFigure, X: record.List{commitKey}})}, nil
}

func readVersions(ctx context.Context, repo revision.Repo, q Query) ([]version, error) {
	commits, err := repo.Changes(ctx, q.Dir, q.Name)
	if err != nil {
		return nil, err
	}
	working := os.DirFS(filepath.Join(repo.Root, q.Dir))
	if len(commits) == 0 {
		names, _ := record.Names(working)
		return nil, fmt.Errorf("no commit holds %s/%s/%s; the folder has %q", q.Dir, q.Name, record.RecordsFile, names)
	}
	var versions []version
	add := func(results fs.FS, label, subject string) error {
		e, err := record.Read(results, q.Name)
		if err == nil {
			versions = append(versions, version{e, label, subject})
		} else if !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s: %w", label, err)
		}
		return nil
	}
	for _, c := range commits {
		results, err := repo.Results(ctx, c.Hash, q.Dir, q.Name)
		if err == nil {
			err = add(results, c.Date+" "+c.Short, c.Subject)
		}
		if err != nil {
			return nil, err
		}
	}
	if err := add(working, "uncommitted", ""); err != nil {
		return nil, err
	}
	if versions == nil {
		return nil, fmt.Errorf("no commit holds all the files of %s/%s", q.Dir, q.Name)
	}
	return versions, nil
}

// stack joins the versions, leaving out those that changed none of the metrics.
func stack(versions []version, q Query) *record.Experiment {
	latest := versions[len(versions)-1]
	e := &record.Experiment{Name: q.Name, Metrics: latest.Metrics, Keys: []record.Key{{Name: commitKey}, {Name: subjectKey}}}
	e.Presentation.Labels = maps.Clone(latest.Presentation.Labels)
	metrics := summary.All(e).Metrics(q.Metrics...)
	var previous map[string]string
	for _, v := range versions {
		scores, columns := map[string]string{}, v.CellColumns()
		for _, r := range summary.All(v.Experiment).Filter(q.Where.Matches).Records {
			for _, m := range metrics {
				scores[r.ID(columns)] += fmt.Sprintln(r.Score(m.Name))
			}
		}
		for _, key := range v.Keys {
			if i := slices.Index(e.Columns(), key.Name); i < 0 {
				e.Keys = append(e.Keys, key)
			} else {
				e.Keys[i].Swept = e.Keys[i].Swept || key.Swept
				e.Keys[i].Values = append(e.Keys[i].Values, key.Values...)
			}
		}
		if maps.Equal(scores, previous) {
			continue
		}
		previous = scores
		e.Keys[0].Values, e.Methods = append(e.Keys[0].Values, v.label), append(e.Methods, v.Methods...)
		for _, r := range v.Records {
			r.Keys[commitKey], r.Keys[subjectKey] = v.label, v.subject
			e.Records = append(e.Records, r)
		}
	}
	e.Index()
	return e
}

// asFlags words a fault in the table that a query makes as one in its flags.
var asFlags = strings.NewReplacer("[[table]] 1: where", "--only", "[[table]] 1: metric", "--metric", "[[table]] 1: rows", "--by", "[[table]] 1: ", "")
