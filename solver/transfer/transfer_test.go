package transfer

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"coot/solver"
)

// The paper's method must equal plain block descent on the problem that it states,
// read by summing the plan over classes.
func TestPaperFollowsItsDefinition(t *testing.T) {
	p, _ := between(1, blobs{three, []int{5, 6, 7}}, blobs{unrelated, []int{6, 4, 5}}, 0, 2)
	n, m := len(p.LabelsX), len(p.LabelsY)
	prior := mat.NewDense(n, m, nil)
	prior.Apply(func(i, j int, _ float64) float64 {
		if p.LabelsY[j] != Unknown && p.LabelsY[j] != p.LabelsX[i] {
			return 100
		}
		return 0
	}, prior)
	want, err := solver.Solve(t.Context(), solver.Problem{X: p.X, Y: p.Y, EpsSamples: 1, PriorSamples: prior},
		solver.Options{Search: solver.BCD, MaxRounds: 100, AbsTol: 1e-7})
	if err != nil {
		t.Fatal(err)
	}
	got := mustPredict(t, p, Options{Method: Paper})
	if got.Value != want.Value || got.Rounds != want.Rounds {
		t.Errorf("value %v after %d rounds, want %v after %d", got.Value, got.Rounds, want.Value, want.Rounds)
	}
	for j, given := range p.LabelsY {
		mass := make([]float64, 3)
		for i, class := range p.LabelsX {
			mass[class] += want.Samples.At(i, j)
		}
		label, share := floats.MaxIdx(mass), floats.Max(mass)*float64(m)
		if given != Unknown {
			label, share = given, 1
		}
		if got.Labels[j] != label || math.Abs(got.Confidence[j]-share) > 1e-6 {
			t.Errorf("row %d is %d with confidence %v, want %d with %v", j, got.Labels[j], got.Confidence[j], label, share)
		}
	}
}

func TestThreadsChangeNothing(t *testing.T) {
	narrow, _ := between(1, blobs{three, []int{90, 90, 90}}, blobs{unrelated, []int{150, 60, 90}}, 0)
	wide, _ := between(1, embedded(1, uneven, 600), embedded(2, uneven, 400))
	for _, p := range []Problem{narrow, wide} {
		for _, method := range []Method{Auto, Paper} {
			one := mustPredict(t, p, Options{Method: method, Threads: 1})
			many := mustPredict(t, p, Options{Method: method, Threads: 5})
			if !slices.Equal(one.Labels, many.Labels) || !slices.Equal(one.Confidence, many.Confidence) || one.Value != many.Value {
				t.Errorf("method %d depends on the threads", method)
			}
		}
	}
}

func TestUnbalancedDoubtsAnOutlier(t *testing.T) {
	p, truth := between(1, blobs{three, even}, blobs{reordered, even}, 0, 1, 2)
	last := len(truth) - 1
	p.Y.(*mat.Dense).SetRow(last, []float64{30, -20, -20, 30})
	for _, method := range []Method{Auto, Paper} {
		res := mustPredict(t, p, Options{Method: method, RhoX: 1, RhoY: 1})
		wantAccuracy(t, res.Labels[:last], truth[:last], 0.97)
		if !slices.Contains(res.Kept.RowsY.Unmatched, last) || res.Confidence[last] > 0.1 {
			t.Errorf("method %d leaves out rows %v, and gives the outlier confidence %v", method, res.Kept.RowsY.Unmatched, res.Confidence[last])
		}
	}
}

func TestCancellingKeepsTheLabelsSoFar(t *testing.T) {
	p, _ := between(1, embedded(1, uneven, 300), embedded(2, uneven, 200), 0, 1)
	for _, method := range []Method{Auto, Paper} {
		ctx, cancel := context.WithCancel(t.Context())
		res, err := Predict(ctx, p, Options{Method: method, Progress: func(int, float64) { cancel() }})
		if !errors.Is(err, context.Canceled) || len(res.Labels) != len(p.LabelsY) {
			t.Errorf("method %d: %d labels and error %v", method, len(res.Labels), err)
		}
		if _, err = Predict(ctx, p, Options{Method: method}); !errors.Is(err, context.Canceled) {
			t.Errorf("method %d, cancelled from the start: error %v", method, err)
		}
	}
}

func TestBadInputIsNamed(t *testing.T) {
	for want, spoil := range map[string]func(*Problem, *Options){
		"X has 60 rows but 2 labels": func(p *Problem, _ *Options) { p.LabelsX = p.LabelsX[:2] },
		"row 1 of Y has label -5":    func(p *Problem, _ *Options) { p.LabelsY[0] = -5 },
		"no row of X has a label":    func(p *Problem, _ *Options) { p.LabelsX = p.LabelsY },
		"Method is 7":                func(_ *Problem, o *Options) { o.Method = 7 },
		"EpsSamples is -2":           func(_ *Problem, o *Options) { o.EpsSamples = -2 },
		"RhoX is -1":                 func(_ *Problem, o *Options) { o.RhoX = -1 },
		"cannot be exact":            func(_ *Problem, o *Options) { o.RhoY, o.EpsSamples = 1, Exact },
	} {
		p, _ := between(1, blobs{three, even}, blobs{unrelated, even})
		var opt Options
		spoil(&p, &opt)
		if _, err := Predict(t.Context(), p, opt); !errors.Is(err, solver.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an input error with %q", err, want)
		}
	}
}
