package ot

import "coot/internal/kernel"

// history keeps the recent answers to a lopsided problem. A descent that is run
// again on slightly changed data, as in co-clustering, retraces its steps, and
// an earlier answer is then a far better start than the last.
type history struct {
	answers [16]answer
	count   int
}

type answer struct {
	flows []flow
	duals []float64
}

// remembers limits the history to costs that are cheap to price a plan on.
func remembers(c *cost) bool { return c.full.Cols > 0 && c.lopsided() }

func (h *history) add(c *cost, flows []flow, duals []float64) {
	if remembers(c) {
		a := &h.answers[h.count%len(h.answers)]
		a.flows, a.duals = append(a.flows[:0], flows...), append(a.duals[:0], duals...)
		h.count++
	}
}

// closest returns the cheapest under c of last and the remembered plans, going
// by a sample of their rows, and sets duals to those that went with it.
func (h *history) closest(c *cost, last []flow, duals []float64) []flow {
	if !remembers(c) || len(last) == 0 {
		return last
	}
	best, least := answer{last, duals}, answer{last, duals}.regret(c)
	for _, a := range h.answers[:min(h.count, len(h.answers))] {
		if regret := a.regret(c); regret < least {
			best, least = a, regret
		}
	}
	copy(duals, best.duals)
	return best.flows
}

// regret sums what sampled rows would gain by leaving their columns, at the
// answer's own duals.
func (a answer) regret(c *cost) (sum float64) {
	const samples = 48
	var reduced [256]float64
	for s := range samples {
		f := a.flows[s*len(a.flows)/samples]
		least := kernel.SubMin(reduced[:c.m], c.full.Row(int(f.row)), a.duals)
		sum += reduced[f.col] - least
	}
	return sum
}
