package bench

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
)

//go:embed time_pot.py
var script string

// request is what the script reads from its standard input.
type request struct {
	Task         string
	Dir          string
	Eps          [2]float64
	Rho          float64
	Rounds       int
	InnerRounds  int
	InnerTol     float64
	CoclusterTol float64
	LeastSeconds float64
}

func (j *job) timePOT(ctx context.Context, rounds int) (t timing, err error) {
	input, err := json.Marshal(request{j.Task, j.dir, [2]float64{j.EpsSamples, j.EpsFeatures}, j.Rho,
		rounds, j.Rounds, j.InnerTol, coclusterTol, leastTime.Seconds()})
	if err != nil {
		return t, err
	}
	cmd := exec.CommandContext(ctx, cmp.Or(os.Getenv("COOT_PYTHON"), "python3"), "-I", "-c", script)
	cmd.Stdin = bytes.NewReader(input)
	output, peak, err := run(cmd, true)
	if err != nil {
		return t, fmt.Errorf("%w (COOT_PYTHON must name a Python that has POT)", err)
	}
	t.peakBytes = peak
	err = json.Unmarshal(output, &t)
	return t, err
}
