// Package qap improves a permutation between two square matrices, the quadratic
// assignment problem, by swapping pairs.
package qap

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"coot/internal/kernel"
)

// Problem asks for the permutation t that minimises the mean of
// (X[i,k] − Y[t(i),t(k)])² plus the mean of Prior[i,t(i)].
type Problem struct {
	X, Y  kernel.Block[float64]
	Prior *mat.Dense // Optional, and finite.
}

// Value is the objective at to.
func (p Problem) Value(to []int) (sum float64) {
	n := float64(len(to))
	for i, j := range to {
		x, y := p.X.Row(i), p.Y.Row(j)
		for k, l := range to {
			sum += (x[k] - y[l]) * (x[k] - y[l])
		}
		if p.Prior != nil {
			sum += n * p.Prior.At(i, j)
		}
	}
	return sum / (n * n)
}

// Change is what swapping the partners of i and k adds to the value.
func (p Problem) Change(to []int, i, k int) float64 {
	j, l, n := to[i], to[k], float64(len(to))
	xi, xk, yj, yl := p.X.Row(i), p.X.Row(k), p.Y.Row(j), p.Y.Row(l)
	sum := (xi[i]-xk[k])*(yj[j]-yl[l]) + (xi[k]-xk[i])*(yj[l]-yl[j])
	for u, v := range to {
		if u != i && u != k {
			xu, yv := p.X.Data[u*p.X.Stride:], p.Y.Data[v*p.Y.Stride:]
			sum += (xi[u]-xk[u])*(yj[v]-yl[v]) + (xu[i]-xu[k])*(yv[j]-yv[l])
		}
	}
	sum *= 2 / (n * n)
	if prior := p.Prior; prior != nil {
		sum += (prior.At(i, l) + prior.At(k, j) - prior.At(i, j) - prior.At(k, l)) / n
	}
	return sum
}

// Descend sweeps over all swaps, at O(n³) a sweep, until the value stops
// falling, which rounding cannot prolong. It changes to in place.
func (p Problem) Descend(to []int) (value float64, sweeps int) {
	last := math.Inf(1)
	for value = p.Value(to); value < last; last, value = value, p.Value(to) {
		sweeps++
		for i := range to {
			for k := range i {
				if p.Change(to, i, k) < 0 {
					to[i], to[k] = to[k], to[i]
				}
			}
		}
	}
	return value, sweeps
}
