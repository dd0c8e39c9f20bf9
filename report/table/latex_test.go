package table

import (
	"strings"
	"testing"
)

func TestLaTeXSpellsWhatItCannotTake(t *testing.T) {
	got := Grid{Title: `β μ ω Σ Ω --x "q" \input{f}`}.LaTeX()
	const want = `\caption{$\beta$ $\mu$ $\omega$ $\Sigma$ $\Omega$ -{}-x \texttt{"}q\texttt{"} \textbackslash{}input\{f\}}`
	if !strings.Contains(got, want) {
		t.Errorf("no %s in\n%s", want, got)
	}
}

func TestLaTeXWrapsProse(t *testing.T) {
	g := Grid{Header: []string{"name", "claim", "count"}, Labels: 2}
	g.Add("a", strings.Repeat("word ", 10), "1")
	if got, want := g.LaTeX(), `{tabular}{lp{0.54\linewidth}r}`; !strings.Contains(got, want) {
		t.Errorf("no %s in\n%s", want, got)
	}
}
