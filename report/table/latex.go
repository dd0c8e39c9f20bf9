package table

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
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
	fmt.Fprintf(&out, "\\begin{table}\n\\centering\n\\caption{%s}\n\\begin{tabular}{%s}\n\\toprule\n", escape(g.Title), g.latexColumns())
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

// latexColumns lets columns of prose wrap, or they would run off the page.
func (g Grid) latexColumns() string {
	const prose = 36 // Letters.
	columns, wrapped := slices.Repeat([]string{"r"}, len(g.Header)), 0
	for j := range columns {
		if slices.ContainsFunc(g.Rows, func(row Row) bool { return j < len(row.Cells) && utf8.RuneCountInString(row.Cells[j].Text) > prose }) {
			columns[j], wrapped = "p", wrapped+1
		} else if j < g.Labels {
			columns[j] = "l"
		}
	}
	share := 0.9 * 3 / float64(2*wrapped+len(columns)) // Three times that of any other column.
	return strings.ReplaceAll(strings.Join(columns, ""), "p", fmt.Sprintf(`p{%.2f\linewidth}`, share))
}
