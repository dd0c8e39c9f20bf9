package main

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"coot/configs"
	"coot/experiments"
	"coot/internal/record"
)

func newReproduceCommand() *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "reproduce [SET|EXPERIMENT]...",
		Short: "Run the paper's experiments, cheapest first, then write the report",
		Long: `Run experiments that are built into coot: the set "paper" unless others are named.
An experiment whose data cannot be reached is left out and keeps its stored results.`,
		Example: `  coot reproduce
  coot reproduce --quick
  coot reproduce digits coclustering
  coot reproduce extras`,
		RunE: func(cmd *cobra.Command, names []string) error {
			if len(names) == 0 {
				names = []string{"paper"}
			}
			sources, err := builtInConfigs(configs.Files, names)
			if err != nil {
				return err
			}
			b, err := flags.prepare(cmd, sources)
			if err != nil {
				return err
			}
			experiments.CheapestFirst(b.plans)
			b.skipUnreachable = true
			return b.run(cmd.Context())
		},
	}
	flags.register(cmd)
	return cmd
}

// builtInConfigs finds configs by their set (a folder) or by their own name.
func builtInConfigs(files fs.FS, names []string) ([]experiments.Source, error) {
	all, err := fs.Glob(files, "*/*.toml")
	if err != nil {
		return nil, err
	}
	var sources []experiments.Source
	var valid []string
	for _, file := range all {
		set, name := path.Dir(file), strings.TrimSuffix(path.Base(file), ".toml")
		valid = append(valid, set, name)
		if !slices.Contains(names, set) && !slices.Contains(names, name) {
			continue
		}
		content, err := fs.ReadFile(files, file)
		if err != nil {
			return nil, err
		}
		sources = append(sources, experiments.Source{Path: "configs/" + file, Content: content, Command: []string{"coot", "reproduce", name}})
	}
	for _, name := range names {
		if !slices.Contains(valid, name) {
			return nil, record.Unknown("set or experiment", name, valid)
		}
	}
	return sources, nil
}
