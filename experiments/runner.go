package experiments

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"path/filepath"
	"runtime/debug"
	"slices"
	"time"

	"coot/datasets"
	"coot/experiments/config"
	"coot/internal/cellcache"
	"coot/internal/progress"
	"coot/internal/record"
	"coot/internal/threads"
)

// Runner computes the cells of plans.
type Runner struct {
	Data     *datasets.Store
	CacheDir string // The cell cache lies under it.
	NoCache  bool   // Neither reads nor writes the cell cache.
	Workers  int    // 0 means one for each CPU.
	Build    Build
	Log      io.Writer // Receives progress and failures.
}

// result is a finished cell, as the cache and shards hold it.
type result struct {
	Outcome
	Seconds float64
}

func (r *Runner) cache() cellcache.Cache[result] {
	return cellcache.Cache[result]{Dir: filepath.Join(r.CacheDir, "cells")}
}

func (r *Runner) caches(p *Plan) bool { return !r.NoCache && !p.kind.timed }

func (p *Plan) keepsArtifacts(c cell) bool { return c.draw < p.config.ArtifactDraws }

// key leaves out the experiment's name and the method's label, so renaming
// recomputes nothing and configs share their common cells.
func (r *Runner) key(p *Plan, c cell) cellcache.Key {
	return cellcache.Key{
		Settings: cellcache.Digest(p.kind.Name, c.MethodName, c.Resolved, p.config.Seed, c.draw, p.keepsArtifacts(c)),
		Data:     cellcache.Digest(p.digests(c.data)),
		Code:     r.Build.Code,
	}
}

// Run computes the cells that are not cached and returns the whole experiment.
// A failed cell is a record, not an error. After an error or cancellation the
// finished cells are in the cache.
func (r *Runner) Run(ctx context.Context, p *Plan) (*record.Experiment, error) {
	results, err := r.compute(ctx, p, p.Name, p.cells)
	if err != nil {
		return nil, err
	}
	return p.experiment(results, r.Build), nil
}

func (r *Runner) compute(ctx context.Context, p *Plan, title string, cells []cell) ([]result, error) {
	ctx, stop := context.WithCancelCause(threads.WithBudget(ctx, r.Workers))
	defer stop(nil)
	results := make([]result, len(cells))
	if r.caches(p) {
		threads.For(ctx, len(cells), func(i int) { results[i], _ = r.cache().Get(r.key(p, cells[i])) })
	}
	var missing []int
	var cost float64
	for i, c := range cells {
		if results[i].Status == "" {
			missing, cost = append(missing, i), cost+c.cost
		}
	}
	meter := progress.Start(r.Log, title, len(cells), len(missing), cost)
	task := func(n int) {
		i := missing[n]
		if ctx.Err() != nil {
			return
		}
		var err error
		if results[i], err = r.finish(ctx, p, cells[i], meter); err != nil {
			stop(err)
		}
	}
	if p.kind.timed {
		slices.SortStableFunc(missing, func(i, j int) int { return cells[i].draw - cells[j].draw })
		for n := range missing {
			task(n)
		}
	} else {
		threads.For(ctx, len(missing), task)
	}
	meter.Stop()
	err := context.Cause(ctx)
	switch {
	case err == nil:
		return results, nil
	case r.caches(p):
		return nil, fmt.Errorf("%s stopped: %w\nFinished cells are kept; the same command does the rest", title, err)
	}
	return nil, fmt.Errorf("%s stopped: %w", title, err)
}

// finish runs a cell and stores it. Its error is one that ends the run.
func (r *Runner) finish(ctx context.Context, p *Plan, c cell, meter *progress.Meter) (result, error) {
	start := time.Now()
	outcome, err := r.attempt(ctx, p, c)
	res := result{outcome, time.Since(start).Seconds()}
	// A cancelled solver may hand back what it had, which is no result.
	if fatal := cmp.Or(context.Cause(ctx), p.checkUnchanged(c)); fatal != nil {
		return res, fatal
	}
	if _, corrupt := errors.AsType[*datasets.DigestError](err); corrupt {
		return res, err
	}
	if err != nil {
		// Failures are not cached: their cause may be gone by the next run.
		res.Outcome = Outcome{Status: record.Failed, Message: err.Error()}
		meter.Fail(c.cost, fmt.Sprintf("%s: %v%s", config.Describe(p.cellColumns(), c.keys()), err, stackOf(err)))
		return res, nil
	}
	if r.caches(p) {
		if err := r.cache().Put(r.key(p, c), res); err != nil {
			return res, fmt.Errorf("cannot keep a finished cell (free some space, or set COOT_CACHE): %w", err)
		}
	}
	meter.Done(c.cost)
	return res, nil
}

// panicError keeps the stack out of its message, which is stored.
type panicError struct {
	cause any
	stack []byte
}

func (e panicError) Error() string { return fmt.Sprint("panic: ", e.cause) }

func stackOf(err error) string {
	if p, ok := errors.AsType[panicError](err); ok {
		return "\n" + string(p.stack)
	}
	return ""
}

func (r *Runner) attempt(ctx context.Context, p *Plan, c cell) (o Outcome, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = panicError{cause, debug.Stack()}
		}
	}()
	keep := p.keepsArtifacts(c)
	o, err = p.kind.run(ctx, Cell{Seed: p.config.Seed, Case: c.caseName, Draw: c.draw, KeepArtifacts: keep, Data: r.Data, Dir: p.dir()}, c.Point)
	if err != nil {
		return o, err
	}
	o.Status = cmp.Or(o.Status, record.OK)
	if !keep {
		o.Artifacts = nil
	}
	return o, p.kind.check(o)
}

// check refuses an outcome that the records would misreport.
func (k *Kind) check(o Outcome) error {
	if !o.Status.Scored() && o.Status != record.NotApplicable {
		return errors.New(cmp.Or(o.Message, string(o.Status)))
	}
	for _, name := range slices.Sorted(maps.Keys(o.Metrics)) {
		if math.IsNaN(o.Metrics[name]) {
			return fmt.Errorf("%s is not a number", name)
		}
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(o.Metrics)), slices.Sorted(maps.Keys(o.Texts))) {
		if !slices.ContainsFunc(k.Metrics, func(m record.Metric) bool { return m.Name == name }) {
			return fmt.Errorf("kind %s does not declare the metric %q", k.Name, name)
		}
	}
	for _, a := range o.Artifacts {
		if !slices.Contains(k.artifacts, a.Name) {
			return fmt.Errorf("kind %s does not declare the artifact %q", k.Name, a.Name)
		}
		if err := a.Check(); err != nil {
			return err
		}
	}
	return nil
}
