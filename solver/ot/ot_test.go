package ot

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize/convex/lp"
)

type sampler func(*rand.Rand) float64

var entryKinds = map[string]sampler{
	"gaussian": (*rand.Rand).NormFloat64,
	"ties":     func(r *rand.Rand) float64 { return float64(r.IntN(2)) },
	"heavy":    func(r *rand.Rand) float64 { return math.Exp(3 * r.NormFloat64()) },
	"constant": func(*rand.Rand) float64 { return 1 },
}

func randomMatrix(rng *rand.Rand, n, m int, draw sampler) *mat.Dense {
	x := mat.NewDense(n, m, nil)
	x.Apply(func(int, int, float64) float64 { return draw(rng) }, x)
	return x
}

func randomWeights(rng *rand.Rand, n int, uneven bool) []float64 {
	w := Uniform(n)
	for i := 1; i < n && uneven; i++ {
		w[i] *= float64(rng.IntN(5)) * (1 + rng.Float64()*float64(n%2))
	}
	w, _ = Weights("", w, n)
	return w
}

func checkFeasible(t *testing.T, res Result, a, b []float64, c *mat.Dense, tol float64) {
	t.Helper()
	plan := res.Plan.Dense()
	if mat.Min(plan) < 0 || !res.Converged {
		t.Fatalf("least mass %v, converged %v", mat.Min(plan), res.Converged)
	}
	var off, cost, size float64
	for i := range a {
		off += math.Abs(mat.Sum(plan.RowView(i)) - a[i])
		for j := range b {
			if mass := plan.At(i, j); mass > 0 {
				cost, size = cost+mass*c.At(i, j), size+mass*math.Abs(c.At(i, j))
			}
		}
	}
	for j := range b {
		off += math.Abs(mat.Sum(plan.ColView(j)) - b[j])
	}
	if !(off <= tol) || !(math.Abs(cost-res.Cost) <= 1e-9*size+1e-12) {
		t.Fatalf("marginals are off by %v; cost %v reported as %v", off, cost, res.Cost)
	}
}

// checkOptimal looks for duals that certify the plan, by Bellman-Ford on its
// residual graph. They exist exactly when no cycle lowers the cost.
func checkOptimal(t *testing.T, p Plan, a, b []float64, c *mat.Dense) {
	t.Helper()
	entries := p.Entries()
	var tol float64
	for _, e := range entries {
		tol = max(tol, 1e-11*math.Abs(c.At(e.Row, e.Col)), 1e-13)
	}
	rows, cols := make([]float64, len(a)), make([]float64, len(b))
	for range len(a) + len(b) + 1 {
		changed := false
		for i := range a {
			for j, x := range c.RawRowView(i) {
				if d := rows[i] + x; d < cols[j]-tol && a[i] > 0 {
					cols[j], changed = d, true
				}
			}
		}
		for _, e := range entries {
			if d := cols[e.Col] - c.At(e.Row, e.Col); d < rows[e.Row]-tol {
				rows[e.Row], changed = d, true
			}
		}
		if !changed {
			return
		}
	}
	t.Fatal("a cycle lowers the cost")
}

