package datasets

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
)

// Names lists the published tables, sorted.
func Names() []string { return slices.Sorted(maps.Keys(published)) }

// CheckName returns an error unless name is a published table or a generated
// one. It reads no data.
func CheckName(name string) error {
	if _, ok := published[name]; ok {
		return nil
	}
	if IsGenerated(name) {
		_, err := generator(name)
		return err
	}
	return fmt.Errorf("unknown data set %q: choose from %s", name, strings.Join(Names(), ", "))
}

// loading is a table that one caller loads while the others wait.
type loading struct {
	sync.Mutex
	table *Table
	err   error
}

// Load returns the table that CheckName accepts under name, fetching its files if
// need be. A store makes each table once and shares it, so it must not be changed.
func (s *Store) Load(ctx context.Context, name string) (*Table, error) {
	entry, _ := s.tables.LoadOrStore(name, new(loading))
	l := entry.(*loading)
	l.Lock()
	defer l.Unlock()
	if l.table == nil && l.err == nil {
		table, err := s.load(ctx, name)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		l.table, l.err = table, err
	}
	return l.table, l.err
}

func (s *Store) load(ctx context.Context, name string) (*Table, error) {
	if r, ok := published[name]; ok {
		return s.loadPublished(ctx, name, r)
	}
	if IsGenerated(name) {
		generate, err := generator(name)
		if err != nil {
			return nil, err
		}
		return generate(ctx), nil
	}
	return nil, CheckName(name)
}

func (s *Store) loadPublished(ctx context.Context, name string, r recipe) (t *Table, err error) {
	contents := make([][]byte, len(r.files))
	for i, file := range r.files {
		if contents[i], err = s.read(ctx, s.files[file]); err != nil {
			return nil, err
		}
	}
	if t, err = r.parse(contents); err != nil {
		return nil, fmt.Errorf("data set %s: %w", name, err)
	}
	return t, nil
}

// Files returns the catalogue files behind the names, sorted and without
// repeats. A name is a table ("decaf6/amazon") or a catalogue file
// ("office-surf/dslr.mat"); any other name needs no catalogue file.
func (s *Store) Files(names ...string) []File {
	var wanted []string
	for _, name := range names {
		wanted = append(append(wanted, name), published[name].files...)
	}
	slices.Sort(wanted)
	var files []File
	for _, name := range slices.Compact(wanted) {
		if f, ok := s.files[name]; ok {
			files = append(files, f)
		}
	}
	return files
}

// Digests returns the digest of every file behind the names, by file name.
// Catalogue files are neither read nor fetched, a user's own files are hashed,
// and generated tables have no files.
func (s *Store) Digests(names ...string) (map[string]string, error) {
	digests := map[string]string{}
	for _, name := range names {
		files := s.Files(name)
		for _, f := range files {
			digests[f.Name] = f.Digest
		}
		if files == nil && !IsGenerated(name) {
			content, err := os.ReadFile(name)
			if err != nil {
				return nil, fmt.Errorf("data set %q: %w", name, err)
			}
			digests[name] = sha256Digest(content)
		}
	}
	return digests, nil
}
