package solver_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

const importer = `package main

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"coot/solver"
)

func main() {
	p := solver.Problem{X: mat.NewDense(2, 1, []float64{1, 5}), Y: mat.NewDense(2, 1, []float64{5, 1})}
	res, err := solver.Solve(context.Background(), p, solver.Options{})
	fmt.Print(res.Samples.Best(), err)
}
`

func TestAnotherModuleCanImportTheSolver(t *testing.T) {
	t.Parallel()
	root, errRoot := filepath.Abs("..")
	mod, errMod := os.ReadFile("../go.mod")
	sum, errSum := os.ReadFile("../go.sum")
	// Taking over our requirements spares the new module any download.
	mod = fmt.Appendf(bytes.Replace(mod, []byte("module coot"), []byte("module importer"), 1), "\nrequire coot v0.0.0\nreplace coot => %q\n", root)
	dir := t.TempDir()
	write := func(name string, content []byte) error { return os.WriteFile(filepath.Join(dir, name), content, 0o644) }
	if err := errors.Join(errRoot, errMod, errSum, write("go.mod", mod), write("go.sum", sum), write("main.go", []byte(importer))); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("go", "run", ".")
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOPROXY=off", "GOWORK=off")
	if out, err := cmd.CombinedOutput(); err != nil || string(out) != "[1 0] <nil>" {
		t.Fatalf("%v\n%s", err, out)
	}
}
