package job

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/mat"

	"coot/datasets/matrixfile"
	"coot/internal/userio"
	"coot/solver"
	"coot/solver/audit"
	"coot/solver/ot"
)

// maxProjection is the most cells that projection.csv has unless asked for.
const maxProjection = 1 << 22

type solveSummary struct {
	outcome
	TransportCost float64  `json:"transport_cost"`
	PriorCost     float64  `json:"prior_cost"`
	EntropyCost   float64  `json:"entropy_cost"`
	MarginalCost  float64  `json:"marginal_cost"`
	MarginalError float64  `json:"marginal_error"`
	Optimal       bool     `json:"optimal"`
	LowerBound    *float64 `json:"lower_bound"`
	Gap           *float64 `json:"gap"`
	Search        string   `json:"search"`
	Starts        []start  `json:"starts"`
	Agreed        int      `json:"starts_agreed"`
	Loss          string   `json:"loss"`
	EpsSamples    float64  `json:"eps_samples"`
	EpsFeatures   float64  `json:"eps_features"`
	GWWeight      float64  `json:"gw_weight,omitempty"`

	Unbalanced *keptSummary  `json:"unbalanced,omitempty"`
	Audit      *audit.Report `json:"audit,omitempty"`
}

type start struct {
	Name  string   `json:"name"`
	Value *float64 `json:"value"`
}

// answer is a solved Solve.
type answer struct {
	*Solve
	solver.Result
	x, y    userio.Table
	problem solver.Problem
}

func (a *answer) summary() *solveSummary {
	p := a.problem
	summary := &solveSummary{
		outcome:       a.outcome("solve", a.Value, a.Status, a.Rounds, a.x, a.y),
		TransportCost: a.Terms.Transport, PriorCost: a.Terms.Prior, EntropyCost: a.Terms.Entropy, MarginalCost: a.Terms.Marginal,
		MarginalError: a.MarginalError, Optimal: a.Optimal, LowerBound: finite(a.LowerBound), Gap: finite(a.Gap()),
		Search: a.Search, Starts: []start{}, Agreed: a.Agreed, Loss: p.Loss.String(), GWWeight: a.GWWeight.Value,
		EpsSamples: cmp.Or(a.Eps, p.EpsSamples), EpsFeatures: cmp.Or(a.Eps, p.EpsFeatures),
		Unbalanced: a.Rho.summary(a.Kept),
	}
	for _, attempt := range a.Starts {
		summary.Starts = append(summary.Starts, start{attempt.Name, finite(attempt.Value)})
	}
	return summary
}

func (a *answer) outputs() (names []string) {
	for _, file := range a.files() {
		names = append(names, file.Name)
	}
	return names
}

// files may be called before the solve, for their names.
func (a *answer) files() []userio.File {
	x, y, samples, features := a.x, a.y, a.Result.Samples, a.Result.Features
	files := []userio.File{
		userio.PlanCSV("samples.csv", samples, x.Rows(), y.Rows()),
		userio.PlanCSV("features.csv", features, x.Cols(), y.Cols()),
		userio.PlanPNG("samples.png", samples, x.Rows(), y.Rows()),
		userio.PlanPNG("features.png", features, x.Cols(), y.Cols()),
	}
	if a.Projection == matrixfile.Yes || a.Projection == matrixfile.Auto && x.Rows().Len*y.Cols().Len <= maxProjection {
		files = append(files, userio.MatrixCSV("projection.csv", x.Rows(), y.Cols(), func(ctx context.Context) *mat.Dense {
			return project(ctx, samples, y.Data)
		}))
	}
	if a.Rho.given() {
		files = append(files, keptCSV(a.Kept, x, y))
	}
	return files
}

// project gives each row of the plan the mean of the rows of y that it is
// matched with, or NaN if it has none.
func project(ctx context.Context, plan ot.Plan, y *mat.Dense) *mat.Dense {
	mass, _ := plan.Marginals()
	if plan.IsSparse() {
		// Dividing first returns the row of a sole partner to the last digit.
		entries := plan.Entries()
		for k, e := range entries {
			entries[k].Mass /= mass[e.Row]
		}
		plan = ot.NewSparse(len(mass), y.RawMatrix().Rows, entries)
		mass, _ = plan.Marginals()
	}
	means := plan.Mul(ctx, y)
	for i, total := range mass {
		row := means.RawRowView(i)
		for j := range row {
			row[j] /= total
		}
	}
	return means
}
