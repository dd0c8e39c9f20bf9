package robustness

import (
	"cmp"
	"context"
	"fmt"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"coot/experiments"
	"coot/internal/prep"
	"coot/internal/record"
	"coot/solver"
	"coot/solver/gw"
	"coot/solver/ot"
)

type cellSettings struct {
	Source    string `toml:"source" help:"a table of cells with their types"`
	Target    string `toml:"target" help:"another assay of the same cells, in the same order"`
	Cells     int    `toml:"cells" min:"0" help:"cells in a draw; 0 takes all"`
	Normalize string `toml:"normalize" help:"steps applied to both tables, separated by commas"`
}

func (s cellSettings) Validate() error { return prep.CheckNames(s.Normalize) }

// SingleCell aligns two assays of the same cells without their pairing.
var SingleCell = experiments.Define(experiments.Spec[cellSettings, matcher]{
	Name:     "single-cell",
	Summary:  "COOT, unbalanced COOT, GW and augmented GW between two assays of the same cells",
	Defaults: cellSettings{Source: "snare-seq/rna", Target: "snare-seq/atac", Normalize: "unit-rows"},
	Methods: map[string]matcher{
		"coot": balanced{}, "unbalanced": unbalanced{Rho: 1}, "gw": gromov{Starts: 8}, "augmented-gw": augmented{Weight: 0.5},
	},
	Keys: []string{"normalize"},
	Metrics: []record.Metric{
		{Name: "foscttm", Label: "FOSCTTM", Better: record.Lower, Headline: true},
		{Name: "accuracy", Label: "Cell-type accuracy", Unit: "%", Better: record.Higher, Headline: true},
	},
	Case: func(s cellSettings) string { return s.Source + " " + s.Target },
	Data: func(s cellSettings, _ matcher) []string { return []string{s.Source, s.Target} },
	Cost: func(s cellSettings, _ matcher) float64 { return 4e-6 * float64(cmp.Or(s.Cells*s.Cells, 1e6)) },
	Run:  runCells,
})

type gromov struct {
	Eps    float64 `toml:"eps" min:"0" help:"entropic weight, for distances of at most 1; 0 gives exact steps"`
	Starts int     `toml:"starts" min:"1" help:"descents, of which the lowest value wins"`
}

func (m gromov) match(ctx context.Context, x, y *mat.Dense, seed uint64) (solver.Result, error) {
	p := gw.Problem{X: gw.Distances(ctx, x, nil, nil), Y: gw.Distances(ctx, y, nil, nil), Eps: m.Eps}
	res, err := gw.Solve(ctx, p, gw.Options{Starts: m.Starts, Seed: seed})
	return solver.Result{Samples: res.Plan, Status: res.Status}, err
}

type augmented struct {
	Weight float64 `toml:"gw_weight" min:"0" max:"1" help:"share of GW in the objective"`
	Eps    float64 `toml:"eps" min:"0" help:"entropic weight of both plans; 0 gives exact plans"`
}

func (m augmented) match(ctx context.Context, x, y *mat.Dense, seed uint64) (solver.Result, error) {
	return gw.Augmented(ctx, solver.Problem{X: x, Y: y, EpsSamples: m.Eps, EpsFeatures: m.Eps}, m.Weight, solver.Options{Seed: seed})
}

// assay is some cells of a table, in an order of its own.
type assay struct {
	x     *mat.Dense
	types []int
}

func loadAssay(ctx context.Context, cell experiments.Cell, name, steps string, order []int) (assay, error) {
	table, err := cell.Load(ctx, name)
	if err != nil {
		return assay{}, err
	}
	if table.Labels == nil {
		return assay{}, fmt.Errorf("%s has no cell types", name)
	}
	_, d := table.X.Dims()
	a := assay{x: mat.NewDense(len(order), d, nil)}
	for to, from := range order {
		a.x.SetRow(to, table.X.RawRowView(from))
		a.types = append(a.types, table.Labels[from])
	}
	a.x, err = prep.Normalize(a.x, steps)
	return a, err
}

// countCells returns the number of rows that both tables must have.
func countCells(ctx context.Context, cell experiments.Cell, s cellSettings) (int, error) {
	source, errSource := cell.Load(ctx, s.Source)
	target, errTarget := cell.Load(ctx, s.Target)
	if err := cmp.Or(errSource, errTarget); err != nil {
		return 0, err
	}
	n, _ := source.X.Dims()
	if m, _ := target.X.Dims(); m != n {
		return 0, fmt.Errorf("%s has %d cells and %s has %d, but they must be the same cells", s.Source, n, s.Target, m)
	}
	return n, nil
}

func runCells(ctx context.Context, cell experiments.Cell, s cellSettings, m matcher) (experiments.Outcome, error) {
	total, err := countCells(ctx, cell, s)
	if err != nil {
		return experiments.Outcome{}, err
	}
	n := min(cmp.Or(s.Cells, total), total)
	if n < 2 {
		return experiments.NotApplicable("a single cell has no rival"), nil
	}
	// The two sides are shuffled apart, so that ties cannot give the pairing away.
	rng := cell.Rand("cells")
	drawn, partners, moved := rng.Perm(total)[:n], rng.Perm(n), make([]int, n)
	for i, j := range partners {
		moved[j] = drawn[i]
	}
	source, errSource := loadAssay(ctx, cell, s.Source, s.Normalize, drawn)
	target, errTarget := loadAssay(ctx, cell, s.Target, s.Normalize, moved)
	if err := cmp.Or(errSource, errTarget); err != nil {
		return experiments.Outcome{}, err
	}
	res, err := m.match(ctx, source.x, target.x, cell.Rand("search").Uint64())
	if err != nil {
		return experiments.Outcome{}, err
	}
	return outcome(res, map[string]float64{
		"foscttm":  foscttm(ctx, res.Samples, target.x, partners),
		"accuracy": typeAccuracy(res.Samples, source.types, target.types),
	}), nil
}

// foscttm moves each source cell to the mean of the target cells that it sends
// mass to, and returns the fraction of cells that lie closer than the true
// partner, averaged over cells and both directions. A tie counts half, and a
// cell with no mass goes to the target's mean.
func foscttm(ctx context.Context, plan ot.Plan, target *mat.Dense, partners []int) float64 {
	moved, centre := plan.Mul(ctx, target), prep.ColMeans(target)
	masses, _ := plan.Marginals()
	for i, mass := range masses {
		if mass < 1e-300 {
			moved.SetRow(i, centre)
		} else {
			floats.Scale(1/mass, moved.RawRowView(i))
		}
	}
	distances, halves := prep.SquaredDistances(ctx, moved, target), 0
	for i, j := range partners {
		for rival, itsPartner := range partners {
			if rival != i {
				halves += 2 + cmp.Compare(distances.At(i, j), distances.At(i, itsPartner)) + cmp.Compare(distances.At(i, j), distances.At(rival, j))
			}
		}
	}
	return float64(halves) / float64(4*len(partners)*(len(partners)-1))
}

// typeAccuracy gives each target cell the type that sends it most mass. A cell
// that gets none counts as wrong.
func typeAccuracy(plan ot.Plan, source, target []int) float64 {
	votes := make([]map[int]float64, len(target))
	for j := range votes {
		votes[j] = map[int]float64{}
	}
	for e := range plan.All() {
		votes[e.Col][source[e.Row]] += e.Mass
	}
	right := 0
	for j, truth := range target {
		wins := votes[j][truth] > 0
		for other, mass := range votes[j] {
			wins = wins && (other == truth || mass < votes[j][truth])
		}
		if wins {
			right++
		}
	}
	return 100 * float64(right) / float64(len(target))
}
