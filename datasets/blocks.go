package datasets

import (
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"
)

// A BlockModel generates matrices whose entries are Gaussian about a mean that
// depends on the row's cluster and the column's.
type BlockModel struct {
	Rows, Cols           int
	RowShares, ColShares []float64   // The chance of each cluster, up to a factor.
	Means                [][]float64 // By row cluster, then column cluster.
	SD                   float64     // Of the noise. Multiply or replace it for other levels.
}

// PaperBlocks returns a new copy of the paper's model "D1", "D2", "D3" or "D4",
// and whether name is one of them.
func PaperBlocks(name string) (BlockModel, bool) {
	model, ok := map[string]BlockModel{
		"D1": {
			Rows: 600, Cols: 300, SD: 0.1,
			RowShares: []float64{1, 1, 1}, ColShares: []float64{1, 1, 1},
			Means: [][]float64{{4, .5, 1.5}, {1.8, 4.5, 1.1}, {1.5, 1.5, 5.5}},
		},
		"D2": {
			Rows: 600, Cols: 300, SD: 0.15,
			RowShares: []float64{.2, .3, .5}, ColShares: []float64{.2, .3, .5},
			Means: [][]float64{{4, .5, 1.5}, {1.8, 4.5, 5.1}, {3.5, 1.5, 5.5}},
		},
		"D3": {
			Rows: 300, Cols: 200, SD: 0.2,
			RowShares: []float64{.5, .5}, ColShares: []float64{.5, .2, .1, .2},
			Means: [][]float64{{4, .5, 7.5, .5}, {.5, 3.5, 7.8, .5}},
		},
		"D4": {
			Rows: 300, Cols: 300, SD: 0.15,
			RowShares: []float64{.1, .2, .2, .3, .2}, ColShares: []float64{1, 1, 1, 1},
			Means: [][]float64{
				{1.5, 1.5, 1.5, 1.5}, {2.5, 1.5, 1.5, 1.5}, {2.6, 2.6, 1.5, 1.5}, {2.6, 2.6, 2.5, 1.5}, {2.5, 2.5, 2.6, 2.5},
			},
		},
	}[name]
	return model, ok
}

// Generate draws each row's and each column's cluster independently, then the
// entries. From equal streams, models that differ only in SD give the same
// clusters and proportional noise.
func (m BlockModel) Generate(rng *rand.Rand) (x *mat.Dense, rowLabels, colLabels []int) {
	rowLabels = drawClusters(rng, m.Rows, m.RowShares)
	colLabels = drawClusters(rng, m.Cols, m.ColShares)
	x = mat.NewDense(m.Rows, m.Cols, nil)
	for i, r := range rowLabels {
		row := x.RawRowView(i)
		for j, c := range colLabels {
			row[j] = m.Means[r][c] + m.SD*rng.NormFloat64()
		}
	}
	return x, rowLabels, colLabels
}

func drawClusters(rng *rand.Rand, n int, shares []float64) []int {
	cluster := distuv.NewCategorical(shares, rng)
	labels := make([]int, n)
	for i := range labels {
		labels[i] = int(cluster.Rand())
	}
	return labels
}
