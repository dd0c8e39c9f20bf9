package datasets

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"

	"coot/datasets/matrixfile"
)

// loading is a table that one caller loads while the others wait.
type loading struct {
	sync.Mutex
	table *Table
	err   error
}

// Load returns a published table, fetching its files if need be, a generated one,
// or the matrix in a user's file. A store makes each table once and shares it, so
// it must not be changed.
func (s *Store) Load(ctx context.Context, name string) (*Table, error) {
	return s.LoadLabelled(ctx, name, "")
}

// LoadLabelled is Load with the labels taken from a user's file, unless labelFile is empty.
func (s *Store) LoadLabelled(ctx context.Context, name, labelFile string) (*Table, error) {
	entry, _ := s.tables.LoadOrStore([2]string{name, labelFile}, new(loading))
	l := entry.(*loading)
	l.Lock()
	defer l.Unlock()
	if l.table == nil && l.err == nil {
		table, err := s.load(ctx, name, labelFile)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		l.table, l.err = table, err
	}
	return l.table, l.err
}

func (s *Store) load(ctx context.Context, name, labelFile string) (*Table, error) {
	if labelFile != "" {
		return s.relabel(ctx, name, labelFile)
	}
	if path, own := OwnFile(name); own {
		if _, err := os.Stat(path); err != nil {
			return nil, explainMissing(name, err)
		}
		return readTable(ctx, name)
	}
	if IsGenerated(name) {
		generate, err := generator(name)
		if err != nil {
			return nil, err
		}
		return generate(ctx), nil
	}
	r, ok := published[name]
	if !ok {
		r.files = []string{name}
	}
	return s.follow(ctx, r)
}

func (s *Store) follow(ctx context.Context, r recipe) (t *Table, err error) {
	contents := make([][]byte, len(r.files))
	for i, file := range r.files {
		if contents[i], err = s.read(ctx, s.files[file]); err != nil {
			return nil, err
		}
	}
	if r.parse == nil {
		return readTable(ctx, s.path(s.files[r.files[0]]))
	}
	if t, err = r.parse(contents); err != nil {
		return nil, fmt.Errorf("%s: %w", r.files[0], err)
	}
	return t, nil
}

func readTable(ctx context.Context, spec string) (*Table, error) {
	file, err := matrixfile.Read(ctx, spec, matrixfile.Options{})
	if err != nil && strings.Contains(err.Error(), " --") {
		err = fmt.Errorf("%w (a config takes no such flag: save the table with numbers only, under a header and beside an index with an empty corner cell, or as NPY)", err)
	}
	if err != nil {
		return nil, err
	}
	return &Table{X: file.Data, RowNames: file.RowNames, ColNames: file.ColNames}, nil
}

func (s *Store) relabel(ctx context.Context, name, labelFile string) (*Table, error) {
	t, err := s.Load(ctx, name)
	if err != nil {
		return nil, err
	}
	rows, _ := t.X.Dims()
	labels, err := matrixfile.ReadLabels(labelFile, matrixfile.Axis{Len: rows, Names: t.RowNames}, matrixfile.Options{})
	if err != nil {
		return nil, err
	}
	if t = classify(*t, labels, func(label string) bool { return label != "" }); t.Classes == 0 {
		return nil, fmt.Errorf("%s: every label is unknown", labelFile)
	}
	return t, nil
}
