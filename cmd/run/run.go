package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"coot/experiments"
)

func newRunCommand() *cobra.Command {
	var (
		flags  runFlags
		shard  string
		shards int
		submit bool
	)
	cmd := &cobra.Command{
		Use:   "run CONFIG... [--slurm -- SBATCH-OPTION...]",
		Short: "Run the experiments that configs describe, then write their report",
		Example: `  coot run configs/paper/digits.toml
  coot run my.toml --set draws=2 --only method=coot,knn
  coot run my.toml --set eps_samples=0.1,1,10 --dry-run
  coot run my.toml --slurm --shards 20 -- --partition=cpu --time=2:00:00`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			var sbatchOptions []string
			if dash := cmd.ArgsLenAtDash(); submit && dash >= 0 {
				paths, sbatchOptions = paths[:dash], paths[dash:]
			}
			if !submit && cmd.Flags().Changed("shards") {
				return errors.New("--shards goes with --slurm; to run one shard here, give --shard I/N")
			}
			b, err := flags.prepareFiles(cmd, paths)
			switch {
			case err != nil:
				return err
			case flags.dryRun:
				return b.run(cmd.Context())
			case submit:
				return b.submit(cmd.Context(), paths, shards, sbatchOptions)
			case cmd.Flags().Changed("shard"):
				return b.runShard(cmd.Context(), shard)
			}
			return b.run(cmd.Context())
		},
	}
	flags.register(cmd)
	cmd.Flags().StringVar(&shard, "shard", "", "run only share `I/N` of the cells, for coot merge to join")
	cmd.Flags().BoolVar(&submit, "slurm", false, "submit the missing shards and their merge to Slurm; options after -- go to sbatch")
	cmd.Flags().IntVar(&shards, "shards", 8, "split a --slurm run into `N` tasks")
	cmd.MarkFlagsMutuallyExclusive("shard", "slurm")
	cmd.MarkFlagsMutuallyExclusive("shard", "dry-run")
	return cmd
}

func (f *runFlags) prepareFiles(cmd *cobra.Command, paths []string) (*batch, error) {
	if len(paths) == 0 {
		return nil, errors.New("name at least one config file; coot reproduce runs the built-in ones")
	}
	sources := make([]experiments.Source, len(paths))
	for i, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		sources[i] = experiments.Source{Path: path, Content: content, Command: []string{"coot", "run", path}}
	}
	return f.prepare(cmd, sources)
}
