package main

import (
	"errors"

	"github.com/spf13/cobra"

	"coot/internal/job"
)

func newCoclusterCommand() *cobra.Command {
	var c job.Cocluster
	cmd := &cobra.Command{
		Use:   "cocluster X --rows K --cols M",
		Short: "Group the rows and the columns of a table into blocks",
		Example: `  coot cocluster ratings.csv --rows 3 --cols 4
  coot cocluster counts.mtx --rows 2 --cols 5 --row-shares 1,3
  coot cocluster x.npy --rows 10 --cols 20 --method paper --start summary.npy`,
	}
	flags := cmd.Flags()
	flags.Var(&c.Rows, "rows", "make `K` clusters of rows (required)")
	flags.Var(&c.Cols, "cols", "make `M` clusters of columns (required)")
	flags.StringVar(&c.Method, "method", "auto", "the `METHOD`: auto, or paper for one random start and clusters of equal size")
	flags.StringVar(&c.Model, "model", "detect", "the `MODEL`: levels (alike cells), counts (alike proportions) or detect")
	flags.Float64SliceVar(&c.RowShares, "row-shares", nil, "fix the relative `SIZES` of the row clusters, such as 1,2,6")
	flags.Float64SliceVar(&c.ColShares, "col-shares", nil, "fix the relative `SIZES` of the column clusters")
	flags.Lookup("row-shares").DefValue, flags.Lookup("col-shares").DefValue = "", ""
	flags.Var(&c.EpsRows, "eps-rows", "soften the rows' memberships by `E`, in squared units of the table")
	flags.Var(&c.EpsCols, "eps-cols", "soften the columns' memberships by `E`")
	flags.StringVar(&c.Start, "start", "", "with --method paper, start from the K×M block values in `FILE`")
	flags.Var(&c.MaxRounds, "max-rounds", "update the block values at most N times (default 200; 20 with --method paper)")
	flags.Var(&c.MaxInnerRounds, "max-inner-rounds", "with --method paper, stop each descent after N rounds (default 100)")
	flags.Var(&c.Tol, "tol", "stop when a round gains less than the share `T`; 0 runs until nothing changes (default 1e-9)")
	flags.Var(&c.AbsTol, "abs-tol", "also stop when a round changes the value by less than `T`")
	complete(cmd, "method", "auto", "paper")
	complete(cmd, "model", "detect", "levels", "counts")
	cobra.CheckErr(errors.Join(cmd.MarkFlagRequired("rows"), cmd.MarkFlagRequired("cols")))
	return jobCommand(cmd, &c, &c.Common, &c.X)
}
