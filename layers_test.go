package coot

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// layers lists the packages from the top. A package may import only those in
// later rows, and those under its own folder that no row names.
var layers = [][]string{
	{"cmd/run"},
	{"internal/job"},
	{"internal/userio"},
	{"report"},
	{"experiments/hda", "experiments/coclustering", "experiments/digits", "experiments/theory",
		"experiments/search", "experiments/robustness", "experiments/bench"},
	{"experiments"},
	{".", "configs", "internal/cellcache", "internal/progress", "internal/slurm"},
	{"internal/record"},
	{"datasets"},
	{"datasets/matrixfile"},
	{"solver/transfer"},
	{"solver/cocluster"},
	{"solver/audit"},
	{"solver/gw"},
	{"solver"},
	{"internal/affinity"},
	{"solver/ot"},
	{"internal/kmeans", "internal/thin"},
	{"internal/prep", "internal/assign"},
	{"internal/kernel"},
	{"internal/threads", "internal/stream", "internal/atomicfile", "internal/testprob"},
}

// apart names imports that the order alone would allow.
var apart = map[string][]string{
	"report": {"coot/solver", "coot/experiments", "coot/datasets"},
	"solver": {"os", "log", "coot/internal/atomicfile"},
}

// layerOf returns the row and name of the closest listed folder.
func layerOf(t *testing.T, pkg string) (int, string) {
	for dir := pkg; ; dir = path.Dir(dir) {
		if row := slices.IndexFunc(layers, func(l []string) bool { return slices.Contains(l, dir) }); row >= 0 {
			if dir == "." && pkg != "." {
				t.Fatalf("%s has no layer", pkg)
			}
			return row, dir
		}
	}
}

func TestImportsPointDown(t *testing.T) {
	err := filepath.WalkDir(".", func(file string, entry fs.DirEntry, err error) error {
		if err == nil && slices.Contains([]string{"scratch", "testdata", ".git"}, entry.Name()) {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(file, ".go") || strings.HasSuffix(file, "_test.go") {
			return err
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		pkg := filepath.ToSlash(filepath.Dir(file))
		row, owner := layerOf(t, pkg)
		top, _, _ := strings.Cut(pkg, "/")
		for _, spec := range parsed.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			if slices.ContainsFunc(apart[top], func(p string) bool { return strings.HasPrefix(imported+"/", p+"/") }) {
				t.Errorf("%s must not import %s", file, imported)
			}
			if inside, ours := strings.CutPrefix(imported+"/", "coot/"); ours {
				if otherRow, other := layerOf(t, path.Clean(inside)); other != owner && otherRow <= row {
					t.Errorf("%s imports %s, which is not below it", file, imported)
				}
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
