package main

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"coot/solver/audit"
)

// desk is an empty folder in which a test runs the real command.
type desk struct {
	*testing.T
	dir string
}

func newDesk(t *testing.T) desk {
	t.Parallel()
	return desk{t, t.TempDir()}
}

func (d desk) write(name, content string) {
	d.Helper()
	if err := os.WriteFile(filepath.Join(d.dir, name), []byte(content), 0o644); err != nil {
		d.Fatal(err)
	}
}

func (d desk) read(name string) []byte {
	d.Helper()
	content, err := os.ReadFile(filepath.Join(d.dir, name))
	if err != nil {
		d.Fatal(err)
	}
	return content
}

// table saves m as CSV.
func (d desk) table(name string, m mat.Matrix) {
	var text strings.Builder
	rows, cols := m.Dims()
	for i := range rows {
		for j := range cols {
			text.WriteString(strconv.FormatFloat(m.At(i, j), 'g', -1, 64))
			text.WriteByte(",\n"[(j+1)/cols])
		}
	}
	d.write(name, text.String())
}

func (d desk) command(line string) *exec.Cmd {
	cmd := exec.Command("coot", strings.Fields(line)...)
	cmd.Dir = d.dir
	return cmd
}

func (d desk) run(line string) string {
	d.Helper()
	out, err := d.command(line).CombinedOutput()
	if err != nil {
		d.Fatalf("coot %s: %v\n%s", line, err, out)
	}
	return string(out)
}

// refuses checks that the command exits with status 1 and says each phrase.
func (d desk) refuses(line string, phrases ...string) {
	d.Helper()
	cmd, stderr := d.command(line), new(strings.Builder)
	cmd.Stderr = stderr
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != 1 {
		d.Fatalf("coot %s: got %v, want exit status 1\n%s", line, err, stderr)
	}
	for _, phrase := range phrases {
		if !strings.Contains(stderr.String(), phrase) {
			d.Errorf("coot %s: %q is not in: %s", line, phrase, stderr)
		}
	}
}

// records returns an output's lines below its header, which must be as given.
func (d desk) records(name, header string) [][]string {
	d.Helper()
	lines, err := csv.NewReader(bytes.NewReader(d.read("coot-out/" + name))).ReadAll()
	if err != nil || strings.Join(lines[0], ",") != header {
		d.Fatalf("%s: error %v, lines %.80q", name, err, lines)
	}
	return lines[1:]
}

func (d desk) number(text string) float64 {
	d.Helper()
	v, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(v) || math.IsInf(v, 0) {
		d.Fatalf("%q is not a finite number", text)
	}
	return v
}

func (d desk) near(what string, got, want, tol float64) {
	d.Helper()
	if !(math.Abs(got-want) <= tol) {
		d.Errorf("%s is %v, want %v within %g", what, got, want, tol)
	}
}

// solved is what the solve verb wrote.
type solved struct {
	Value         float64
	TransportCost float64 `json:"transport_cost"`
	MarginalError float64 `json:"marginal_error"`
	EpsSamples    float64 `json:"eps_samples"`
	Converged     bool
	Optimal       bool
	Rounds        int
	Inputs        []struct{ Rows, Columns int }
	Audit         audit.Report

	samples, features *mat.Dense
	output            string
}

func (d desk) solve(format string, args ...any) solved {
	d.Helper()
	output := d.run("solve " + fmt.Sprintf(format, args...))
	s := d.solved()
	s.output = output
	return s
}

func (d desk) solved() (s solved) {
	d.Helper()
	if err := json.Unmarshal(d.read("coot-out/summary.json"), &s); err != nil {
		d.Fatal(err)
	}
	plan := func(name string, rows, cols int) *mat.Dense {
		m := mat.NewDense(rows, cols, nil)
		for _, line := range d.records(name, "x_index,y_index,x_name,y_name,mass") {
			mass := d.number(line[4])
			if mass <= 0 {
				d.Errorf("%s lists the mass %v", name, mass)
			}
			m.Set(int(d.number(line[0])), int(d.number(line[1])), mass)
		}
		return m
	}
	x, y := s.Inputs[0], s.Inputs[1]
	s.samples, s.features = plan("samples.csv", x.Rows, y.Rows), plan("features.csv", x.Columns, y.Columns)
	return s
}

// pair solves x against y.
func (d desk) pair(x, y mat.Matrix, flags string) solved {
	d.Helper()
	d.table("x.csv", x)
	d.table("y.csv", y)
	return d.solve("x.csv y.csv %s", flags)
}

// uniform checks that both plans have uniform marginals.
func (d desk) uniform(s solved) {
	d.Helper()
	for _, plan := range []mat.Matrix{s.samples, s.samples.T(), s.features, s.features.T()} {
		dense := mat.DenseCopyOf(plan)
		rows, _ := dense.Dims()
		for i := range rows {
			d.near("a marginal", mat.Sum(dense.RowView(i)), 1/float64(rows), 1e-8)
		}
	}
}
