package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"coot/datasets"
	"coot/experiments"
	"coot/internal/atomicfile"
	"coot/internal/record"
	"coot/report"
)

// batch takes the experiments of one command from their plans to the report.
type batch struct {
	*runFlags
	runner          *experiments.Runner
	plans           []*experiments.Plan
	skipUnreachable bool
	stdout, stderr  io.Writer

	written []string // Folders whose pages are out of date.
	notices []string // For the last lines, where they are seen.
	faults  []error  // They set the exit status but stop nothing.
}

func (b *batch) run(ctx context.Context) error {
	if b.dryRun {
		for _, p := range b.plans {
			b.runner.Explain(b.stdout, p, b.dir())
			fmt.Fprintf(b.stdout, "%s: would be written to %s\n\n", p.Name, filepath.Join(b.destination(p), p.Name))
		}
		return nil
	}
	// Finding out now that the folder cannot be made saves the wait.
	if err := os.MkdirAll(b.dir(), 0o755); err != nil {
		return err
	}
	lacking, err := b.fetch(ctx)
	if err != nil {
		return err
	}
	for _, p := range b.plans {
		if lacking[p] != nil {
			if err := b.skip(p, lacking[p]); err != nil {
				return err
			}
		}
	}
	return b.storeAll(ctx, slices.DeleteFunc(b.plans, func(p *experiments.Plan) bool { return lacking[p] != nil }), b.runner.Run)
}

func (b *batch) fetch(ctx context.Context) (map[*experiments.Plan]*datasets.UnreachableError, error) {
	lacking, err := b.runner.Fetch(ctx, b.plans)
	for _, p := range b.plans {
		if lacking[p] != nil && !b.skipUnreachable {
			return nil, fmt.Errorf("%s: %w", p.Name, lacking[p])
		}
	}
	return lacking, err
}

func (b *batch) skip(p *experiments.Plan, lack *datasets.UnreachableError) error {
	fmt.Fprintf(b.stderr, "%s: left out, because its data cannot be reached\n", p.Name)
	b.notices = append(b.notices, fmt.Sprintf("%s was not run, and any stored results are kept: %v", p.Name, lack))
	if b.strict {
		b.faults = append(b.faults, fmt.Errorf("%s was not run (--strict)", p.Name))
	}
	dir := b.destination(p)
	if err := b.willWrite(dir); err != nil {
		return err
	}
	return report.MarkNotRun(dir, p.Name, record.NotRun{Reason: "Its data could not be reached.", Remedy: lack.Remedy()})
}

// storeAll stores each experiment as soon as it is whole, then writes the pages,
// also when a later one stopped the run.
func (b *batch) storeAll(ctx context.Context, plans []*experiments.Plan, get func(context.Context, *experiments.Plan) (*record.Experiment, error)) error {
	for _, p := range plans {
		e, err := get(ctx, p)
		if err == nil {
			err = b.store(ctx, p, e)
		}
		if err != nil {
			b.faults = append(b.faults, err)
			break
		}
	}
	for _, dir := range b.written {
		if err := report.WritePages(dir); err != nil {
			b.faults = append(b.faults, err)
		} else {
			fmt.Fprintf(b.stdout, "Report: %s\n", filepath.Join(dir, "index.html"))
		}
	}
	for _, notice := range b.notices {
		fmt.Fprintln(b.stderr, notice)
	}
	return errors.Join(b.faults...)
}

func (b *batch) store(ctx context.Context, p *experiments.Plan, e *record.Experiment) error {
	dir := b.destination(p)
	if err := b.willWrite(dir); err != nil {
		return err
	}
	if err := report.Store(ctx, dir, e, b.stdout); err != nil {
		return err
	}
	if dir != b.dir() {
		b.notices = append(b.notices, fmt.Sprintf("%s was narrowed or changed, so it went to %s and %s is kept.",
			p.Name, filepath.Join(dir, p.Name), filepath.Join(b.dir(), p.Name)))
	}
	failed := 0
	for _, r := range e.Records {
		if r.Status == record.Failed {
			failed++
		}
	}
	if failed > 0 {
		b.faults = append(b.faults, fmt.Errorf("%s: %d of %d cells failed; %s says why",
			p.Name, failed, len(e.Records), filepath.Join(dir, p.Name, "messages.csv")))
	}
	return nil
}

// destination spares a stored result that an altered run would replace.
func (b *batch) destination(p *experiments.Plan) string {
	if b.dir() == quickDir || p.MayReplace(b.dir(), b.out != "") {
		return b.dir()
	}
	return changedDir
}

func (b *batch) willWrite(dir string) error {
	if !slices.Contains(b.written, dir) {
		b.written = append(b.written, dir)
	}
	if dir == quickDir || dir == changedDir {
		return ignoreInGit(dir)
	}
	return nil
}

// ignoreInGit makes a folder that stays out of whatever repository it lies in.
func ignoreInGit(dir string) error {
	path := filepath.Join(dir, ".gitignore")
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	return atomicfile.WriteBytes(path, []byte("*\n"))
}
