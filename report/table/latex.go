package table

import (
	"fmt"
	"strings"
)

// latexEscapes pairs special characters, and the symbols that pdfLaTeX lacks,
// with their spelling. Brackets and stars would be read as options of \\.
var latexEscapes = strings.NewReplacer(append(greekEscapes(),
	`\`, `\textbackslash{}`, `{`, `\{`, `}`, `\}`, `$`, `\$`, `&`, `\&`, `#`, `\#`, `%`, `\%`, `_`, `\_`,
	`^`, `\textasciicircum{}`, `~`, `\textasciitilde{}`, `<`, `\textless{}`, `>`, `\textgreater{}`, `|`, `\textbar{}`,
	`[`, `{[}`, `]`, `{]}`, `*`, `{*}`, "±", `$\pm$`, "†", `$^\dagger$`, "×", `$\times$`, "–", `--`, "−", `$-$`,
	"→", `$\to$`, "≤", `$\le$`, "≥", `$\ge$`, "≠", `$\ne$`, "√", `$\surd$`, "∞", `$\infty$`, "ᵀ", `$^\top$`,
	"≈", `$\approx$`, "‖", `$\|$`, "⊗", `$\otimes$`, "′", `$'$`,
	"--", `-{}-`, "`", `\textasciigrave{}`, `"`, `\texttt{"}`,
)...)

// greekEscapes spells the Greek letters; those that look Latin become Latin.
func greekEscapes() (pairs []string) {
	spellings := strings.Fields(`\alpha \beta \gamma \delta \varepsilon \zeta \eta \theta \iota \kappa \lambda \mu
		\nu \xi o \pi \rho \sigma \varsigma \tau \upsilon \varphi \chi \psi \omega
		A B \Gamma \Delta E Z H \Theta I K \Lambda M N \Xi O \Pi P \Sigma T \Upsilon \Phi X \Psi \Omega`)
	for i, letter := range []rune("αβγδεζηθικλμνξοπρσςτυφχψωΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩ") {
		pairs = append(pairs, string(letter), "$"+spellings[i]+"$")
	}
	return pairs
}

// LaTeX returns the grid as a booktabs table.
func (g Grid) LaTeX() string {
	var out strings.Builder
	escape := func(text string) string { return latexEscapes.Replace(OneLine(text)) }
	line := func(cells []Cell) {
		fmt.Fprintf(&out, "%s \\\\\n", strings.Join(render(cells, escape, `\textbf{%s}`), " & "))
	}
	fmt.Fprintf(&out, "\\begin{table}\n\\centering\n\\caption{%s}\n\\begin{tabular}{%s%s}\n\\toprule\n",
		escape(g.Title), strings.Repeat("l", g.Labels), strings.Repeat("r", len(g.Header)-g.Labels))
	line(plain(g.Header))
	for i, row := range g.Rows {
		if i == 0 || row.Pooled && !g.Rows[i-1].Pooled {
			out.WriteString("\\midrule\n")
		}
		line(row.Cells)
	}
	out.WriteString("\\bottomrule\n\\end{tabular}\n")
	for _, note := range g.Notes {
		fmt.Fprintf(&out, "\\par{\\footnotesize %s}\n", escape(note))
	}
	return out.String() + "\\end{table}\n"
}
