package main

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"coot/internal/kernel"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"coot": main})
}

func TestScripts(t *testing.T) {
	dirs, err := os.ReadDir("testdata")
	if err != nil {
		t.Fatal(err)
	}
	for _, dir := range dirs {
		t.Run(dir.Name(), func(t *testing.T) { runScripts(t, dir.Name()) })
	}
}

// runScripts drives the real command through the scripts in testdata/dir, with
// an empty mirror and cache so that nothing is downloaded or reused.
func runScripts(t *testing.T, dir string) {
	testscript.Run(t, testscript.Params{
		Dir:  filepath.Join("testdata", dir),
		Cmds: scriptCommands,
		Condition: func(name string) (bool, error) {
			if name != "avx512" {
				return false, fmt.Errorf("unknown condition %q", name)
			}
			return kernel.Name() == name, nil
		},
		Setup: func(env *testscript.Env) error {
			env.Setenv("COOT_MIRROR", filepath.Join(env.WorkDir, ".mirror"))
			env.Setenv("COOT_CACHE", filepath.Join(env.WorkDir, ".cache"))
			return nil
		},
	})
}
