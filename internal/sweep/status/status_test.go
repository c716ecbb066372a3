package status

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/quick"
	"time"

	"github.com/gofrs/flock"

	"github.com/dqn/dqn/internal/sweep"
	"github.com/dqn/dqn/logging"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// put writes a file that was last changed some time ago.
func put(t testing.TB, age time.Duration, path, content string) {
	must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	must(t, os.WriteFile(path, []byte(content), 0o666))
	must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-age)))
}

func manifest(status string, steps, period int) string {
	return fmt.Sprintf(`{"format": 1, "status": %q, "error": "diverged", "config": {"steps": %d, "log-every": %d, "eval-every": %[3]d, "eval-episodes": 32}}`,
		status, steps, period)
}

// madeUpLog is that of a run that makes 100 steps a second, and has a row at every stride. In each period it
// is evaluated, with a return of step/1000 for training, and 1 and 2 more on validation and test levels.
func madeUpLog(end, stride, period int) string {
	var log strings.Builder
	for step := stride; step <= end; step += stride {
		row := func(rowType, rest string, more int) {
			fmt.Fprintf(&log, `{"type":%q,"step":%d,"time":%g,%s"return_mean":%d,"padding":"%0200d"}`+"\n", rowType, step, float64(step)/100, rest, step/1000+more, 0)
		}
		row("episode", "", 7)
		if step/period > (step-stride)/period {
			row("train", "", 0)
			for range 96 {
				row("episode", `"split":"test","trigger":"periodic",`, 7)
			}
			row("eval", `"split":"validation","trigger":"periodic",`, 1)
			row("eval", `"split":"test","trigger":"periodic",`, 2)
			row("eval", `"split":"test","trigger":"after-reset",`, 7)
		}
	}
	return log.String()
}

func read(t testing.TB, dir string) []Run {
	runs, err := Read(dir, func(warning string) { t.Error(warning) })
	must(t, err)
	return runs
}

