package main

import (
	"github.com/spf13/cobra"

	"coot/internal/job"
)

func newTransferCommand() *cobra.Command {
	var t job.Transfer
	cmd := &cobra.Command{
		Use:   "transfer X Y --labels-x FILE",
		Short: "Predict the labels of Y's rows from a labelled table with other columns",
		Long: `Predict the labels of Y's rows from those of X's. The tables need share no rows and no columns.

A file of labels has a line per row, and ? where the label is unknown. A few known
labels in Y, even one per class, make the answer much surer.`,
		Example: `  coot transfer x.csv y.csv --labels-x x-labels.txt
  coot transfer x.csv y.csv --label-column-x species --labels-y some-labels.txt`,
	}
	flags := cmd.Flags()
	flags.StringVar(&t.LabelsX, "labels-x", "", "a `FILE` with the labels of X, unless --label-column-x gives them")
	flags.StringVar(&t.LabelsY, "labels-y", "", "a `FILE` with the labels of Y that are known")
	flags.StringVar(&t.Method, "method", "auto", "the `METHOD`: auto, or paper for one descent on the raw tables")
	flags.Var(&t.EpsSamples, "eps-samples", "soften the matching of rows by `E` (default chosen by the method)")
	flags.Var(&t.EpsFeatures, "eps-features", "soften the matching of columns by `E`")
	flags.Var(&t.MaxRounds, "max-rounds", "stop a descent after N rounds (default 100)")
	registerRho(cmd, &t.Rho)
	complete(cmd, "method", "auto", "paper")
	return jobCommand(cmd, &t, &t.Common, &t.X, &t.Y)
}
