// Package progress shows how far a run of cells has come: a bar with the time
// left on a terminal, and plain lines elsewhere.
package progress

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"
)

const (
	lineInterval  = 10 * time.Second
	shownFailures = 5
)

// Meter follows one run. It is safe for concurrent use.
type Meter struct {
	out          io.Writer
	title        string
	cells, toRun int
	cost         float64
	start        time.Time
	display      *mpb.Progress // Nil unless out is a terminal.
	bar          *mpb.Bar

	mu           sync.Mutex
	done, failed int
	doneCost     float64
	lastLine     time.Time
}

// Start announces a run of cells, of which toRun are not cached and together
// have the given cost, in any unit.
func Start(out io.Writer, title string, cells, toRun int, cost float64) *Meter {
	m := &Meter{out: out, title: title, cells: cells, toRun: toRun, cost: cost, start: time.Now(), lastLine: time.Now()}
	fmt.Fprintf(out, "%s: %s, %d cached, %d to run\n", title, Cells(cells), cells-toRun, toRun)
	if file, ok := out.(*os.File); ok && toRun > 0 && term.IsTerminal(int(file.Fd())) {
		m.display = mpb.New(mpb.WithOutput(out), mpb.WithWidth(40))
		m.bar = m.display.AddBar(int64(toRun), mpb.BarRemoveOnComplete(),
			mpb.PrependDecorators(decor.Name(title+" ")),
			mpb.AppendDecorators(decor.Any(func(decor.Statistics) string {
				m.mu.Lock()
				defer m.mu.Unlock()
				return m.status()
			})))
	}
	return m
}

// Cells writes a count of cells.
func Cells(n int) string {
	if n == 1 {
		return "1 cell"
	}
	return fmt.Sprintf("%d cells", n)
}

func (m *Meter) status() string {
	status := fmt.Sprintf("%d/%d", m.done, m.toRun)
	if m.doneCost > 0 {
		left := time.Duration(float64(time.Since(m.start)) * max(m.cost-m.doneCost, 0) / m.doneCost)
		status += fmt.Sprintf(", about %s left", left.Round(time.Second))
	}
	return status
}

// Done counts a finished cell.
func (m *Meter) Done(cost float64) {
	m.mu.Lock()
	m.done, m.doneCost = m.done+1, m.doneCost+cost
	if m.bar == nil && m.done < m.toRun && time.Since(m.lastLine) >= lineInterval {
		m.lastLine = time.Now()
		fmt.Fprintf(m.out, "%s: %s\n", m.title, m.status())
	}
	m.mu.Unlock()
	if m.bar != nil {
		m.bar.Increment() // Outside the lock, which drawing the bar takes.
	}
}

// Fail counts a failed cell, and shows why for the first few.
func (m *Meter) Fail(cost float64, why string) {
	line := fmt.Sprintf("%s: failed: %s\n", m.title, why)
	m.mu.Lock()
	m.failed++
	show := m.failed <= shownFailures
	if show && m.bar == nil {
		fmt.Fprint(m.out, line)
	}
	m.mu.Unlock()
	if show && m.bar != nil {
		fmt.Fprint(m.display, line)
	}
	m.Done(cost)
}

// Stop removes the bar and sums up. No other call may be under way.
func (m *Meter) Stop() {
	if m.bar != nil {
		m.bar.Abort(true)
		m.display.Wait()
	}
	if m.toRun == 0 {
		return
	}
	summary := fmt.Sprintf("%s: ran %s in %s", m.title, Cells(m.done), time.Since(m.start).Round(10*time.Millisecond))
	if m.failed > 0 {
		summary += fmt.Sprintf(", %d failed", m.failed)
	}
	fmt.Fprintln(m.out, summary)
}
