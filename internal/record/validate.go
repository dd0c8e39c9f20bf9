package record

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Validate checks the Presentation against the experiment's Keys, Methods and
// Metrics, and against the names of the artifacts that its cells can make. It
// needs no records. Values of a key, methods and artifacts are checked only
// where some are listed.
func (e *Experiment) Validate(artifacts []string) error {
	c := checker{e: e}
	c.at = "labels"
	c.columns("key", slices.Sorted(maps.Keys(e.Presentation.Labels)))
	for i, t := range e.Presentation.Tables {
		c.at = fmt.Sprintf("[[table]] %d", i+1)
		c.table(t)
	}
	for i, f := range e.Presentation.Figures {
		c.at = fmt.Sprintf("[[figure]] %d", i+1)
		c.figure(f, artifacts)
	}
	for i, r := range e.Presentation.References {
		c.at = fmt.Sprintf("[[reference]] %d", i+1)
		c.reference(r)
	}
	return errors.Join(c.faults...)
}

type checker struct {
	e      *Experiment
	at     string
	faults []error
}

func (c *checker) require(ok bool, message string) {
	if !ok {
		c.faults = append(c.faults, fmt.Errorf("%s: %s", c.at, message))
	}
}

// among requires each non-empty value to be a valid one, if any are known.
func (c *checker) among(field string, valid []string, values ...string) {
	for _, v := range values {
		if v != "" && len(valid) > 0 && !slices.Contains(valid, v) {
			c.require(false, fmt.Sprintf("%s: %v", field, Unknown("name", v, valid)))
		}
	}
}

func (c *checker) columns(field string, names []string, extra ...string) {
	c.among(field, append(c.e.CellColumns(), extra...), names...)
}

func (c *checker) where(w Where) {
	for _, column := range slices.Sorted(maps.Keys(w)) {
		c.columns("where", []string{column})
		c.among("where."+column, c.e.Values(column), w[column]...)
	}
}

func (c *checker) metrics(allowText bool, names ...string) {
	var valid []string
	for _, m := range c.e.Metrics {
		if allowText || !m.Text {
			valid = append(valid, m.Name)
		}
	}
	c.among("metric", valid, names...)
}

func (c *checker) view(v View, allowText bool) {
	c.where(v.Where)
	c.metrics(allowText, v.Metric...)
	c.columns("over", v.Over)
	c.among("stat", []string{"mean", "median", "min", "max", "sum"}, v.Stat)
}

func (c *checker) once(lists ...List) {
	all := slices.Concat(lists...)
	for i, name := range all {
		c.require(!slices.Contains(all[:i], name), fmt.Sprintf("%q is used twice", name))
	}
}

func (c *checker) table(t Table) {
	c.view(t.View, true)
	c.columns("rows", t.Rows, MetricColumn)
	c.columns("columns", t.Columns, MetricColumn)
	c.columns("best", t.Best)
	c.once(t.Rows, t.Columns, t.Over, t.Best)
	c.among("test", c.e.Methods, t.Test)
	c.among("ratio", c.e.Methods, t.Ratio)
	c.require(t.Test+t.Ratio == "" || !slices.Contains(slices.Concat(t.Rows, t.Over, t.Best), MethodColumn),
		`test and ratio need "method" among the columns`)
	c.require(t.Digits == nil || 0 <= *t.Digits && *t.Digits <= 15, "digits must be from 0 to 15")
	for _, g := range t.Groups {
		c.require(g.Label != "" && len(g.Where) > 0, "a group needs a label and a list of filters, where = [{...}]")
		for _, w := range g.Where {
			c.where(w)
		}
	}
}

func (c *checker) figure(f Figure, artifacts []string) {
	c.view(f.View, false)
	types := []string{LineFigure, BoxFigure, HeatMapFigure, ArtifactFigure}
	c.require(f.Type != "", "type is missing (valid: "+strings.Join(types, ", ")+")")
	c.among("type", types, f.Type)
	c.columns("x", f.X)
	c.columns("y", f.Y)
	c.columns("series", f.Series)
	c.once(f.X, f.Y, f.Series, f.Over)
	c.require(f.PerRow >= 0, "per_row must be positive")
	c.require(f.Type != LineFigure || len(f.X) == 1, "a line figure needs one key as x")
	c.require(f.Type != HeatMapFigure || len(f.X) > 0 && len(f.Y) > 0, "a heat map needs x and y")
	c.require(f.Type == HeatMapFigure || len(f.Y) == 0, "only a heat map takes y; name the values with metric")
	c.require((f.Type == ArtifactFigure) == (len(f.AllPanels()) > 0), `type = "artifact" goes with artifact or [[figure.panel]]`)
	for _, p := range f.AllPanels() {
		c.require(p.Artifact != "", "a panel needs an artifact")
		c.among("artifact", artifacts, p.Artifact)
		c.where(p.Where)
	}
}

func (c *checker) reference(r Reference) {
	c.where(r.Where)
	c.metrics(false, r.Metric)
	c.among("winner", c.e.Methods, r.Winner)
	c.require(r.Label != "", "label is missing")
	c.require((r.Value == nil) != (r.Winner == ""), "give either value or winner")
	c.require(r.Tolerance == nil || *r.Tolerance >= 0, "tolerance must not be negative")
}
