package revision

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"coot/internal/record"
)

// Rerun says what to run with another revision's code.
type Rerun struct {
	Config string   // A revision's own copy is used if it has one.
	Flags  []string // Passed on to `coot run`.
	Log    io.Writer
}

// Run builds a commit in a temporary worktree under the empty folder tmp, or
// builds the working tree if commit is empty. It runs the config and returns
// the results folder.
func (r Repo) Run(ctx context.Context, commit string, job Rerun, tmp string) (results string, err error) {
	source, config := r.Root, job.Config
	if commit != "" {
		source = filepath.Join(tmp, "worktree")
		if _, err := r.git(ctx, nil, "worktree", "add", "--detach", source, commit); err != nil {
			return "", err
		}
		defer func() {
			_, removeErr := r.git(context.WithoutCancel(ctx), nil, "worktree", "remove", "--force", source)
			err = errors.Join(err, removeErr)
		}()
		config = r.configIn(source, config)
	}
	// Windows needs the extension, and other systems do not mind it.
	binary, results := filepath.Join(tmp, "coot.exe"), filepath.Join(tmp, "results")
	build := exec.CommandContext(ctx, "go", "build", "-trimpath", "-o", binary, "./cmd/run")
	build.Dir, build.Stderr = source, job.Log
	if err := build.Run(); err != nil {
		return "", fmt.Errorf("go build ./cmd/run: %w", err)
	}
	run := exec.CommandContext(ctx, binary, append([]string{"run", config, "--out", results}, job.Flags...)...)
	run.Stderr = job.Log
	// Failed cells set the exit status, but they are stored and worth comparing.
	runErr := run.Run()
	if names, _ := record.Names(os.DirFS(results)); len(names) == 0 {
		return "", errors.Join(fmt.Errorf("running %s stored no records", job.Config), runErr)
	}
	return results, ctx.Err()
}

// configIn returns the worktree's copy of a config if it differs from ours.
// Ours is better otherwise, since it lies beside any untracked data files.
func (r Repo) configIn(worktree, config string) string {
	within, err := r.Path(config)
	if err != nil {
		return config
	}
	own := filepath.Join(worktree, within)
	theirs, err := os.ReadFile(own)
	if ours, _ := os.ReadFile(config); err != nil || bytes.Equal(ours, theirs) {
		return config
	}
	return own
}
