package main

import (
	"context"

	"github.com/spf13/cobra"

	"coot/experiments"
	"coot/internal/record"
)

func newMergeCommand() *cobra.Command {
	var (
		flags runFlags
		count int
	)
	cmd := &cobra.Command{
		Use:   "merge CONFIG...",
		Short: "Join the shards of a run into its records and report",
		Long: `Join the shards that "coot run --shard I/N" wrote. Give the same configs and the
same --set, --only, --seed and --out. The records equal those of one unsplit run.`,
		Example: `  coot run my.toml --shard 1/2
  coot run my.toml --shard 2/2
  coot merge my.toml`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			if cmd.Flags().Changed("shards") {
				if err := checkShardCount(count); err != nil {
					return err
				}
			}
			b, err := flags.prepareFiles(cmd, paths)
			if err != nil {
				return err
			}
			return b.merge(cmd.Context(), count)
		},
	}
	flags.registerCells(cmd)
	cmd.Flags().IntVar(&count, "shards", 0, "expect `N` shards (default as many as the stored ones say)")
	return cmd
}

func (b *batch) merge(ctx context.Context, count int) error {
	shards, err := b.shards()
	if err != nil {
		return err
	}
	return b.storeAll(ctx, b.plans, func(_ context.Context, p *experiments.Plan) (*record.Experiment, error) {
		return shards[p].Merge(count)
	})
}
