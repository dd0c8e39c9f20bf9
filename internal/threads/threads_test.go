package threads

import (
	"runtime"
	"sync/atomic"
	"testing"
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
