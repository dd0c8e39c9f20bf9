package main

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"coot/report"
)

func newReportCommand() *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:   "report [DIR]",
		Short: "Rebuild tables, figures and index.html from stored records",
		Long: `Rebuild the tables, figures, index.html and README.md of a results folder from
its records. Nothing is solved. The views come from each experiment's stored
config.toml.`,
		Example: "  coot report\n  coot report scratch/my-sweep",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				if cmd.Flags().Changed("out") && filepath.Clean(dir) != filepath.Clean(args[0]) {
					return fmt.Errorf("the report is written beside its records: give %s or --out %s, not both", args[0], dir)
				}
				dir = args[0]
			}
			if err := report.Rebuild(cmd.Context(), dir, cmd.OutOrStdout()); err != nil {
				return err
			}
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "Report:", filepath.Join(dir, "index.html"))
			return err
		},
	}
	cmd.Flags().StringVar(&dir, "out", "results", "results folder, the same as DIR")
	return cmd
}
