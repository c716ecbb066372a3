package logging_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/dqn/dqn/logging"
)

const (
	evalLine    = `{"type":"eval","run":"r","step":64,"split":"test","episodes":32,"return_mean":1.5,"td_error":null}`
	episodeLine = `{"type":"episode","run":"01a2ae32-11a5-787e-b253-5576ac314345","env":"bigfish","seed":1,"step":1184,"time":1.181,` +
		`"phase":"train","split":"train","level":157,"length":37,"end":"terminal","return":0,"ppo_normalized":0,` +
		`"minmax_normalized":-0.02564102564102564,"human_normalized":null,"start_value":0.3014060558875402,"value_gap":-0.3014060558875402}`
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readLog(text string, types ...string) (rows []logging.Row, partial bool, err error) {
	reader := logging.NewReader(strings.NewReader(text), types...)
	for row, err := range reader.Rows() {
		if err != nil {
			return rows, false, err
		}
		rows = append(rows, row)
	}
	return rows, reader.Partial(), nil
}

func TestRowsEndAtTheFirstError(t *testing.T) {
	var got []string
	for row, err := range logging.NewReader(strings.NewReader(evalLine + "\n{}\n" + evalLine)).Rows() {
		got = append(got, fmt.Sprintf("%T %v", row, err))
	}
	if want := []string{"*logging.Eval <nil>", `<nil> line 2: the row has no "type"`}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestReaderTakesLogsAsTheyAreSaved(t *testing.T) {
	want := []logging.Row{&logging.Eval{
		Header: logging.Header{Type: "eval", Run: "r", Step: 64}, Split: "test", Episodes: 32, ReturnMean: logging.Num(1.5),
	}}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(evalLine + "\r\n")
	must(t, err)
	for name, text := range map[string]string{
		"plain":            evalLine + "\n",
		"no last newline":  evalLine,
		"BOM, CRLF, blank": "\ufeff\r\n" + evalLine + "\r\n \r\n",
		"UTF-16":           utf16,
		"letter case":      strings.Replace(evalLine, `"step"`, `"STEP"`, 1),
		"through pandas":   strings.Replace(evalLine, "32", `32.0,"level":null`, 1),
		"unknown field":    `{"later":{"type":"episode"},` + evalLine[1:],
		"unknown row":      `{"type":"later","step":"soon"}` + "\n" + evalLine,
		"unwanted row":     episodeLine + "\n" + evalLine,
		"long line":        `{"note":"` + strings.Repeat("x", 1<<20) + `",` + evalLine[1:],
	} {
		if rows, partial, err := readLog(text, "eval"); err != nil || partial || !reflect.DeepEqual(rows, want) {
			t.Errorf("%s: got %+v, partial %v, error %v", name, rows, partial, err)
		}
	}
}

func TestReaderLeavesOutALineCutAnywhere(t *testing.T) {
	for cut := 1; cut < len(evalLine); cut++ {
		if rows, partial, err := readLog(evalLine + "\n" + evalLine[:cut]); err != nil || !partial || len(rows) != 1 {
			t.Fatalf("cut at %d: %d rows, partial %v, error %v", cut, len(rows), partial, err)
		}
	}
}

func TestReaderNamesABadLine(t *testing.T) {
	for line, want := range map[string]string{
		episodeLine[:80] + "\n":                       "expected one JSON object a line",
		"[1]\n":                                       "expected one JSON object a line",
		`{"Type":"eval"}` + "\n":                      `no "type"`,
		`{"step":1}` + "\n":                           `no "type"`,
		`{"type":"eval","step":1.5}` + "\n":           "step",
		`{"type":"eval","return_mean":"high"}` + "\n": "string",
		`{"type":"config","format":2}` + "\n":         "use a newer dqn",
		evalLine + "\r" + evalLine + "\r":             "CR alone",
		`{"a":` + strings.Repeat("[", 8<<20) + "\n":   "depth",
		strings.Repeat(" ", 16<<20) + "{}":            "limit of 16 MB",
	} {
		_, _, err := readLog(evalLine+"\n\n"+line, "config", "eval")
		if err == nil || !strings.HasPrefix(err.Error(), "line 3: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%.50q: got %v, want line 3 and %q", line, err, want)
		}
	}
}

// The fast check of a line must let nothing through that the standard library would refuse, and
// whatever is read must survive being written.
func FuzzReader(f *testing.F) {
	f.Add(evalLine + "\n" + episodeLine)
	f.Add(`{"type":"config","format":1.0,"settings":{"levels":[1,2]}}`)
	f.Add(`{"type":"later","x":[1e,"\u12"]}`)
	f.Fuzz(func(t *testing.T, text string) {
		rows, _, err := readLog("\n" + text + "\n")
		if err != nil {
			return
		}
		for line := range strings.Lines(text) {
			if line = strings.TrimSpace(line); line != "" && !json.Valid([]byte(line)) {
				t.Fatalf("%q was accepted", line)
			}
		}
		var written bytes.Buffer
		for _, row := range rows {
			must(t, logging.NewWriter(&written).Write(row))
		}
		if again, _, err := readLog(written.String()); err != nil || len(again) != len(rows) {
			t.Fatalf("%d rows became %d: %v", len(rows), len(again), err)
		}
	})
}

func BenchmarkReader(b *testing.B) {
	log := strings.Repeat(strings.Repeat(episodeLine+"\n", 99)+evalLine+"\n", 100)
	for name, types := range map[string][]string{"evaluations": {"eval"}, "everything": nil} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(log)))
			for b.Loop() {
				_, _, err := readLog(log, types...)
				must(b, err)
			}
		})
	}
}
