package table_test

import (
	"fmt"
	"math"
	"os"
	"slices"

	"github.com/dqn/dqn/internal/text/table"
)

func Example() {
	t := table.Table{Columns: []string{"name", "n", "x"}}
	t.Add("=1|<b>", 2000000003, -0.123456)
	t.Add("b", -1, math.NaN())
	for _, format := range []string{table.Markdown, table.CSV, table.JSONL} {
		_ = t.Write(os.Stdout, format)
	}
	// Output:
	// | name | n | x |
	// |---|---|---|
	// | =1\|&lt;b> | 2000000003 | -0.123 |
	// | b | -1 | - |
	// name,n,x
	// '=1|<b>,2000000003,-0.123456
	// b,-1,
	// {"n":2000000003,"name":"=1|\u003cb\u003e","x":-0.123456}
	// {"n":-1,"name":"b","x":null}
}

func Example_latex() {
	t := table.Table{Columns: []string{"game", `τ_1 & \x{}`}, UsersColumns: true, Keys: 1, Footer: 1}
	t.Add("[é--中", table.Bold("-1.5 ± 2"))
	t.Add("*100%", math.NaN())
	_ = t.Write(os.Stdout, table.LaTeX)
	// Output:
	// \begin{tabular}{lr}
	// \toprule
	// game & $\tau$\_1 \& \textbackslash{}x\{\} \\
	// \midrule
	// {[}\'{e}-{}-{[}U+4E2D] & \textbf{\boldmath $-$1.5 $\pm$ 2} \\
	// \midrule
	// {*}100\% & - \\
	// \bottomrule
	// \end{tabular}
}

func Example_stream() {
	t := table.Table{Columns: []string{"step", "τ"}, Stream: slices.Values([][]any{{1, "é"}, {1000000, 0.5}})}
	for _, format := range []string{table.Text, table.JSON} {
		fmt.Println(format)
		_ = t.Write(os.Stdout, format)
	}
	_ = new(table.Table).Write(os.Stdout, table.JSON)
	// Output:
	// text
	//      step      τ
	//         1      é
	//   1000000  0.500
	// json
	// [
	//   {
	//     "step": 1,
	//     "τ": "é"
	//   },
	//   {
	//     "step": 1000000,
	//     "τ": 0.5
	//   }
	// ]
	// []
}