func linearProgram(t *testing.T, a, b []float64, c *mat.Dense) float64 {
	n, m := len(a), len(b)
	constraints := mat.NewDense(n+m-1, n*m, nil)
	for k := range n * m {
		constraints.Set(k/m, k, 1)
		if k%m < m-1 {
			constraints.Set(n+k%m, k, 1)
		}
	}
	value, _, err := lp.Simplex(c.RawMatrix().Data, constraints, slices.Concat(a, b[:m-1]), 1e-12, nil)
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func TestExactMatchesLinearProgram(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for trial := range 100 {
		n, m := 2+rng.IntN(5), 2+rng.IntN(5)
		positive := func(n int) []float64 {
			w, _ := Weights("", randomMatrix(rng, 1, n, (*rand.Rand).ExpFloat64).RawRowView(0), n)
			return w
		}
		a, b, c := positive(n), positive(m), randomMatrix(rng, n, m, entryKinds["gaussian"])
		res, err := Solve(t.Context(), a, b, Cost{Offset: c}, 0)
		if err != nil {
			t.Fatal(err)
		}
		checkFeasible(t, res, a, b, c, 1e-14)
		if want := linearProgram(t, a, b, c); math.Abs(res.Cost-want) > 1e-10 {
			t.Fatalf("trial %d: cost %v, linear program %v", trial, res.Cost, want)
		}
	}
}

// drift calls check on a run of related costs, as a descent would pose them.
func drift(t *testing.T, shapes [][3]int, check func(t *testing.T, s *Solver, a, b []float64, c Cost)) {
	for kind, draw := range entryKinds {
		for k, shape := range shapes {
			for _, uneven := range []bool{false, true} {
				t.Run(fmt.Sprint(kind, shape, uneven), func(t *testing.T) {
					rng := rand.New(rand.NewPCG(2, uint64(k)))
					n, m, rank := shape[0], shape[1], shape[2]
					a, b := randomWeights(rng, n, uneven), randomWeights(rng, m, uneven)
					s, err := NewSolver(a, b)
					if err != nil {
						t.Fatal(err)
					}
					u, v := randomMatrix(rng, n, rank, draw), randomMatrix(rng, rank, m, draw)
					check(t, s, a, b, Cost{U: u, V: v.T()})
					u.SetRow(0, randomMatrix(rng, 1, rank, draw).RawRowView(0))
					check(t, s, a, b, Cost{U: u, V: v.T()})
					check(t, s, a, b, Cost{U: u, V: v.T(), Offset: randomMatrix(rng, n, m, draw)})
					check(t, s, a, b, Cost{Offset: randomMatrix(rng, n, m, draw)})
				})
			}
		}
	}
}

func checkExact(t *testing.T, s *Solver, a, b []float64, c Cost) {
	res, err := s.Solve(t.Context(), c, 0)
	if err != nil {
		t.Fatal(err)
	}
	dense := c.Dense(t.Context())
	checkFeasible(t, res, a, b, dense, 1e-13)
	checkOptimal(t, res.Plan, a, b, dense)
	if again, _ := s.Solve(t.Context(), c, 0); again.Plan.Distance(res.Plan) != 0 {
		t.Fatal("the same cost gave another plan")
	}
}

func TestExactHasDualCertificate(t *testing.T) {
	drift(t, [][3]int{{1, 1, 2}, {1, 9, 2}, {7, 7, 3}, {30, 45, 1}, {5, 500, 3}, {90, 30, 4}, {200, 200, 2}, {260, 260, 3}, {141, 282, 20}, {257, 190, 6}}, checkExact)
}

func TestExactFromFactorsAlone(t *testing.T) {
	defer func(limit int) { mostStored = limit }(mostStored)
	for _, tc := range []struct {
		kind               string
		n, m, rank, stored int
	}{{"gaussian", 520, 520, 12, 0}, {"gaussian", 600, 530, 30, mostStored}, {"heavy", 530, 560, 5, 0},
		{"ties", 530, 600, 4, mostStored}, {"ties", 520, 520, 14, 0}, {"constant", 520, 520, 3, mostStored}} {
		mostStored = tc.stored
		rng := rand.New(rand.NewPCG(6, 6))
		a, b := Uniform(tc.n), Uniform(tc.m)
		s, _ := NewSolver(a, b)
		c := Cost{U: randomMatrix(rng, tc.n, tc.rank, entryKinds[tc.kind]), V: randomMatrix(rng, tc.m, tc.rank, entryKinds[tc.kind])}
		checkExact(t, s, a, b, c)
		c.Offset = randomMatrix(rng, tc.n, tc.m, entryKinds["ties"])
		checkExact(t, s, a, b, c)
	}
}

// checkGibbsForm tests the optimality condition of entropic transport: ε·ln P + C
// is a sum of a row term and a column term.
func checkGibbsForm(t *testing.T, p Plan, c *mat.Dense, eps float64) {
	t.Helper()
	n, m := p.Dims()
	rng := rand.New(rand.NewPCG(3, 3))
	for range 300 {
		i, k, j, l := rng.IntN(n), rng.IntN(n), rng.IntN(m), rng.IntN(m)
		if min(p.At(i, j), p.At(k, l)) < 1e-12 {
			continue
		}
		want := p.At(i, j) * p.At(k, l) * math.Exp((c.At(i, j)+c.At(k, l)-c.At(i, l)-c.At(k, j))/eps)
		if got := p.At(i, l) * p.At(k, j); !(math.Abs(got-want) <= 1e-4*want+1e-15) {
			t.Fatalf("rows %d, %d and columns %d, %d: cross product %v, want %v", i, k, j, l, got, want)
		}
	}
}

func TestEntropicAtAnyEpsilon(t *testing.T) {
	for _, eps := range []float64{30, 0.3, 1e-2, 1e-5} {
		drift(t, [][3]int{{1, 4, 2}, {6, 6, 3}, {60, 5, 2}, {41, 70, 3}}, func(t *testing.T, s *Solver, a, b []float64, c Cost) {
			res, err := s.Solve(t.Context(), c, eps)
			if err != nil {
				t.Fatal(err)
			}
			dense := c.Dense(t.Context())
			checkFeasible(t, res, a, b, dense, 1.1*DefaultTol)
			scale := mat.Norm(dense, math.Inf(1))
			if eps > 1e-10*scale {
				checkGibbsForm(t, res.Plan, dense, eps)
			}
			var kl float64
			for e := range res.Plan.All() {
				kl += e.Mass * math.Log(e.Mass/(a[e.Row]*b[e.Col]))
			}
			if math.Abs(kl-res.KL) > 1e-7 {
				t.Fatalf("ε = %v: divergence %v reported as %v", eps, kl, res.KL)
			}
			best, _ := Solve(t.Context(), a, b, c, 0)
			if got, bound := res.Cost+eps*kl, best.Cost+eps*best.Plan.KL(a, b); got > bound+1e-8*scale {
				t.Fatalf("ε = %v: value %v, but the exact plan reaches %v", eps, got, bound)
			}
		})
	}
}

func TestHugeAndForbiddenEntriesCostNoPrecision(t *testing.T) {
	for _, n := range []int{12, 120} {
		for _, huge := range []float64{1e18, math.Inf(1)} {
			for _, eps := range []float64{0, 1e-3} {
				rng := rand.New(rand.NewPCG(4, 4))
				// Three blocks that may not mix, each of which is a problem of its own.
				size, c := n/3, randomMatrix(rng, n, n, func(*rand.Rand) float64 { return huge })
				var want float64
				for lo := 0; lo < n; lo += size {
					part := randomMatrix(rng, size, size, entryKinds["gaussian"])
					c.Slice(lo, lo+size, lo, lo+size).(*mat.Dense).Copy(part)
					res, _ := Solve(t.Context(), Uniform(size), Uniform(size), Cost{Offset: part}, eps)
					want += res.Cost / 3
				}
				res, err := Solve(t.Context(), Uniform(n), Uniform(n), Cost{Offset: c}, eps)
				if err != nil || math.Abs(res.Cost-want) > 1e-7 {
					t.Errorf("n = %d, entry %v, ε = %v: cost %v, want %v (%v)", n, huge, eps, res.Cost, want, err)
				}
			}
		}
	}
}

func TestUnavoidableHugeEntryIsPaid(t *testing.T) {
	c := mat.NewDense(3, 3, []float64{0, 1e9, 1e18, 0, 2e9, 1e18, 1, 0, 0})
	res, err := Solve(t.Context(), Uniform(3), Uniform(3), Cost{Offset: c}, 0)
	if err != nil || math.Abs(3*res.Cost-1e9) > 1e-3 {
		t.Errorf("cost %v, error %v", res.Cost, err)
	}
}

func TestInfeasibleNamesTheRows(t *testing.T) {
	inf := math.Inf(1)
	for _, tc := range []struct {
		cost       []float64
		rows, cols []int
	}{
		{[]float64{1, 2, 3, inf, inf, inf, 1, 1, 1}, []int{1}, nil},
		{[]float64{inf, 2, inf, 1, 1, 1, inf, 5, inf}, []int{0, 2}, []int{1}},
		{[]float64{1, 1, 1, 1, inf, inf, 0, inf}, []int{1}, []int{2}},
	} {
		n := 3 - len(tc.cost)%3/2
		m := len(tc.cost) / n
		for _, eps := range []float64{0, 1} {
			_, err := Solve(t.Context(), Uniform(n), Uniform(m), Cost{Offset: mat.NewDense(n, m, tc.cost)}, eps)
			var blocked *InfeasibleError
			if !errors.As(err, &blocked) || !slices.Equal(blocked.Rows, tc.rows) || !slices.Equal(blocked.Cols, tc.cols) {
				t.Errorf("%v gave %v", tc.cost, err)
			}
		}
	}
}

func TestWeightsThatRoundDifferentlyStayFeasible(t *testing.T) {
	inf := math.Inf(1)
	c := mat.NewDense(3, 2, []float64{0, inf, 0, inf, inf, 0})
	res, err := Solve(t.Context(), []float64{0.1, 0.2, 0.7}, []float64{0.3, 0.7}, Cost{Offset: c}, 0)
	if err != nil || len(res.Plan.Entries()) != 3 {
		t.Errorf("plan %v, error %v", res.Plan.Entries(), err)
	}
}

func TestBadInput(t *testing.T) {
	two, ok := Uniform(2), Cost{Offset: mat.NewDense(2, 2, nil)}
	for name, tc := range map[string]struct {
		a    []float64
		cost Cost
		eps  float64
	}{
		"negative weight":  {[]float64{2, -1}, ok, 0},
		"zero weights":     {[]float64{0, 0}, ok, 0},
		"no weights":       {nil, ok, 0},
		"shape":            {Uniform(3), ok, 0},
		"no cost":          {two, Cost{}, 0},
		"negative epsilon": {two, ok, -1},
		"NaN":              {two, Cost{Offset: mat.NewDense(2, 2, []float64{0, math.NaN(), 1, 1})}, 0},
		"-Inf":             {two, Cost{Offset: mat.NewDense(2, 2, []float64{0, math.Inf(-1), 1, 1})}, 1},
		"NaN factor":       {two, Cost{U: mat.NewDense(2, 1, []float64{0, math.NaN()}), V: mat.NewDense(2, 1, nil)}, 0},
	} {
		if _, err := Solve(t.Context(), tc.a, two, tc.cost, tc.eps); !errors.Is(err, ErrInput) {
			t.Errorf("%s gave %v", name, err)
		}
	}
	const n = 3_000_000
	column := mat.NewDense(n, 1, nil)
	if _, err := Solve(t.Context(), Uniform(n), Uniform(n), Cost{U: column, V: column}, 1); !errors.Is(err, ErrTooLarge) {
		t.Errorf("a dense plan of 72 TB gave %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Solve(ctx, two, two, ok, 0); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelling gave %v", err)
	}
}

func TestPlanFormsAgree(t *testing.T) {
	a, b := []float64{0.25, 0.75}, []float64{0.5, 0, 0.5}
	want := mat.NewDense(2, 3, []float64{0.125, 0, 0.125, 0.375, 0, 0.375})
	m := randomMatrix(rand.New(rand.NewPCG(5, 5)), 3, 4, entryKinds["gaussian"])
	var product mat.Dense
	product.Mul(want, m)
	reverse := NewDense(mat.DenseCopyOf(want.T()))
	for _, p := range []Plan{Product(a, b), Product(b, a).Transpose(), NewDense(want), reverse.Transpose(),
		NewSparse(2, 3, NewDense(want).Entries()), NewSparse(3, 2, reverse.Entries()).Transpose()} {
		if !mat.Equal(p, want) || !mat.Equal(p.Clone().Dense(), want) || !mat.EqualApprox(p.Mul(t.Context(), m), &product, 1e-15) {
			t.Errorf("%+v is not %v", p, want)
		}
		if p.MarginalError(a, b) != 0 || p.KL(a, b) != 0 || !slices.Equal(p.Best(), []int{0, 0}) {
			t.Errorf("%+v: marginal error %v, divergence %v, best %v", p, p.MarginalError(a, b), p.KL(a, b), p.Best())
		}
		if got := p.Distance(NewSparse(2, 3, []Entry{{0, 0, 0.5}, {1, 1, 0.5}})); got != 1.75 {
			t.Errorf("%+v: distance %v", p, got)
		}
	}
}

func TestDeviationIgnoresRowAndColumnTerms(t *testing.T) {
	u, v := mat.NewDense(3, 1, []float64{1, 3, 99}), mat.NewDense(2, 1, []float64{0, 6})
	c := Cost{U: u, V: v, Offset: mat.NewDense(3, 2, []float64{5, 7, 105, 107, 0, 0})}
	if got := c.Deviation(t.Context(), []float64{0.5, 0.5, 0}, Uniform(2)); math.Abs(got-3) > 1e-12 {
		t.Errorf("got %v, want the product of the factors' deviations, 3", got)
	}
}

func TestRevisitedCostsStayOptimal(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 7))
	a, b := Uniform(400), Uniform(7)
	s, _ := NewSolver(a, b)
	u := randomMatrix(rng, 400, 3, entryKinds["gaussian"])
	views := []*mat.Dense{randomMatrix(rng, 7, 3, entryKinds["gaussian"]), randomMatrix(rng, 7, 3, entryKinds["gaussian"])}
	var carrier Carrier
	carried := mat.NewDense(7, 3, nil)
	for step := range 40 {
		v := views[step/3%2]
		v.Set(step%7, 0, v.At(step%7, 0)+0.1*rng.NormFloat64())
		res, err := s.Solve(t.Context(), Cost{U: u, V: v}, 0)
		if err != nil {
			t.Fatal(err)
		}
		checkOptimal(t, res.Plan, a, b, Cost{U: u, V: v}.Dense(t.Context()))
		var want mat.Dense
		want.Mul(res.Plan.Dense().T(), u)
		if carrier.MulInto(t.Context(), carried, res.Plan.Transpose(), u); !mat.EqualApprox(carried, &want, 1e-14) {
			t.Fatalf("step %d: the carried product drifted", step)
		}
	}
}
