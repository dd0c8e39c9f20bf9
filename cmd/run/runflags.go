package main

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"coot/datasets"
	"coot/experiments"
)

const (
	resultsDir = "results"
	scratchDir = "scratch"
)

// Scratch results have folders of their own, since a user's scratch/ may hold other things.
var (
	quickDir   = filepath.Join(scratchDir, "quick")
	changedDir = filepath.Join(scratchDir, "changed")
)

// runFlags are those of the verbs that expand configs into cells.
type runFlags struct {
	experiments.Overrides
	out, seed               string
	workers                 int
	dryRun, strict, noCache bool
}

// registerCells adds the flags that decide the cells and where they are stored.
func (f *runFlags) registerCells(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.out, "out", "", "write to `DIR` in place of results/")
	flags.StringArrayVar(&f.Set, "set", nil, "change a setting: `KEY=VALUE` or method.LABEL.KEY=VALUE; several values make a sweep (repeatable)")
	flags.StringArrayVar(&f.Only, "only", nil, "keep the cells with `COLUMN=VALUE`, or any of VALUE,VALUE (repeatable)")
	flags.StringVar(&f.seed, "seed", "", "use seed `N` in place of each config's")
	flags.BoolVar(&f.Quick, "quick", false, "apply each config's [quick] block, and write to scratch/quick/")
}

func (f *runFlags) register(cmd *cobra.Command) {
	f.registerCells(cmd)
	flags := cmd.Flags()
	flags.IntVar(&f.workers, "workers", 0, "use `N` threads (default one for each CPU)")
	flags.BoolVar(&f.dryRun, "dry-run", false, "list the cells, which are cached and why the rest would run")
	flags.BoolVar(&f.strict, "strict", false, "exit non-zero if an experiment is left out for lack of data")
	flags.BoolVar(&f.noCache, "no-cache", false, "compute every cell, neither reading nor writing the cell cache")
}

// overrideArgs spells the flags that change cells, as they would be typed.
func (f *runFlags) overrideArgs() []string {
	var args []string
	if f.Quick {
		args = append(args, "--quick")
	}
	for _, assignment := range f.Set {
		args = append(args, "--set", assignment)
	}
	for _, term := range f.Only {
		args = append(args, "--only", term)
	}
	return args
}

// prepare checks everything that can be checked before any work.
func (f *runFlags) prepare(cmd *cobra.Command, sources []experiments.Source) (*batch, error) {
	if f.workers < 0 {
		return nil, fmt.Errorf("--workers must not be negative, got %d", f.workers)
	}
	if f.seed != "" {
		f.Set = append(f.Set, "seed="+f.seed)
	}
	for i, source := range sources {
		sources[i].Command = slices.Concat(source.Command, f.overrideArgs())
	}
	plans, err := experiments.Prepare(kinds, sources, f.Overrides)
	if err != nil {
		return nil, err
	}
	store, err := datasets.FromEnv()
	if err != nil {
		return nil, err
	}
	cache, err := datasets.CacheDir()
	if err != nil {
		return nil, err
	}
	runner := &experiments.Runner{
		Data: store, CacheDir: cache, NoCache: f.noCache, Workers: f.workers, Build: thisBuild(), Log: cmd.ErrOrStderr(),
	}
	b := &batch{runFlags: f, runner: runner, plans: plans, stdout: cmd.OutOrStdout(), stderr: cmd.ErrOrStderr()}
	return b, runner.Identify(plans)
}

// dir is the folder that takes the results, unless one has to be spared.
func (f *runFlags) dir() string {
	switch {
	case f.out != "":
		return f.out
	case f.Quick:
		return quickDir
	}
	return resultsDir
}
