package main

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestReport(t *testing.T) { runScripts(t, "report", nil) }

func TestCompare(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	runScripts(t, "compare", map[string]func(*testscript.TestScript, bool, []string){
		"commit": commitAll, "exits": exitsWith, "replace": replaceIn, "usego": useGo,
	})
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
