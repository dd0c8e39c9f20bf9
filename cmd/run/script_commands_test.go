package main

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

var scriptCommands = map[string]func(*testscript.TestScript, bool, []string){
	"await": awaitFile, "commit": commitAll, "exits": exitsWith, "replace": replaceIn, "same-results": sameResults, "usego": useGo,
}

// commit MESSAGE commits everything, making the repository if need be.
func commitAll(ts *testscript.TestScript, _ bool, args []string) {
	ts.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	ts.Check(ts.Exec("git", "init", "-q", "-b", "main"))
	ts.Check(ts.Exec("git", "add", "-A"))
	ts.Check(ts.Exec("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-qm", args[0]))
}

// exits STATUS COMMAND... requires that exact exit status.
func exitsWith(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	var exit *exec.ExitError
	if err := ts.Exec(args[1], args[2:]...); errors.As(err, &exit) {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

// replace FILE OLD NEW edits a file.
func replaceIn(ts *testscript.TestScript, _ bool, args []string) {
	content := ts.ReadFile(args[0])
	if !strings.Contains(content, args[1]) {
		ts.Fatalf("%s does not hold %q", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(content, args[1], args[2])), 0o644))
}

// usego lets a script build Go code with the warm build cache.
func useGo(ts *testscript.TestScript, _ bool, _ []string) {
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	ts.Check(err)
	ts.Setenv("GOCACHE", strings.TrimSpace(string(cache)))
}

// awaitFile waits until a background command has made a file, then removes it.
func awaitFile(ts *testscript.TestScript, _ bool, args []string) {
	for range 6000 {
		if os.Remove(ts.MkAbs(args[0])) == nil {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
	ts.Fatalf("%s never appeared", args[0])
}

// sameResults compares two results folders, but for the files that hold times.
func sameResults(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(fs.WalkDir(os.DirFS(ts.MkAbs(args[0])), ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || path.Dir(file) == "." || entry.Name() == "run.json" || entry.Name() == "timings.csv" {
			return err
		}
		if ts.ReadFile(path.Join(args[0], file)) != ts.ReadFile(path.Join(args[1], file)) {
			ts.Fatalf("%s differs between %s and %s", file, args[0], args[1])
		}
		return nil
	}))
}
