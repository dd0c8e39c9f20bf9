// Package compare joins two sets of results cell by cell and says what changed,
// allowing for chance and for the number of comparisons.
package compare

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"coot/internal/record"
)

// Side is one of the two sets of results.
type Side struct {
	Label   string
	Results fs.FS
	Only    string // Restricts the comparison to this experiment.
}

// Outcome is the verdict on a whole comparison.
type Outcome string

const (
	NoRegression  Outcome = "no regression"
	Regression    Outcome = "regression"
	NotComparable Outcome = "not comparable"
)

// Verdict is the finding on one row.
type Verdict string

const (
	Equal   Verdict = "equal"
	Unclear Verdict = "no clear change"
	Better  Verdict = "better"
	Worse   Verdict = "worse"
	Changed Verdict = "changed" // Clearly, in a metric with no better direction.
)

// Comparison is the whole answer. Its JSON form is documented in docs/compare.md.
type Comparison struct {
	Format      int           `json:"format"`
	Old         string        `json:"old"`
	New         string        `json:"new"`
	Outcome     Outcome       `json:"outcome"`
	Tests       int           `json:"tests"` // The number of intervals that hold together.
	Added       []string      `json:"added_experiments"`
	Removed     []string      `json:"removed_experiments"`
	Experiments []*Experiment `json:"experiments"`
}

// Experiment is the comparison of one experiment that both sides have.
type Experiment struct {
	Name          string   `json:"name"`
	Outcome       Outcome  `json:"outcome"`
	NotComparable []string `json:"not_comparable"` // The reasons.
	Warnings      []string `json:"warnings"`
	Settings      []Change `json:"changed_settings"`
	Data          []Change `json:"changed_data"`
	Added         []Cells  `json:"added_cells"`
	Removed       []Cells  `json:"removed_cells"`
	Events        []Event  `json:"changed_cells"`
	Rows          []*Row   `json:"rows"`
	EqualRows     int      `json:"equal_rows"`

	columns  []string
	otherCPU bool
}

// Change is a setting or digest that differs; a side that lacks it is empty.
type Change struct {
	Name string `json:"name"`
	Old  string `json:"old"`
	New  string `json:"new"`
}

// Cells are some draws of one case, sweep point and method.
type Cells struct {
	Cell  map[string]string `json:"cell"`
	Draws []int             `json:"draws"`
}

// Event is a change that is not a number: of status, of a text, or a lost value.
type Event struct {
	Cells
	Change
	Worse bool `json:"worse"`
}

// Compare compares the experiments that both sides have, or the named ones.
// Equal rows are only counted unless keepEqual is set.
func Compare(old, new Side, names []string, keepEqual bool) (*Comparison, error) {
	for _, only := range []string{old.Only, new.Only} {
		if len(names) == 0 && only != "" {
			names = []string{only}
		}
	}
	oldNames, oldErr := old.names(names)
	newNames, newErr := new.names(names)
	if err := errors.Join(oldErr, newErr); err != nil {
		return nil, err
	}
	if old.Only != "" && new.Only != "" {
		newNames = oldNames // Two folders named outright are compared whatever they are called.
	}
	c := &Comparison{Format: 1, Old: old.Label, New: new.Label, Added: without(newNames, oldNames), Removed: without(oldNames, newNames)}
	c.Experiments = []*Experiment{}
	for _, name := range without(oldNames, c.Removed) {
		a, oldErr := old.read(name)
		b, newErr := new.read(name)
		if err := errors.Join(oldErr, newErr); err != nil {
			return nil, err
		}
		c.Experiments = append(c.Experiments, join(a, b))
	}
	c.judge(keepEqual)
	return c, nil
}

func (s Side) names(wanted []string) ([]string, error) {
	if s.Only != "" {
		return []string{s.Only}, nil
	}
	names, err := record.Names(s.Results)
	if err != nil || len(names) == 0 {
		return nil, errors.Join(fmt.Errorf("%s holds no results", s.Label), err)
	}
	if missing := without(wanted, names); len(missing) > 0 {
		return nil, fmt.Errorf("%s has no experiment %q; it has %q", s.Label, missing[0], names)
	}
	if len(wanted) > 0 {
		names = without(names, without(names, wanted))
	}
	return names, nil
}

func (s Side) read(name string) (*record.Experiment, error) {
	if s.Only != "" {
		name = s.Only
	}
	e, err := record.Read(s.Results, name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.Label, err)
	}
	return e, nil
}

func without(names, others []string) []string {
	return slices.DeleteFunc(append([]string{}, names...), func(name string) bool { return slices.Contains(others, name) })
}

func (c *Comparison) judge(keepEqual bool) {
	for _, e := range c.Experiments {
		for _, row := range e.Rows {
			if row.Verdict != Equal {
				c.Tests++
			}
		}
	}
	c.Outcome = NoRegression
	if len(c.Experiments) == 0 {
		c.Outcome = NotComparable
	}
	for _, e := range c.Experiments {
		e.judge(c.Tests, keepEqual)
		if c.Outcome != Regression && e.Outcome != NoRegression {
			c.Outcome = e.Outcome
		}
	}
}

func (e *Experiment) judge(tests int, keepEqual bool) {
	worse := slices.ContainsFunc(e.Events, func(event Event) bool { return event.Worse })
	var slowerElsewhere bool
	quantiles := map[float64]float64{} // By degrees of freedom; they are slow to compute.
	for _, row := range e.Rows {
		if row.Verdict == Equal {
			e.EqualRows++
			continue
		}
		if row.judge(tests, quantiles); row.Verdict == Worse && row.metric.Noisy && e.otherCPU {
			slowerElsewhere = true
		} else if row.Verdict == Worse {
			worse = true
		}
	}
	if !keepEqual {
		e.Rows = slices.DeleteFunc(e.Rows, func(row *Row) bool { return row.Verdict == Equal })
	}
	if slowerElsewhere && !worse {
		e.NotComparable = append(e.NotComparable, "timings are worse, but on another CPU")
	}
	switch {
	case len(e.NotComparable) > 0:
		e.Outcome = NotComparable
	case worse:
		e.Outcome = Regression
	default:
		e.Outcome = NoRegression
	}
}
