package userio

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coot/internal/threads"
)

const (
	summaryName   = "summary.json"
	summaryFormat = 1
)

// File is an output and how to make it.
type File struct {
	Name  string
	Write func(ctx context.Context, w io.Writer) error
}

// Manifest opens every summary.json. Summaries embed it.
type Manifest struct {
	Format  int      `json:"format"`
	Command string   `json:"command"`
	Files   []string `json:"files"` // The other outputs of the same run.
}

func (m *Manifest) manifest() *Manifest { return m }

// Summary is a pointer to a struct that embeds Manifest.
type Summary interface{ manifest() *Manifest }

// Folder holds the outputs of one run.
type Folder struct {
	dir    string
	inputs *Inputs
}

// Folder checks, before any solving, that dir can take files of these names and
// that none would replace an input. Call it once every input has been read.
func (in *Inputs) Folder(dir string, names ...string) (Folder, error) {
	if dir == "" {
		return Folder{}, errors.New("--out needs a folder's name")
	}
	dir = filepath.Clean(dir)
	for _, name := range append(names, summaryName) {
		path := filepath.Join(dir, name)
		if input, found := in.holds(path); found {
			return Folder{}, fmt.Errorf("writing %s would overwrite the input %s; choose another --out", path, input)
		}
		if info, err := os.Lstat(path); err == nil && info.IsDir() {
			return Folder{}, fmt.Errorf("%s is a folder, so it cannot be written; choose another --out", path)
		}
	}
	// Probing the nearest folder that exists leaves nothing behind if the solve fails.
	nearest := dir
	for filepath.Dir(nearest) != nearest {
		if _, err := os.Lstat(nearest); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		nearest = filepath.Dir(nearest)
	}
	probe, err := os.MkdirTemp(nearest, ".partial-")
	if err != nil {
		return Folder{}, fmt.Errorf("--out %s cannot be written: %w", dir, cmp.Or(errors.Unwrap(err), err))
	}
	return Folder{dir, in}, os.Remove(probe)
}

// Write makes the files side by side, and only then moves them into the folder,
// summary.json last. It removes what is left of the previous run, so a summary
// always describes the files beside it. It finishes even if ctx has ended.
func (f Folder) Write(ctx context.Context, log io.Writer, summary Summary, files ...File) error {
	ctx = context.WithoutCancel(ctx)
	manifest := summary.manifest()
	manifest.Format = summaryFormat
	for _, file := range files {
		manifest.Files = append(manifest.Files, file.Name)
	}
	if err := os.MkdirAll(f.dir, 0o755); err != nil {
		return err
	}
	stage, err := os.MkdirTemp(f.dir, ".partial-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(stage)
	errs := make([]error, len(files))
	threads.For(ctx, len(files), func(i int) { errs[i] = files[i].create(ctx, stage) })
	// Written last, its time shows which files were edited afterwards.
	if err := cmp.Or(cmp.Or(errs...), summaryFile(summary).create(ctx, stage)); err != nil {
		return fmt.Errorf("nothing in %s was changed: %w", f.dir, err)
	}

	stale := f.leftovers(manifest.Files)
	for _, name := range append([]string{summaryName}, stale...) {
		if err := os.Remove(filepath.Join(f.dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	names := append(slices.Clone(manifest.Files), summaryName)
	for _, name := range names {
		if err := os.Rename(staged(stage, name), filepath.Join(f.dir, name)); err != nil {
			return err
		}
	}
	fmt.Fprintf(log, "\nWrote to %s: %s\n", Printable(f.dir), strings.Join(names, ", "))
	if stale != nil {
		fmt.Fprintf(log, "Removed the rest of the previous run: %s\n", Printable(strings.Join(stale, ", ")))
	}
	return nil
}

func summaryFile(summary Summary) File {
	return File{summaryName, func(_ context.Context, w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(summary)
	}}
}

// staged is where a file is made. If the process is killed, it cannot pass for an answer.
func staged(stage, name string) string { return filepath.Join(stage, name+".partial") }

func (f File) create(ctx context.Context, stage string) error {
	file, err := os.Create(staged(stage, f.Name))
	if err == nil {
		err = errors.Join(f.Write(ctx, file), file.Close())
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", f.Name, err)
	}
	return nil
}

// leftovers lists the previous run's outputs that are not among the new ones,
// sparing any that has been edited since or is an input now.
func (f Folder) leftovers(fresh []string) (stale []string) {
	path := filepath.Join(f.dir, summaryName)
	written, err := os.Lstat(path)
	if err != nil || !written.Mode().IsRegular() {
		return nil
	}
	var previous Manifest
	if content, err := os.ReadFile(path); err != nil || json.Unmarshal(content, &previous) != nil || previous.Format != summaryFormat {
		return nil
	}
	for _, name := range previous.Files {
		path := filepath.Join(f.dir, name)
		info, err := os.Lstat(path)
		if err != nil || filepath.Base(name) != name || slices.Contains(fresh, name) {
			continue
		}
		if _, isInput := f.inputs.holds(path); !isInput && info.Mode().IsRegular() && !info.ModTime().After(written.ModTime()) {
			stale = append(stale, name)
		}
	}
	return stale
}
