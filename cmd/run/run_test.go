package main

import (
	"io/fs"
	"os"
	"path"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"coot/internal/kernel"
)

var runCommands = map[string]func(*testscript.TestScript, bool, []string){"await": awaitFile, "same-results": sameResults}

func TestRun(t *testing.T) { runScripts(t, "run", runCommands) }

func TestVectorKernelsGiveTheSameRecords(t *testing.T) {
	if kernel.Name() != "avx512" {
		t.Skip("needs AVX-512")
	}
	runScripts(t, "kernels", runCommands)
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
