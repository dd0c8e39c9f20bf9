package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"coot/internal/record"
	"coot/internal/threads"
	"coot/report/figure"
	"coot/report/summary"
	"coot/report/table"
)

// section is all that is shown of one experiment.
type section struct {
	*record.Experiment
	Tables  []namedTable
	Figures []namedFigure
	stems   map[string]bool
}

type namedTable struct {
	table.Grid
	Stem string // The path within the experiment's folder, without an extension.
}

type namedFigure struct {
	figure.Figure
	File string
}

func compose(e *record.Experiment) (*section, error) {
	// Values go unchecked because a narrowed run may hold none that a view names.
	names := record.Experiment{Metrics: e.Metrics, Presentation: e.Presentation}
	for _, key := range e.Keys {
		names.Keys = append(names.Keys, record.Key{Name: key.Name})
	}
	if err := names.Validate(nil); err != nil {
		return nil, fmt.Errorf("config.toml: %w", err)
	}
	s := &section{Experiment: e, stems: map[string]bool{}}
	all := summary.All(e)
	var first record.Table
	for _, t := range tablesOf(all) {
		if grid, ok := table.Pivot(all, t); ok {
			if s.Tables == nil {
				first = t
			}
			s.addTable(t.Name, grid)
		}
	}
	if s.Tables == nil {
		if grid, ok := table.Pivot(all, overview(all, record.View{})); ok {
			s.addTable("", grid)
		}
	}
	if len(e.Presentation.References) > 0 {
		s.addTable("published", table.References(all))
	}
	for _, spec := range figuresOf(all, first) {
		f := figure.Build(all, spec)
		for _, grid := range f.Tables {
			s.addTable(spec.Name, grid)
		}
		if len(f.Panels) > 0 {
			s.Figures = append(s.Figures, namedFigure{f, s.stem("figures/", cmp.Or(spec.Name, spec.Title, spec.Type)) + ".png"})
		}
	}
	if grid := failures(all); grid.Rows != nil {
		s.addTable("failures", grid)
	}
	return s, nil
}

func (s *section) addTable(name string, grid table.Grid) {
	grid.Title = cmp.Or(grid.Title, name, "Results")
	if note := s.Presentation.Note; note != "" {
		grid.Notes = append(grid.Notes, note)
	}
	s.Tables = append(s.Tables, namedTable{grid, s.stem("tables/", cmp.Or(name, grid.Title))})
}

// stem makes an unused file name that is safe on every system.
func (s *section) stem(folder, title string) string {
	words := strings.FieldsFunc(strings.ToLower(title), func(r rune) bool {
		return !('a' <= r && r <= 'z' || '0' <= r && r <= '9' || r == '_')
	})
	base := cmp.Or(strings.Join(words, "-"), "view")
	base = folder + strings.TrimRight(base[:min(len(base), 60)], "-")
	stem := base
	for n := 2; s.stems[stem]; n++ {
		stem = fmt.Sprintf("%s-%d", base, n)
	}
	s.stems[stem] = true
	return stem
}

// failures lists the failed cells, those with the same cause together.
func failures(all summary.Set) table.Grid {
	g := table.Grid{Title: "Failed cells", Header: []string{"cell", "draws", "message"}, Labels: 3}
	keys := all.Experiment.Columns()
	for _, cell := range all.Filter(func(r *record.Record) bool { return r.Status == record.Failed }).Split(keys...) {
		var messages []string
		draws := map[string][]string{}
		for _, r := range cell.Records {
			if !slices.Contains(messages, r.Message) {
				messages = append(messages, r.Message)
			}
			draws[r.Message] = append(draws[r.Message], r.Get(record.DrawColumn))
		}
		for _, message := range messages {
			g.Add(all.Describe(keys, cell.Values), strings.Join(draws[message], " "), message)
		}
	}
	return g
}

func (s *section) files(ctx context.Context) (record.Files, error) {
	files := record.Files{}
	for _, t := range s.Tables {
		files[t.Stem+".md"], files[t.Stem+".tex"], files[t.Stem+".csv"] = []byte(t.Markdown()), []byte(t.LaTeX()), t.CSV()
	}
	images, errs := make([][]byte, len(s.Figures)), make([]error, len(s.Figures))
	threads.For(ctx, len(s.Figures), func(i int) { images[i], errs[i] = s.Figures[i].PNG() })
	for i, f := range s.Figures {
		files[f.File] = images[i]
	}
	return files, errors.Join(errs...)
}
