package experiments

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"coot/datasets"
	"coot/experiments/config"
	"coot/internal/cellcache"
	"coot/internal/progress"
	"coot/internal/record"
)

const cached = "cached"

// Explain lists a plan's cells and says why each is cached or would run, judging
// by the cache and by the results stored in dir. It changes nothing.
func (r *Runner) Explain(out io.Writer, p *Plan, dir string) {
	past, known := p.pastIn(dir), r.cache().Keys()
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, strings.Join(append(p.cellColumns(), "state"), "\t"))
	toRun := 0
	for _, c := range p.cells {
		state := r.state(p, c, known, past)
		if state != cached {
			toRun++
			state = "run: " + state
		}
		fmt.Fprintln(w, strings.Join(append(c.keys(), state), "\t"))
	}
	w.Flush()
	fmt.Fprintf(out, "%s: %s, %d cached, %d to run\n", p.Name, progress.Cells(p.Len()), p.Len()-toRun, toRun)
	for _, f := range r.Data.Files(p.inputNames()...) {
		if r.Data.Locate(f) == datasets.Absent {
			fmt.Fprintf(out, "%s: needs %s, which is not on this machine\n", p.Name, f.Name)
		}
	}
}

func (r *Runner) state(p *Plan, c cell, known map[string][]cellcache.Key, past past) string {
	switch {
	case p.kind.timed:
		return "timings are never cached"
	case r.NoCache:
		return "--no-cache"
	}
	key := r.key(p, c)
	if _, ok := r.cache().Get(key); ok {
		return cached
	}
	siblings := known[key.Settings]
	switch {
	case slices.Contains(siblings, key):
		return "its cache entry is damaged"
	case slices.ContainsFunc(siblings, func(k cellcache.Key) bool { return k.Data == key.Data }):
		return "code changed"
	case len(siblings) > 0:
		return "data changed"
	}
	return past.explain(p, c)
}

// past is what the stored results say about an experiment's cells.
type past struct {
	config *config.Config
	points map[string]config.Point
	status map[string]record.Status // By point and draw.
}

// pastIn is empty if nothing readable is stored: every cell is then new.
func (p *Plan) pastIn(dir string) past {
	stored, err := record.Read(os.DirFS(dir), p.Name)
	if err != nil {
		return past{}
	}
	old, err := config.Parse(p.Name, stored.Config, map[string]config.Spec{p.kind.Name: p.kind.Spec})
	if err != nil {
		return past{}
	}
	h := past{old, map[string]config.Point{}, map[string]record.Status{}}
	points, _ := old.Points()
	for _, pt := range points {
		h.points[pt.ID()] = pt
	}
	for _, r := range stored.Records {
		h.status[fmt.Sprint(config.Point{Keys: r.Pick(p.columns), Label: r.Method}.ID(), r.Draw)] = r.Status
	}
	return h
}

func (h past) explain(p *Plan, c cell) string {
	status := h.status[fmt.Sprint(c.ID(), c.draw)]
	old, ok := h.points[c.ID()]
	if !ok || status == "" {
		return "new"
	}
	var changes []string
	changed := func(key string, from, to any) {
		if from != to {
			changes = append(changes, fmt.Sprintf("%s changed from %v to %v", key, from, to))
		}
	}
	changed("seed", h.config.Seed, p.config.Seed)
	changed("method", old.MethodName, c.MethodName)
	for _, key := range slices.Sorted(maps.Keys(c.Resolved)) {
		changed(key, cmp.Or(old.Resolved[key], "nothing"), c.Resolved[key])
	}
	changed("keeping artifacts", c.draw < h.config.ArtifactDraws, p.keepsArtifacts(c))
	switch {
	case changes != nil:
		return strings.Join(changes, ", ")
	case status == record.Failed:
		return "failed last time"
	}
	return "stored, but not in this cache"
}
