package table

import (
	"bufio"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// LaTeX is a tabular with the rules of the package booktabs. It is not among [Formats].
const LaTeX = "latex"

// Bold is a cell of text that LaTeX and Markdown set in bold.
type Bold string

func (t *Table) writeLaTeX(out *bufio.Writer) {
	left := min(t.Keys, len(t.Columns))
	fmt.Fprintf(out, "\\begin{tabular}{%s%s}\n\\toprule\n", strings.Repeat("l", left), strings.Repeat("r", len(t.Columns)-left))
	for i, cells := range t.lines(forLaTeX) {
		if i == 0 && !t.UsersColumns {
			for j, name := range cells {
				cells[j] = forLaTeX(strings.ReplaceAll(name, "_", " "))
			}
		}
		if i == 1 || i > 1 && i == len(t.Rows)+1-t.Footer {
			fmt.Fprint(out, "\\midrule\n")
		}
		fmt.Fprint(out, strings.Join(cells, " & ")+" \\\\\n")
	}
	fmt.Fprint(out, "\\bottomrule\n\\end{tabular}\n")
}

// minusSign finds a hyphen that is the sign of a number.
var minusSign = regexp.MustCompile(`(^|[ (])-(\d)`)

// forLaTeX is [Rounded], in the ASCII that every TeX engine sets without a package. A character that has no
// such form is written as its code point, as in [U+4E2D].
func forLaTeX(cell any) string {
	var text strings.Builder
	for _, r := range norm.NFC.String(minusSign.ReplaceAllString(Rounded(cell), "$1−$2")) {
		text.WriteString(latexRune(r))
	}
	escaped := strings.ReplaceAll(strings.ReplaceAll(text.String(), "--", "-{}-"), "--", "-{}-") // or they would be dashes
	if _, bold := cell.(Bold); bold {
		return `\textbf{\boldmath ` + escaped + "}"
	}
	return escaped
}

var latexSymbols = map[rune]string{
	'\\': `\textbackslash{}`, '{': `\{`, '}': `\}`, '$': `\$`, '&': `\&`, '#': `\#`, '%': `\%`, '_': `\_`,
	'^': `\textasciicircum{}`, '~': `\textasciitilde{}`, '<': `\textless{}`, '>': `\textgreater{}`, '|': `\textbar{}`,
	'`': `\textasciigrave{}`, '"': `\texttt{\char34}`,
	'[': `{[}`, '*': `{*}`, // at a row's start, either would be read as an argument of the \\ before it
	'−': `$-$`, '±': `$\pm$`, '×': `$\times$`, '·': `$\cdot$`, '→': `$\rightarrow$`, '≤': `$\leq$`, '≥': `$\geq$`, '∞': `$\infty$`,
	'²': `$^2$`, '³': `$^3$`, 'µ': `$\mu$`, '–': `\textendash{}`, '—': `\textemdash{}`, '’': `'`, 'ß': `\ss{}`, 'ø': `\o{}`, 'æ': `\ae{}`, 'ł': `\l{}`,
}

// latexAccents maps combining marks to their commands.
var latexAccents = map[rune]string{
	0x300: "`", 0x301: "'", 0x302: "^", 0x303: "~", 0x304: "=", 0x306: "u", 0x307: ".", 0x308: `"`, 0x30A: "r", 0x30B: "H", 0x30C: "v", 0x327: "c",
}

// The Greek letters from α and from Α, in Unicode's order. Those that look Latin have no command.
var (
	greekSmall = strings.Fields(`\alpha \beta \gamma \delta \varepsilon \zeta \eta \theta \iota \kappa \lambda \mu \nu \xi o \pi \rho
		\varsigma \sigma \tau \upsilon \varphi \chi \psi \omega`)
	greekCapital = strings.Fields(`A B \Gamma \Delta E Z H \Theta I K \Lambda M N \Xi O \Pi P \Sigma \Sigma T \Upsilon \Phi X \Psi \Omega`)
)

func latexRune(r rune) string {
	parts := []rune(norm.NFD.String(string(r)))
	switch {
	case latexSymbols[r] != "":
		return latexSymbols[r]
	case r >= ' ' && r <= '~':
		return string(r)
	case r >= 'α' && r <= 'ω':
		return "$" + greekSmall[r-'α'] + "$"
	case r >= 'Α' && r <= 'Ω':
		return "$" + greekCapital[r-'Α'] + "$"
	case len(parts) == 2 && parts[0] < utf8.RuneSelf && latexAccents[parts[1]] != "":
		return fmt.Sprintf(`\%s{%c}`, latexAccents[parts[1]], parts[0])
	}
	return fmt.Sprintf("{[}%U]", r)
}
