package main

import (
	"errors"
	"fmt"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"coot/internal/job"
	"coot/internal/prep"
	"coot/internal/userio"
)

// interruptedStatus is what shells report for a command stopped by Ctrl-C.
const interruptedStatus = 130

// jobCommand makes cmd run j on the tables that its arguments name, and adds the
// flags that all such verbs share after the verb's own.
func jobCommand(cmd *cobra.Command, j job.Job, common *job.Common, tables ...*userio.Source) *cobra.Command {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&common.Normalize, "normalize", "", "rescale first, by `STEPS` such as zscore or sqrt,zscore: "+strings.Join(prep.Names(), ", "))
	flags.StringVar(&common.Out, "out", "coot-out", "write to `DIR`")
	flags.Uint64Var(&common.Seed, "seed", 0, "seed every random choice with `N`")
	flags.Uint16Var(&common.Workers, "workers", 0, "use `N` threads (default one for each CPU)")
	for i, table := range tables {
		layout, which := &table.Layout, "the table"
		if len(tables) > 1 {
			layout.Suffix, which = "-"+"xy"[i:i+1], "XY"[i:i+1]
		}
		flags.Var(&layout.Header, "header"+layout.Suffix, "whether the first row of "+which+" names the columns")
		flags.Var(&layout.RowNames, "row-names"+layout.Suffix, "whether the first column of "+which+" names the rows")
		flags.StringVar(&layout.LabelColumn, "label-column"+layout.Suffix, "", "the `COLUMN` of "+which+" that holds labels, by name or number from 1")
		flags.StringSliceVar(&layout.SkipColumns, "skip-columns"+layout.Suffix, nil, "leave these `COLUMNS` of "+which+" out")
		flags.BoolVar(&layout.Transpose, "transpose"+layout.Suffix, false, which+" has a column per sample")
		complete(cmd, "header"+layout.Suffix, "auto", "yes", "no")
		complete(cmd, "row-names"+layout.Suffix, "auto", "yes", "no")
	}
	flags.StringVar(&common.Dialect.Fill, "fill", "", "replace missing cells by `VALUE`: a number, or mean")
	flags.StringVar(&common.Dialect.Delimiter, "delimiter", "", "the `MARK` between cells: comma, semicolon, tab, space or one character")
	flags.StringVar(&common.Dialect.Decimal, "decimal", "", "the decimal `MARK`: point or comma")
	flags.StringVar(&common.Dialect.Encoding, "encoding", "", "the `NAME` of the text's encoding, such as windows-1252 (default UTF-8)")
	complete(cmd, "normalize", prep.Names()...)
	complete(cmd, "delimiter", "comma", "semicolon", "tab", "space")
	complete(cmd, "decimal", "point", "comma")

	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) != len(tables) {
			return fmt.Errorf("%s takes %s, but got %d; see %s --help", cmd.Name(), userio.Count(len(tables), "table"), len(args), cmd.CommandPath())
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		for i, table := range tables {
			table.Spec = args[i]
		}
		common.Dialect.Stdin, common.Stdout, common.Stderr = cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr()
		// Piping the summary into head must not end the run before its files are written.
		signal.Ignore(syscall.SIGPIPE)
		err := job.Run(cmd.Context(), j)
		if errors.Is(err, job.ErrInterrupted) {
			return exitError{err, interruptedStatus}
		}
		return err
	}
	return cmd
}

// complete has the shell offer a flag's values.
func complete(cmd *cobra.Command, flag string, values ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}

func registerRho(cmd *cobra.Command, rho *job.Rho) {
	flags := cmd.Flags()
	flags.Var(&rho.Both, "rho", "let rows and columns go unmatched, at the price `R`; the lower, the more are left out")
	flags.Var(&rho.X, "rho-x", "the price `R` for X alone")
	flags.Var(&rho.Y, "rho-y", "the price `R` for Y alone")
}
