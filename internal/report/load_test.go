package report_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dqn/dqn/internal/report"
	"github.com/dqn/dqn/internal/report/foreign"
	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/logging"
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
		must(t, os.MkdirAll(filepath.Dir(path), 0o777))
		must(t, os.WriteFile(path, []byte(text), 0o666))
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
		"scores.CSV.gz":                gzipped("\ufeffalgorithm,game,run,score\nppo,maze,0,7"),
	})
	must(t, os.Symlink("..", "runs/deep/loop"))
	runs, warnings, err := report.Load([]string{"runs", "joined.jsonl", "scores.CSV.gz"}, source.Request{Details: true})
	must(t, err)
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
		"huge.csv":     "algorithm,game,run,score\n" + strings.Repeat("\n", 16<<20),
		"dir/run.json": "{}",
	})
	for path, want := range map[string]string{
		"bad.jsonl": "bad.jsonl: line 5: ", "cut.jsonl.gz": "unexpected EOF", "bare.jsonl": "no config row", "open.jsonl": `no "steps"`,
		"huge.csv": "limit of 16 MB", "dir": "found no run in dir", "dir/run.json": "name its folder", "absent": "no such file",
	} {
		_, _, err := report.Load([]string{path}, source.Request{})
		refuses(t, err, want)
	}
}

// events returns an event file with one scalar, hook/x/return, at steps 10, 20 and so on from a first.
func events(t *testing.T, first int, values ...float64) string {
	var file bytes.Buffer
	board, err := logging.NewTensorBoard(&file, time.Unix(0, 0))
	must(t, err)
	for i, value := range values {
		must(t, board.Write(&logging.Hook{Header: logging.Header{Step: first + 10*i}, Name: "x", Extra: logging.Fields{"return": logging.Num(value)}}))
	}
	return file.String()
}

// hasRuns checks the label, game, seed, curve and final score of each run under a path.
func hasRuns(t *testing.T, request source.Request, path string, want ...string) {
	t.Helper()
	var lines []string
	for _, run := range loaded(t, request, path) {
		lines = append(lines, fmt.Sprint(run.Label, " ", run.Game, " ", run.Seed, " ", run.Curve(request.Split), " ", run.Final[request.Split]))
	}
	if !slices.Equal(lines, want) {
		t.Errorf("got %q, want %q", lines, want)
	}
}

func TestStableBaselinesFolders(t *testing.T) {
	inTree(t, map[string]string{
		// The second environment started later, so its episode ends between the first one's. Atari's lengths are in frames.
		"logs/dqn/any_3/0.monitor.csv":       "#{\"t_start\": 100.0, \"env_id\": \"PongNoFrameskip-v4\"}\nr,l,t\n-21,40,1\n-5,40,9\n",
		"logs/dqn/any_3/1.monitor.csv":       "\"#{\"\"t_start\"\": 104.0\";\" \"\"env_id\"\": \"\"PongNoFrameskip-v4\"\"}\"\r\nr;l;t\r\n-9,5;80;0,5\r\n",
		"logs/ppo/Acrobot-v1_1/progress.csv": "rollout/ep_rew_mean,time/total_timesteps,eval/mean_reward\n-400,10,\n,20,-150.5\n-200,30,\n,40,-90\n",
		"logs/other/progress.csv":            "a,b\n1,2\n",
	})
	hasRuns(t, source.Request{}, "logs", "any atari:pong 3 [{10 -21} {30 -9.5} {40 -5}] -5", "ppo gym:Acrobot-v1 1 [{20 -150.5} {40 -90}] -90")
	hasRuns(t, source.Request{Split: train}, "logs/ppo", "ppo gym:Acrobot-v1 1 [{10 -400} {30 -200}] -200")
}

func TestEventFolders(t *testing.T) {
	inTree(t, map[string]string{
		"tb/Acrobot-v1/PPO_2/events.out.tfevents.1.a":  events(t, 10, 1, 2, 3),
		"tb/Acrobot-v1/PPO_2/events.out.tfevents.2.a":  events(t, 20, 5), // resumed from step 10
		"tb/sac/Pong/seed-4/events.out.tfevents.1.a":   events(t, 10, 7),
		"tb/sac/Pong/seed-4/" + foreign.ExportedEvents: events(t, 10, 0),
		"bare/DQN_1/events.out.tfevents.1.a":           events(t, 10, 7),
	})
	request := source.Request{Tag: "hook/x/return"}
	hasRuns(t, request, "tb", "PPO gym:Acrobot-v1 2 [{10 1} {20 5}] 5", "sac atari:pong 4 [{10 7}] 7")
	for want, request := range map[string]source.Request{"--assume game=NAME": request, "--tag among its own: hook/x/return": {}} {
		if _, warnings, err := report.Load([]string{"bare"}, request); err == nil || !strings.Contains(warnings[len(warnings)-1], want) {
			t.Errorf("got %q and %v, want %q", warnings, err, want)
		}
	}
	request.Assumed = map[string]string{"game": "Breakout"}
	hasRuns(t, request, "bare", "DQN atari:breakout 1 [{10 7}] 7")
}
