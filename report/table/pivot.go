package table

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"coot/internal/record"
	"coot/report/summary"
)

// line is a row of a pivot before it is formatted.
type line struct {
	labels  []string // One for each row key.
	pool    string   // The label of a pooled row.
	metric  *record.Metric
	entries []*entry
}

// entry is a cell of a pivot.
type entry struct {
	summary.Set
	metric *record.Metric
	sample summary.Sample
	value  float64
	shown  string // The value as printed.
	best   bool
}

type pivot struct {
	layout
	columns []slot
	lines   []line
}

// Pivot makes the table that t describes, or reports that it selects nothing.
func Pivot(all summary.Set, t record.Table) (Grid, bool) {
	set := all.Filter(t.Where.Matches)
	if len(set.Records) == 0 || len(set.Metrics(t.Metric...)) == 0 {
		return Grid{}, false
	}
	p := pivot{layout: newLayout(set, t)}
	if len(t.Best) > 0 {
		if p.set = p.heldOut(); len(p.set.Records) == 0 {
			return Grid{}, false
		}
	}
	p.columns = p.slots(p.set.Split(p.colKeys...), !p.metricRows)
	p.addLines(p.set, p.rowKeys, "")
	for _, g := range t.Groups {
		p.addLines(p.set.Filter(func(r *record.Record) bool {
			return slices.ContainsFunc(g.Where, func(w record.Where) bool { return w.Matches(r) })
		}), p.keptKeys, g.Label)
	}
	if t.Mean {
		label := "Mean"
		if t.Stat != "" && t.Stat != "mean" {
			label = "All"
		}
		p.addLines(p.set, p.keptKeys, label)
	}
	return p.grid(), true
}

func (p *pivot) addLines(set summary.Set, keys []string, pool string) {
	for _, row := range p.slots(set.Split(keys...), p.metricRows) {
		ln := line{labels: make([]string, len(p.rowKeys)), pool: pool, metric: row.metric}
		for i, key := range keys {
			ln.labels[slices.Index(p.rowKeys, key)] = row.Values[i]
		}
		byColumn := map[string][]*record.Record{}
		for _, r := range row.Records {
			id := r.ID(p.colKeys)
			byColumn[id] = append(byColumn[id], r)
		}
		for _, column := range p.columns {
			e := &entry{Set: set.With(byColumn[column.Records[0].ID(p.colKeys)]), metric: cmp.Or(row.metric, column.metric)}
			e.sample = e.Sample(e.metric.Name)
			e.value = e.sample.Stat(p.Stat)
			ln.entries = append(ln.entries, e)
		}
		p.lines = append(p.lines, ln)
	}
}

func (p *pivot) markBest() {
	contests := map[string][]*entry{}
	isRival := p.rivalry()
	for _, ln := range p.lines {
		for c, e := range ln.entries {
			if len(e.sample.Values) == 0 || e.sample.Failed > 0 || e.metric.Better == "" {
				continue
			}
			id := []string{ln.pool, e.metric.Name}
			values := slices.Concat(ln.labels, p.columns[c].Values)
			for i, key := range slices.Concat(p.rowKeys, p.colKeys) {
				if !isRival(key) {
					id = append(id, values[i])
				}
			}
			contest := strings.Join(id, "\x00")
			contests[contest] = append(contests[contest], e)
		}
	}
	for _, rivals := range contests {
		sign := rivals[0].metric.Better.Sign()
		winner := slices.MaxFunc(rivals, func(a, b *entry) int { return cmp.Compare(sign*a.value, sign*b.value) })
		for _, e := range rivals {
			e.best = len(rivals) > 1 && e.shown == winner.shown
		}
	}
}

// usualCount is the most common number of values in the cells of plain rows.
func (p *pivot) usualCount() int {
	times, usual := map[int]int{}, 0
	for _, ln := range p.lines {
		for _, e := range ln.entries {
			if n := len(e.sample.Values) + e.sample.Failed; ln.pool == "" && n > 0 {
				if times[n]++; times[n] > times[usual] || times[n] == times[usual] && n > usual {
					usual = n
				}
			}
		}
	}
	return usual
}

