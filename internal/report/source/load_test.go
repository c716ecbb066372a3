package source

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// shortLog ends at step 100, which 32 actors reach at 128.
func shortLog(id string) string {
	return strings.ReplaceAll(`{"type":"config",@,"step":0,"settings":{"env":"maze","seed":1,"steps":100,"num-envs":32}}
{"type":"eval",@,"step":64,"split":"test","trigger":"periodic","return_mean":2}
{"type":"eval",@,"step":64,"split":"test","trigger":"after-reset","return_mean":0}
{"type":"eval",@,"step":128,"split":"test","trigger":"final","return_mean":7}
`, "@", `"run":"`+id+`","env":"maze","seed":1`)
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	fmt.Fprint(w, text)
	w.Close()
	return packed.String()
}

// inTree makes files in a new working directory.
func inTree(t testing.TB, files map[string]string) {
	t.Chdir(t.TempDir())
	for path, text := range files {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

func TestLoadWalksATree(t *testing.T) {
	inTree(t, map[string]string{
		"runs/a/metrics.jsonl":         shortLog("a") + `{"type":"tra`,
		"runs/a/run.json":              `{"format":1,"id":"a","config":{"name":"my\u001b\nrun"},"resumes":[{"build":{"revision":"beef"}}]}`,
		"runs/a/trajectories.jsonl":    "{}\n",
		"runs/deep/b/metrics.jsonl.gz": gzipped(shortLog("b")),
		"runs/deep/b/run.json":         `{"format":1,"id":"another","config":{"name":"not its own"}}`,
		"runs/new/metrics.jsonl":       "",
		"runs/newer/run.json":          "{}",
		"runs/stray.jsonl":             shortLog("stray"),
		"joined.jsonl":                 shortLog("c") + shortLog("d") + shortLog("c"),
		"scores.CSV.gz":                gzipped("\ufeff" + tableHeader + "ppo,maze,0,7"),
	})
	if err := os.Symlink("..", "runs/deep/loop"); err != nil {
		t.Fatal(err)
	}
	runs, warnings, err := Load([]string{"runs", "joined.jsonl", "scores.CSV.gz"}, Request{Details: true})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, run := range runs {
		got = append(got, fmt.Sprintf("%s %q %v %v %v", run.Where, run.Label, run.Final, run.Curves["test"], run.Builds))
	}
	want := []string{
		`runs/a "my run" map[test:7] [{64 2}] [unknown revision beef]`,
		`runs/deep/b/metrics.jsonl.gz "" map[test:7] [{64 2}] [unknown revision]`,
		`joined.jsonl (run c) "" map[test:7] [{64 2}] [unknown revision]`,
		`joined.jsonl (run d) "" map[test:7] [{64 2}] [unknown revision]`,
		`joined.jsonl (run c) "" map[test:7] [{64 2}] [unknown revision]`,
		`scores.CSV.gz:2 "ppo" map[:7] [] []`,
		"runs/stray.jsonl is not in a run's folder and is left out; name it to include it",
		"runs/a/metrics.jsonl ends in a half-written line, which is left out",
		"runs/new/metrics.jsonl holds no run and is left out",
		"runs/newer has no metrics.jsonl and is left out",
	}
	if got = append(got, warnings...); !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestLoadRefusals(t *testing.T) {
	packed := gzipped(shortLog("a"))
	inTree(t, map[string]string{
		"bad.jsonl":    shortLog("a") + "{oops\n" + shortLog("b"),
		"cut.jsonl.gz": packed[:len(packed)-12],
		"bare.jsonl":   `{"type":"eval","run":"a"}`,
		"open.jsonl":   `{"type":"config","settings":{}}`,
		"huge.csv":     tableHeader + strings.Repeat("\n", 16<<20),
		"dir/run.json": "{}",
	})
	for path, want := range map[string]string{
		"bad.jsonl": "bad.jsonl: line 5: ", "cut.jsonl.gz": "unexpected EOF", "bare.jsonl": "no config row", "open.jsonl": `no "steps"`,
		"huge.csv": "limit of 16 MB", "dir": "found no run in dir", "dir/run.json": "name its folder", "absent": "no such file",
	} {
		if _, _, err := Load([]string{path}, Request{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
}

func TestUpdatesBetweenTrainRows(t *testing.T) {
	// An update every 32 steps, from the first vector step after the warm-up.
	run := &Run{Settings: map[string]any{"warmup-steps": 5000.0, "num-envs": 32.0}, Updates: Series{{2016, 0}, {10016, 156}, {20000, 468}}}
	for step := 0; step <= 20000; step += 32 {
		if got, want := run.UpdatesAt(step), float64(max(step-5024, 0)/32); got != want {
			t.Fatalf("%v updates at step %d, want %v", got, step, want)
		}
	}
	if got := run.UpdatesAt(20032); !math.IsNaN(got) {
		t.Errorf("%v updates after the last train row", got)
	}
}
