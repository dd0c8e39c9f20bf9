package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"coot/experiments"
	"coot/internal/slurm"
)

// shardsDir holds the shards and the jobs' logs.
func (b *batch) shardsDir() string { return filepath.Join(b.dir(), ".shards") }

func (b *batch) shards() (map[*experiments.Plan]experiments.Shards, error) {
	all := map[*experiments.Plan]experiments.Shards{}
	for _, p := range b.plans {
		var err error
		if all[p], err = b.runner.Shards(p, b.shardsDir()); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// startShards gets the folder and the data ready. Done before a submission, it
// serves compute nodes that have no network.
func (b *batch) startShards(ctx context.Context) (map[*experiments.Plan]experiments.Shards, error) {
	shards, err := b.shards()
	if err != nil {
		return nil, err
	}
	if _, err := b.fetch(ctx); err != nil {
		return nil, err
	}
	return shards, ignoreInGit(b.shardsDir())
}

func (b *batch) runShard(ctx context.Context, spec string) error {
	shard, err := experiments.ParseShard(spec)
	if err != nil {
		return fmt.Errorf("--shard: %w", err)
	}
	shards, err := b.startShards(ctx)
	if err != nil {
		return err
	}
	for _, p := range b.plans {
		failed, err := shards[p].Run(ctx, shard)
		if err != nil {
			return err
		}
		fmt.Fprintf(b.stdout, "%s: shard %s is stored under %s for coot merge\n", p.Name, shard, b.shardsDir())
		if failed > 0 {
			b.faults = append(b.faults, fmt.Errorf("%s: shard %s has failed cells: %d", p.Name, shard, failed))
		}
	}
	return errors.Join(b.faults...)
}

func checkShardCount(count int) error {
	if count < 1 || count > experiments.MaxShards {
		return fmt.Errorf("--shards must be from 1 to %d, got %d", experiments.MaxShards, count)
	}
	return nil
}

// submit queues the unfinished shards as a job array, and a merge behind them.
func (b *batch) submit(ctx context.Context, configs []string, count int, sbatchOptions []string) error {
	if err := errors.Join(checkShardCount(count), slurm.CheckOptions(sbatchOptions)); err != nil {
		return err
	}
	shards, err := b.startShards(ctx)
	if err != nil {
		return err
	}
	count = min(count, slices.MaxFunc(b.plans, func(p, q *experiments.Plan) int { return p.Len() - q.Len() }).Len())
	var pending []int
	for i := 1; i <= count; i++ {
		if slices.ContainsFunc(b.plans, func(p *experiments.Plan) bool { return !shards[p].Finished(experiments.Shard{Index: i, Count: count}) }) {
			pending = append(pending, i)
		}
	}
	if pending == nil {
		fmt.Fprintf(b.stderr, "All %d shards are finished; merging them here\n", count)
		return b.merge(ctx, count)
	}
	self, selfErr := os.Executable()
	logs, logsErr := filepath.Abs(b.shardsDir())
	here, hereErr := os.Getwd()
	if err := errors.Join(selfErr, logsErr, hereErr); err != nil {
		return err
	}
	args := slices.Concat(configs, b.overrideArgs())
	if b.out != "" {
		args = append(args, "--out", b.out)
	}
	task := slices.Concat([]string{self, "run"}, args, []string{"--workers", strconv.Itoa(b.workers)})
	if b.noCache {
		task = append(task, "--no-cache")
	}
	merge := slices.Concat([]string{self, "merge"}, args, []string{"--shards", strconv.Itoa(count)})
	queue := slurm.Submitter{Name: "coot-" + b.plans[0].Name, Dir: here, LogDir: logs, Options: sbatchOptions, Stderr: b.stderr}
	array, err := queue.Array(ctx, task, pending, count)
	if err != nil {
		return err
	}
	fmt.Fprintf(b.stdout, "Submitted job %s: %d of %d shards\n", array, len(pending), count)
	job, err := queue.After(ctx, array, merge)
	if err != nil {
		return fmt.Errorf("%w\nWhen job %s has ended, run: %s", err, array, slurm.Quote(merge))
	}
	fmt.Fprintf(b.stdout, "Submitted job %s: the merge, once they have ended\nLogs: %s\n", job, b.shardsDir())
	return nil
}
