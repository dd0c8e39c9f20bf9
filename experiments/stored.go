package experiments

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"coot/internal/record"
	"coot/internal/slurm"
)

// alteredMark heads the stored config of a run that overrides have altered.
const alteredMark = "# Changed or narrowed on the command line; run.json has the command.\n"

func (p *Plan) storedConfig() []byte {
	if p.Altered {
		return append([]byte(alteredMark), p.resolved...)
	}
	return p.resolved
}

// experiment joins the cells' results to their keys and provenance.
func (p *Plan) experiment(results []result, build Build) *record.Experiment {
	e := p.header()
	e.Config = p.storedConfig()
	e.Run = record.Run{
		Command: slurm.Quote(p.source.Command), Commit: build.Commit, Dirty: build.Dirty, GoVersion: build.GoVersion, CPU: build.CPU,
		Data: p.digests(p.inputNames()), Date: time.Now().UTC().Format(time.RFC3339),
	}
	e.Records = make([]record.Record, len(results))
	for i, res := range results {
		c := p.cells[i]
		keys := map[string]string{}
		for j, column := range p.columns {
			if c.Keys[j] != "" {
				keys[column] = c.Keys[j]
			}
		}
		e.Records[i] = record.Record{
			Keys: keys, Method: c.Label, Draw: c.draw, Status: res.Status, Message: res.Message,
			Metrics: res.Metrics, Texts: res.Texts, Artifacts: res.Artifacts, Seconds: res.Seconds,
		}
	}
	return e
}

// MayReplace reports whether the plan may be stored in dir. A config run as
// written always may. An altered run may repeat itself, and with widen it may
// replace another altered run whose cells it all has; never a complete result.
func (p *Plan) MayReplace(dir string, widen bool) bool {
	if !p.Altered {
		return true
	}
	stored, err := record.Read(os.DirFS(dir), p.Name)
	if err != nil {
		names, _ := record.Names(os.DirFS(dir))
		return errors.Is(err, fs.ErrNotExist) && !slices.Contains(names, p.Name)
	}
	if !bytes.HasPrefix(stored.Config, []byte(alteredMark)) || !widen && !bytes.Equal(stored.Config, p.storedConfig()) {
		return false
	}
	ours := map[string]bool{}
	for _, c := range p.cells {
		ours[fmt.Sprintf("%q", c.keys())] = true
	}
	columns := p.cellColumns()
	return slices.Equal(columns, stored.CellColumns()) &&
		!slices.ContainsFunc(stored.Records, func(r record.Record) bool { return !ours[fmt.Sprintf("%q", r.Pick(columns))] })
}
