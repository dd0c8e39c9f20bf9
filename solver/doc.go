// Package solver computes CO-Optimal Transport (Redko, Vayer, Flamary and
// Courty, NeurIPS 2020), which matches the rows and the columns of two matrices
// at once.
//
// For X (n×d) and Y (m×e) it looks for a sample plan P (n×m) and a feature plan
// Q (d×e), with given marginals a, b and v, w, that minimise
//
//	Σ L(X[i,k], Y[j,l])·P[i,j]·Q[k,l] + ⟨Ms, P⟩ + ⟨Mf, Q⟩ + εs·KL(P|abᵀ) + εf·KL(Q|vwᵀ)
//
// The first sum is the transport cost. It has no factor ½ and no root.
//
// The problem is not convex, but fixing either plan leaves linear transport in
// the other. Block descent alternates those two steps and never raises the value.
// Under the squared and KL losses a round takes O(nm·min(d,e) + de·min(n,m)) to
// form the costs, and exact plans need memory only in proportion to the input.
//
// Inputs are never modified, and results share no memory with the solver.
// Errors count rows and columns from one.
package solver
