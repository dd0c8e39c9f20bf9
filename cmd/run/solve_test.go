package main

import (
	"bufio"
	"bytes"
	"image/png"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"coot/internal/testprob"
)

func TestDenseOutputsAreTheSameForAnyWorkers(t *testing.T) {
	d, rng := newDesk(t), testprob.Rand(1)
	x, y := testprob.Gaussian(rng, 230, 4), testprob.Gaussian(rng, 110, 3)
	s := d.pair(x, y, "--search bcd --eps-samples 0.1 --workers 4")
	d.uniform(s)
	d.near("transport cost", s.TransportCost, testprob.FourIndex(x, y, s.samples, s.features, testprob.Squared), 1e-9)
	var want mat.Dense
	want.Mul(s.samples, y)
	for i, line := range d.records("projection.csv", ",0,1,2") {
		for j, cell := range line[1:] {
			d.near("a projected cell", d.number(cell), 230*want.At(i, j), 1e-6)
		}
	}
	d.run("solve x.csv y.csv --search bcd --eps-samples 0.1 --workers 1 --out alone")
	for _, name := range []string{"samples.csv", "features.csv", "projection.csv", "samples.png", "features.png", "summary.json"} {
		content := d.read("coot-out/" + name)
		if !bytes.Equal(content, d.read("alone/"+name)) {
			t.Errorf("%s depends on --workers", name)
		}
		if _, err := png.Decode(bytes.NewReader(content)); filepath.Ext(name) == ".png" && err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestRelativeEpsilonFollowsTheUnits(t *testing.T) {
	d, rng := newDesk(t), testprob.Rand(2)
	x, y := testprob.Gaussian(rng, 12, 4), testprob.Gaussian(rng, 9, 3)
	const flags = "--search bcd --eps-samples 20% --eps-features 5%"
	small, large := d.pair(x, y, flags), d.pair(affine(x, 100, 7), affine(y, 100, 7), flags)
	d.near("the ratio of epsilons", large.EpsSamples/small.EpsSamples, 1e4, 1e-6)
	if !mat.EqualApprox(small.samples, large.samples, 1e-6) {
		t.Error("the plans differ")
	}
}

func TestAClosedPipeDoesNotLoseTheAnswer(t *testing.T) {
	d := newDesk(t)
	d.table("x.csv", caseA)
	reader, writer, err := os.Pipe()
	if err != nil || reader.Close() != nil {
		t.Fatal("cannot make a pipe", err)
	}
	defer writer.Close()
	cmd := d.command("solve x.csv x.csv")
	cmd.Stdout = writer
	if err := cmd.Run(); err != nil {
		t.Fatal(err)
	}
	d.uniform(d.solved())
}

func TestInterruptKeepsTheBestSoFar(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send an interrupt")
	}
	d, rng := newDesk(t), testprob.Rand(3)
	x, y := testprob.Gaussian(rng, 40, 30), testprob.Gaussian(rng, 40, 30)
	d.table("x.csv", x)
	d.table("y.csv", y)
	cmd := d.command("solve x.csv y.csv --search exact --effort 1e6 --workers 1")
	stderr, err := cmd.StderrPipe()
	if err != nil || cmd.Start() != nil {
		t.Fatal("cannot start coot", err)
	}
	var last string
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if last = lines.Text(); strings.Contains(last, "round") {
			cmd.Process.Signal(os.Interrupt)
		}
	}
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != interruptedStatus || !strings.Contains(last, "best answer so far") {
		t.Fatalf("got %v: %s", err, last)
	}
	s := d.solved()
	if d.uniform(s); s.Converged || s.Optimal {
		t.Errorf("converged %v, optimal %v", s.Converged, s.Optimal)
	}
	d.near("value", s.Value, testprob.FourIndex(x, y, s.samples, s.features, testprob.Squared), 1e-10)
}
