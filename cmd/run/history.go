package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"coot/experiments/config"
	"coot/internal/atomicfile"
	"coot/internal/record"
	"coot/report/history"
	"coot/report/revision"
)

func newHistoryCommand() *cobra.Command {
	var q history.Query
	var results, out string
	var only []string
	cmd := &cobra.Command{
		Use:   "history NAME",
		Short: "Tabulate and plot an experiment's headline metrics over git history",
		Long: `Tabulate and plot an experiment's headline metrics over the commits that changed
them, and its uncommitted results. Cases are pooled; swept keys are kept apart.`,
		Example: "  coot history hda-decaf6 --only labels_per_class=3\n  coot history coclustering --by dataset",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			q.Name = filepath.Base(args[0])
			if q.Where, err = parseWhere(only); err != nil {
				return err
			}
			repo, err := revision.Open(cmd.Context())
			if err != nil {
				return err
			}
			if q.Dir, err = repo.Path(committedResults(repo, results)); err != nil {
				return err
			}
			h, err := history.Follow(cmd.Context(), repo, q)
			if err != nil {
				return err
			}
			if err := h.Table.Print(cmd.OutOrStdout()); err != nil {
				return err
			}
			if out == "" {
				out = filepath.Join(scratchDir, "history")
				err = ignoreInGit(out)
			}
			return errors.Join(err, saveHistory(cmd, h, filepath.Join(out, q.Name+"-history")))
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&out, "out", "", "write the plot and the table to `DIR` (default scratch/history/)")
	flags.StringVar(&results, "results", "", "the committed results folder, `DIR` (default results/)")
	flags.StringArrayVar(&q.Metrics, "metric", nil, "follow the metric `NAME` instead (repeatable)")
	flags.StringArrayVar(&q.By, "by", nil, "keep the values of `KEY` apart (repeatable)")
	flags.StringArrayVar(&only, "only", nil, "keep the cells with `COLUMN=VALUE`, or any of VALUE,VALUE (repeatable)")
	return cmd
}

func parseWhere(terms []string) (record.Where, error) {
	filter, err := config.ParseFilter(terms)
	where := record.Where{}
	for column, values := range filter {
		for _, value := range values {
			if number, ok := record.Number(value); ok {
				value = record.FormatValue(number)
			}
			where[column] = append(where[column], value)
		}
	}
	return where, err
}

func saveHistory(cmd *cobra.Command, h history.History, stem string) error {
	err := errors.Join(atomicfile.WriteBytes(stem+".csv", h.Table.CSV()), atomicfile.WriteBytes(stem+".md", []byte(h.Table.Markdown())))
	if err != nil || len(h.Figure.Panels) == 0 {
		return err
	}
	image, err := h.Figure.PNG()
	if err == nil {
		err = atomicfile.WriteBytes(stem+".png", image)
	}
	if err == nil {
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "Plot: %s.png. %s\n", stem, strings.Join(h.Figure.Notes, " "))
	}
	return err
}
