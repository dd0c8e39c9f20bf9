package gw

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"coot/internal/kernel"
	"coot/internal/stream"
	"coot/solver/ot"
)

// Matching sends point i of X to point To[i] of Y.
type Matching struct {
	To    []int
	Value float64 // The objective at ot.Permutation(To).
}

// MatchOptions says how hard Matchings searches. The zero value is ready to use.
type MatchOptions struct {
	Starts int // Random permutations to descend from; 0 means 200.
	Keep   int // Matchings to return; 0 means 5.
	Seed   uint64
}

// Matchings searches the permutations between two small sets of equal size, by
// swapping pairs from many starts at O(n³) a sweep. It returns the best distinct
// matchings that it saw, best first. The runners-up include near misses that are
// not local optima, so the gap between the first two says how clear the winner is.
//
// The problem may have a finite Prior, but no weights, Eps or Extra.
func Matchings(ctx context.Context, p Problem, opt MatchOptions) ([]Matching, error) {
	pair, err := p.checked()
	if err != nil {
		return nil, err
	}
	n := len(pair.RowWeightsX)
	switch m := len(pair.RowWeightsY); {
	case n != m:
		return nil, fmt.Errorf("%w: X has %d points and Y has %d; a matching needs equal sizes", ot.ErrInput, n, m)
	case p.WeightsX != nil || p.WeightsY != nil || p.Eps != 0 || p.Extra != nil || p.Prior != nil && math.IsInf(mat.Max(p.Prior), 1):
		return nil, fmt.Errorf("%w: a matching takes no weights, Eps, Extra or infinite Prior", ot.ErrInput)
	case opt.Starts < 0 || opt.Keep < 0:
		return nil, fmt.Errorf("%w: Starts is %d and Keep is %d; neither may be negative", ot.ErrInput, opt.Starts, opt.Keep)
	}
	s := swaps{x: kernel.View(pair.X.(*mat.Dense)), y: kernel.View(pair.Y.(*mat.Dense)), prior: p.Prior, keep: cmp.Or(opt.Keep, 5)}
	rng := stream.New(opt.Seed, "gw matchings")
	for range cmp.Or(opt.Starts, 200) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		to := rng.Perm(n)
		s.descend(to)
		s.offer(to)
	}
	for s.offerNeighbours() && ctx.Err() == nil {
	}
	return s.best, ctx.Err()
}

type swaps struct {
	x, y  block
	prior *mat.Dense
	keep  int
	best  []Matching
}

func (s *swaps) value(to []int) (sum float64) {
	n := float64(len(to))
	for i, j := range to {
		x, y := s.x.Row(i), s.y.Row(j)
		for k, l := range to {
			sum += (x[k] - y[l]) * (x[k] - y[l])
		}
		if s.prior != nil {
			sum += n * s.prior.At(i, j)
		}
	}
	return sum / (n * n)
}

// change returns what swapping the partners of i and k adds to the value.
func (s *swaps) change(to []int, i, k int) float64 {
	j, l, n := to[i], to[k], float64(len(to))
	xi, xk, yj, yl := s.x.Row(i), s.x.Row(k), s.y.Row(j), s.y.Row(l)
	sum := (xi[i]-xk[k])*(yj[j]-yl[l]) + (xi[k]-xk[i])*(yj[l]-yl[j])
	for u, v := range to {
		if u != i && u != k {
			xu, yv := s.x.Row(u), s.y.Row(v)
			sum += (xi[u]-xk[u])*(yj[v]-yl[v]) + (xu[i]-xu[k])*(yv[j]-yv[l])
		}
	}
	sum *= 2 / (n * n)
	if p := s.prior; p != nil {
		sum += (p.At(i, l) + p.At(k, j) - p.At(i, j) - p.At(k, l)) / n
	}
	return sum
}

// descend sweeps until the value stops falling, which rounding cannot prolong.
func (s *swaps) descend(to []int) {
	for last, value := math.Inf(1), s.value(to); value < last; last, value = value, s.value(to) {
		for i := range to {
			for k := range i {
				if s.change(to, i, k) < 0 {
					to[i], to[k] = to[k], to[i]
				}
			}
		}
	}
}

// offer keeps a copy of to if it is new and among the best.
func (s *swaps) offer(to []int) bool {
	value, place := s.value(to), 0
	for ; place < len(s.best) && s.best[place].Value <= value; place++ {
		if slices.Equal(s.best[place].To, to) {
			return false
		}
	}
	if place == s.keep {
		return false
	}
	s.best = slices.Insert(s.best[:min(len(s.best), s.keep-1)], place, Matching{slices.Clone(to), value})
	return true
}

// offerNeighbours tries every swap of every kept matching, and reports whether any was kept.
func (s *swaps) offerNeighbours() (changed bool) {
	for _, m := range slices.Clone(s.best) {
		to := slices.Clone(m.To)
		for i := range to {
			for k := range i {
				if len(s.best) == s.keep && m.Value+s.change(to, i, k) > s.best[s.keep-1].Value {
					continue
				}
				to[i], to[k] = to[k], to[i]
				changed = s.offer(to) || changed
				to[i], to[k] = to[k], to[i]
			}
		}
	}
	return changed
}