func (p *pivot) grid() Grid {
	g := Grid{Title: p.Title}
	for _, key := range p.rowKeys {
		g.Header = append(g.Header, p.set.Heading(key))
	}
	if p.metricRows {
		g.Header = append(g.Header, record.MetricColumn)
	}
	// Pooled rows put their label in the first pooled column, or in one of their own.
	labelAt := slices.IndexFunc(p.rowKeys, func(key string) bool { return !slices.Contains(p.keptKeys, key) })
	pooled := p.lines[len(p.lines)-1].pool != ""
	ownColumn := labelAt < 0 && (pooled || p.Chance != nil || p.Test != "")
	if ownColumn {
		labelAt, g.Header = len(g.Header), append(g.Header, "")
	}
	g.Labels = len(g.Header)
	for _, column := range p.columns {
		if column.metric != nil && column.metric.Text && g.Labels == len(g.Header) {
			g.Labels++
		}
		g.Header = append(g.Header, cmp.Or(p.columnHeading(column), "value"))
	}
	add := func(ln line, label string, isPooled bool, cells []Cell) {
		labels := make([]string, len(g.Header)-len(p.columns))
		copy(labels, ln.labels)
		if ln.metric != nil {
			labels[len(p.rowKeys)] = ln.metric.Title()
		}
		if label != "" {
			labels[labelAt] = label
		}
		g.Rows = append(g.Rows, Row{append(plain(labels), cells...), isPooled})
	}

	format, usual, pairing := p.formatter(), p.usualCount(), p.pairingKeys()
	p.markBest()
	for _, ln := range p.lines {
		var cells []Cell
		for c, e := range ln.entries {
			cells = append(cells, Cell{p.text(ln, c, format, usual), e.best})
		}
		add(ln, ln.pool, ln.pool != "", cells)
		if p.Test != "" && slices.Contains(p.colKeys, record.MethodColumn) && (ln.pool != "") == pooled {
			add(ln, "p against "+p.Test, pooled, p.tests(ln, pairing))
		}
	}
	if p.Chance != nil {
		add(line{}, "Chance", true, plain(slices.Repeat([]string{record.FormatValue(*p.Chance)}, len(p.columns))))
	}
	g.Notes, g.tidy = p.notes(usual), p.tidy()
	return g
}

func (p *pivot) tests(ln line, pairing []string) []Cell {
	cells := make([]Cell, len(ln.entries))
	for c, e := range ln.entries {
		other, ok := p.partner(p.columns, c, p.Test)
		if !ok {
			continue
		}
		theirs := map[string]float64{}
		for _, r := range ln.entries[other].Records {
			if v, ok := r.Score(e.metric.Name); ok {
				theirs[r.ID(pairing)] = v
			}
		}
		var differences []float64
		for _, r := range e.Records {
			v, scored := r.Score(e.metric.Name)
			if w, paired := theirs[r.ID(pairing)]; scored && paired {
				differences = append(differences, v-w)
			}
		}
		if differences != nil {
			cells[c].Text = fmt.Sprintf("%.2g", summary.Wilcoxon(differences))
		}
	}
	return cells
}

func (p *pivot) tidy() [][]string {
	rows := [][]string{slices.Concat(p.rowKeys, p.colKeys,
		[]string{"pooled", record.MetricColumn, cmp.Or(p.Stat, "mean"), "sd", "n", "failed", "not_converged", "best", "chosen"})}
	for _, ln := range p.lines {
		for c, e := range ln.entries {
			if len(e.Records) == 0 {
				continue
			}
			value, sd := e.words(), ""
			if len(e.sample.Values) > 0 {
				value = record.FormatValue(e.value)
			}
			if len(e.sample.Values) > 1 {
				sd = record.FormatValue(e.sample.SD())
			}
			rows = append(rows, slices.Concat(ln.labels, p.columns[c].Values, []string{
				ln.pool, e.metric.Name, value, sd, fmt.Sprint(len(e.sample.Values)), fmt.Sprint(e.sample.Failed),
				fmt.Sprint(e.sample.NotConverged), fmt.Sprint(e.best), p.chosen(ln, e),
			}))
		}
	}
	return rows
}
