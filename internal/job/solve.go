package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"coot/datasets/matrixfile"
	"coot/internal/userio"
	"coot/solver"
	"coot/solver/audit"
	"coot/solver/gw"
)

// Solve is COOT between two tables.
type Solve struct {
	Common
	X, Y              userio.Source
	Samples, Features Matching
	Search, Loss      string
	Rho               Rho
	GWWeight          Amount
	Tol, InnerTol     Amount
	Effort            Amount
	Audit             bool
	Projection        matrixfile.Choice
}

func (s *Solve) check() error {
	switch {
	case s.GWWeight.Value > 1:
		return fmt.Errorf("--gw-weight is %v; it must be between 0 and 1", s.GWWeight)
	case s.GWWeight.Value > 0 && s.Rho.given():
		return errors.New("--gw-weight cannot be combined with --rho")
	case s.GWWeight.Value > 0 && s.Audit:
		return errors.New("--gw-weight cannot be combined with --audit")
	case s.InnerTol.isZero():
		return errors.New("--inner-tol must be positive")
	case s.Effort.isZero():
		return errors.New("--effort must be positive; --search bcd does no searching")
	}
	return s.Rho.check(s.Samples.Eps, s.Features.Eps)
}

func (s *Solve) run(ctx context.Context) (bool, error) {
	search, errSearch := solver.ParseSearch(s.Search)
	loss, errLoss := solver.ParseLoss(s.Loss)
	if err := cmp.Or(blame("--search", errSearch), blame("--loss", errLoss), s.check()); err != nil {
		return false, err
	}
	tables, err := s.Tables(ctx, s.Stdout, s.X, s.Y)
	if err != nil {
		return false, err
	}
	x, y := tables[0], tables[1]
	p, err := s.problem(ctx, x, y, loss)
	if err != nil {
		return false, err
	}
	a := &answer{Solve: s, x: x, y: y, problem: p}
	folder, err := s.Folder(s.Out, a.outputs()...)
	if err != nil {
		return false, err
	}

	opt := solver.Options{
		Search: search, Effort: s.Effort.Value, Seed: s.Seed,
		MaxRounds: int(s.MaxRounds), Tol: s.Tol.tolerance(), InnerTol: s.InnerTol.Value,
	}
	if a.Result, err = s.solve(ctx, &a.problem, opt); err != nil && (ctx.Err() == nil || a.Rounds == 0) {
		return false, s.explain(err, x, y)
	}
	a.print()
	// Outliers, which --rho is for, would pass for another scale; GW has none; and bcd
	// is asked for to get one descent and no other work.
	if a.Kept == nil && s.GWWeight.Value < 1 && search != solver.BCD {
		a.warnOfScales()
	}
	summary := a.summary()
	var errAudit error // It must not cost the user the answer.
	if s.Audit && ctx.Err() == nil {
		summary.Audit, errAudit = a.audit(ctx, opt)
	}
	return true, cmp.Or(folder.Write(ctx, s.Stdout, summary, a.files()...), blame("--audit", errAudit))
}

// solve settles p's epsilons and minimises it.
func (s *Solve) solve(ctx context.Context, p *solver.Problem, opt solver.Options) (res solver.Result, err error) {
	progress := userio.StartProgress(s.Stderr, "Solving")
	defer progress.Stop()
	opt.Progress = progress.Round
	if p.EpsSamples, p.EpsFeatures, err = epsilons(ctx, *p, s.Samples.Eps, s.Features.Eps); err != nil {
		return res, err
	}
	return gw.Augmented(ctx, *p, s.GWWeight.Value, opt)
}

func (a *answer) audit(ctx context.Context, opt solver.Options) (*audit.Report, error) {
	progress := userio.StartProgress(a.Stderr, "Auditing")
	report, err := audit.Run(ctx, a.problem, a.Result, audit.Options{Solve: opt})
	progress.Stop()
	if err != nil {
		return nil, err
	}
	a.printf("\n%s", report.Describe(audit.Names{RowsX: a.x.RowNames, RowsY: a.y.RowNames, ColsX: a.x.ColNames, ColsY: a.y.ColNames}))
	return &report, nil
}
