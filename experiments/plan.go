package experiments

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"coot/experiments/config"
	"coot/internal/record"
)

// Source is the text of a config.
type Source struct {
	Path    string // Its base name is the experiment's name.
	Content []byte
	Command []string // What a reader would type to run it.
}

// Overrides are the changes that a command line makes to configs.
type Overrides struct {
	Set, Only []string // KEY=VALUE and COLUMN=VALUE.
	Quick     bool     // Applies each config's [quick] block.
}

// Plan is an experiment checked and expanded into cells.
type Plan struct {
	Name string
	Cost float64 // A guess of its CPU seconds.
	// Altered says that overrides changed its settings or dropped cells.
	Altered bool

	source   Source
	kind     *Kind
	config   *config.Config
	resolved []byte
	columns  []string
	cells    []cell // In the config's order.
	inputs   map[string]*input
}

// point is a config.Point with what its kind says about it.
type point struct {
	config.Point
	caseName string
	data     []string
	cost     float64
}

type cell struct {
	*point
	draw int
}

// Len is the number of cells.
func (p *Plan) Len() int { return len(p.cells) }

func (p *Plan) cellColumns() []string {
	return slices.Concat(p.columns, []string{record.MethodColumn, record.DrawColumn})
}

func (c cell) keys() []string { return slices.Concat(c.Keys, []string{c.Label, strconv.Itoa(c.draw)}) }

// Prepare checks the configs and overrides, and expands them into plans. An
// override must suit at least one config; a config left with no cell gets no plan.
func Prepare(kinds []*Kind, sources []Source, o Overrides) ([]*Plan, error) {
	filter, err := config.ParseFilter(o.Only)
	if err != nil {
		return nil, err
	}
	var plans []*Plan
	for _, source := range sources {
		p, err := parsePlan(kinds, source)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(plans, func(q *Plan) bool { return strings.EqualFold(q.Name, p.Name) }); i >= 0 {
			return nil, fmt.Errorf("%s and %s would both be stored as %q; rename one", plans[i].source.Path, source.Path, p.Name)
		}
		plans = append(plans, p)
	}
	quick := make([]config.Filter, len(plans))
	if o.Quick {
		for i, p := range plans {
			if quick[i], err = p.config.Quick(); err != nil {
				return nil, err
			}
		}
	}
	for _, assignment := range o.Set {
		if err := set(plans, assignment); err != nil {
			return nil, err
		}
	}
	for i, p := range plans {
		if err := p.expand(); err != nil {
			return nil, err
		}
		if err := narrow(quick[i], p); err != nil {
			return nil, fmt.Errorf("%s: quick.only: %w", p.source.Path, err)
		}
	}
	if err := narrow(filter, plans...); err != nil {
		return nil, fmt.Errorf("--only: %w", err)
	}
	plans = slices.DeleteFunc(plans, func(p *Plan) bool { return p.Len() == 0 })
	for _, p := range plans {
		for _, c := range p.cells {
			p.Cost += c.cost
		}
	}
	return plans, nil
}

func parsePlan(kinds []*Kind, source Source) (*Plan, error) {
	base := filepath.Base(source.Path)
	p := &Plan{Name: strings.TrimSuffix(base, filepath.Ext(base)), source: source}
	if p.Name == "" || p.Name[0] == '.' {
		return nil, fmt.Errorf("%s: an experiment is named after its file, whose name cannot start with a dot", source.Path)
	}
	specs := map[string]config.Spec{}
	for _, k := range kinds {
		specs[k.Name] = k.Spec
	}
	// The [quick] block is tried on a copy, so that a mistake in it shows in every run.
	trial, err := config.Parse(source.Path, source.Content, specs)
	if err == nil {
		_, err = trial.Quick()
	}
	if err == nil {
		p.config, err = config.Parse(source.Path, source.Content, specs)
	}
	if err != nil {
		return nil, err
	}
	p.kind = kinds[slices.IndexFunc(kinds, func(k *Kind) bool { return k.Name == p.config.Kind })]
	p.resolved, err = p.config.Resolved()
	return p, err
}

// set applies an override to every config that has its key.
func set(plans []*Plan, assignment string) error {
	var misses []error
	for _, p := range plans {
		if err := p.config.Set(assignment); errors.Is(err, config.ErrNoSuchKey) {
			misses = append(misses, err)
		} else if err != nil {
			return err
		}
	}
	if len(misses) == len(plans) {
		return errors.Join(misses...)
	}
	return nil
}

func (p *Plan) expand() error {
	points, err := p.config.Points()
	if err != nil {
		return err
	}
	written := p.resolved
	if p.resolved, err = p.config.Resolved(); err != nil {
		return err
	}
	p.Altered, p.columns = !bytes.Equal(written, p.resolved), p.config.Columns()
	for _, given := range points {
		pt := &point{Point: given}
		pt.caseName, pt.data, pt.cost = p.kind.describe(given)
		for draw := range given.Draws {
			p.cells = append(p.cells, cell{pt, draw})
		}
	}
	e := p.header()
	// Overrides may remove values that a table names; that table is then left out.
	if !p.Altered {
		present := valuesPresent(p)
		for i, key := range e.Keys {
			for value := range present[key.Name] {
				e.Keys[i].Values = append(e.Keys[i].Values, value)
			}
			slices.SortFunc(e.Keys[i].Values, record.CompareValues)
		}
	}
	if err := e.Validate(p.kind.artifacts); err != nil {
		return fmt.Errorf("%s: %w", p.source.Path, err)
	}
	return nil
}

// header is the experiment without its records.
func (p *Plan) header() *record.Experiment {
	e := &record.Experiment{Name: p.Name, Methods: p.config.Labels(), Metrics: p.kind.Metrics, Presentation: p.config.Presentation}
	for _, column := range p.columns {
		e.Keys = append(e.Keys, record.Key{Name: column, Swept: p.config.Swept(column), Problem: slices.Contains(p.kind.Columns, column)})
	}
	return e
}

// valuesPresent lists, by column, the values that the plans' cells have.
func valuesPresent(plans ...*Plan) map[string]map[string]bool {
	present := map[string]map[string]bool{}
	for _, p := range plans {
		columns := p.cellColumns()
		for _, c := range p.cells {
			for i, value := range c.keys() {
				if present[columns[i]] == nil {
					present[columns[i]] = map[string]bool{}
				}
				if value != "" {
					present[columns[i]][value] = true
				}
			}
		}
	}
	return present
}

// narrow drops the cells that the filter does not keep.
func narrow(filter config.Filter, plans ...*Plan) error {
	if len(filter) == 0 {
		return nil
	}
	if err := filter.Check(valuesPresent(plans...)); err != nil {
		return err
	}
	left := 0
	for _, p := range plans {
		columns, before := p.cellColumns(), p.Len()
		p.cells = slices.DeleteFunc(p.cells, func(c cell) bool { return !filter.Keeps(columns, c.keys()) })
		p.Altered = p.Altered || p.Len() < before
		left += p.Len()
	}
	if left == 0 {
		return errors.New("no cell has all of these values together")
	}
	return nil
}

// CheapestFirst orders plans so that the first results come soonest.
func CheapestFirst(plans []*Plan) {
	slices.SortStableFunc(plans, func(a, b *Plan) int { return cmp.Compare(a.Cost, b.Cost) })
}
