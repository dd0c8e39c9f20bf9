package compare

import (
	"io"
	"math"
	"math/rand/v2"
	"testing"

	"coot/internal/record"
)

var (
	accuracy = record.Metric{Name: "accuracy", Better: record.Higher}
	seconds  = record.Metric{Name: "seconds", Better: record.Lower, Noisy: true}
)

func results(m record.Metric, cases, draws int, value func(c, draw int) float64) *record.Experiment {
	e := &record.Experiment{Keys: []record.Key{{Name: "case"}}, Metrics: []record.Metric{m}}
	for c := range cases {
		for draw := range draws {
			e.Records = append(e.Records, record.Record{
				Keys: map[string]string{"case": record.FormatValue(c)}, Method: "m", Draw: draw, Status: record.OK,
				Metrics: map[string]float64{m.Name: value(c, draw)},
			})
		}
	}
	e.Index()
	return e
}

func series(m record.Metric, values ...float64) *record.Experiment {
	return results(m, 1, len(values), func(_, draw int) float64 { return values[draw] })
}

func judged(old, new *record.Experiment) *Comparison {
	c := &Comparison{Experiments: []*Experiment{join(old, new)}}
	c.judge(true)
	return c
}

// Student's sleep data, whose paired interval is in every textbook.
func TestPairedInterval(t *testing.T) {
	row := judged(series(accuracy, 0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0, 2),
		series(accuracy, 1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4)).Experiments[0].Rows[0]
	if math.Abs(float64(row.Low)-0.7001142) > 1e-6 || math.Abs(float64(row.High)-2.4598858) > 1e-6 || row.Verdict != Better {
		t.Errorf("got %+v", row)
	}
}

func TestNoiseInManyCellsRarelyFails(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	noise := func(int, int) float64 { return rng.NormFloat64() }
	alarms := 0
	for range 100 {
		if judged(results(accuracy, 40, 5, noise), results(accuracy, 40, 5, noise)).Outcome != NoRegression {
			alarms++
		}
	}
	if alarms > 7 { // 2.5 are expected; 64 without the allowance.
		t.Errorf("%d false alarms in 100 comparisons", alarms)
	}
}

func TestSmallLossEverywhereIsFoundByPooling(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	c := judged(results(accuracy, 100, 10, func(int, int) float64 { return 0 }),
		results(accuracy, 100, 10, func(int, int) float64 { return rng.NormFloat64() - 0.3 }))
	if pooled := c.Experiments[0].Rows[100]; !pooled.Pooled || pooled.Verdict != Worse {
		t.Errorf("got %+v", pooled)
	}
}

func TestOutcomes(t *testing.T) {
	elsewhere := series(seconds, 2, 2.1, 1.9)
	elsewhere.Run.CPU = "another"
	for name, tc := range map[string]struct {
		old, new *record.Experiment
		want     Outcome
	}{
		"slower":                {series(seconds, 1, 1.1, 0.9), series(seconds, 2, 2.1, 1.9), Regression},
		"faster":                {series(seconds, 2, 2.1, 1.9), series(seconds, 1, 1.1, 0.9), NoRegression},
		"slower on another CPU": {series(seconds, 1, 1.1, 0.9), elsewhere, NotComparable},
		"drift":                 {series(seconds, 1, 1.001, 1), series(seconds, 1.02, 1.021, 1.02), NoRegression},
		"one timing":            {series(seconds, 1), series(seconds, 2), NoRegression},
		"one exact draw":        {series(accuracy, 90), series(accuracy, 80), Regression},
		"rounding":              {series(accuracy, 90, 80), series(accuracy, 90-1e-13, 80-1e-13), NoRegression},
		"a value became NaN":    {series(accuracy, 1, 2), series(accuracy, 1, math.NaN()), Regression},
		"a value diverged":      {series(accuracy, 1, 2), series(accuracy, 1, math.Inf(-1)), Regression},
		"other metrics":         {series(accuracy, 1), series(seconds, 1), NotComparable},
	} {
		c := judged(tc.old, tc.new)
		if err := c.WriteJSON(io.Discard); c.Outcome != tc.want || err != nil {
			t.Errorf("%s: %s, want %s (%v)", name, c.Outcome, tc.want, err)
		}
	}
}
