package solver

import (
	"cmp"
	"fmt"
	"slices"

	"coot/solver/ot"
)

// Search chooses how Solve looks for the optimum.
type Search int

const (
	// Auto runs BCD, then tries informed starts, annealing and local search
	// within a budget of work, and returns the best pair that it met.
	Auto Search = iota
	// BCD is the paper's algorithm: one block descent from Options.Start.
	BCD
	// Exact runs Auto, then branch and bound until the optimum is proven or its
	// budget is spent. See Problem.CheckExact for where it applies.
	Exact
)

var searchNames = []string{Auto: "auto", BCD: "bcd", Exact: "exact"}

// ParseSearch reads "auto", "bcd" or "exact".
func ParseSearch(name string) (Search, error) {
	if i := slices.Index(searchNames, name); i >= 0 {
		return Search(i), nil
	}
	return 0, fmt.Errorf("%w: unknown search %q; use auto, bcd or exact", ErrInput, name)
}

// String returns the name that ParseSearch reads.
func (s Search) String() string { return searchNames[s] }

// UntilStable, as Options.Tol, runs a descent until the plans stop changing.
const UntilStable = -1

// Start is where a descent begins. Given Features, or nothing, it solves for
// the samples first; given only Samples, for the features first. A plan must
// have the problem's marginals, and the zero Plan means the product plan.
type Start struct{ Samples, Features ot.Plan }

func (s Start) plan(axis Axis) ot.Plan { return [...]ot.Plan{s.Samples, s.Features}[axis] }

// Options says how to solve a Problem. The zero value is ready to use.
type Options struct {
	Search    Search
	Start     Start
	MaxRounds int     // Rounds per descent; 0 means 100.
	Tol       float64 // Stop when a round gains less than this share of the value; 0 means 1e-9. See UntilStable.
	AbsTol    float64 // Also stop when a round changes the transport cost by less than this.
	InnerTol  float64 // L1 marginal error allowed in an entropic plan; 0 means 1e-9.
	Effort    float64 // Scales the work that a search may spend beyond its first descent; 0 means 1.
	Seed      uint64  // Seeds every random choice.
	Threads   int     // 0 means all of them. Results never depend on it.

	// Progress, if set, is called after each round with the value reached. A
	// search numbers its rounds across descents, and passes the best value so far.
	Progress func(round int, value float64)
}

func (o Options) withDefaults() (Options, error) {
	o.MaxRounds, o.Tol, o.InnerTol = cmp.Or(o.MaxRounds, 100), cmp.Or(o.Tol, 1e-9), cmp.Or(o.InnerTol, ot.DefaultTol)
	o.Effort = cmp.Or(o.Effort, 1)
	if o.MaxRounds < 0 || o.Threads < 0 {
		return o, fmt.Errorf("%w: MaxRounds is %d and Threads is %d; neither may be negative", ErrInput, o.MaxRounds, o.Threads)
	}
	if o.Search < 0 || int(o.Search) >= len(searchNames) {
		return o, fmt.Errorf("%w: Search is %d, which names no search", ErrInput, o.Search)
	}
	if o.Tol != UntilStable {
		if err := checkNotNegative("Tol", o.Tol); err != nil {
			return o, err
		}
	}
	return o, cmp.Or(checkNotNegative("Effort", o.Effort), checkNotNegative("AbsTol", o.AbsTol), checkNotNegative("InnerTol", o.InnerTol))
}
