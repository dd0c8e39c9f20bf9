package main

import (
	"os"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestRun(t *testing.T) {
	runScripts(t, "run", map[string]func(*testscript.TestScript, bool, []string){"await": awaitFile})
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
