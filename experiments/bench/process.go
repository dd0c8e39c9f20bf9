package bench

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// run returns a command's output. With watch, it also follows its peak resident
// memory where /proc gives it. The figure that wait reports will not do: on
// Linux a child inherits its parent's.
func run(cmd *exec.Cmd, watch bool) (stdout []byte, peakBytes float64, err error) {
	var out, diagnostics bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &diagnostics
	if err := cmd.Start(); err != nil {
		return nil, 0, err
	}
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()
	for pause := time.Millisecond; ; pause = min(pause+pause/16, 100*time.Millisecond) {
		var tick <-chan time.Time
		if watch {
			tick = time.After(pause)
		}
		select {
		case <-tick:
			peakBytes = max(peakBytes, highWater(cmd.Process.Pid))
		case err := <-done:
			if err != nil {
				lines := strings.Split(strings.TrimSpace(diagnostics.String()), "\n")
				err = fmt.Errorf("%s: %w: %s", filepath.Base(cmd.Path), err, lines[len(lines)-1])
			}
			return out.Bytes(), peakBytes, err
		}
	}
}

func highWater(pid int) (size float64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	fmt.Sscan(rest, &size)
	return size * 1024
}
