package threads

import (
	"runtime"
	"sync/atomic"
	"testing"
	"time"
)

func TestNestedLoopsRunEachTaskOnceWithinBudget(t *testing.T) {
	for _, limit := range []int{1, 2, 5} {
		ctx := WithBudget(t.Context(), limit)
		var running atomic.Int64
		var calls [20][30]int
		For(ctx, len(calls), func(i int) {
			For(ctx, len(calls[i]), func(j int) {
				if now := running.Add(1); now > int64(limit) {
					t.Errorf("%d tasks at once under a budget of %d", now, limit)
				}
				runtime.Gosched()
				calls[i][j]++
				running.Add(-1)
			})
		})
		for i := range calls {
			for j, n := range calls[i] {
				if n != 1 {
					t.Fatalf("task (%d, %d) ran %d times", i, j, n)
				}
			}
		}
		if idle := ctx.Value(budgetKey{}).(*budget).idle.Load(); idle != int64(limit-1) {
			t.Errorf("%d threads idle afterwards, want %d", idle, limit-1)
		}
	}
}

func TestPanicReachesCaller(t *testing.T) {
	defer func() {
		if cause := recover(); cause != "task 7" {
			t.Errorf("recovered %v", cause)
		}
	}()
	For(WithBudget(t.Context(), 4), 100, func(i int) {
		if i == 7 {
			panic("task 7")
		}
	})
}

// Pauses about as long as a helper lingers make loops claim it just as it leaves.
func TestLoopsAroundTheEndOfLingeringLoseNoTask(t *testing.T) {
	ctx := WithBudget(t.Context(), 3)
	for step := range 100 {
		var done atomic.Int64
		For(ctx, 5, func(int) { done.Add(1) })
		if done.Load() != 5 {
			t.Fatalf("loop %d ran %d of 5 tasks", step, done.Load())
		}
		time.Sleep(linger * time.Duration(step) / 80)
	}
}
