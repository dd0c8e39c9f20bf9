package datasets

import (
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coot/datasets/matrixfile"
)

// Names lists the published tables, sorted.
func Names() []string { return slices.Sorted(maps.Keys(published)) }

// CheckName returns an error unless name is a published table, a generated one,
// or looks like a path: it is absolute or holds a dot. It reads nothing.
func CheckName(name string) error {
	if IsGenerated(name) {
		_, err := generator(name)
		return err
	}
	if _, ok := published[name]; ok || strings.Contains(name, ".") || filepath.IsAbs(name) {
		return nil
	}
	return fmt.Errorf("unknown data set %q: give a file (./NAME if it has no extension) or one of %s", name, strings.Join(Names(), ", "))
}

// OwnFile reports whether name stands for a user's own file, and returns its path
// without any ":variable".
func OwnFile(name string) (path string, own bool) {
	_, isTable := published[name]
	_, isFile := catalogueFiles()[name]
	if isTable || isFile || IsGenerated(name) {
		return "", false
	}
	path, _ = matrixfile.SplitSpec(name)
	return path, true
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

// Digests returns the digest of every file behind the names. Catalogue files go
// by their own names and are neither read nor fetched; a user's file goes by the
// name given and is hashed; generated tables have no files.
func (s *Store) Digests(names ...string) (map[string]string, error) {
	digests := map[string]string{}
	for _, f := range s.Files(names...) {
		digests[f.Name] = f.Digest
	}
	for _, name := range names {
		if path, own := OwnFile(name); own {
			digest, err := hashFile(path)
			if err != nil {
				return nil, explainMissing(name, err)
			}
			digests[name] = digest
		}
	}
	return digests, nil
}

func hashFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return fmt.Sprintf("sha256:%x", sum.Sum(nil)), err
}

// explainMissing blames a mistyped table before a file that cannot be opened.
func explainMissing(name string, err error) error {
	if unknown := CheckName(name); unknown != nil {
		return unknown
	}
	return fmt.Errorf("data set %q: %w", name, err)
}
