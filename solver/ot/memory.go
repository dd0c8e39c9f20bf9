package ot

import (
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/pbnjay/memory"
)

// ErrTooLarge is wrapped by errors about work that cannot fit in memory.
var ErrTooLarge = errors.New("too large")

// EntropicCopies is the number of n×m matrices that an entropic Solver holds:
// the cost, the plan being found and the last one.
const EntropicCopies = 3

// bytesPerNode is about the least that an exact Solver holds for a row or column.
const bytesPerNode = 600

// CheckMemory refuses copies of an n×m matrix that would take more than three
// quarters of the machine's memory, or more than GOMEMLIMIT.
func CheckMemory(n, m, copies int) error {
	return checkBytes(8*float64(n)*float64(m)*float64(copies), "dense %d×%d matrices", n, m)
}

func checkBytes(need float64, what string, n, m int) error {
	const gib, alwaysFits = 1 << 30, 64 << 20
	if need < alwaysFits {
		return nil
	}
	limit := float64(debug.SetMemoryLimit(-1))
	if total := memory.TotalMemory(); total > 0 {
		limit = min(limit, 0.75*float64(total))
	}
	if need <= limit {
		return nil
	}
	return fmt.Errorf("%w: %s need about %.1f GiB and the limit here is %.1f GiB", ErrTooLarge, fmt.Sprintf(what, n, m), need/gib, limit/gib)
}
