// Package bench is the benchmark harness. It times coot, and optionally POT on
// the same inputs, as an experiment whose draws are the repeats.
package bench

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"

	"coot/datasets"
	"coot/experiments"
	"coot/internal/record"
	"coot/solver"
)

type settings struct {
	Workload string `toml:"workload" help:"the case's name in tables"`
	Task     string `toml:"task" oneof:"solve,cocluster,call,linear,gw,product" help:"solve and cocluster time the whole process; the others time a library call: COOT, exact linear transport, GW, or X·Yᵀ"`

	X        string `toml:"x" help:"a named table, or generated entries: gaussian, mixture, binary or sparse"`
	Y        string `toml:"y" help:"likewise; cocluster ignores it"`
	PerClass int    `toml:"per_class" min:"0" help:"rows drawn from each class of a named table; 0 takes them all"`
	Rows     int    `toml:"rows" min:"1" help:"rows of a generated X"`
	Cols     int    `toml:"cols" min:"1" help:"columns of a generated X"`
	RowsY    int    `toml:"rows_y" min:"0" help:"rows of a generated Y, or row clusters; 0 means rows"`
	ColsY    int    `toml:"cols_y" min:"0" help:"columns of a generated Y, or column clusters; 0 means cols"`
	Weights  string `toml:"weights" oneof:"uniform,ink,uneven" help:"ink weighs columns by their sums; uneven draws the row weights"`

	Loss        string  `toml:"loss" help:"as for coot solve; POT has only the squared loss"`
	EpsSamples  float64 `toml:"eps_samples" min:"0"`
	EpsFeatures float64 `toml:"eps_features" min:"0"`
	Rho         float64 `toml:"rho" min:"0" help:"makes the problem unbalanced"`
	Rounds      int     `toml:"max_rounds" min:"1" help:"the most rounds; for cocluster, of each inner descent"`
	OuterRounds int     `toml:"outer_rounds" min:"1" help:"the most updates of a co-clustering summary"`
	InnerTol    float64 `toml:"inner_tol" above:"0" help:"the marginal error that both sides solve entropic plans to"`
	ValueTol    float64 `toml:"value_tol" min:"0" help:"the share by which our value may exceed POT's; raise it only for inputs with ties, where descents may part ways"`
	Kernel      string  `toml:"kernel" help:"COOT_KERNEL for a timed process; empty means the best"`
}

func (s settings) Validate() error {
	_, err := solver.ParseLoss(s.Loss)
	if s.Kernel != "" && s.Task != "solve" && s.Task != "cocluster" {
		return fmt.Errorf("kernel applies only to the tasks solve and cocluster; set COOT_KERNEL for %s", s.Task)
	}
	for _, name := range s.tables() {
		err = cmp.Or(err, datasets.CheckName(name))
	}
	return err
}

func (s settings) tables() (names []string) {
	for _, name := range []string{s.X, s.Y} {
		if generators[name] == nil {
			names = append(names, name)
		}
	}
	return names
}

// timing is what one side measured and reached.
type timing struct {
	Seconds       float64 `json:"seconds"`
	Value         float64 `json:"value"`
	Rounds        int     `json:"rounds"`       // For cocluster, updates of the summary.
	InnerRounds   int     `json:"inner_rounds"` // For cocluster, the rounds of all descents.
	MarginalError float64 `json:"marginal_error"`
	peakBytes     float64
}

func (t timing) work() float64 { return float64(cmp.Or(t.InnerRounds, t.Rounds, 1)) }

func (t timing) metrics() map[string]float64 {
	m := map[string]float64{"seconds": t.Seconds, "value": t.Value, "rounds": t.work(), "marginal_error": t.MarginalError}
	if t.peakBytes > 0 {
		m["memory"] = t.peakBytes / (1 << 20)
	}
	return m
}

type method interface {
	measure(ctx context.Context, j *job) (experiments.Outcome, error)
}

// Kind describes the benchmark to the pipeline.
var Kind = experiments.Define(experiments.Spec[settings, method]{
	Name:    "bench",
	Summary: "Time coot, alone or beside POT",
	Defaults: settings{Task: "solve", X: "gaussian", Y: "gaussian", Rows: 200, Cols: 50, Weights: "uniform",
		Loss: "squared", Rounds: 100, OuterRounds: 10, InnerTol: 1e-9, ValueTol: 1e-6},
	Methods: map[string]method{"coot": ours{}, "pot": peer{}},
	Keys:    []string{"workload"},
	Metrics: []record.Metric{
		{Name: "seconds", Label: "Time", Unit: "s", Better: record.Lower, Headline: true, Noisy: true},
		{Name: "speedup", Label: "Speed-up over POT", Unit: "×", Better: record.Higher, Noisy: true},
		{Name: "memory", Label: "Peak memory", Unit: "MiB", Better: record.Lower, Noisy: true},
		{Name: "value", Label: "Value", Better: record.Lower},
		{Name: "rounds", Label: "Rounds"},
		{Name: "marginal_error", Label: "Marginal error", Noisy: true},
	},
	Case:  func(s settings) string { return s.X + " " + s.Y },
	Data:  func(s settings, _ method) []string { return s.tables() },
	Timed: true,
	Run: func(ctx context.Context, cell experiments.Cell, s settings, m method) (experiments.Outcome, error) {
		j, err := newJob(ctx, cell, s)
		if err != nil {
			return experiments.Outcome{}, err
		}
		defer os.RemoveAll(j.dir)
		return m.measure(ctx, j)
	},
})

type ours struct{}

func (ours) measure(ctx context.Context, j *job) (experiments.Outcome, error) {
	t, err := j.timeOurs(ctx)
	return experiments.Outcome{Metrics: t.metrics()}, err
}

// peer times coot and then at once POT, for as many rounds as coot took.
type peer struct{}

func (peer) measure(ctx context.Context, j *job) (experiments.Outcome, error) {
	if j.problem.Loss != solver.Squared {
		return experiments.NotApplicable("POT has only the squared loss"), nil
	}
	coot, err := j.timeOurs(ctx)
	if err != nil {
		return experiments.Outcome{}, err
	}
	pot, err := j.timePOT(ctx, coot.Rounds)
	if err != nil {
		return experiments.Outcome{}, err
	}
	return judge(coot, pot, j.ValueTol, j.InnerTol), nil
}

// judge credits a speed-up only for an answer as good as POT's, and none for
// rounds that POT ran beyond ours.
func judge(coot, pot timing, valueTol, innerTol float64) experiments.Outcome {
	out := experiments.Outcome{Metrics: pot.metrics()}
	if coot.Value > pot.Value+valueTol*math.Abs(pot.Value) || coot.MarginalError > max(pot.MarginalError, innerTol) {
		out.Status = record.NotConverged
		out.Message = fmt.Sprintf("no speed-up counted: coot reached %.9g with marginals off by %.1g, and POT %.9g and %.1g",
			coot.Value, coot.MarginalError, pot.Value, pot.MarginalError)
		return out
	}
	out.Metrics["speedup"] = pot.Seconds / coot.Seconds * min(1, coot.work()/pot.work())
	return out
}
