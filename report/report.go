// Package report turns stored records into tables, figures and one offline
// page. It never solves anything and knows no kind of experiment.
package report

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"coot/internal/record"
)

const maxPrintedRows = 60

// Store writes an experiment under dir with its tables and figures, and prints
// the tables. WritePages then brings the top-level pages up to date.
func Store(ctx context.Context, dir string, e *record.Experiment, stdout io.Writer) error {
	var shown *section
	if err := locked(dir, func(store *record.Store) error { return store.Write(e, renderer(ctx, &shown)) }); err != nil {
		return err
	}
	return shown.print(dir, stdout)
}

// Rebuild makes every table, figure and page under dir again from the stored
// records, and prints the tables.
func Rebuild(ctx context.Context, dir string, stdout io.Writer) error {
	if _, err := os.Stat(dir); err != nil {
		return fmt.Errorf("no results to report: %w", err)
	}
	return locked(dir, func(store *record.Store) error {
		names, err := record.Names(os.DirFS(dir))
		if err != nil {
			return err
		}
		if notRun, _ := record.ReadNotRun(os.DirFS(dir)); len(names)+len(notRun) == 0 {
			return fmt.Errorf("%s holds no experiment (a folder with %s); `coot run` makes one", dir, record.RecordsFile)
		}
		var faults error
		for _, name := range names {
			var shown *section
			err := store.Refresh(name, renderer(ctx, &shown))
			if err == nil {
				err = shown.print(dir, stdout)
			}
			if faults = errors.Join(faults, err); ctx.Err() != nil {
				return ctx.Err()
			}
		}
		return errors.Join(faults, writePages(dir))
	})
}

// MarkNotRun notes for the report that an experiment was left out, and keeps
// whatever is stored of it.
func MarkNotRun(dir, name string, why record.NotRun) error {
	return locked(dir, func(store *record.Store) error { return store.MarkNotRun(name, why) })
}

// WritePages writes index.html and README.md for all that is stored under dir.
func WritePages(dir string) error {
	return locked(dir, func(*record.Store) error { return writePages(dir) })
}

func locked(dir string, work func(*record.Store) error) error {
	store, err := record.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(work(store), store.Close())
}

// renderer also hands back the section that it composed.
func renderer(ctx context.Context, composed **section) record.Renderer {
	return func(e *record.Experiment) (files record.Files, err error) {
		if *composed, err = compose(e); err != nil {
			return nil, err
		}
		return (*composed).files(ctx)
	}
}

func (s *section) print(dir string, w io.Writer) error {
	for _, t := range s.Tables {
		grid := t.Head(maxPrintedRows, filepath.Join(dir, s.Name, t.Stem+".md"))
		grid.Title = s.Name + ": " + grid.Title
		if err := grid.Print(w); err != nil {
			return err
		}
	}
	return nil
}
