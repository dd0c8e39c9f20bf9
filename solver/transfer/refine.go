package transfer

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"coot/internal/thin"
)

// refine moves the rows about which the groups are in doubt: first by what the
// given labels alone say, then by what the other rows' guessed labels say. The
// first is a weaker judge, and counts only as far as the shares differ from the
// source's, for that is when one group may have taken a lump of another.
func (g *guesser) refine(ctx context.Context, belief *mat.Dense) *mat.Dense {
	if g.support == nil {
		return belief
	}
	sharesDiffer := math.Exp(-g.sharesOdds(thin.Labels(belief)))
	belief = updated(belief, g.support, sharesDiffer)
	return updated(belief, g.peers.Scores(ctx, thin.Labels(belief), len(g.classes)), 1)
}

// updated returns a belief after evidence of weight times the given log odds.
func updated(belief, logOdds *mat.Dense, weight float64) *mat.Dense {
	var product mat.Dense
	product.Apply(func(j, class int, chance float64) float64 { return chance * math.Exp(weight*logOdds.At(j, class)) }, belief)
	for j := range product.RawMatrix().Rows {
		floats.Scale(1/floats.Sum(product.RawRowView(j)), product.RawRowView(j))
	}
	return &product
}
