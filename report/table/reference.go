package table

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"coot/internal/record"
	"coot/report/summary"
)

// finding is one of our results set against a published one.
type finding struct {
	ours           string
	judged, agrees bool
	detail         string
}

// References sets the experiment's results beside the published ones that its
// config lists, and ends by naming those that did not reproduce.
func References(all summary.Set) Grid {
	g := Grid{Title: "Ours beside the published results", Header: []string{"Result", "Published", "Ours", "Verdict"}, Labels: 4}
	var missed, differing, sources, remarks []string
	for _, ref := range all.Experiment.Presentation.References {
		set := all.Filter(ref.Where.Matches)
		metrics := set.Metrics(ref.Metric)
		if len(set.Records) == 0 || metrics == nil {
			g.Add(ref.Label, published(ref), "–", "not run")
			continue
		}
		apart := referenceKeys(set, ref)
		for _, group := range set.Split(apart...) {
			label := ref.Label
			if len(apart) > 0 {
				label += " (" + set.Describe(apart, group.Values) + ")"
			}
			judge := judgeValue
			if ref.Value == nil {
				judge = judgeWinner
			}
			f := judge(group.Set, metrics[0], ref)
			g.Add(label, published(ref), f.ours, f.verdict(ref.StandIn != ""))
			if f.judged && !f.agrees && ref.StandIn == "" {
				missed = append(missed, label)
			} else if f.judged && !f.agrees {
				differing = append(differing, label)
			}
		}
		sources = appendNew(sources, "", ref.Source)
		remarks = appendNew(appendNew(remarks, "Stand-in data: ", ref.StandIn), "", ref.Note)
	}
	list := func(heading string, items []string) {
		if items != nil {
			g.Notes = append(g.Notes, heading+strings.TrimSuffix(strings.Join(items, "; "), ".")+".")
		}
	}
	list("Did not reproduce: ", missed)
	list("Differs on stand-in data, which neither confirms nor refutes it: ", differing)
	g.Notes = append(g.Notes, remarks...)
	list("Ours is the mean, with ± sd where there are several draws. Published in: ", sources)
	return g
}

func appendNew(list []string, prefix, item string) []string {
	if item == "" || slices.Contains(list, prefix+item) {
		return list
	}
	return append(list, prefix+item)
}

// referenceKeys are the columns that a reference does not pool: cases are
// pooled, but not swept settings, nor methods unless they compete.
func referenceKeys(set summary.Set, ref record.Reference) []string {
	return slices.DeleteFunc(set.Experiment.Columns(), func(key string) bool {
		if key == record.MethodColumn {
			return ref.Value == nil || !set.Varies(key)
		}
		return !set.Swept(key) || !set.Varies(key) || ref.Value == nil && !set.Shared(key)
	})
}

func published(ref record.Reference) string {
	if ref.Value == nil {
		return ref.Winner + " is best"
	}
	return record.FormatValue(*ref.Value)
}

func (f finding) verdict(standIn bool) string {
	var verdict string
	switch {
	case !f.judged:
		return "not judged"
	case standIn && f.agrees:
		verdict = "agrees on stand-in data"
	case standIn:
		verdict = "differs on stand-in data"
	case f.agrees:
		verdict = "reproduced"
	default:
		verdict = "not reproduced"
	}
	return strings.TrimSuffix(verdict+": "+f.detail, ": ")
}

func judgeValue(set summary.Set, m record.Metric, ref record.Reference) finding {
	sample := set.Sample(m.Name)
	if len(sample.Values) == 0 {
		return finding{ours: "n/a" + sample.Marks()}
	}
	var draws summary.Sample
	for _, draw := range set.Split(record.DrawColumn) {
		if mean := draw.Sample(m.Name).Mean(); !math.IsNaN(mean) {
			draws.Values = append(draws.Values, mean)
		}
	}
	slices.Sort(draws.Values)
	mean, tolerance := sample.Mean(), draws.SD()
	if ref.Tolerance != nil {
		tolerance = *ref.Tolerance
	}
	f := finding{ours: summary.Format(mean, mean), judged: sample.Failed == 0}
	if len(draws.Values) > 1 {
		f.ours += " ± " + summary.Format(draws.SD(), mean)
	}
	f.ours += sample.Marks()
	gap := mean - *ref.Value
	f.agrees = math.Abs(gap) <= tolerance+1e-9*math.Abs(mean)
	switch {
	case f.agrees && ref.Tolerance != nil:
		f.detail = "within " + record.FormatValue(tolerance)
	case f.agrees:
	case gap > 0:
		f.detail = "ours is higher"
	default:
		f.detail = "ours is lower"
	}
	return f
}

func judgeWinner(set summary.Set, m record.Metric, ref record.Reference) finding {
	type entrant struct {
		name, method string
		summary.Sample
	}
	var entrants []entrant
	complete := true
	keys := slices.DeleteFunc(set.Experiment.Columns(), func(key string) bool {
		return key != record.MethodColumn && !(set.Swept(key) && set.Varies(key))
	})
	for _, g := range set.Split(keys...) {
		s := g.Sample(m.Name)
		complete = complete && s.Failed == 0
		if len(s.Values) > 0 {
			entrants = append(entrants, entrant{set.Describe(keys, g.Values), g.Records[0].Method, s})
		}
	}
	sign := m.Better.Sign()
	slices.SortStableFunc(entrants, func(a, b entrant) int { return cmp.Compare(sign*b.Mean(), sign*a.Mean()) })
	at := slices.IndexFunc(entrants, func(e entrant) bool { return e.method == ref.Winner })
	if at < 0 || len(entrants) < 2 || sign == 0 {
		return finding{ours: "n/a"}
	}
	claimed := entrants[at]
	rivals := slices.Delete(entrants, at, at+1)
	score := func(e entrant) string { return e.name + " " + summary.Format(e.Mean(), e.Mean()) + e.Marks() }
	lead := sign * (claimed.Mean() - rivals[0].Mean())
	f := finding{ours: score(claimed) + "; " + score(rivals[0]), judged: complete, agrees: lead >= 0}
	if lead == 0 {
		f.detail = "but only tied"
	} else if lead < 0 {
		f.detail = fmt.Sprintf("%s is better", rivals[0].name)
	}
	return f
}
