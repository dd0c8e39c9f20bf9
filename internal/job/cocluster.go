package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"coot/datasets/matrixfile"
	"coot/internal/userio"
	"coot/solver/cocluster"
)

// Cocluster groups the rows and the columns of one table.
type Cocluster struct {
	Common
	X                    userio.Source
	Rows, Cols           Count
	Method, Model        string
	EpsRows, EpsCols     Amount
	RowShares, ColShares []float64
	Start                string // A file.
	MaxInnerRounds       Count
	Tol, AbsTol          Amount
}

type coclusterSummary struct {
	outcome
	InnerRounds int       `json:"inner_rounds"`
	Method      string    `json:"method"`
	Model       string    `json:"model"`
	RowSizes    []int     `json:"row_sizes"`
	ColSizes    []int     `json:"col_sizes"`
	RowShares   []float64 `json:"row_shares"`
	ColShares   []float64 `json:"col_shares"`
}

// choose returns the option that a flag's text names.
func choose[T fmt.Stringer](flag, text string, options ...T) (chosen T, err error) {
	var names []string
	for _, option := range options {
		if option.String() == text {
			return option, nil
		}
		names = append(names, option.String())
	}
	return chosen, fmt.Errorf("%s is %q; use one of %s", flag, text, strings.Join(names, ", "))
}

func checkShares(flag string, shares []float64, clusters Count) error {
	if shares != nil && len(shares) != int(clusters) {
		return fmt.Errorf("%s has %s, but there are %s", flag, userio.Count(len(shares), "number"), userio.Count(int(clusters), "cluster"))
	}
	if i := slices.IndexFunc(shares, func(v float64) bool { return v <= 0 || finite(v) == nil }); i >= 0 {
		return fmt.Errorf("%s holds %v; every share must be positive", flag, shares[i])
	}
	return nil
}

func (c *Cocluster) options() (cocluster.Options, error) {
	method, errMethod := choose("--method", c.Method, cocluster.Auto, cocluster.Paper)
	model, errModel := choose("--model", c.Model, cocluster.Detect, cocluster.Levels, cocluster.Counts)
	err := cmp.Or(errMethod, errModel, checkShares("--row-shares", c.RowShares, c.Rows), checkShares("--col-shares", c.ColShares, c.Cols))
	if err == nil && method != cocluster.Paper && (c.Start != "" || c.MaxInnerRounds > 0) {
		err = errors.New("--start and --max-inner-rounds need --method paper")
	}
	return cocluster.Options{
		K: int(c.Rows), M: int(c.Cols), Method: method, Model: model,
		EpsRows: c.EpsRows.Value, EpsCols: c.EpsCols.Value, RowShares: c.RowShares, ColShares: c.ColShares,
		MaxRounds: int(c.MaxRounds), MaxInnerRounds: int(c.MaxInnerRounds), Tol: c.Tol.tolerance(), AbsTol: c.AbsTol.Value, Seed: c.Seed,
	}, err
}

func (c *Cocluster) run(ctx context.Context) (bool, error) {
	opt, err := c.options()
	if err != nil {
		return false, err
	}
	tables, err := c.Tables(ctx, c.Stdout, c.X)
	if err != nil {
		return false, err
	}
	x := tables[0]
	blockRows, blockCols := userio.Side{Axis: matrixfile.Axis{Len: opt.K}}, userio.Side{Axis: matrixfile.Axis{Len: opt.M}}
	if opt.Start, err = c.Matrix(ctx, "--start", c.Start, blockRows.Axis, blockCols.Axis); err != nil {
		return false, err
	}
	folder, err := c.Folder(c.Out, "rows.csv", "cols.csv", "blocks.csv", "clusters.png")
	if err != nil {
		return false, err
	}

	progress := userio.StartProgress(c.Stderr, "Co-clustering")
	opt.Progress = progress.Round
	res, err := cocluster.Fit(ctx, x.Scaled, opt)
	progress.Stop()
	if err != nil && (ctx.Err() == nil || res.Summary == nil) {
		return false, c.explain(err, x, x)
	}

	c.printStatus(res.Value, res.Status, res.Rounds)
	summary := &coclusterSummary{
		outcome:     c.outcome("cocluster", res.Value, res.Status, res.Rounds, x),
		InnerRounds: res.InnerRounds, Method: c.Method, Model: res.Model.String(),
		RowShares: res.RowShares, ColShares: res.ColShares,
	}
	if res.Model == cocluster.Counts && opt.Model == cocluster.Detect {
		c.printf("The cells look like counts, so rows and columns are grouped by their proportions (--model levels compares the numbers).\n")
	}
	rows, cols := members(res.RowLabels, opt.K), members(res.ColLabels, opt.M)
	summary.RowSizes, summary.ColSizes = c.printClusters(x.Rows(), rows), c.printClusters(x.Cols(), cols)
	list := func(name string, side userio.Side, labels []int) userio.File {
		return userio.ListCSV(name, side, "cluster", func(i int) string { return strconv.Itoa(labels[i]) })
	}
	return true, folder.Write(ctx, c.Stdout, summary,
		list("rows.csv", x.Rows(), res.RowLabels), list("cols.csv", x.Cols(), res.ColLabels),
		userio.MatrixCSV("blocks.csv", blockRows, blockCols, func(context.Context) *mat.Dense { return res.Summary }),
		userio.ClustersPNG("clusters.png", x, rows, cols))
}

func members(labels []int, clusters int) [][]int {
	groups := make([][]int, clusters)
	for i, label := range labels {
		groups[label] = append(groups[label], i)
	}
	return groups
}

// printClusters lists the first few clusters, and returns the sizes of all.
func (c *Cocluster) printClusters(side userio.Side, clusters [][]int) (sizes []int) {
	c.printf("\nClusters of %ss:\n", side.Noun)
	for k, cluster := range clusters {
		sizes = append(sizes, len(cluster))
		switch {
		case k >= mostLines:
		case side.Names == nil || cluster == nil:
			c.printf("  %d: %s\n", k, userio.Count(len(cluster), side.Noun))
		default:
			c.printf("  %d: %s (%s)\n", k, userio.Count(len(cluster), side.Noun), side.List(cluster))
		}
	}
	c.printRest(len(clusters))
	return sizes
}
