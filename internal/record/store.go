package record

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/gofrs/flock"

	"coot/internal/atomicfile"
)

// Store is a results folder, locked against other writers until Close.
type Store struct {
	Dir  string
	lock *flock.Flock
}

// Open creates or opens a results folder, waits for other writers, and finishes
// any write that was cut short.
func Open(dir string) (*Store, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	abs, err := filepath.Abs(dir)
	if err == nil {
		abs, err = filepath.EvalSymlinks(abs)
	}
	if err != nil {
		return nil, err
	}
	// The lock lives elsewhere because results are committed.
	name := fmt.Sprintf("coot-%d-%.8x.lock", os.Getuid(), sha256.Sum256([]byte(abs)))
	s := &Store{Dir: dir, lock: flock.New(filepath.Join(os.TempDir(), name))}
	if err := s.lock.Lock(); err != nil {
		return nil, fmt.Errorf("locking %s: %w", dir, err)
	}
	if err := recoverFolders(dir); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Close lets other writers in.
func (s *Store) Close() error { return s.lock.Unlock() }

// Renderer derives files, such as tables and figures, from an experiment.
type Renderer func(*Experiment) (Files, error)

// Write replaces an experiment as a whole, together with the files that render
// makes from it as Read would return it. If its records and data are the ones
// already stored, the stored provenance and timings stay.
func (s *Store) Write(e *Experiment, render Renderer) error {
	if !filepath.IsLocal(e.Name) || filepath.Base(e.Name) != e.Name || e.Name[0] == '.' {
		return fmt.Errorf("%q cannot name a results folder", e.Name)
	}
	files, err := encode(*e)
	if err != nil {
		return err
	}
	old, err := s.load(e.Name)
	if err != nil {
		return err
	}
	var stored Experiment
	if run, ok := old[runFile]; ok {
		if err := stored.parseRun(run); errors.Is(err, errNewer) {
			return fmt.Errorf("%s: %w", filepath.Join(s.Dir, e.Name), err)
		}
	}
	if stored.Run.Format == Version && old[timingsFile] != nil &&
		bytes.Equal(old[RecordsFile], files[RecordsFile]) && maps.Equal(stored.Run.Data, e.Run.Data) {
		files[runFile], files[timingsFile] = old[runFile], old[timingsFile]
	}
	if err := s.publish(e.Name, old, files, render); err != nil {
		return err
	}
	return s.editNotRun(e.Name, nil)
}

// Refresh renders a stored experiment again.
func (s *Store) Refresh(name string, render Renderer) error {
	old, err := s.load(name)
	if err != nil {
		return err
	}
	files := Files{}
	for _, file := range sourceFiles {
		if content, ok := old[file]; ok {
			files[file] = content
		}
	}
	return s.publish(name, old, files, render)
}

var sourceFiles = []string{RecordsFile, configFile, metricsFile, keysFile, runFile, timingsFile, messagesFile, artifactsFile}

func (s *Store) publish(name string, old, files Files, render Renderer) error {
	e, err := decode(name, func(file string) ([]byte, error) {
		if content, ok := files[file]; ok {
			return content, nil
		}
		return nil, &fs.PathError{Op: "open", Path: filepath.Join(s.Dir, name, file), Err: fs.ErrNotExist}
	})
	if err != nil {
		return err
	}
	derived, err := render(e)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	maps.Copy(files, derived)
	files[manifestFile] = []byte(strings.Join(slices.Sorted(maps.Keys(files)), "\n") + "\n")
	if maps.EqualFunc(old, files, bytes.Equal) {
		return nil
	}
	return replaceFolder(s.Dir, name, old, files)
}

func (s *Store) load(name string) (Files, error) {
	dir := filepath.Join(s.Dir, name)
	files := Files{}
	for _, file := range owned(dir) {
		content, err := os.ReadFile(filepath.Join(dir, file))
		if err == nil {
			files[file] = content
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return files, nil
}

// NotRun says that an experiment was left out of the last run.
type NotRun struct {
	Reason string `toml:"reason"` // Should read the same in every run.
	Remedy string `toml:"remedy"` // How to get what it needs; may be several lines.
}

const notRunFile = "not-run.toml"

// ReadNotRun returns, by name, the experiments that were left out.
func ReadNotRun(results fs.FS) (map[string]NotRun, error) {
	entries := map[string]NotRun{}
	if _, err := toml.DecodeFS(results, notRunFile, &entries); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w", notRunFile, err)
	}
	return entries, nil
}

// MarkNotRun keeps an experiment's stored results and notes that it was left
// out, until it is next written.
func (s *Store) MarkNotRun(name string, why NotRun) error { return s.editNotRun(name, &why) }

func (s *Store) editNotRun(name string, why *NotRun) error {
	entries, err := ReadNotRun(os.DirFS(s.Dir))
	if err != nil {
		return err
	}
	old, listed := entries[name]
	switch {
	case why == nil && !listed, why != nil && listed && *why == old:
		return nil
	case why == nil:
		delete(entries, name)
	default:
		entries[name] = *why
	}
	path := filepath.Join(s.Dir, notRunFile)
	if len(entries) == 0 {
		return os.Remove(path)
	}
	content, err := marshalTOML(entries)
	if err != nil {
		return err
	}
	return atomicfile.WriteBytes(path, content)
}
