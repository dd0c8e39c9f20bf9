// Package job runs the verbs for users' own tables: files in, one solve, and
// named answers out. A job's fields are its flags, and its errors name them.
package job

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"

	"coot/internal/threads"
	"coot/internal/userio"
	"coot/solver"
)

// ErrInterrupted is wrapped by the error of a job whose context ended.
var ErrInterrupted = errors.New("interrupted")

// Common holds what every job takes.
type Common struct {
	userio.Inputs
	Out       string
	Workers   uint16
	Seed      uint64
	MaxRounds Count

	Stdout, Stderr io.Writer
}

// Job is Solve, Transfer or Cocluster.
type Job interface {
	// run returns whether it wrote an answer, which it may do after ctx has ended.
	run(ctx context.Context) (written bool, err error)
	common() *Common
}

func (c *Common) common() *Common { return c }

// Run does the job. If ctx ends first, it writes the best answer so far and
// returns ErrInterrupted.
func Run(ctx context.Context, j Job) error {
	written, err := j.run(threads.WithBudget(ctx, int(j.common().Workers)))
	switch {
	case ctx.Err() == nil || err != nil && !errors.Is(err, ctx.Err()):
		return err
	case written:
		return fmt.Errorf("%w; the best answer so far is in %s", ErrInterrupted, j.common().Out)
	}
	return fmt.Errorf("%w before there was an answer; nothing was written", ErrInterrupted)
}

// outcome is the part of summary.json that every job has.
type outcome struct {
	userio.Manifest
	Value     float64 `json:"value"`
	Converged bool    `json:"converged"`
	Status    string  `json:"status"`
	Rounds    int     `json:"rounds"`
	Inputs    []input `json:"inputs"`
	Normalize string  `json:"normalize,omitempty"`
	Seed      uint64  `json:"seed"`
}

type input struct {
	File    string   `json:"file"`
	Rows    int      `json:"rows"`
	Columns int      `json:"columns"`
	Notes   []string `json:"notes,omitempty"`
}

func (c *Common) outcome(command string, value float64, status solver.Status, rounds int, tables ...userio.Table) outcome {
	o := outcome{Value: value, Converged: status == solver.Converged, Status: status.String(), Rounds: rounds, Normalize: c.Normalize, Seed: c.Seed}
	o.Command = command
	for _, t := range tables {
		o.Inputs = append(o.Inputs, input{t.Spec, t.Rows().Len, t.Cols().Len, t.Notes})
	}
	return o
}

func (c *Common) printf(format string, args ...any) { fmt.Fprintf(c.Stdout, format, args...) }

func (c *Common) warn(format string, args ...any) {
	fmt.Fprintf(c.Stderr, "Warning: "+format+".\n", args...)
}

// mostLines is where a list on the terminal is cut.
const mostLines = 12

// printRest ends a list of n lines that may have been cut.
func (c *Common) printRest(n int) {
	if n > mostLines {
		c.printf("  and %d more\n", n-mostLines)
	}
}

// printStatus says what was reached, and what to do if the solve stopped short.
func (c *Common) printStatus(value float64, status solver.Status, rounds int) {
	after := userio.Count(rounds, "round")
	c.printf("\nValue %.6g, ", value)
	switch status {
	case solver.Converged:
		c.printf("converged in %s.\n", after)
	case solver.RoundLimit:
		c.printf("not converged after %s; raise --max-rounds.\n", after)
	case solver.InnerLimit:
		c.printf("not converged: a plan misses its marginals; raise its epsilon.\n")
	case solver.Cancelled:
		c.printf("not converged: interrupted after %s.\n", after)
	}
}

// finite is v, or JSON's null.
func finite(v float64) *float64 {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return nil
	}
	return &v
}
