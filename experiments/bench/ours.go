package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"time"

	"gonum.org/v1/gonum/mat"

	"coot/internal/kernel"
	"coot/solver"
	"coot/solver/gw"
	"coot/solver/ot"
)

const (
	// A quick call is repeated for this long, on both sides.
	leastTime = 200 * time.Millisecond
	// coclusterTol ends the inner and outer loops of co-clustering, on both sides.
	coclusterTol = 1e-7
)

func (j *job) timeOurs(ctx context.Context) (timing, error) {
	if j.Task == "solve" || j.Task == "cocluster" {
		return j.timeProcess(ctx)
	}
	return j.timeCall(ctx)
}

func (j *job) arguments() []string {
	args := []string{j.Task, j.path("x.npy"), "--out", j.path("out")}
	flag := func(name string, value any) { args = append(args, fmt.Sprintf("--%s=%v", name, value)) }
	if j.Task == "cocluster" {
		rows, cols := j.problem.Y.Dims()
		flag("method", "paper")
		flag("rows", rows)
		flag("cols", cols)
		flag("start", j.path("y.npy"))
		flag("max-rounds", j.OuterRounds)
		flag("max-inner-rounds", j.Rounds)
		flag("tol", coclusterTol)
		return args
	}
	args = append(args, j.path("y.npy"))
	flag("search", "bcd")
	flag("max-rounds", j.Rounds)
	flag("tol", 0)
	flag("inner-tol", j.InnerTol)
	flag("loss", j.Loss)
	flag("eps-samples", j.EpsSamples)
	flag("eps-features", j.EpsFeatures)
	if j.Rho > 0 {
		flag("rho", j.Rho)
	}
	for name, file := range j.weights {
		flag(name, file)
	}
	return args
}

// timeProcess runs this program twice: once to warm up and watch its memory,
// and once undisturbed for the time.
func (j *job) timeProcess(ctx context.Context) (t timing, err error) {
	self, err := os.Executable()
	if err != nil {
		return t, err
	}
	command := func() *exec.Cmd {
		cmd := exec.CommandContext(ctx, self, j.arguments()...)
		if j.Kernel != "" {
			cmd.Env = append(os.Environ(), "COOT_KERNEL="+j.Kernel)
		}
		return cmd
	}
	if _, t.peakBytes, err = run(command(), true); err != nil {
		return t, err
	}
	if err := os.RemoveAll(j.path("out")); err != nil {
		return t, err
	}
	start := time.Now()
	if _, _, err := run(command(), false); err != nil {
		return t, err
	}
	elapsed := time.Since(start)
	summary, err := os.ReadFile(j.path("out/summary.json"))
	if err != nil {
		return t, err
	}
	err = json.Unmarshal(summary, &t)
	t.Seconds = elapsed.Seconds()
	return t, err
}

// timeCall takes a first call's allocations as its memory, then times more calls.
func (j *job) timeCall(ctx context.Context) (t timing, err error) {
	var before, after runtime.MemStats
	runtime.GC()
	runtime.GC() // The second empties the pools of scratch memory.
	runtime.ReadMemStats(&before)
	if t, err = j.call(ctx); err != nil {
		return t, err
	}
	runtime.ReadMemStats(&after)
	calls, start := 0, time.Now()
	for ; time.Since(start) < leastTime && err == nil; calls++ {
		_, err = j.call(ctx)
	}
	t.Seconds, t.peakBytes = time.Since(start).Seconds()/float64(calls), float64(after.TotalAlloc-before.TotalAlloc)
	return t, err
}

func (j *job) call(ctx context.Context) (timing, error) {
	p := j.problem
	switch j.Task {
	case "linear":
		n, m := p.X.Dims()
		a, b := p.RowWeightsX, p.RowWeightsY
		if a == nil {
			a, b = ot.Uniform(n), ot.Uniform(m)
		}
		res, err := ot.Solve(ctx, a, b, ot.Cost{Offset: p.X.(*mat.Dense)}, 0)
		return timing{Value: res.Cost}, err
	case "gw":
		res, err := gw.Solve(ctx, gw.Problem{X: p.X, Y: p.Y, WeightsX: p.RowWeightsX, WeightsY: p.RowWeightsY},
			gw.Options{Starts: 1, MaxRounds: j.Rounds})
		return timing{Value: res.Value, Rounds: res.Rounds}, err
	case "product":
		// Both sides write into memory that they already hold.
		if j.product == nil {
			j.product = kernel.Mul(ctx, p.X, p.Y.T())
		}
		kernel.MulInto(ctx, j.product, p.X, p.Y.T())
		return timing{Value: mat.Sum(j.product.RowView(0))}, nil
	}
	res, err := solver.Solve(ctx, p, solver.Options{Search: solver.BCD, MaxRounds: j.Rounds, Tol: solver.UntilStable, InnerTol: j.InnerTol})
	return timing{Value: res.Value, Rounds: res.Rounds, MarginalError: res.MarginalError}, err
}
