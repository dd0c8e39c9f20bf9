package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"coot/experiments"
	"coot/internal/record"
	"coot/report/compare"
	"coot/report/revision"
)

const maxComparedRows = 60

type compareFlags struct {
	results, format string
	experiments     []string
	set, only       []string
	rerun           revision.Rerun
	check, all      bool
}

func newCompareCommand() *cobra.Command {
	var f compareFlags
	// Under --check, status 1 must mean a regression and nothing else.
	fail := func(err error) error {
		if err != nil && f.check {
			return exitError{err, 2}
		}
		return err
	}
	cmd := &cobra.Command{
		Use:   "compare A [B]",
		Short: "Compare results between git revisions or folders",
		Long: `Compare results cell by cell. A is the old side and B the new one; each is a git
revision or a folder, and B defaults to results/. Equal rows are hidden.`,
		Example: `  coot compare main
  coot compare HEAD~3 HEAD --format markdown
  coot compare results scratch/changed --check
  coot compare main --rerun configs/paper/coclustering.toml --set draws=10`,
		Args: func(cmd *cobra.Command, args []string) error { return fail(cobra.RangeArgs(1, 2)(cmd, args)) },
		RunE: func(cmd *cobra.Command, args []string) error {
			outcome, err := f.run(cmd, append(args, "")[:2])
			switch {
			case err != nil || !f.check || outcome == compare.NoRegression:
				return fail(err)
			case outcome == compare.Regression:
				return errors.New("the new results regress")
			}
			return fail(errors.New("the results are not comparable"))
		},
	}
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return exitError{err, 2} })
	flags := cmd.Flags()
	flags.StringVar(&f.format, "format", "terminal", "write `FORMAT`: terminal, markdown or json")
	flags.BoolVar(&f.check, "check", false, "exit 0 for no regression, 1 for a regression, 2 for not comparable")
	flags.BoolVar(&f.all, "all", false, "show equal rows too, and cut no table short")
	flags.StringArrayVar(&f.experiments, "experiment", nil, "compare only the experiment `NAME` (repeatable)")
	flags.StringVar(&f.results, "results", "", "the committed results folder, `DIR` (default results/)")
	flags.StringVar(&f.rerun.Config, "rerun", "", "build each revision and run `CONFIG`; B defaults to the working tree")
	flags.StringArrayVar(&f.set, "set", nil, "with --rerun, pass `KEY=VALUE` to both runs (repeatable)")
	flags.StringArrayVar(&f.only, "only", nil, "with --rerun, pass `COLUMN=VALUE` to both runs (repeatable)")
	return cmd
}

func (f *compareFlags) run(cmd *cobra.Command, args []string) (compare.Outcome, error) {
	if !slices.Contains([]string{"terminal", "markdown", "json"}, f.format) {
		return "", fmt.Errorf("--format must be terminal, markdown or json, not %q", f.format)
	}
	if args[0] == "" {
		return "", errors.New("the old side is empty: name a git revision or a folder")
	}
	f.rerun.Log = cmd.ErrOrStderr()
	f.rerun.Flags = (&runFlags{Overrides: experiments.Overrides{Set: f.set, Only: f.only}}).overrideArgs()
	if f.rerun.Config == "" && f.rerun.Flags != nil {
		return "", errors.New("--set and --only need --rerun; --experiment narrows a comparison")
	}
	var sides [2]compare.Side
	for i, arg := range args {
		var tmp string
		var err error
		if f.rerun.Config != "" {
			if tmp, err = os.MkdirTemp("", "coot-compare-"); err != nil {
				return "", err
			}
			defer os.RemoveAll(tmp)
		}
		if sides[i], err = f.side(cmd.Context(), arg, tmp); err != nil {
			return "", err
		}
	}
	c, err := compare.Compare(sides[0], sides[1], f.experiments, f.all)
	if err != nil {
		return "", err
	}
	if f.format == "json" {
		return c.Outcome, c.WriteJSON(cmd.OutOrStdout())
	}
	maxRows := maxComparedRows
	if f.all {
		maxRows = math.MaxInt
	}
	return c.Outcome, c.WriteText(cmd.OutOrStdout(), f.format == "markdown", maxRows)
}

// side finds the results that arg names, where "" is the working tree. Given a
// temporary folder, it makes those of a revision by rerunning.
func (f *compareFlags) side(ctx context.Context, arg, tmp string) (compare.Side, error) {
	repo, gitErr := revision.Open(ctx)
	var commit string
	if gitErr == nil && arg != "" {
		commit, gitErr = repo.Resolve(ctx, arg)
	}
	dir := committedResults(repo, f.results)
	if arg == "" && tmp == "" {
		return folderSide(dir)
	}
	if arg != "" {
		side, err := folderSide(arg)
		switch {
		case err == nil && gitErr == nil:
			return side, fmt.Errorf("%s is both a folder and a git revision; write ./%[1]s or %[1]s~0", arg)
		case err == nil:
			return side, nil
		case gitErr != nil:
			return side, fmt.Errorf("%w, and it is not a git revision (%w)", err, gitErr)
		}
	}
	if gitErr != nil {
		return compare.Side{}, gitErr
	}
	label := "the working tree"
	if commit != "" {
		label = arg + " at " + commit[:7]
	}
	if tmp != "" {
		fmt.Fprintf(f.rerun.Log, "Building and running %s\n", label)
		out, err := repo.Run(ctx, commit, f.rerun, tmp)
		if err != nil {
			return compare.Side{}, fmt.Errorf("%s: %w", label, err)
		}
		return compare.Side{Label: label, Results: os.DirFS(out)}, nil
	}
	within, err := repo.Path(dir)
	if err != nil {
		return compare.Side{}, err
	}
	results, err := repo.Results(ctx, commit, within)
	return compare.Side{Label: label, Results: results}, err
}

// committedResults is the folder asked for, or results/ here or else at the
// top of the repository.
func committedResults(repo revision.Repo, asked string) string {
	if asked != "" {
		return asked
	}
	if _, err := os.Stat(resultsDir); err == nil {
		return resultsDir
	}
	return filepath.Join(repo.Root, resultsDir)
}

// folderSide accepts a results folder, one experiment in it, or a checkout around it.
func folderSide(dir string) (compare.Side, error) {
	for _, candidate := range []string{dir, filepath.Join(dir, resultsDir)} {
		if names, _ := record.Names(os.DirFS(candidate)); len(names) > 0 {
			return compare.Side{Label: candidate, Results: os.DirFS(candidate)}, nil
		}
	}
	if _, err := os.Stat(filepath.Join(dir, record.RecordsFile)); err != nil {
		return compare.Side{}, fmt.Errorf("%s is not a folder with results", dir)
	}
	abs, err := filepath.Abs(dir)
	return compare.Side{Label: dir, Results: os.DirFS(filepath.Dir(abs)), Only: filepath.Base(abs)}, err
}
