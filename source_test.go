package coot

import (
	"io/fs"
	"os/exec"
	"strings"
	"testing"
	"testing/fstest"
)

func TestHashFollowsCodeOnly(t *testing.T) {
	base := hashSources(fstest.MapFS{"solver/a.go": {Data: []byte("a")}})
	for file, counts := range map[string]bool{
		"solver/a.go": true, "internal/kernel/b_amd64.s": true, "go.sum": true, "experiments/hda/table.txt": true,
		"solver/a_test.go": false, "solver/testdata/x.csv": false, "solver/README.md": false, "internal/record/store.go": false,
	} {
		tree := fstest.MapFS{"solver/a.go": {Data: []byte("a")}}
		tree[file] = &fstest.MapFile{Data: []byte("b")}
		if changed := hashSources(tree) != base; changed != counts {
			t.Errorf("editing %s changes the hash: %v, want %v", file, changed, counts)
		}
	}
}

func TestEveryPackageBehindACellIsHashed(t *testing.T) {
	listed, err := exec.Command("go", "list", "-deps", "./experiments/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for pkg := range strings.FieldsSeq(string(listed)) {
		if dir, ours := strings.CutPrefix(pkg, "coot/"); ours {
			if _, err := fs.Stat(sources, dir); err != nil {
				t.Errorf("%s can change a cell but is not in the source hash", pkg)
			}
		}
	}
}
