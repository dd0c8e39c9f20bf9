package experiments

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coot/datasets"
)

// input is a table or file that cells read.
type input struct {
	digests map[string]string // By catalogue file, or by a user's file as the config names it.
	path    string            // Of a user's file.
	stat    fs.FileInfo       // Of a user's file, from just before it was hashed.
}

func locate(dir, name string) string {
	if _, own := datasets.OwnFile(name); !own || filepath.IsAbs(name) {
		return name
	}
	// A config written on Windows also runs on a cluster.
	path := filepath.Join(dir, filepath.FromSlash(strings.ReplaceAll(name, `\`, "/")))
	if filepath.IsLocal(path) {
		return "." + string(filepath.Separator) + path // Or ./mnist would name the published table.
	}
	return path
}

func (p *Plan) dir() string { return filepath.Dir(p.source.Path) }

// Identify takes the digests of the data that the plans read, fetching nothing.
// It comes before any other use of a plan by the runner.
func (r *Runner) Identify(plans []*Plan) error {
	for _, p := range plans {
		p.inputs = map[string]*input{}
		for _, c := range p.cells {
			for _, name := range c.data {
				if p.inputs[name] != nil {
					continue
				}
				var err error
				if p.inputs[name], err = r.identify(p.dir(), name); err != nil {
					return fmt.Errorf("%s: %w", p.source.Path, err)
				}
			}
		}
	}
	return nil
}

func (r *Runner) identify(dir, name string) (in *input, err error) {
	in = new(input)
	spec := locate(dir, name)
	path, own := datasets.OwnFile(spec)
	if !own {
		if in.digests, err = r.Data.Digests(name); err == nil && datasets.IsGenerated(name) {
			err = datasets.CheckName(name)
		}
		return in, err
	}
	in.path = path
	if in.stat, err = os.Stat(path); err != nil {
		return nil, cmp.Or(datasets.CheckName(name), fmt.Errorf("data set %q: %w", name, err))
	}
	bySpec, err := r.Data.Digests(spec)
	in.digests = map[string]string{name: bySpec[spec]}
	return in, err
}

// digests returns those of the named inputs.
func (p *Plan) digests(names []string) map[string]string {
	all := map[string]string{}
	for _, name := range names {
		maps.Copy(all, p.inputs[name].digests)
	}
	return all
}

func (p *Plan) inputNames() []string { return slices.Sorted(maps.Keys(p.inputs)) }

// checkUnchanged keeps a result from being filed under the digest of a file
// that has since been edited.
func (p *Plan) checkUnchanged(c cell) error {
	for _, name := range c.data {
		in := p.inputs[name]
		if in.stat == nil {
			continue
		}
		if now, err := os.Stat(in.path); err != nil || now.Size() != in.stat.Size() || !now.ModTime().Equal(in.stat.ModTime()) {
			return fmt.Errorf("%s changed during the run; run again", in.path)
		}
	}
	return nil
}

// Fetch gets the data of all the plans at once, and returns what each lacks.
// Any fault other than unreachable data, such as a wrong digest, is an error.
func (r *Runner) Fetch(ctx context.Context, plans []*Plan) (map[*Plan]*datasets.UnreachableError, error) {
	var names []string
	for _, p := range plans {
		names = append(names, p.inputNames()...)
	}
	err := r.Data.Fetch(ctx, r.Data.Files(names...)...)
	unreachable, ok := errors.AsType[*datasets.UnreachableError](err)
	if !ok {
		return nil, err
	}
	lacking := map[*Plan]*datasets.UnreachableError{}
	for _, p := range plans {
		needed := r.Data.Files(p.inputNames()...)
		missing := slices.DeleteFunc(slices.Clone(unreachable.Missing), func(m datasets.Missing) bool { return !slices.Contains(needed, m.File) })
		if len(missing) > 0 {
			lacking[p] = &datasets.UnreachableError{Missing: missing}
		}
	}
	return lacking, nil
}
