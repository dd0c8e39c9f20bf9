// Package theory tests the paper's propositions on small random instances. The
// reference answers come from enumeration, which shares no code with the solvers.
package theory

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"coot/experiments"
	"coot/internal/record"
)

type claim struct {
	statement string
	check     func(*trial)
	most      int      // Caps the instances of a claim that is slow or has few.
	data      []string // The tables that it reads.
}

var claims = map[string]claim{
	"permuted-copies": {statement: "A copy with rows and columns shuffled costs zero", check: permutedCopies},
	"zero-only-then":  {statement: "Among 0/1 matrices of one shape, only such copies cost zero", check: zeroOnlyForCopies},
	"symmetry":        {statement: "COOT(X, Y) = COOT(Y, X)", check: symmetry},
	"triangle-abs":    {statement: "The triangle inequality holds under the absolute loss", check: triangleAbsolute},
	"triangle-root":   {statement: "The triangle inequality holds for the p-th root under the p-th power loss", check: triangleRoot},
	"unequal-sizes":   {statement: "Repeating rows and columns changes the size and costs zero", check: unequalSizes},

	"concavity":      {statement: "GW is concave on squared Euclidean distances", check: concavity},
	"lower-bound":    {statement: "COOT ≤ GW on symmetric matrices", check: lowerBound},
	"equality":       {statement: "COOT = GW on squared Euclidean distances", check: equality},
	"shared-plans":   {statement: "COOT and GW share optimal plans on squared Euclidean distances", check: sharedPlans},
	"gap-two-points": {statement: "COOT < GW on a family of 2×2 matrices, where GW has a closed form", check: gapAtTwoPoints},
	"dc-frank-wolfe": {statement: "DC and Frank-Wolfe take the same steps, each of length 1", check: sameIterates},
	"rotation":       {statement: "A rotated copy costs more than zero under COOT, and zero under GW", check: rotation},
	"mirror":         {statement: "A copy with one sign changed costs more than zero under COOT, and zero under GW", check: mirror},
	"invot":          {statement: "InvOT, GW and COOT share optimal plans on inner products", check: invariantTransport},

	"descent":      {statement: "Descent never rises, and ends where neither plan can improve", check: descent},
	"exact-search": {statement: "The exact search returns the optimum and says so", check: exactSearch},
	"elections":    {statement: "The Spearman isomorphism distance is voters × candidates × COOT", check: randomElections},

	"triangle-squared": {statement: "The triangle inequality holds under the squared loss, without the root", check: triangleSquared},
	"gap-five-points":  {statement: "COOT is below the best GW found on symmetric 5×5 matrices", check: gapAtFivePoints, most: 100},
	"random-start":     {statement: "Descent from a random start reaches the optimum at 5×4", check: randomStart},
	"product-start":    {statement: "Descent from product plans reaches the optimum at 5×4", check: productStart},
	"auto-search":      {statement: "The default search reaches the optimum at 5×4", check: autoSearch},
	"gw-restarts":      {statement: "GW's restarts reach the optimum on 6 points", check: gromovRestarts, most: 100},

	"real-parts":    {statement: "On 5 voters and 4 candidates from two real elections, the distance is 20 × COOT", check: realParts, data: realElections},
	"real-shuffles": {statement: "The default search finds distance zero to a relabelled copy", check: realShuffles, data: realElections, most: 6},
	"real-pairs":    {statement: "Between whole elections, 630 × the value found is the distance under its matchings", check: realPairs, data: realElections, most: 3},
}

type settings struct {
	Claim     string `toml:"claim" help:"the statement to test"`
	Instances int    `toml:"instances" min:"1" help:"random instances for each claim; slow claims take fewer"`
}

func (s settings) Validate() error {
	if _, ok := claims[s.Claim]; !ok {
		return record.Unknown("claim", s.Claim, slices.Sorted(maps.Keys(claims)))
	}
	return nil
}

// enumeration is the only method, and has no settings.
type enumeration struct{}

// Kind describes the experiment to the pipeline.
var Kind = experiments.Define(experiments.Spec[settings, enumeration]{
	Name:     "theory",
	Summary:  "Test the paper's propositions on small instances, against enumeration",
	Defaults: settings{Claim: "permuted-copies", Instances: 200},
	Methods:  map[string]enumeration{"enumeration": {}},
	Keys:     []string{"claim"},
	Metrics: []record.Metric{
		{Name: "statement", Label: "Statement", Text: true},
		{Name: "tested", Label: "Instances"},
		{Name: "held", Label: "Held"},
		{Name: "share", Label: "Share that held", Unit: "%", Headline: true},
		{Name: "deviation", Label: "Worst deviation"},
	},
	Artifacts: []string{"distances"},
	Case:      func(s settings) string { return s.Claim },
	Data:      func(s settings, _ enumeration) []string { return claims[s.Claim].data },
	Cost:      func(s settings, _ enumeration) float64 { return float64(s.Instances) / 400 },
	Run: func(ctx context.Context, cell experiments.Cell, s settings, _ enumeration) (experiments.Outcome, error) {
		return claims[s.Claim].run(ctx, cell, s.Instances)
	},
})

func (c claim) run(ctx context.Context, cell experiments.Cell, instances int) (experiments.Outcome, error) {
	out := experiments.Outcome{Texts: map[string]string{"statement": c.statement}}
	t := &trial{ctx: ctx, rng: cell.Rand("instances")}
	for _, name := range c.data {
		table, err := cell.Load(ctx, name)
		if err != nil {
			return out, err
		}
		t.elections = append(t.elections, table.X)
	}
	instances = min(instances, cmp.Or(c.most, instances))
	held := 0
	for t.index = range instances {
		t.violated = false
		if c.check(t); cmp.Or(t.err, ctx.Err()) != nil {
			return out, fmt.Errorf("instance %d: %w", t.index+1, cmp.Or(t.err, ctx.Err()))
		}
		if !t.violated {
			held++
		}
	}
	out.Metrics = map[string]float64{"tested": float64(instances), "held": float64(held),
		"share": 100 * float64(held) / float64(instances), "deviation": t.worst}
	if t.distances != nil {
		out.Artifacts = []record.Artifact{{Name: "distances", Title: "Spearman distances", Text: &record.TextTable{Header: distanceHeader, Rows: t.distances}}}
	}
	return out, nil
}
