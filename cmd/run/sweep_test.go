package main

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"testing"
)

// Bytes allocated stand for overhead here because, unlike time, they do not
// depend on the machine's load.
func TestSweepOverheadGrowsLinearly(t *testing.T) {
	small, large := sweepAllocation(t, 1000), sweepAllocation(t, 10_000)
	if large > 11*small {
		t.Errorf("1,000 cells allocate %d bytes, but 10,000 allocate %d", small, large)
	}
}

// sweepAllocation takes tiny cells through half a run, the rest, the report and a comparison.
func sweepAllocation(t *testing.T, cells int) uint64 {
	t.Chdir(t.TempDir())
	t.Setenv("COOT_CACHE", "cache")
	config := fmt.Sprintf("kind = 'toy'\ndraws = 10\nsweep.factor = { from = 1, to = 2, steps = %d }\nmethod = [{ name = 'scale' }]", cells/10)
	if err := os.WriteFile("toy.toml", []byte(config), 0o644); err != nil {
		t.Fatal(err)
	}
	var before, after runtime.MemStats
	var log strings.Builder
	runtime.ReadMemStats(&before)
	for _, line := range []string{"run toy.toml --set draws=5 --out half", "run toy.toml", "report", "compare half results"} {
		if err := run(t.Context(), strings.Fields(line), io.Discard, &log); err != nil {
			t.Fatalf("%s: %v", line, err)
		}
	}
	runtime.ReadMemStats(&after)
	if want := fmt.Sprintf("%d cached, %[1]d to run", cells/2); !strings.Contains(log.String(), want) {
		t.Errorf("no %q in\n%s", want, &log)
	}
	return after.TotalAlloc - before.TotalAlloc
}
