package job

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"coot/datasets/matrixfile"
	"coot/internal/kernel"
	"coot/internal/userio"
	"coot/solver"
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
}

type start struct {
	Name  string   `json:"name"`
	Value *float64 `json:"value"`
}

func (s *Solve) summary(p solver.Problem, res solver.Result, x, y userio.Table) *solveSummary {
	summary := &solveSummary{
		outcome:       s.outcome("solve", res.Value, res.Status, res.Rounds, x, y),
		TransportCost: res.Terms.Transport, PriorCost: res.Terms.Prior, EntropyCost: res.Terms.Entropy, MarginalCost: res.Terms.Marginal,
		MarginalError: res.MarginalError, Optimal: res.Optimal, LowerBound: finite(res.LowerBound), Gap: finite(res.Gap()),
		Search: s.Search, Starts: []start{}, Agreed: res.Agreed,
		Loss: p.Loss.String(), EpsSamples: p.EpsSamples, EpsFeatures: p.EpsFeatures, GWWeight: s.GWWeight.Value,
	}
	for _, attempt := range res.Starts {
		summary.Starts = append(summary.Starts, start{attempt.Name, finite(attempt.Value)})
	}
	return summary
}

func (s *Solve) print(res solver.Result, x, y userio.Table) {
	s.printStatus(res.Value, res.Status, res.Rounds)
}

func (s *Solve) projects(x, y userio.Table) bool {
	return s.Projection == matrixfile.Yes || s.Projection == matrixfile.Auto && x.Rows().Len*y.Cols().Len <= maxProjection
}

func (s *Solve) outputs(x, y userio.Table) (names []string) {
	for _, file := range s.files(solver.Result{}, x, y) {
		names = append(names, file.Name)
	}
	return names
}

func (s *Solve) files(res solver.Result, x, y userio.Table) []userio.File {
	files := []userio.File{
		userio.PlanCSV("samples.csv", res.Samples, x.Rows(), y.Rows()),
		userio.PlanCSV("features.csv", res.Features, x.Cols(), y.Cols()),
		userio.PlanPNG("samples.png", res.Samples, x.Rows(), y.Rows()),
		userio.PlanPNG("features.png", res.Features, x.Cols(), y.Cols()),
	}
	if s.projects(x, y) {
		files = append(files, userio.MatrixCSV("projection.csv", x.Rows(), y.Cols(), func(ctx context.Context) *mat.Dense {
			return project(ctx, res.Samples, y.Data)
		}))
	}
	return files
}

// project gives each row of the plan the mean of the rows of y that it is
// matched with, or NaN if it has none.
func project(ctx context.Context, plan ot.Plan, y *mat.Dense) *mat.Dense {
	mass, _ := plan.Marginals()
	means := mat.NewDense(len(mass), y.RawMatrix().Cols, nil)
	for e := range plan.All() {
		// Dividing first returns the row of a sole partner to the last digit.
		kernel.Axpy(means.RawRowView(e.Row), e.Mass/mass[e.Row], y.RawRowView(e.Col))
	}
	for i := range mass {
		if mass[i] == 0 {
			floats.AddConst(math.NaN(), means.RawRowView(i))
		}
	}
	return means
}
