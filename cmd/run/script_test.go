package main

import (
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"coot": main})
}

// runScripts drives the real command through the scripts in testdata/dir, with
// an empty mirror and cache so that nothing is downloaded or reused.
func runScripts(t *testing.T, dir string, commands map[string]func(*testscript.TestScript, bool, []string)) {
	testscript.Run(t, testscript.Params{
		Dir:  filepath.Join("testdata", dir),
		Cmds: commands,
		Setup: func(env *testscript.Env) error {
			env.Setenv("COOT_MIRROR", filepath.Join(env.WorkDir, ".mirror"))
			env.Setenv("COOT_CACHE", filepath.Join(env.WorkDir, ".cache"))
			return nil
		},
	})
}
