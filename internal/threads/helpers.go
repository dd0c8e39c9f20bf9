package threads

import (
	"runtime"
	"sync/atomic"
	"time"
)

// Waking a thread takes longer than most tasks, so a helper that has finished one
// loop stays awake this long for the next.
const linger = time.Millisecond

var (
	lingering atomic.Int64 // Helpers that no loop has yet claimed.
	calls     = make(chan *loop, 64)
)

// enlist has another thread work on l.
func enlist(l *loop) {
	if take(&lingering) {
		calls <- l
	} else {
		go help(l)
	}
}

func help(l *loop) {
	for {
		l.work()
		lingering.Add(1)
		called := spinUntil(func() bool {
			select {
			case l = <-calls:
				return true
			default:
				return false
			}
		})
		if !called {
			if take(&lingering) {
				return
			}
			l = <-calls // A loop claimed this helper at the last moment.
		}
	}
}

// spinUntil polls for as long as a helper lingers, and reports whether ready held.
func spinUntil(ready func() bool) bool {
	if ready() {
		return true
	}
	for start := time.Now(); time.Since(start) < linger; runtime.Gosched() {
		for range 10_000 {
			if ready() {
				return true
			}
		}
	}
	return false
}
