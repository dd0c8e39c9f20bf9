package main

import (
	"github.com/spf13/cobra"

	"coot/internal/job"
)

func newSolveCommand() *cobra.Command {
	var s job.Solve
	cmd := &cobra.Command{
		Use:   "solve X Y",
		Short: "Match the rows and the columns of two tables",
		Long: `Match the rows of X with those of Y, and their columns too, so that matched cells
are as alike as they can be. The tables may differ in shape and need share no names.

A table has a row per sample. It may be CSV, TSV, XLSX, NPY, NPZ, MAT, Matrix Market or
PrefLib, gzipped or not; - is the standard input.`,
		Example: `  coot solve x.csv y.xlsx --normalize zscore --audit
  coot solve x.csv y.csv --known-features pairs.csv --eps-samples 10%
  coot solve x.npy y.mat:data --rho 0.5 --out outliers`,
	}
	flags := cmd.Flags()
	flags.BoolVar(&s.Audit, "audit", false, "also check whether the matching can be trusted")
	flags.StringVar(&s.Search, "search", "auto", "`HOW` to search: auto, bcd (the paper's one descent) or exact (with a proof)")
	flags.Var(&s.Effort, "effort", "multiply the work of the search by `F` (default 1)")
	flags.StringVar(&s.Loss, "loss", "squared", "the `LOSS` between two cells: squared, abs, kl, or a power such as p1.5")
	registerRho(cmd, &s.Rho)
	flags.Var(&s.GWWeight, "gw-weight", "give the share `W`, from 0 to 1, to keeping distances between rows")
	registerMatching(cmd, &s.Samples, "samples", "row", "rows")
	registerMatching(cmd, &s.Features, "features", "col", "columns")
	flags.Var(&s.MaxRounds, "max-rounds", "stop a descent after N rounds (default 100)")
	flags.Var(&s.Tol, "tol", "stop when a round gains less than the share `T`; 0 runs until the plans stop changing (default 1e-9)")
	flags.Var(&s.InnerTol, "inner-tol", "let a soft plan miss its marginals by `T` in all (default 1e-9)")
	flags.Var(&s.Projection, "projection", "whether to write X's rows in Y's columns; auto does up to 4 million cells")
	complete(cmd, "search", "auto", "bcd", "exact")
	complete(cmd, "loss", "squared", "abs", "kl")
	return jobCommand(cmd, &s, &s.Common, &s.X, &s.Y)
}

func registerMatching(cmd *cobra.Command, m *job.Matching, plan, short, things string) {
	flags := cmd.Flags()
	flags.Var(&m.Eps, "eps-"+plan, "soften the matching of "+things+" by `E`: in units of the loss, or of the cost's scale as in 10%")
	flags.StringVar(&m.Known, "known-"+plan, "", "a `FILE` of pairs of "+things+" that belong together")
	flags.StringVar(&m.Forbidden, "forbid-"+plan, "", "a `FILE` of pairs of "+things+" that must not be matched")
	flags.StringVar(&m.Prior, "prior-"+plan, "", "a `FILE` with an extra cost for each pair of "+things+"; inf forbids it")
	flags.StringVar(&m.WeightsX, short+"-weights-x", "", "a `FILE` of weights for the "+things+" of X")
	flags.StringVar(&m.WeightsY, short+"-weights-y", "", "a `FILE` of weights for the "+things+" of Y")
}
