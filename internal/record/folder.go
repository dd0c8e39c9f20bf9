package record

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// An experiment's folder is replaced in three steps: build the new one beside
// it, swap the two by renaming, then carry over the files that are not ours.
// recoverFolders completes or undoes a replacement stopped at any point.
const (
	stagedPrefix  = ".coot-new-"
	retiredPrefix = ".coot-old-"
)

// owned lists the files in an experiment's folder that coot wrote.
func owned(dir string) []string {
	manifest, _ := os.ReadFile(filepath.Join(dir, manifestFile)) // None lists nothing.
	listed := slices.DeleteFunc(strings.Fields(string(manifest)), func(file string) bool { return !filepath.IsLocal(file) })
	switch {
	case slices.Contains(listed, RecordsFile):
		return append(listed, manifestFile)
	case exists(dir, metricsFile) == nil && exists(dir, runFile) == nil:
		return sourceFiles
	}
	return nil
}

func exists(elem ...string) error {
	_, err := os.Lstat(filepath.Join(elem...))
	return err
}

func replaceFolder(root, name string, old, files Files) error {
	dir, staged, retired := filepath.Join(root, name), filepath.Join(root, stagedPrefix+name), filepath.Join(root, retiredPrefix+name)
	if info, err := os.Lstat(dir); err == nil && !info.IsDir() {
		return fmt.Errorf("%s is a file or a link, not a folder; move it or choose another --out", dir)
	}
	defer os.RemoveAll(staged)
	for _, file := range slices.Sorted(maps.Keys(files)) {
		if _, ours := old[file]; !ours && exists(dir, file) == nil {
			return fmt.Errorf("%s was not written by coot; move it or choose another --out", filepath.Join(dir, file))
		}
		path := filepath.Join(staged, file)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, files[file], 0o644)); err != nil {
			return err
		}
	}
	if err := os.Rename(dir, retired); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return errors.Join(os.Rename(staged, dir), recoverFolders(root))
}

func recoverFolders(root string) error {
	entries, err := os.ReadDir(root)
	for _, entry := range entries {
		path := filepath.Join(root, entry.Name())
		if name, ok := strings.CutPrefix(entry.Name(), retiredPrefix); ok {
			err = errors.Join(err, retire(path, filepath.Join(root, name)))
		} else if strings.HasPrefix(entry.Name(), stagedPrefix) {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	return err
}

// retire moves what is not ours from a replaced folder to its successor.
func retire(retired, dir string) error {
	if exists(dir) != nil {
		return os.Rename(retired, dir)
	}
	ours := owned(retired)
	err := fs.WalkDir(os.DirFS(retired), ".", func(file string, entry fs.DirEntry, err error) error {
		holdsOurs := func(own string) bool { return own == file || strings.HasPrefix(own, file+"/") }
		if err != nil || slices.ContainsFunc(ours, holdsOurs) || exists(dir, file) == nil {
			return err
		}
		target := filepath.Join(dir, file)
		if err := errors.Join(os.MkdirAll(filepath.Dir(target), 0o755), os.Rename(filepath.Join(retired, file), target)); err != nil || !entry.IsDir() {
			return err
		}
		return fs.SkipDir
	})
	if err != nil {
		return err
	}
	// Renaming first means that a half-deleted folder is never taken for a user's.
	trash := filepath.Join(filepath.Dir(dir), stagedPrefix+filepath.Base(retired))
	return errors.Join(os.Rename(retired, trash), os.RemoveAll(trash))
}
