package compare

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"coot/internal/record"
	"coot/report/summary"
)

// pair is one cell on both sides.
type pair struct{ old, new *record.Record }

type joiner struct {
	*Experiment
	metrics []record.Metric // Those that both sides have.
	paired  bool            // Whether equal draws saw equal data.
}

func join(old, new *record.Experiment) *Experiment {
	oldSettings, newSettings := settings(old), settings(new)
	j := joiner{paired: oldSettings["seed"] == newSettings["seed"], Experiment: &Experiment{
		Name: new.Name, Settings: changes(oldSettings, newSettings), Data: changes(old.Run.Data, new.Run.Data),
		NotComparable: []string{}, Warnings: []string{}, Added: []Cells{}, Removed: []Cells{}, Events: []Event{}, Rows: []*Row{},
	}}
	j.checkConditions(old, new)
	adoptKeys(old, oldSettings, new.Keys)
	adoptKeys(new, newSettings, old.Keys)
	j.columns = new.Columns()

	cell := new.CellColumns()
	unmatched := map[string]*record.Record{}
	for i := range old.Records {
		unmatched[old.Records[i].ID(cell)] = &old.Records[i]
	}
	byMethod := map[string][][]pair{}
	for _, g := range summary.All(new).Split(j.columns...) {
		var pairs []pair
		var added []*record.Record
		for _, r := range g.Records {
			if id := r.ID(cell); unmatched[id] != nil {
				pairs = append(pairs, pair{unmatched[id], r})
				delete(unmatched, id)
			} else {
				added = append(added, r)
			}
		}
		if added != nil {
			j.Added = append(j.Added, j.cells(added...))
		}
		if pairs != nil {
			j.compareGroup(pairs)
			byMethod[pairs[0].new.Method] = append(byMethod[pairs[0].new.Method], pairs)
		}
	}
	for _, g := range summary.All(old).Filter(func(r *record.Record) bool { return unmatched[r.ID(cell)] != nil }).Split(j.columns...) {
		j.Removed = append(j.Removed, j.cells(g.Records...))
	}
	for _, method := range new.Methods {
		j.compareMethod(method, byMethod[method])
	}
	if len(byMethod) == 0 {
		j.NotComparable = append(j.NotComparable, "no cell is on both sides")
	}
	return j.Experiment
}

// checkConditions finds the shared metrics, and what stands in the way of comparing them.
func (j *joiner) checkConditions(old, new *record.Experiment) {
	refuse := func(format string, args ...any) {
		j.NotComparable = append(j.NotComparable, fmt.Sprintf(format, args...))
	}
	warn := func(format string, args ...any) { j.Warnings = append(j.Warnings, fmt.Sprintf(format, args...)) }
	if !j.paired {
		refuse("the seed changed, so the draws are not paired")
	}
	for _, d := range j.Data {
		if d.Old != "" && d.New != "" {
			refuse("the data changed: %s", d.Name)
		}
	}
	for _, m := range new.Metrics {
		switch was, ok := old.Metric(m.Name); {
		case !ok:
			warn("the metric %s was added", m.Name)
		case was.Unit != m.Unit || was.Text != m.Text || was.Better.Sign()*m.Better.Sign() < 0:
			refuse("the metric %s changed its unit or direction", m.Name)
		default:
			j.metrics = append(j.metrics, m)
		}
	}
	for _, m := range old.Metrics {
		if _, ok := new.Metric(m.Name); !ok {
			warn("the metric %s was removed", m.Name)
		}
	}
	if j.metrics == nil {
		refuse("no metric is on both sides")
	}
	if old.Run.CPU != new.Run.CPU && slices.ContainsFunc(j.metrics, func(m record.Metric) bool { return m.Noisy }) {
		j.otherCPU = true
		warn("timed on different CPUs: %s, then %s", old.Run.CPU, new.Run.CPU)
	}
}

// adoptKeys gives e the keys that only the other side has, with the values that
// e's config fixed, so that a setting can become a sweep and still be joined.
func adoptKeys(e *record.Experiment, fixed map[string]string, keys []record.Key) {
	for _, key := range keys {
		if slices.Contains(e.Columns(), key.Name) {
			continue
		}
		e.Keys = append(e.Keys, record.Key{Name: key.Name})
		for _, r := range e.Records {
			r.Keys[key.Name] = cmp.Or(fixed["method."+r.Method+"."+key.Name], fixed[key.Name])
		}
	}
}

func (j *joiner) cells(records ...*record.Record) Cells {
	c := Cells{Cell: map[string]string{}}
	for _, column := range j.columns {
		if v := records[0].Get(column); v != "" {
			c.Cell[column] = v
		}
	}
	for _, r := range records {
		c.Draws = append(c.Draws, r.Draw)
	}
	return c
}

func (j *joiner) compareGroup(pairs []pair) {
	first := len(j.Events)
	event := func(p pair, change Change, worse bool) {
		if i := slices.IndexFunc(j.Events[first:], func(e Event) bool { return e.Change == change }); i >= 0 {
			j.Events[first+i].Draws = append(j.Events[first+i].Draws, p.new.Draw)
		} else {
			j.Events = append(j.Events, Event{j.cells(p.new), change, worse})
		}
	}
	for _, p := range pairs {
		if was, is := p.old.Status, p.new.Status; was != is {
			event(p, Change{record.StatusColumn, string(was), string(is)}, is == record.Failed || was.Scored() && !is.Scored())
		}
	}
	for _, m := range j.metrics {
		var olds, news []float64
		for _, p := range pairs {
			a, had := p.old.Score(m.Name)
			b, has := p.new.Score(m.Name)
			switch {
			case had && has:
				olds, news = append(olds, a), append(news, b)
			case !p.old.Status.Scored() || !p.new.Status.Scored():
			case had:
				event(p, Change{m.Name, "a value", "none"}, m.Better != "")
			case has:
				event(p, Change{m.Name, "none", "a value"}, false)
			case p.old.Texts[m.Name] != p.new.Texts[m.Name]:
				event(p, Change{m.Name, p.old.Texts[m.Name], p.new.Texts[m.Name]}, false)
			}
		}
		if olds != nil {
			j.Rows = append(j.Rows, newRow(j.cells(pairs[0].new).Cell, m, olds, news, j.paired))
		}
	}
}

// compareMethod adds rows for all of a method's cells together, which can show
// a change too small to be clear in any one. Cells may share their random
// draws, so each draw counts once, with its mean.
func (j *joiner) compareMethod(method string, groups [][]pair) {
	for _, m := range j.metrics {
		type sums struct{ old, new, n float64 }
		draws := map[int]sums{}
		changed := 0
		for _, pairs := range groups {
			differs := false
			for _, p := range pairs {
				a, had := p.old.Score(m.Name)
				if b, has := p.new.Score(m.Name); had && has {
					s := draws[p.new.Draw]
					draws[p.new.Draw], differs = sums{s.old + a, s.new + b, s.n + 1}, differs || !same(a, b)
				}
			}
			if differs {
				changed++
			}
		}
		if m.Noisy || changed < 2 || len(draws) < 2 {
			continue
		}
		var olds, news []float64
		for _, draw := range slices.Sorted(maps.Keys(draws)) {
			s := draws[draw]
			olds, news = append(olds, s.old/s.n), append(news, s.new/s.n)
		}
		if row := newRow(map[string]string{record.MethodColumn: method}, m, olds, news, j.paired); row.Verdict != Equal {
			row.Pooled = true
			j.Rows = append(j.Rows, row)
		}
	}
}
