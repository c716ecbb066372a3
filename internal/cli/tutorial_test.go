//go:build libtorch

package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// follow does in dir what a reader of the text would. It runs each block of shell, and saves each block of
// YAML or Go under the name that the prose gave last. It returns all that the commands printed.
func follow(t *testing.T, dir, text string) string {
	t.Helper()
	var printed strings.Builder
	for _, at := range fencedBlock.FindAllStringSubmatchIndex(text, -1) {
		before, language, block := text[:at[0]], text[at[2]:at[3]], text[at[4]:at[5]]
		switch language {
		case "yaml", "go":
			names := inlineCode.FindAllStringSubmatch(manualPage{text: before}.prose(), -1)
			if err := os.WriteFile(filepath.Join(dir, names[len(names)-1][1]), []byte(block), 0o666); err != nil {
				t.Fatal(err)
			}
		case "sh":
			command := exec.Command("sh", "-ec", block)
			command.Dir, command.Env = dir, dqnCommand("").Env
			out, err := command.CombinedOutput()
			if err != nil {
				t.Fatalf("%s%v\n%s", block, err, out)
			}
			printed.Write(out)
		}
	}
	return printed.String()
}

// shortened returns the text with its runs cut down. It fails if a phrase is gone, or the runs would silently grow long.
func shortened(t *testing.T, text string, replacements map[string]string) string {
	t.Helper()
	for long, short := range replacements {
		if !strings.Contains(text, long) {
			t.Fatalf("the page no longer has %q", long)
		}
		text = strings.ReplaceAll(text, long, short)
	}
	return text
}

func wantInFile(t *testing.T, path, want string) {
	t.Helper()
	if content, err := os.ReadFile(path); err != nil || !strings.Contains(string(content), want) {
		t.Errorf("%s lacks %q: %v", path, want, err)
	}
}

// The runs are too short to give the page's scores, so this checks what they make, and the names in its tables.
func TestTheTutorialEndsInAFigure(t *testing.T) {
	t.Parallel()
	page, work := readPage(t, filepath.Join(repository, "docs/tutorial.md")), t.TempDir()
	printed := follow(t, work, shortened(t, page.text, map[string]string{
		"--steps 8k": "--steps 600", "steps: 8k": "steps: 600", "eval-every: 1k": "eval-every: 300", "[1, 2, 3, 4, 5]": "[1, 2]",
	}))
	for _, want := range []string{
		"4 runs: 4 finished", "Aggregates of raw return", "Group minus baseline, on the games that both have", "probability_of_improvement", "more_seeds",
	} {
		if !strings.Contains(printed, want) {
			t.Errorf("the commands did not print %q:\n%s", want, printed)
		}
	}
	wantInFile(t, filepath.Join(work, "figures/curves.pdf"), "%PDF")
	wantInFile(t, filepath.Join(work, "scores.tex"), `game & one-step & ten-step & random play \\`)
	wantInFile(t, filepath.Join(work, "supplement.zip"), "metrics.jsonl")
}

func TestTheManualsOwnLossChangesWhatPPOLearns(t *testing.T) {
	t.Parallel()
	_, rest, _ := strings.Cut(readPage(t, filepath.Join(repository, "docs/extending.md")).text, "\n## A loss of your own\n")
	section, rest, _ := strings.Cut(rest, "\n## ")
	_, resumeCheck, _ := strings.Cut(rest, "\n## Keeping runs exact\n")
	work := t.TempDir()
	if out, err := dqnCommand("new " + work).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	follow(t, work, shortened(t, section, map[string]string{"steps: 10240": "steps: 2048", "[1, 2, 3]": "[1]"}))
	wantInFile(t, filepath.Join(work, "figures/curves.pdf"), "%PDF")
	if printed := follow(t, work, resumeCheck); !strings.Contains(printed, "resuming") {
		t.Errorf("the check of a resume printed:\n%s", printed)
	}

	lastRow := func(variant string) logRow {
		t.Helper()
		dirs := must(filepath.Glob(filepath.Join(work, "runs/predict/*_"+variant+"_*")))
		if len(dirs) != 1 {
			t.Fatalf("the runs of %s are %v", variant, dirs)
		}
		rows := readLog(t, dirs[0], "train")
		return rows[len(rows)-1]
	}
	if plain, own := lastRow("ppo"), lastRow("predict"); own.number("predict_error") <= 0 || own.number("entropy") == plain.number("entropy") {
		t.Errorf("without the loss: %v\nwith it: %v", plain, own)
	}
}
