package datasets

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"coot/internal/atomicfile"
)

// A Store hands out catalogue files, checking the digest on every read. It is
// safe for concurrent use, and processes may share a cache: a file appears
// there by rename, whole and already checked.
type Store struct {
	cache  string
	source source
	files  map[string]File
	tables sync.Map // Table and label file → *loading.
}

// FromEnv returns the store that COOT_CACHE and COOT_MIRROR describe.
func FromEnv() (*Store, error) {
	cache, err := CacheDir()
	if err != nil {
		return nil, err
	}
	return NewStore(cache, os.Getenv("COOT_MIRROR"))
}

// CacheDir returns COOT_CACHE, or else a folder under the user's cache.
func CacheDir() (string, error) {
	if dir := os.Getenv("COOT_CACHE"); dir != "" {
		return dir, nil
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no cache folder: set COOT_CACHE (%w)", err)
	}
	return filepath.Join(dir, "coot"), nil
}

// NewStore returns a store that keeps its files under cache/data. It fetches
// them from mirror, a folder or URL, or from their public addresses if mirror
// is empty. It touches neither disk nor network yet.
func NewStore(cache, mirror string) (*Store, error) {
	src, err := newSource(mirror, patience{answer: 5 * time.Second, stall: 8 * time.Second})
	if err != nil {
		return nil, err
	}
	return &Store{cache: filepath.Join(cache, "data"), source: src, files: catalogueFiles()}, nil
}

// Dir returns the folder of the cached files. It is laid out as a mirror.
func (s *Store) Dir() string { return s.cache }

func (s *Store) path(f File) string { return folder(s.cache).origin(f) }

// A Place says where a file can be had without the network.
type Place string

// The places that Locate reports.
const (
	InCache  Place = "cached"
	InMirror Place = "in mirror"
	Absent   Place = "missing"
)

// Locate finds f without reading it or contacting anything.
func (s *Store) Locate(f File) Place {
	if _, err := os.Stat(s.path(f)); err == nil {
		return InCache
	}
	if mirror, ok := s.source.(folder); ok {
		if _, err := os.Stat(mirror.origin(f)); err == nil {
			return InMirror
		}
	}
	return Absent
}

// Fetch brings the files into the cache, several at a time. A server that does
// not answer costs a few seconds, once per store.
//
// The error is an *UnreachableError, listing every file that is missing, only
// if nothing worse happened. A wrong digest, in the cache too, is a *DigestError.
func (s *Store) Fetch(ctx context.Context, files ...File) error {
	errs := make([]error, len(files))
	var group errgroup.Group
	group.SetLimit(6)
	for i, f := range files {
		group.Go(func() error {
			_, errs[i] = s.read(ctx, f)
			return nil
		})
	}
	group.Wait()
	if err := ctx.Err(); err != nil {
		return err
	}
	var all UnreachableError
	var fatal []error
	for _, err := range errs {
		if one, ok := errors.AsType[*UnreachableError](err); ok {
			all.Missing = append(all.Missing, one.Missing...)
		} else if err != nil {
			fatal = append(fatal, err)
		}
	}
	if fatal == nil && all.Missing != nil {
		return &all
	}
	return errors.Join(fatal...)
}

// Repair is Fetch, except that it replaces damaged copies in the cache.
func (s *Store) Repair(ctx context.Context, files ...File) error {
	for _, f := range files {
		if _, err := s.readCached(f); errors.As(err, new(*DigestError)) {
			if err := os.Remove(s.path(f)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return s.Fetch(ctx, files...)
}

// Verify checks the copies of f in the cache and in a mirror folder, and reports
// whether there is any. It writes nothing and contacts nothing.
func (s *Store) Verify(ctx context.Context, f File) (found bool, err error) {
	_, cacheErr := s.readCached(f)
	if found = !errors.Is(cacheErr, fs.ErrNotExist); !found {
		cacheErr = nil
	}
	if _, ok := s.source.(folder); ok {
		if _, err := s.readSource(ctx, f); !errors.As(err, new(*UnreachableError)) {
			return true, errors.Join(cacheErr, err)
		}
	}
	return found, cacheErr
}

// read returns the checked content of f, fetching it if it is not cached.
func (s *Store) read(ctx context.Context, f File) ([]byte, error) {
	content, err := s.readCached(f)
	if !errors.Is(err, fs.ErrNotExist) {
		return content, err
	}
	if content, err = s.readSource(ctx, f); err != nil {
		return nil, err
	}
	// Windows refuses to replace a file that another process has just written
	// and opened; its copy is as good as ours.
	if err := atomicfile.WriteBytes(s.path(f), content); err != nil && s.Locate(f) != InCache {
		return nil, fmt.Errorf("cannot cache %s (COOT_CACHE chooses the folder): %w", f.Name, err)
	}
	return content, nil
}

func (s *Store) readCached(f File) ([]byte, error) {
	content, err := os.ReadFile(s.path(f))
	if err != nil {
		return nil, fmt.Errorf("cannot read the cache (COOT_CACHE chooses the folder): %w", err)
	}
	return content, f.check(content, s.path(f), "`coot data fetch "+f.Name+"` replaces it")
}

func (s *Store) readSource(ctx context.Context, f File) ([]byte, error) {
	content, err := s.source.get(ctx, f)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, &UnreachableError{Missing: []Missing{{File: f, Cause: err.Error()}}}
	}
	return content, f.check(content, s.source.origin(f), "it was not cached")
}
