// Package ot solves linear optimal transport: the plan P with marginals a and b
// that minimises ⟨C, P⟩ + ε·KL(P | abᵀ).
//
// With ε = 0 the plan is sparse and exactly optimal: a network simplex runs on
// a shortlist of pairs until no pair outside it can improve the plan. With
// ε > 0 the plan is dense and comes from Sinkhorn and Newton steps, which stay
// accurate however small ε is.
package ot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"coot/internal/kernel"
)

// ErrInput is wrapped by every error about weights, costs or settings.
var ErrInput = errors.New("invalid input")

// DefaultTol is the marginal error at which an entropic solve stops by default.
const DefaultTol = 1e-9

// Result is a solved transport problem.
type Result struct {
	Plan      Plan
	Cost      float64 // ⟨C, P⟩.
	KL        float64 // KL(P | abᵀ); left zero when ε = 0.
	Converged bool    // False if an entropic solve gave up short of its tolerance.
}

// Solve solves one problem. To solve many with the same weights, use a Solver.
func Solve(ctx context.Context, a, b []float64, c Cost, eps float64) (Result, error) {
	s, err := NewSolver(a, b)
	if err != nil {
		return Result{}, err
	}
	defer s.Close()
	res, err := s.Solve(ctx, c, eps)
	res.Plan = s.Keep(res.Plan)
	return res, err
}

// Solver solves a run of problems with the same weights, starting each from the
// answer to the last and reusing its memory. It serves one goroutine at a time.
type Solver struct {
	// Tol is the L1 marginal error at which entropic solves stop; 0 means DefaultTol.
	Tol float64

	*workspace // Nil once closed.
}

// workspace is a Solver's memory, which outlives it; see Close.
type workspace struct {
	layout  layout
	cost    cost
	duals   []float64 // One per column of the cost, shared by both methods.
	exact   exact
	scaling sinkhorn
	allowed []bool // The last pattern of allowed pairs found feasible.
}

// NewSolver returns a Solver for row weights a and column weights b, each of
// which it normalises to sum to one. Zero weights are allowed.
func NewSolver(a, b []float64) (*Solver, error) {
	if err := checkBytes(bytesPerNode*float64(len(a)+len(b)), "%d rows against %d", len(a), len(b)); err != nil {
		return nil, fmt.Errorf("%w; use a sample of them", err)
	}
	a, err := Weights("the row weights", a, len(a))
	if err != nil {
		return nil, err
	}
	if b, err = Weights("the column weights", b, len(b)); err != nil {
		return nil, err
	}
	s := &Solver{workspace: spares.Get().(*workspace)}
	s.layout.arrange(a, b)
	s.duals = kernel.Resize(s.duals, len(s.layout.cols.weights))
	s.Reset()
	return s, nil
}

// spares holds the memory of closed Solvers. Allocation is a large part of a small solve.
var spares = sync.Pool{New: func() any { return new(workspace) }}

// Close lets a later Solver reuse the memory of s. It is optional, and ends the
// life of s and of every plan that s returned. Closing twice is harmless.
func (s *Solver) Close() {
	const small = 1 << 18
	if s.workspace != nil && s.layout.rows.total*s.layout.cols.total <= small {
		s.allowed, s.exact.masses.total, s.exact.auction.first = nil, 0, nil
		spares.Put(s.workspace)
	}
	s.workspace = nil
}

// Uniform returns n equal weights that sum to one.
func Uniform(n int) []float64 { return slices.Repeat([]float64{1 / float64(n)}, n) }

// Weights checks that w holds n non-negative weights, not all zero, and returns
// a copy that sums to one. Nil means uniform. Errors call the weights by name.
func Weights(name string, w []float64, n int) ([]float64, error) {
	switch {
	case n == 0:
		return nil, fmt.Errorf("%w: %s are empty", ErrInput, name)
	case w == nil:
		return Uniform(n), nil
	case len(w) != n:
		return nil, fmt.Errorf("%w: %s have %d entries where %d are needed", ErrInput, name, len(w), n)
	}
	for i, x := range w {
		if !(x >= 0) || math.IsInf(x, 1) {
			return nil, fmt.Errorf("%w: entry %d of %s is %v; weights must be finite and not negative", ErrInput, i+1, name, x)
		}
	}
	largest := slices.Max(w)
	switch largest {
	case 0:
		return nil, fmt.Errorf("%w: %s are all zero", ErrInput, name)
	case slices.Min(w):
		return Uniform(n), nil
	}
	scaled := make([]float64, n)
	for i, x := range w {
		scaled[i] = x / largest
	}
	floats.Scale(1/floats.SumCompensated(scaled), scaled)
	return scaled, nil
}