func TestARunningRunsFigures(t *testing.T) {
	dir := t.TempDir()
	put(t, 0, dir+"/run.json", manifest("running", 100_000, 10_000))
	put(t, 0, dir+"/metrics.jsonl", madeUpLog(25_600, 64, 10_000)+`{"type":"train","step":9`)
	var text bytes.Buffer
	must(t, WriteText(&text, read(t, dir), 10))
	want := filepath.Base(dir) + " running 25,600 25% 100 12m24s 20.00 21.00 22.00 1 run: 1 running; 25% of the steps; about 12m24s left"
	if got := strings.Join(strings.Fields(text.String())[9:], " "); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestARunWithoutAFinalEvaluationShowsItsLastPeriodicOne(t *testing.T) {
	dir := t.TempDir()
	put(t, 0, dir+"/run.json", manifest("finished", 4000, 2000))
	put(t, 0, dir+"/summary.json", `{"return_mean": 0.5, "final": {}}`)
	put(t, 0, dir+"/metrics.jsonl", madeUpLog(4000, 100, 2000))
	if r := read(t, dir)[0]; r.State != Finished || r.Step != 4000 || r.Train.Float() != 0.5 || r.Test.Float() != 6 {
		t.Errorf("got %+v", r)
	}
}

func TestSearchingALogFindsWhatReadingItAllDoes(t *testing.T) {
	log := filepath.Join(t.TempDir(), "log")
	property := func(seed int64) bool {
		rng := rand.New(rand.NewSource(seed))
		stride, period := 100+rng.Intn(400), 1000+rng.Intn(5000)
		text := madeUpLog(rng.Intn(20_000), stride, period)
		text = text[:rng.Intn(len(text)+1)] // the run may be anywhere, even within a line

		step, score := 0, logging.Number{}
		for row, err := range logging.NewReader(strings.NewReader(text[:strings.LastIndexByte(text, '\n')+1])).Rows() {
			must(t, err)
			step = row.Head().Step
			if eval, ok := row.(*logging.Eval); ok && eval.Split == logging.SplitTest && eval.Trigger == logging.TriggerPeriodic {
				score = eval.ReturnMean
			}
		}
		put(t, 0, log, text)
		found := latestReturn(log, step, period, logging.SplitTest)
		latest, _ := logging.Latest(log)
		return latest == step && fmt.Sprint(found.Float()) == fmt.Sprint(score.Float())
	}
	if err := quick.Check(property, &quick.Config{MaxCount: 40, Rand: rand.New(rand.NewSource(1))}); err != nil {
		t.Error(err)
	}
}

func TestStatesAndReasons(t *testing.T) {
	dir := t.TempDir()
	record := sweep.Record{Format: 1, Written: time.Now().Add(-time.Minute)}
	cases := map[string]struct {
		status   string // in its manifest
		age      time.Duration
		recorded sweep.State
		printed  string
		want     string
	}{
		"lately heard":   {"running", 0, sweep.New, "", "running"},
		"held":           {"running", time.Hour, "", "", "running"},
		"silent":         {"running", time.Hour, "", "", "killed no process holds it"},
		"seen killed":    {"running", time.Hour, sweep.Failed, "", "failed signal: killed"},
		"retried":        {"running", 0, sweep.Failed, "", "running"},
		"diverged":       {"failed", time.Hour, sweep.Failed, "", "failed diverged"},
		"submitted anew": {"failed", time.Hour, sweep.Queued, "dqn: diverged\n", "waiting"},
		"stopped":        {"interrupted", time.Hour, sweep.Unfinished, "", "stopped"},
		"paused":         {"interrupted", time.Hour, sweep.Paused, "", "paused"},
		"dropped":        {"interrupted", time.Hour, sweep.Dropped, "", "dropped"},
		"planned":        {"", 0, sweep.New, "", "waiting"},
		"never began":    {"", 0, sweep.Queued, "warning: x\nmine: no runtime\n", "failed no runtime"},
	}
	for name, c := range cases {
		if c.status != "" {
			put(t, c.age, filepath.Join(dir, name, "run.json"), manifest(c.status, 1000, 100))
		}
		if c.printed != "" {
			put(t, c.age, filepath.Join(dir, name, "console.log"), c.printed)
		}
		if c.recorded != "" {
			record.Runs = append(record.Runs, sweep.RecordedRun{Folder: name, Steps: 1000, State: c.recorded, Cause: "signal: killed"})
		}
	}
	data, _ := json.Marshal(record)
	put(t, 0, dir+"/.sweep/runs.json", string(data))
	must(t, os.Symlink(dir, dir+"/loop"))
	lock := flock.New(dir + "/held/.lock")
	must(t, lock.Lock())
	defer lock.Close()

	runs := read(t, dir)
	for _, r := range runs {
		if got := string(r.State) + " " + r.Reason; !strings.HasPrefix(got, cases[r.Name].want) || r.Steps != 1000 {
			t.Errorf("%s is %q, of %d steps; want %q", r.Name, got, r.Steps, cases[r.Name].want)
		}
	}
	if len(runs) != len(cases) || Over(runs) {
		t.Errorf("found %d runs of %d", len(runs), len(cases))
	}
}

func TestANameCannotControlTheTerminal(t *testing.T) {
	var text bytes.Buffer
	must(t, WriteText(&text, []Run{{Name: "a\x1b[2J\tb", State: Failed, Reason: "c\nd"}, {State: Finished}}, 1))
	if got := text.String(); strings.ContainsAny(got, "\x1b\t") || !strings.Contains(got, "c d\nand 1 more\n2 runs") {
		t.Errorf("got %q", got)
	}
}

// BenchmarkThousandRuns reads 1,000 running runs, each with a log of 24 MB. They are links to one file.
func BenchmarkThousandRuns(b *testing.B) {
	dir := b.TempDir()
	log := filepath.Join(b.TempDir(), "log")
	put(b, 0, log, madeUpLog(24_900_000, 300, 2_500_000))
	for i := range 1000 {
		put(b, 0, fmt.Sprintf("%s/%d/run.json", dir, i), manifest("running", 25_000_000, 2_500_000))
		must(b, os.Link(log, fmt.Sprintf("%s/%d/metrics.jsonl", dir, i)))
	}
	for b.Loop() {
		if runs := read(b, dir); len(runs) != 1000 || math.IsNaN(runs[0].Test.Float()) {
			b.Fatalf("got %+v", runs[0])
		}
	}
}

func TestRunsWithSeveralSteps(t *testing.T) {
	dir := t.TempDir()
	ended := func(step int) string {
		return strings.Replace(manifest("finished", 1000, 100), "{", fmt.Sprintf(`{"end": {"step": %d}, `, step), 1)
	}
	put(t, time.Hour, dir+"/.sweep/shared/a/run.json", manifest("interrupted", 1000, 100))
	put(t, time.Hour, dir+"/.sweep/shared/a/checkpoints/kept-step-500/checkpoint.json", "")
	put(t, time.Hour, dir+"/early/run.json", ended(300))
	put(t, time.Hour, dir+"/extended/run.json", ended(1000))
	record, err := json.Marshal(sweep.Record{Format: 1, Runs: []sweep.RecordedRun{
		{Folder: ".sweep/shared/a", Steps: 500, State: sweep.Queued, Shared: true},
		{Folder: "early", Steps: 2000, State: sweep.New}, {Folder: "extended", Steps: 2000, State: sweep.Unfinished},
	}})
	must(t, err)
	put(t, 0, dir+"/.sweep/runs.json", string(record))
	got := ""
	for _, r := range read(t, dir) {
		got += fmt.Sprintf("%s %d/%d; ", r.State, r.Step, r.Steps)
	}
	if want := "finished 500/500; finished 300/300; waiting 1000/2000; "; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
