package coclustering

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/palette/moreland"

	"coot/datasets"
	"coot/internal/kernel"
	"coot/internal/prep"
	"coot/internal/record"
	"coot/internal/thin"
)

// blocks is a co-clustering with its clusters numbered from the lowest mean entry
// to the highest.
type blocks struct {
	rows, cols      []int
	heights, widths []float64
	means           *mat.Dense
}

func summarise(ctx context.Context, t task, a answer) blocks {
	b := blocks{rows: byLevel(a.rows, t.k, prep.ColMeans(t.x.T())), cols: byLevel(a.cols, t.m, prep.ColMeans(t.x))}
	z, w := thin.OneHot(b.rows, t.k), thin.OneHot(b.cols, t.m)
	b.heights, b.widths, b.means = thin.ColSums(z), thin.ColSums(w), kernel.Mul(ctx, z.T(), kernel.Mul(ctx, t.x, w))
	b.means.Apply(func(k, l int, sum float64) float64 { return sum / (b.heights[k] * b.widths[l]) }, b.means)
	return b
}

// byLevel renumbers k clusters by the mean level of their members.
func byLevel(labels []int, k int, levels []float64) []int {
	means, sizes, order := make([]float64, k), thin.ColSums(thin.OneHot(labels, k)), make([]int, k)
	for i, label := range labels {
		means[label] += levels[i] / sizes[label]
	}
	floats.ArgsortStable(means, order)
	renumbered := make([]int, len(labels))
	for i, label := range labels {
		renumbered[i] = slices.Index(order, label)
	}
	return renumbered
}

func (b blocks) squaredError(x *mat.Dense) (sum float64) {
	for i, k := range b.rows {
		means := b.means.RawRowView(k)
		for j, entry := range x.RawRowView(i) {
			gap := entry - means[b.cols[j]]
			sum += gap * gap
		}
	}
	return sum / float64(len(b.rows)*len(b.cols))
}

func (b blocks) artifacts(table *datasets.Table) []record.Artifact {
	all := []record.Artifact{{Name: "summary", Title: "Summary", Matrix: &record.Matrix{
		Rows: len(b.heights), Cols: len(b.widths), Values: b.means.RawMatrix().Data,
		RowLabel: "Row cluster, by mean", ColLabel: "Column cluster, by mean", ValueLabel: "Block mean"}}}
	if table.ColNames != nil {
		all = append(all, b.extremes(table))
	}
	if table.ImageSide > 0 {
		all = append(all, b.pictures(table)...)
	}
	return all
}

// members lists up to limit members of a cluster, highest rank first.
func members(labels []int, cluster, limit int, rank func(i int) float64) []int {
	list := slices.DeleteFunc(indices(len(labels)), func(i int) bool { return labels[i] != cluster })
	slices.SortStableFunc(list, func(a, b int) int { return cmp.Compare(rank(b), rank(a)) })
	return list[:min(limit, len(list))]
}

// extremes names columns of the clusters with the highest and the lowest mean.
func (b blocks) extremes(table *datasets.Table) record.Artifact {
	const listed = 10
	levels := prep.ColMeans(table.X)
	text := &record.TextTable{Header: []string{"Cluster", "Column", "Mean entry"}}
	list := func(name string, cluster int) {
		for _, j := range members(b.cols, cluster, listed, func(j int) float64 { return levels[j] }) {
			text.Rows = append(text.Rows, []string{fmt.Sprintf("%s (%.0f columns)", name, b.widths[cluster]), table.ColNames[j], fmt.Sprintf("%.3f", levels[j])})
		}
	}
	list("Highest", slices.Max(b.cols))
	list("Lowest", slices.Min(b.cols))
	return record.Artifact{Name: "extremes", Title: "The highest and lowest column clusters", Text: text}
}

// pictures shows a table whose rows are images.
func (b blocks) pictures(table *datasets.Table) []record.Artifact {
	const shown = 3
	side, k := table.ImageSide, len(b.heights)
	examples, centroids := &record.Images{Columns: k, Tiles: make([]record.Image, shown*k)}, &record.Images{Columns: k}
	for cluster := range k {
		centroid := make([]float64, len(b.cols))
		for j, l := range b.cols {
			centroid[j] = b.means.At(cluster, l)
		}
		centroids.Tiles = append(centroids.Tiles, record.NewImage(side, side, centroid))
		centroids.ColNames = append(centroids.ColNames, fmt.Sprint(cluster+1))
		all := members(b.rows, cluster, len(b.rows), func(i int) float64 { return -floats.Distance(centroid, table.X.RawRowView(i), 2) })
		// Near, middling and far members, since the nearest are often one person.
		for place := range min(shown, len(all)) {
			examples.Tiles[place*k+cluster] = record.NewImage(side, side, table.X.RawRowView(all[place*len(all)/min(shown, len(all))]))
		}
	}
	examples.ColNames = centroids.ColNames
	var colours []float64
	shades := moreland.ExtendedBlackBody().Palette(len(b.widths) + 1).Colors()
	for _, l := range b.cols {
		red, green, blue, _ := shades[l+1].RGBA()
		colours = append(colours, float64(red)/0xffff, float64(green)/0xffff, float64(blue)/0xffff)
	}
	return []record.Artifact{
		{Name: "examples", Title: "Members of each row cluster", Images: examples},
		{Name: "centroids", Title: "The summary's rows as images", Images: centroids},
		{Name: "pixels", Title: "Dark to light by mean", Images: &record.Images{Columns: 1, Tiles: []record.Image{record.NewImage(side, side, colours)}}},
	}
}
