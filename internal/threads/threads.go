// Package threads shares one budget of threads between nested parallel loops,
// so a sweep spreads over cells and a lone solve spreads over its products.
package threads

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// budget counts the threads that may still be started.
type budget struct{ idle atomic.Int64 }

type budgetKey struct{}

// WithBudget returns a context under which all loops together run on at most n
// threads, the caller's included. Zero means GOMAXPROCS.
func WithBudget(ctx context.Context, n int) context.Context {
	return context.WithValue(ctx, budgetKey{}, newBudget(n))
}

func newBudget(n int) *budget {
	if n <= 0 {
		n = runtime.GOMAXPROCS(0)
	}
	b := new(budget)
	b.idle.Store(int64(n - 1))
	return b
}

// take lowers count by one unless it is zero.
func take(count *atomic.Int64) bool {
	for {
		n := count.Load()
		if n <= 0 {
			return false
		}
		if count.CompareAndSwap(n, n-1) {
			return true
		}
	}
}

// For calls task(0) to task(n-1), starting them in order on the calling thread
// and on any that the context's budget has idle. Results must not depend on
// which thread runs a task. A panic in a task is raised again in the caller.
func For(ctx context.Context, n int, task func(i int)) {
	if n == 1 {
		task(0)
		return
	}
	b, ok := ctx.Value(budgetKey{}).(*budget)
	if !ok {
		b = newBudget(0)
	}
	l := &loop{budget: b, n: int64(n), task: task}
	l.working.Store(1)
	l.done.Add(1)
	l.work()
	l.wait()
	if cause := l.panicked.Load(); cause != nil {
		panic(*cause)
	}
}

type loop struct {
	budget        *budget
	n             int64
	task          func(int)
	next, working atomic.Int64
	done          sync.WaitGroup
	panicked      atomic.Pointer[any]
}

func (l *loop) work() {
	defer l.leave()
	for i := l.next.Add(1); i <= l.n; i = l.next.Add(1) {
		if i < l.n && take(&l.budget.idle) {
			l.working.Add(1)
			l.done.Add(1)
			enlist(l)
		}
		l.task(int(i - 1))
	}
}

// leave returns a thread to the budget. The last to leave keeps its own for
// the caller, which is waiting to go on.
func (l *loop) leave() {
	if cause := recover(); cause != nil {
		l.panicked.Store(&cause)
		l.next.Store(l.n)
	}
	if l.working.Add(-1) > 0 {
		l.budget.idle.Add(1)
	}
	l.done.Done()
}

func (l *loop) wait() {
	spinUntil(func() bool { return l.working.Load() == 0 })
	l.done.Wait()
}
