package coclustering

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"coot/datasets"
	"coot/experiments"
	"coot/internal/prep"
	"coot/internal/record"
)

type tableSettings struct {
	Dataset   string `toml:"dataset" help:"a table of the catalogue, or a file"`
	Labels    string `toml:"dataset_labels" help:"a file with the class of each row, used only for scoring"`
	Normalize string `toml:"normalize" help:"preprocessing steps, the same for every method"`
	K         int    `toml:"row_clusters" min:"0" help:"0 means one for each class"`
	M         int    `toml:"col_clusters" min:"0" help:"0 means as many as row_clusters"`
}

func (s tableSettings) Validate() error {
	return errors.Join(datasets.CheckName(s.Dataset), prep.CheckNames(s.Normalize))
}

// Tables is the kind that co-clusters a real table, and scores its rows if they
// have classes.
var Tables = experiments.Define(experiments.Spec[tableSettings, method]{
	Name:     "coclustering-table",
	Summary:  "co-clustering of a real table, such as ratings, images or documents",
	Defaults: tableSettings{Dataset: "cstr", Normalize: "none"},
	Methods:  methods(),
	Keys:     []string{"dataset"},
	Metrics: slices.Concat([]record.Metric{
		{Name: "nmi", Label: "NMI of the rows", Better: record.Higher, Headline: true},
		{Name: "row_error", Label: "Error of the rows", Better: record.Lower},
		{Name: "squared_error", Label: "Squared error about the block means", Better: record.Lower, Headline: true},
	}, cootMetrics),
	Artifacts: []string{"summary", "extremes", "examples", "centroids", "pixels"},
	Case:      func(s tableSettings) string { return s.Dataset },
	Data: func(s tableSettings, _ method) []string {
		return slices.DeleteFunc([]string{s.Dataset, s.Labels}, func(name string) bool { return name == "" })
	},
	Cost: func(_ tableSettings, m method) float64 { return 30 * m.seconds() },
	Run:  runTable,
})

func runTable(ctx context.Context, cell experiments.Cell, s tableSettings, m method) (experiments.Outcome, error) {
	labelFile := ""
	if s.Labels != "" {
		labelFile = cell.Path(s.Labels)
	}
	table, err := cell.Data.LoadLabelled(ctx, cell.Path(s.Dataset), labelFile)
	if err != nil {
		return experiments.Outcome{}, err
	}
	t, err := s.task(table)
	if err != nil {
		return experiments.Outcome{}, err
	}
	t.rng = cell.Rand("method")
	a, err := m.fit(ctx, t)
	if err != nil {
		return experiments.Outcome{}, err
	}
	o := a.outcome()
	if a.cols != nil {
		blocks := summarise(ctx, t, a)
		o.Metrics["squared_error"] = blocks.squaredError(t.x)
		if cell.KeepArtifacts {
			o.Artifacts = blocks.artifacts(table)
		}
	}
	if table.Classes > 0 {
		var rows scores
		rows, err = score(ctx, a.rows, table.Labels, max(t.k, table.Classes))
		o.Metrics["nmi"], o.Metrics["row_error"] = rows.nmi, rows.matched
	}
	return o, err
}

func (s tableSettings) task(table *datasets.Table) (t task, err error) {
	t = task{k: cmp.Or(s.K, table.Classes), m: cmp.Or(s.M, s.K, table.Classes), rowsOnly: table.Classes > 0}
	if n, d := table.X.Dims(); t.k == 0 {
		return t, fmt.Errorf("%s has no classes to count, so set row_clusters", s.Dataset)
	} else if t.k > n || t.m > d {
		return t, fmt.Errorf("%d×%d clusters were asked for, but %s is only %d×%d", t.k, t.m, s.Dataset, n, d)
	}
	t.x, err = prep.Normalize(table.X, s.Normalize)
	return t, err
}
