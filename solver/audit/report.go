package audit

import (
	"math/big"

	"coot/solver/ot"
)

// Report is what an audit found. Indices start at zero, and a nil field is one
// that could not be established. It is ready for encoding/json.
type Report struct {
	// Value is that of the audited plans, and Best the lowest that the audit met.
	Value float64 `json:"value"`
	Best  float64 `json:"best"`
	// Certified says that an exact search proved Best and the next three fields.
	Certified bool `json:"certified"`
	// OptimalPairs counts the pairs of permutations that reach the optimum.
	OptimalPairs *big.Int `json:"optimal_pairs"`
	// SecondBest is the value of the best other pair: the optimum itself under a
	// tie. Unless Certified, it is only that of the best rival found.
	SecondBest *float64 `json:"second_best"`
	// NoiseRadius is the root mean square of noise on one matrix below which the
	// best pair stays best.
	NoiseRadius *float64 `json:"noise_radius"`
	// Rival is the best pair met other than the audited one.
	Rival *Rival `json:"rival"`

	X Symmetry `json:"symmetry_x"`
	Y Symmetry `json:"symmetry_y"`

	Stability Stability `json:"stability"`
	Null      Null      `json:"null"`
	Scale     Scale     `json:"scale"`
}

// Rival is another pair of plans, with the share of each plan's mass that it moves.
type Rival struct {
	Samples       ot.Plan `json:"-"`
	Features      ot.Plan `json:"-"`
	Value         float64 `json:"value"`
	SamplesMoved  float64 `json:"samples_moved"`
	FeaturesMoved float64 `json:"features_moved"`
}

// Symmetry describes the relabellings of rows and columns that leave a matrix unchanged.
type Symmetry struct {
	Count    *big.Int `json:"count"`    // The identity included; nil if a float64 could not hold it.
	Complete bool     `json:"complete"` // If false, there may be more.

	// Groups of equal rows or columns, which can be exchanged on their own.
	EqualRows [][]int `json:"equal_rows"`
	EqualCols [][]int `json:"equal_columns"`
	// Groups of unequal rows, and of columns, that can be exchanged only together.
	JointRows [][]int `json:"joint_rows"`
	JointCols [][]int `json:"joint_columns"`
}

// Stability is how the matches fared when the problem was solved again under noise.
type Stability struct {
	Noise    float64 `json:"noise"` // Its root mean square on each matrix, in the units of the entries.
	Trials   int     `json:"trials"`
	Samples  []Match `json:"samples"`
	Features []Match `json:"features"`
}

// Match is a row or column of X and the one of Y that receives most of its mass.
type Match struct {
	X        int     `json:"x_index"`
	Y        int     `json:"y_index"`
	Survival float64 `json:"survival"` // The share of trials that kept it.
	// RunnerUp is the partner that most often took Y's place, else the next
	// cheapest one; -1 if there is no other.
	RunnerUp      int     `json:"runner_up"`
	RunnerUpShare float64 `json:"runner_up_share"`
}

// Null holds the values that the same search reaches once each column's entries are
// permuted independently, which keeps the columns' distributions and nothing else.
type Null struct {
	Values []float64 `json:"values"`
	Shared bool      `json:"shared_structure"` // The audited value is below them, by a one-sided t test at 1%.
}

// Scale says whether the entries of the two matrices can be compared as they are.
type Scale struct {
	MeanX      float64 `json:"mean_x"`
	MeanY      float64 `json:"mean_y"`
	DeviationX float64 `json:"deviation_x"`
	DeviationY float64 `json:"deviation_y"`
	Comparable bool    `json:"comparable"`
	Normalize  string  `json:"normalize"` // The normalisation that would help, or "".
}
