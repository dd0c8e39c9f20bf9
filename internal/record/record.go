// Package record is the stored form of an experiment: its records, metrics,
// artifacts, provenance and the tables and figures that its config asks for.
// It reads from any fs.FS and knows no kind of experiment.
package record

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Version is the stored format that this package reads and writes.
const Version = 1

// Columns that every experiment has, and which no key or metric may be named.
const (
	MethodColumn = "method"
	DrawColumn   = "draw"
	StatusColumn = "status"
)

// Status says how a cell ended.
type Status string

const (
	OK            Status = "ok"
	NotConverged  Status = "not-converged" // Counted in means, and marked.
	NotApplicable Status = "not-applicable"
	Failed        Status = "failed"
)

// Scored reports whether a cell with this status has metrics that count.
func (s Status) Scored() bool { return s == OK || s == NotConverged }

// Direction says which way a metric improves. The empty value means neither.
type Direction string

const (
	Higher Direction = "higher"
	Lower  Direction = "lower"
)

// Sign is +1 when higher is better, -1 when lower is, and otherwise 0.
func (d Direction) Sign() float64 {
	switch d {
	case Higher:
		return 1
	case Lower:
		return -1
	}
	return 0
}

// Metric describes one measured column.
type Metric struct {
	Name     string    `toml:"-"`
	Label    string    `toml:"label"`
	Unit     string    `toml:"unit"`
	Better   Direction `toml:"better"`
	Headline bool      `toml:"headline,omitempty"` // Shown by automatic tables and by history.
	Noisy    bool      `toml:"noisy,omitempty"`    // Differs between identical runs, like a time.
	Text     bool      `toml:"text,omitempty"`     // Held in Record.Texts.
}

// Title is the metric's label with its unit, as on an axis.
func (m Metric) Title() string {
	label := cmp.Or(m.Label, m.Name)
	if m.Unit == "" {
		return label
	}
	return label + " (" + m.Unit + ")"
}

// Key is a setting that tells cells apart.
type Key struct {
	Name    string   `toml:"name"`
	Swept   bool     `toml:"swept,omitempty"`   // From a sweep rather than from the cases.
	Problem bool     `toml:"problem,omitempty"` // It says what is solved, not how, so no value is the best.
	Values  []string `toml:"values"`            // In the order shown; Write fills it from the records.
}

// Record is the outcome of one cell.
type Record struct {
	Keys      map[string]string // Made by FormatValue; absent where a key does not apply.
	Method    string
	Draw      int // From 0; a benchmark's repeat.
	Status    Status
	Metrics   map[string]float64
	Texts     map[string]string
	Message   string  // Why it failed or does not apply; the same in every run.
	Seconds   float64 // Goes to timings.csv only.
	Artifacts []Artifact
}

// Get returns the record's value of a key, or its method, draw or status.
func (r *Record) Get(column string) string {
	switch column {
	case MethodColumn:
		return r.Method
	case DrawColumn:
		return strconv.Itoa(r.Draw)
	case StatusColumn:
		return string(r.Status)
	}
	return r.Keys[column]
}

// Pick returns the record's values of several columns.
func (r *Record) Pick(columns []string) []string {
	values := make([]string, len(columns))
	for i, column := range columns {
		values[i] = r.Get(column)
	}
	return values
}

// ID is equal for two records exactly when they agree on the columns.
func (r *Record) ID(columns []string) string { return strings.Join(r.Pick(columns), "\x00") }

// Score returns a numeric metric, if the cell has one that counts.
func (r *Record) Score(metric string) (float64, bool) {
	v, ok := r.Metrics[metric]
	return v, ok && r.Status.Scored() && !math.IsNaN(v)
}

// Run is the provenance of stored records.
type Run struct {
	Format    int               `json:"format"` // Set by Write.
	Command   string            `json:"command"`
	Commit    string            `json:"commit"`
	Dirty     bool              `json:"dirty"`
	Data      map[string]string `json:"data"` // Digest by file or data set.
	GoVersion string            `json:"go_version"`
	CPU       string            `json:"cpu"`
	Date      string            `json:"date"`
}

