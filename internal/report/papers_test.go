//go:build slow

package report_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/dqn/dqn/internal/report"
	"github.com/dqn/dqn/internal/report/figure"
	"github.com/dqn/dqn/internal/text/table"
)

// These tests need pdflatex with booktabs, pdftotext, and in DQN_WANDB a Python that has wandb: see make test-papers.

func output(t *testing.T, name string, args ...string) string {
	t.Helper()
	out, err := exec.Command(name, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", name, err, out)
	}
	return string(out)
}

func TestPaperCompilesWithHostileNames(t *testing.T) {
	r := study(t)
	r.Groups[0].Name, r.Groups[1].Name = `[τ=0.5] \input{x} 100% a_b^c & #1 $ ~ }{ ^^5c`, "*Ünïcödé Ж 中 🚀 \"q\" `--` <|>"
	r.Warnings = append(r.Warnings, r.Groups[0].Name+"\n\\stop")
	paper := `\documentclass{article}\usepackage[paperwidth=40in,paperheight=40in]{geometry}\usepackage{booktabs,graphicx}\begin{document}` + "\n"
	for _, name := range report.SectionNames() {
		if name != report.SeriesTable && name != "profiles" {
			paper += written(t, func(w io.Writer) error { return r.Write(w, table.LaTeX, name) }) + "\n"
		}
	}
	// Every character of the commonest alphabets, at the start of a row.
	characters := table.Table{Columns: []string{"a"}}
	for c := rune(0x20); c < 0x2300; c++ {
		characters.Add(string(c))
		if c%100 == 0 {
			paper, characters.Rows = paper+written(t, func(w io.Writer) error { return characters.Write(w, table.LaTeX) })+"\n", nil
		}
	}
	for _, f := range figure.All(r, figure.Options{Width: 396}) {
		must(t, os.WriteFile(f.Name+".pdf", []byte(written(t, func(w io.Writer) error { return f.Write(w, figure.PDF) })), 0o666))
		paper += fmt.Sprintf("\\includegraphics{%s}\n\n", f.Name)
	}
	must(t, os.WriteFile("paper.tex", []byte(paper+`\end{document}`), 0o666))
	output(t, "pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "paper.tex")
	text := strings.ReplaceAll(output(t, "pdftotext", "paper.pdf", "-"), " ", "")
	for _, want := range []string{`\input{x}100%`, "[U+4E2D]", "Ünïcödé" + "Ж??"} { // the last is from the figures
		if !strings.Contains(text, want) {
			t.Errorf("the paper lacks %q", want)
		}
	}
}

// The run is killed after three rows of numbers, and resumes from a checkpoint after the first.
func TestPaperRecipeFollowsALiveLogIntoWandb(t *testing.T) {
	python, dir := os.Getenv("DQN_WANDB"), t.TempDir()
	write := func(name, text string) { must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666)) }
	logUntil := func(steps int, seconds string) string {
		text := `{"type":"config","step":0,"name":"mine","settings":{"gamma":0.9}}` + "\n"
		for step := 1; step <= steps; step++ {
			text += fmt.Sprintf(`{"type":"episode","step":%d,"return":9}`+"\n"+`{"type":"train","step":%[1]d,"time":%s,"loss":0.%[1]d,"epsilon":null}`+"\n", step, seconds)
		}
		return text
	}
	write("run.json", `{"status":"running"}`)
	write("metrics.jsonl", logUntil(3, "1")+`{"type":"tra`)
	follower := exec.CommandContext(t.Context(), python, "../../experiments/recipes/follow_wandb.py", dir)
	follower.Env = append(os.Environ(), "WANDB_MODE=offline", "WANDB_ERROR_REPORTING=false", "WANDB_DIR="+dir, "HOME="+dir)
	var said bytes.Buffer
	follower.Stderr = &said
	must(t, follower.Start())
	// The pauses only make it likely that the follower sees each state. What it sends must not depend on them.
	var files []string
	for deadline := time.Now().Add(2 * time.Minute); len(files) == 0 && time.Now().Before(deadline); time.Sleep(time.Second) {
		files, _ = filepath.Glob(filepath.Join(dir, "wandb", "offline-run-*", "*.wandb"))
	}
	for _, text := range []string{logUntil(1, "1"), logUntil(4, "2.25") + `{"type":"eval","step":4,"split":"test","trigger":"final","return_mean":7}` + "\n"} {
		time.Sleep(2 * time.Second)
		write("metrics.jsonl", text)
	}
	write("finished.json", `{"status":"finished"}`)
	must(t, os.Rename(filepath.Join(dir, "finished.json"), filepath.Join(dir, "run.json")))
	if err := follower.Wait(); err != nil || len(files) != 1 {
		t.Fatalf("%v, with %d runs:\n%s", err, len(files), &said)
	}
	want := `{"gamma": 0.9, "name": "mine"}
{"step": 1, "train/loss": 0.1}
{"step": 2, "train/loss": 0.2}
{"step": 3, "train/loss": 0.3}
{"step": 4, "train/loss": 0.4}
{"eval-final/test/return_mean": 7, "step": 4}
`
	if diff := cmp.Diff(want, output(t, python, "testdata/wandb_records.py", files[0])); diff != "" {
		t.Error(diff)
	}
}
