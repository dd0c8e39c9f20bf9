package main

import (
	"os"

	"github.com/spf13/cobra"

	"coot/experiments"
)

func init() { verbs = append(verbs, newRunCommand) }

func newRunCommand() *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "run CONFIG...",
		Short: "Run the experiments that configs describe, then write their report",
		Example: `  coot run configs/paper/digits.toml
  coot run my.toml --set draws=2 --only method=coot,knn
  coot run my.toml --set eps_samples=0.1,1,10 --dry-run`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			sources, err := readConfigs(paths)
			if err != nil {
				return err
			}
			b, err := flags.prepare(cmd, sources)
			if err != nil {
				return err
			}
			return b.run(cmd.Context())
		},
	}
	flags.register(cmd)
	return cmd
}

func readConfigs(paths []string) ([]experiments.Source, error) {
	sources := make([]experiments.Source, len(paths))
	for i, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		sources[i] = experiments.Source{Path: path, Content: content, Command: []string{"coot", "run", path}}
	}
	return sources, nil
}
