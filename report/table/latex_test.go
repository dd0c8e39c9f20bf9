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