// Reset forgets earlier answers, so that the next solve does not depend on them.
func (s *Solver) Reset() {
	clear(s.duals)
	s.scaling.trend.seen = 0
	s.exact.support, s.exact.past, s.exact.merged = s.exact.support[:0], history{}, merged{}
}

// Solve returns the optimal plan for c and eps. Among tied exact plans it
// prefers the one it returned last.
//
// The plan stays valid during the next call and no longer; see Keep.
// Forbidden pairs that leave no plan give an *InfeasibleError.
func (s *Solver) Solve(ctx context.Context, c Cost, eps float64) (Result, error) {
	if !(min(eps, s.Tol) >= 0) || math.IsInf(max(eps, s.Tol), 1) {
		return Result{}, fmt.Errorf("%w: epsilon is %v and Tol is %v; both must be finite and not negative", ErrInput, eps, s.Tol)
	}
	if err := cmp.Or(ctx.Err(), s.layout.load(ctx, c, &s.cost)); err != nil {
		return Result{}, err
	}
	if err := s.cost.survey(ctx); err != nil {
		return Result{}, err
	}
	if err := s.checkFeasible(ctx); err != nil {
		return Result{}, err
	}
	res, err := s.solveUncapped(ctx, eps)
	if err != nil {
		s.Reset()
		return Result{}, err
	}
	if s.cost.offset.Cols > 0 {
		res.Cost += kernel.Dot(s.cost.shift, s.layout.rows.weights)
	}
	if eps > 0 {
		s.scaling.plans.swap()
	} else {
		s.exact.plans.swap()
	}
	res.Plan = s.layout.restore(res.Plan)
	return res, nil
}

// solveUncapped raises the cap on the offset until the plan avoids every capped pair.
func (s *Solver) solveUncapped(ctx context.Context, eps float64) (Result, error) {
	s.cost.setCeiling(eps)
	for warm := eps > 0 && floats.Norm(s.duals, 1) > 0; ; warm = false {
		res, err := s.solveCapped(ctx, eps)
		switch {
		case err != nil || !s.usesCapped(res.Plan):
			return res, err
		case warm:
			// Nothing ties the duals of blocks that may not mix, so old ones can leave
			// mass on a capped pair that no plan needs.
			s.Reset()
		case s.cost.ceiling < highestCeiling:
			s.cost.raiseCeiling()
		default:
			return res, fmt.Errorf("%w: every plan needs a cost above %.0e", ErrInput, s.cost.ceiling)
		}
	}
}

// Keep is Clone without the copy where it can: if p is the dense plan that s
// returned last, s gives up its memory.
func (s *Solver) Keep(p Plan) Plan {
	last := &s.scaling.plans.last
	if p.dense == nil || len(last.Data) == 0 || &last.Data[0] != &p.dense.RawMatrix().Data[0] {
		return p.Clone()
	}
	*last = block{}
	return p
}

func (s *Solver) solveCapped(ctx context.Context, eps float64) (Result, error) {
	c, a, b := &s.cost, s.layout.rows.weights, s.layout.cols.weights
	if eps > 0 {
		if err := CheckMemory(c.n, c.m, EntropicCopies); err != nil {
			return Result{}, fmt.Errorf("an entropic plan: %w; use epsilon 0 or fewer rows", err)
		}
		c.materialise(ctx)
		return s.scaling.solve(ctx, c, a, b, s.duals, eps, cmp.Or(s.Tol, DefaultTol))
	}
	return s.exact.solve(ctx, c, a, b, s.duals)
}

func (s *Solver) usesCapped(p Plan) bool {
	if !s.cost.capped() {
		return false
	}
	for e := range p.All() {
		if s.cost.cappedAt(e.Row, e.Col) {
			return true
		}
	}
	return false
}

// dropStale clears duals left by a much larger cost, which would only bring
// rounding error.
func dropStale(duals []float64, magnitude float64) {
	if floats.Max(duals)-floats.Min(duals) > 4*magnitude {
		clear(duals)
	}
}

// pair holds the buffer behind the last plan returned and the one being filled.
type pair[T any] struct{ next, last T }

func (p *pair[T]) swap() { p.next, p.last = p.last, p.next }
