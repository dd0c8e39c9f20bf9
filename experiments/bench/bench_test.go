package bench

import (
	"testing"

	"coot/internal/record"
)

func TestSpeedUpNeedsEqualValueAndDiscountsExtraRounds(t *testing.T) {
	coot := timing{Seconds: 1, Value: 2, Rounds: 10, MarginalError: 1e-8}
	for _, tc := range []struct {
		pot  timing
		want float64
	}{
		{timing{Seconds: 30, Value: 2, Rounds: 10, MarginalError: 1e-8}, 30},
		{timing{Seconds: 30, Value: 3, Rounds: 15, MarginalError: 1e-8}, 20},
		{timing{Seconds: 30, Value: 2 - 1e-6, Rounds: 5, MarginalError: 1e-8}, 30},
		{timing{Seconds: 30, Value: 2 - 1e-5, Rounds: 10, MarginalError: 1e-8}, 0},
		{timing{Seconds: 30, Value: 2, Rounds: 10, MarginalError: 1e-9}, 0},
	} {
		out := judge(coot, tc.pot, 1e-6, 1e-9)
		got, counted := out.Metrics["speedup"]
		if got != tc.want || counted == (out.Status == record.NotConverged) {
			t.Errorf("against %+v: speed-up %v with status %q, want %v", tc.pot, got, out.Status, tc.want)
		}
	}
}