// Experiment is everything stored under one name.
type Experiment struct {
	Name    string
	Keys    []Key
	Methods []string // In the order shown; Write fills it from the records.
	Metrics []Metric
	Records []Record // In the config's order, which tables then follow.
	// Config is the resolved TOML. It must hold the Presentation's keys at its
	// top level, because that is where Read finds them.
	Config       []byte
	Presentation Presentation
	Run          Run
}

// Columns returns the names of the keys, then "method".
func (e *Experiment) Columns() []string {
	var names []string
	for _, key := range e.Keys {
		names = append(names, key.Name)
	}
	return append(names, MethodColumn)
}

// CellColumns returns the columns that identify a cell.
func (e *Experiment) CellColumns() []string { return append(e.Columns(), DrawColumn) }

// Metric returns the metric of that name.
func (e *Experiment) Metric(name string) (Metric, bool) {
	for _, m := range e.Metrics {
		if m.Name == name {
			return m, true
		}
	}
	return Metric{}, false
}

// Headlines returns the headline metrics, or the first numeric one if none is marked.
func (e *Experiment) Headlines() []Metric {
	var numeric, marked []Metric
	for _, m := range e.Metrics {
		if m.Text {
			continue
		}
		numeric = append(numeric, m)
		if m.Headline {
			marked = append(marked, m)
		}
	}
	if marked == nil && numeric != nil {
		return numeric[:1]
	}
	return marked
}

// Values returns a key's values, or the methods, in the order shown.
func (e *Experiment) Values(column string) []string {
	if column == MethodColumn {
		return e.Methods
	}
	for _, key := range e.Keys {
		if key.Name == column {
			return key.Values
		}
	}
	return nil
}

// Index lists the values that the records take: numbers ascending, and other
// values in their present order followed by the order of first appearance.
func (e *Experiment) Index() {
	values := func(column string) []string {
		unlisted := map[string]bool{}
		candidates := slices.Clone(e.Values(column))
		for i := range e.Records {
			if v := e.Records[i].Get(column); v != "" && !unlisted[v] {
				unlisted[v] = true
				candidates = append(candidates, v)
			}
		}
		var listed []string
		for _, v := range candidates {
			if unlisted[v] {
				delete(unlisted, v)
				listed = append(listed, v)
			}
		}
		if Numeric(listed) {
			slices.SortFunc(listed, CompareValues)
		}
		return listed
	}
	e.Keys = slices.Clone(e.Keys)
	for i, key := range e.Keys {
		e.Keys[i].Values = values(key.Name)
	}
	e.Methods = values(MethodColumn)
}

// FormatValue spells a setting as records hold it, so that 1 and 1.0 agree.
func FormatValue(v any) string {
	if f, ok := v.(float64); ok {
		if f == math.Trunc(f) && math.Abs(f) < 1e15 {
			return strconv.FormatFloat(f, 'f', -1, 64)
		}
		return strconv.FormatFloat(f, 'g', -1, 64)
	}
	return fmt.Sprint(v)
}

// Number parses a value that is a finite number.
func Number(value string) (float64, bool) {
	if value == "" || value[0] > '9' {
		return 0, false
	}
	f, err := strconv.ParseFloat(value, 64)
	return f, err == nil && !math.IsInf(f, 0)
}

// Numeric reports whether every value is a finite number.
func Numeric(values []string) bool {
	return !slices.ContainsFunc(values, func(v string) bool { _, ok := Number(v); return !ok })
}

// CompareValues orders numbers by size, ahead of text in byte order.
func CompareValues(a, b string) int {
	if a == b {
		return 0
	}
	rank := func(v string) float64 {
		if f, ok := Number(v); ok {
			return f
		}
		return math.Inf(1)
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), strings.Compare(a, b))
}
