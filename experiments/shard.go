package experiments

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"coot/internal/cellcache"
	"coot/internal/record"
)

// MaxShards is the most shards that a run may be split into.
const MaxShards = 10_000

// Shard is the Index-th of Count equal shares of a plan's cells, from 1.
type Shard struct{ Index, Count int }

func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }

// ParseShard reads I/N.
func ParseShard(text string) (Shard, error) {
	i, n, _ := strings.Cut(text, "/")
	index, errI := strconv.Atoi(i)
	count, errN := strconv.Atoi(n)
	if errI != nil || errN != nil || index < 1 || index > count || count > MaxShards {
		return Shard{}, fmt.Errorf("want I/N with 1 ≤ I ≤ N ≤ %d, such as 2/8, got %q", MaxShards, text)
	}
	return Shard{index, count}, nil
}

// cells deals the plan's cells in turn, so that slow methods spread evenly.
func (s Shard) cells(p *Plan) []cell {
	var share []cell
	for i := s.Index - 1; i < p.Len(); i += s.Count {
		share = append(share, p.cells[i])
	}
	return share
}

// shardFile holds all of a shard's results, so that a merge needs no shared cache.
type shardFile struct {
	Build   Build
	Results []result
}

func (f shardFile) failures() int {
	n := 0
	for _, res := range f.Results {
		if res.Status == record.Failed {
			n++
		}
	}
	return n
}

// Shards is the folder of one plan's shards.
type Shards struct {
	runner *Runner
	plan   *Plan
	dir    string
}

// Shards finds the plan's shards under root. The folder is named after the
// cells' settings and data, so the shards of another sweep are never seen.
func (r *Runner) Shards(p *Plan, root string) (Shards, error) {
	if p.kind.timed {
		return Shards{}, fmt.Errorf("%s measures time, so it cannot be split between machines", p.Name)
	}
	digests := make([]string, p.Len())
	for i, c := range p.cells {
		key := r.key(p, c)
		digests[i] = key.Settings + key.Data
	}
	return Shards{r, p, filepath.Join(root, p.Name+"-"+cellcache.Digest(digests))}, nil
}

const shardName = "%d-of-%d"

func (s Shards) path(shard Shard) string {
	return filepath.Join(s.dir, fmt.Sprintf(shardName, shard.Index, shard.Count))
}

// Run computes and stores a shard, and returns how many of its cells failed.
func (s Shards) Run(ctx context.Context, shard Shard) (failed int, err error) {
	file := shardFile{Build: s.runner.Build}
	if file.Results, err = s.runner.compute(ctx, s.plan, s.plan.Name+" shard "+shard.String(), shard.cells(s.plan)); err != nil {
		return 0, err
	}
	return file.failures(), cellcache.WriteFile(s.path(shard), file)
}

// Finished reports whether running the shard again would add nothing.
func (s Shards) Finished(shard Shard) bool {
	file, err := cellcache.ReadFile[shardFile](s.path(shard))
	return err == nil && !s.runner.NoCache && file.Build.Code == s.runner.Build.Code && file.failures() == 0
}

// count tells from the stored shards how many there should be.
func (s Shards) count() (int, error) {
	entries, _ := os.ReadDir(s.dir) // No folder means no shards.
	var counts []int
	for _, entry := range entries {
		var shard Shard
		if _, err := fmt.Sscanf(entry.Name(), shardName, &shard.Index, &shard.Count); err == nil && !slices.Contains(counts, shard.Count) {
			counts = append(counts, shard.Count)
		}
	}
	switch len(counts) {
	case 0:
		return 0, fmt.Errorf("%s holds no shard of these cells; give merge the config, data, --set, --only and --out that the shards had", filepath.Dir(s.dir))
	case 1:
		return counts[0], nil
	}
	return 0, fmt.Errorf("it was split in more than one way, into %d and into %d; choose with --shards", counts[0], counts[1])
}

// Merge joins count shards into the experiment that one run would have given,
// and puts their cells in the cache. With count 0 it counts them itself.
func (s Shards) Merge(count int) (*record.Experiment, error) {
	e, err := s.merge(count)
	if err != nil {
		return nil, fmt.Errorf("cannot merge %s: %w", s.plan.Name, err)
	}
	return e, nil
}

func (s Shards) merge(count int) (e *record.Experiment, err error) {
	if count == 0 {
		if count, err = s.count(); err != nil {
			return nil, err
		}
	}
	r, p := s.runner, s.plan
	results := make([]result, p.Len())
	var build Build
	var missing, foreign []string
	for index := 1; index <= count; index++ {
		shard := Shard{index, count}
		file, err := cellcache.ReadFile[shardFile](s.path(shard))
		switch {
		case err != nil:
			missing = append(missing, shard.String())
		case file.Build.Code != r.Build.Code:
			foreign = append(foreign, fmt.Sprintf("%s (code %s, commit %.12s)", shard, file.Build.Code, file.Build.Commit))
		default:
			build = file.Build
			for j, res := range file.Results {
				results[index-1+j*count] = res
			}
		}
	}
	var faults []error
	if missing != nil {
		faults = append(faults, fmt.Errorf("missing shards: %s; run or submit them again", strings.Join(missing, ", ")))
	}
	if foreign != nil {
		faults = append(faults, fmt.Errorf("mixed builds: this is code %s, but other code or kernels made shards %s; run them again with one build",
			r.Build.Code, strings.Join(foreign, ", ")))
	}
	if faults != nil {
		return nil, errors.Join(faults...)
	}
	for i, res := range results {
		key := r.key(p, p.cells[i])
		if _, have := r.cache().Get(key); !have && res.Status != record.Failed {
			_ = r.cache().Put(key, res) // The shards keep it, so a full cache must not stop the merge.
		}
	}
	return p.experiment(results, build), nil
}
