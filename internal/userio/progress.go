package userio

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"
)

// Progress tells of a solve that takes more than a moment: on one line of a
// terminal, and elsewhere in a line now and then.
type Progress struct {
	mu         sync.Mutex
	state      string
	stop, done chan struct{}
}

// StartProgress starts to report the activity on w.
func StartProgress(w io.Writer, activity string) *Progress {
	p := &Progress{stop: make(chan struct{}), done: make(chan struct{})}
	file, ok := w.(*os.File)
	terminal := ok && term.IsTerminal(int(file.Fd()))
	go func() {
		defer close(p.done)
		const width = 78
		start, shown := time.Now(), false
		for wait := time.Second; ; {
			select {
			case <-p.stop:
				if shown {
					fmt.Fprintf(w, "\r%*s\r", width, "")
				}
				return
			case <-time.After(wait):
			}
			p.mu.Lock()
			line := fmt.Sprintf("%s: %v%s", activity, time.Since(start).Round(time.Second), p.state)
			p.mu.Unlock()
			if terminal {
				fmt.Fprintf(w, "\r%-*.*s", width, width, line)
				shown = true
			} else {
				fmt.Fprintln(w, line)
				wait = min(2*wait, 30*time.Second)
			}
		}
	}()
	return p
}

// Round records the latest round. It fits the solvers' Progress options.
func (p *Progress) Round(round int, value float64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.state = fmt.Sprintf(", round %d, value %.6g (Ctrl-C keeps the best so far)", round, value)
}

// Stop ends the reports and clears the line.
func (p *Progress) Stop() {
	close(p.stop)
	<-p.done
}
