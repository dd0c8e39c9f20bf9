// Package revision reads results from git without a checkout, and reruns
// configs with the code of other revisions.
package revision

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"

	"coot/internal/record"
)

// Repo is the git repository around the current folder.
type Repo struct {
	Root   string
	prefix string // The current folder within Root.
}

// Commit is a point in a file's history.
type Commit struct{ Hash, Short, Date, Subject string }

// Open finds the repository that holds the current folder.
func Open(ctx context.Context) (Repo, error) {
	out, err := Repo{}.git(ctx, nil, "rev-parse", "--show-toplevel", "--show-prefix")
	root, prefix, _ := strings.Cut(strings.TrimSuffix(string(out), "\n"), "\n")
	return Repo{root, prefix}, err
}

func (r Repo) git(ctx context.Context, stdin io.Reader, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "git", append([]string{"--literal-pathspecs"}, args...)...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stdin, cmd.Stderr = r.Root, stdin, &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("git %s: %s", args[0], cmp.Or(strings.TrimSpace(stderr.String()), err.Error()))
	}
	return out, nil
}

// Resolve returns the hash of the commit that a revision names.
func (r Repo) Resolve(ctx context.Context, revision string) (string, error) {
	out, err := r.git(ctx, nil, "rev-parse", "--verify", "--end-of-options", revision+"^{commit}")
	return strings.TrimSpace(string(out)), err
}

// Path turns a path as the user typed it into one within the repository.
func (r Repo) Path(typed string) (string, error) {
	within := path.Join(r.prefix, filepath.ToSlash(typed))
	if filepath.IsAbs(typed) {
		rel, err := filepath.Rel(r.Root, typed)
		if err != nil {
			return "", err
		}
		within = filepath.ToSlash(rel)
	}
	if !filepath.IsLocal(within) {
		return "", fmt.Errorf("%s is outside the repository %s", typed, r.Root)
	}
	return within, nil
}

// Results returns the records in a results folder at a commit, without tables,
// figures or artifacts: those of the named experiments, or of all.
func (r Repo) Results(ctx context.Context, commit, dir string, names ...string) (fs.FS, error) {
	listing, err := r.git(ctx, nil, "ls-tree", "-r", "-z", commit, "--", dir+"/")
	if err != nil {
		return nil, err
	}
	var files []string
	var objects bytes.Buffer
	for entry := range strings.SplitSeq(string(listing), "\x00") {
		head, file, _ := strings.Cut(entry, "\t")
		file = strings.TrimPrefix(file, dir+"/")
		fields, parts := strings.Fields(head), strings.Split(file, "/")
		if len(parts) == 2 && fields[1] == "blob" && (len(names) == 0 || slices.Contains(names, parts[0])) {
			files = append(files, file)
			fmt.Fprintln(&objects, fields[2])
		}
	}
	contents, err := r.git(ctx, &objects, "cat-file", "--batch=%(objectsize)")
	if err != nil {
		return nil, err
	}
	results, stream := fstest.MapFS{}, bufio.NewReader(bytes.NewReader(contents))
	for _, file := range files {
		var size int
		if _, err := fmt.Fscanln(stream, &size); err != nil {
			return nil, fmt.Errorf("reading %s from git: %w", file, err)
		}
		data := make([]byte, size+1) // A newline ends each object.
		if _, err := io.ReadFull(stream, data); err != nil {
			return nil, fmt.Errorf("reading %s from git: %w", file, err)
		}
		results[file] = &fstest.MapFile{Data: data[:size]}
	}
	return results, nil
}

// Changes lists, oldest first, the commits on the current branch that changed
// an experiment's records. A merge stands for the branch that it brought in.
func (r Repo) Changes(ctx context.Context, dir, name string) ([]Commit, error) {
	out, err := r.git(ctx, nil, "log", "--first-parent", "--reverse", "--no-show-signature", "--no-follow",
		"--format=%H %h %cs %s", "--", path.Join(dir, name, record.RecordsFile))
	var commits []Commit
	for line := range strings.Lines(string(out)) {
		if f := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 4); len(f) == 4 {
			commits = append(commits, Commit{f[0], f[1], f[2], f[3]})
		}
	}
	return commits, err
}
