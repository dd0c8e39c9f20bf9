package solver

import "coot/solver/ot"

// Status says why a solve stopped.
type Status int

const (
	Converged  Status = iota // The plans or the value stopped changing.
	RoundLimit               // Options.MaxRounds ran out.
	InnerLimit               // An entropic plan misses Options.InnerTol.
	Cancelled                // The context ended.
)

func (s Status) String() string {
	return [...]string{"converged", "round limit", "inner limit", "cancelled"}[s]
}

// Terms are the parts of the objective.
type Terms struct {
	Transport float64 // Σ L(X[i,k], Y[j,l])·P[i,j]·Q[k,l].
	Prior     float64 // ⟨Ms, P⟩ + ⟨Mf, Q⟩.
	Entropy   float64 // εs·KL(P|abᵀ) + εf·KL(Q|vwᵀ).
	Marginal  float64 // What an unbalanced problem's plans pay for leaving its weights.
}

// Sum is the whole objective.
func (t Terms) Sum() float64 { return t.Transport + t.Prior + t.Entropy + t.Marginal }

// Result is a pair of plans and what is known about them.
type Result struct {
	Samples, Features ot.Plan
	Value             float64 // The objective at these plans.
	Terms             Terms
	Status            Status
	Rounds            int
	Trace             []float64 // The value after each round.
	MarginalError     float64   // The largest L1 error among the four marginals.
	Eps               float64   // The entropic weight used in an unbalanced problem; otherwise zero.
	Kept              *Kept     // Nil unless the problem is unbalanced.

	// Solve sets the rest. Status, Rounds and Trace are those of the descent that won.

	LowerBound float64   // No pair of plans has a lower value. BCD spends no work on tightening it.
	Optimal    bool      // Value meets LowerBound, to rounding error.
	Starts     []Attempt // Where each start of the search ended, in the order tried.
	Agreed     int       // How many of Starts reached Value.
}

func (r Result) plan(axis Axis) ot.Plan { return Start{r.Samples, r.Features}.plan(axis) }

// Attempt is the outcome of one start of a search.
type Attempt struct {
	Name  string // Such as "product", "column quantiles" or "annealing".
	Value float64
}

// Gap is the most by which Value can exceed the optimum.
func (r Result) Gap() float64 { return r.Value - r.LowerBound }
