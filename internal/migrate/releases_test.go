//go:build libtorch

package migrate_test

import (
	"bytes"
	"encoding/binary"
	"io/fs"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/internal/agents"
	"github.com/dqn/dqn/internal/cli"
)

// TestMain lets the test binary stand in for dqn in the processes that a sweep starts.
func TestMain(m *testing.M) {
	const variable = "DQN_TEST_CHILD"
	if os.Getenv(variable) != "" {
		cli.Main(agent.Extensions{})
	}
	os.Setenv(variable, "1")
	os.Setenv("CUDA_VISIBLE_DEVICES", "")
	os.Exit(m.Run())
}

// The archives were written by the releases' own binaries; testdata/record.py says what is in them.
// The subtests share one copy, and those that only read it come first.
func TestWhatAReleaseStoredOpensWhole(t *testing.T) {
	for _, release := range []string{"eec39fe", "c67a92f"} {
		t.Run(release, func(t *testing.T) {
			dir := t.TempDir()
			if out, err := exec.Command("tar", "-xf", "testdata/"+release+".tar.xz", "-C", dir).CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
			t.Chdir(dir)
			t.Run("reports", reportsAreTheSame)
			t.Run("evaluations", evaluationsAreTheSame)
			t.Run("resumes", stoppedRunsResume)
			t.Run("new seeds", newSeedsJoinTheirGroups)
			t.Run("sweep", sweepFinishes)
			if release == "c67a92f" { // eec39fe had neither branches nor a falling rate
				t.Run("branch", keptCheckpointBranches)
				t.Run("extension", extendedRunLearns)
			}
		})
	}
}

func reportsAreTheSame(t *testing.T) {
	for _, folder := range []string{"runs", "sweep"} {
		got, want := report(t, folder), gjson.Parse(read(t, "said/"+folder+".json"))
		equal(t, "the groups in "+folder, groups(got), groups(want))
		equal(t, "the scores in "+folder, scores(got), scores(want))
	}
}

func evaluationsAreTheSame(t *testing.T) {
	forEach(t, glob(t, "runs/*"), func(t *testing.T, run string) {
		file := filepath.Base(run) + ".eval.jsonl"
		dqn(t, "eval", run, "--split=test", "--episodes=1", "--trajectories", file)
		got, want := gjson.Parse(read(t, file)), gjson.Parse(read(t, "said/"+file))
		if !gjson.Get(read(t, run+"/run.json"), "config.eval-epsilon").Exists() {
			near(t, "episode", got, want)
			return
		}
		// The releases valued Q at ε = 0.1 whatever the policy. At that ε, only the first frame is sure to be the same.
		for key, value := range want.ForEach {
			if key.String() != "values" {
				near(t, "episode."+key.String(), got.Get(key.String()), value)
			}
		}
		dqn(t, "eval", run, "--split=test", "--episodes=1", "--eval-epsilon=0.1", "--trajectories", "tenth-"+file)
		near(t, "the first value", gjson.Get(read(t, "tenth-"+file), "values.0"), want.Get("values.0"))
	})
}

// The first train row after a stop is a mean over steps on both sides of it, so it shows whether the
// checkpoint's counters, meters, replay and weights all came through.
func stoppedRunsResume(t *testing.T) {
	forEach(t, glob(t, "runs/*-stopped"), func(t *testing.T, run string) {
		before := read(t, run+"/metrics.jsonl")
		dqn(t, "resume", run)
		got := trainRowAfter(t, before, run+"/metrics.jsonl")
		want := trainRowAfter(t, before, "said/"+filepath.Base(run)+".resumed.jsonl")
		near(t, "train", got, want)
		equal(t, "the last step", gjson.Get(read(t, run+"/summary.json"), "step").Int(), 400)
	})
}

func newSeedsJoinTheirGroups(t *testing.T) {
	want := groups(gjson.Parse(read(t, "said/runs.json")))
	var runs []string
	for run := range want {
		// A run that began from another does not follow from its settings alone.
		if !strings.HasPrefix(run, "branch") && run != "transfer" {
			runs = append(runs, run)
			want[run] = append(want[run], "with-seed-9-"+run)
		}
	}
	forEach(t, runs, func(t *testing.T, run string) {
		dqn(t, "--config", "runs/"+run+"/run.json", "--seed=9", "--stop-at=100", "--out", "runs/with-seed-9-"+run)
	})
	equal(t, "the groups", groups(report(t, "runs")), want)
}

// The spec names no preset, and began when that meant quick.
func sweepFinishes(t *testing.T) {
	one, three := glob(t, "sweep/*multi-step=1_seed=1-*")[0], glob(t, "sweep/*multi-step=3_seed=1-*")[0]
	stopped := glob(t, "sweep/*multi-step=1_seed=2-*")[0]
	finishedFiles, stoppedLog := files(t, one, three), read(t, stopped+"/metrics.jsonl")

	dqn(t, "sweep", "sweep.yaml", "--out=sweep")

	equal(t, "the finished runs are untouched", maps.Equal(files(t, one, three), finishedFiles), true)
	equal(t, "the stopped run's first new train row", trainRowAfter(t, stoppedLog, stopped+"/metrics.jsonl").Get("step").Int(), 280)
	equal(t, "the folders", len(glob(t, "sweep/starpilot*")), 4)
	unstarted := glob(t, "sweep/*multi-step=3_seed=2-*")[0]
	settings := gjson.Get(read(t, unstarted+"/run.json"), "config.[preset,net,gamma,learning-rate,double]")
	equal(t, "the new run's defaults", settings.Raw, `["quick","small",0.99,0.0005,true]`)
	after := report(t, "sweep")
	equal(t, "the states", after.Get("runs.#.status").Raw, `["finished","finished","finished","finished"]`)
	equal(t, "the groups", groups(after), map[string][]string{
		filepath.Base(one):   {filepath.Base(one), filepath.Base(stopped)},
		filepath.Base(three): {filepath.Base(three), filepath.Base(unstarted)},
	})
}

// runs/branch is the release's branch of the same checkpoint, with the same change.
func keptCheckpointBranches(t *testing.T) {
	dqn(t, "branch", "runs/remedies", "--at=120", "--multi-step=5", "--out=runs/branch-again")
	equal(t, "the last step", gjson.Get(read(t, "runs/branch-again/summary.json"), "step").Int(), 400)
	equal(t, "the groups of the two branches", report(t, "runs/branch", "runs/branch-again").Get("groups.#").Int(), 1)

	dqn(t, "resume", "runs/branch-stopped", "--steps=480")
	rate := gjson.Get(read(t, "runs/branch-stopped/metrics.jsonl"), `..#(type=="config")#.parents.0.settings.continual-backprop|@reverse|0`)
	equal(t, "a parent's setting that the release left out", rate.Raw, "0")
}

// Both runs' learning rates fell to 0: that of runs/extended before its first extension.
func extendedRunLearns(t *testing.T) {
	for _, run := range []string{"runs/falling", "runs/extended"} {
		before := tensors(t, run)
		dqn(t, "resume", run, "--steps=480")
		equal(t, run+": the weights changed", tensors(t, run) != before, true)
	}
}

// forEach tests some runs in parallel, and waits for them all.
func forEach(t *testing.T, runs []string, test func(t *testing.T, run string)) {
	t.Run("each", func(t *testing.T) {
		for _, run := range runs {
			t.Run(filepath.Base(run), func(t *testing.T) {
				t.Parallel()
				test(t, run)
			})
		}
	})
}

// dqn runs a command that must succeed, and returns its standard output.
func dqn(t *testing.T, args ...string) string {
	t.Helper()
	var stdout, stderr bytes.Buffer
	line := append([]string{"dqn"}, args...)
	if code := cli.Run(t.Context(), agents.Builtin(), line, &stdout, &stderr); code != 0 {
		t.Fatalf("%s: exit code %d\n%s", strings.Join(line, " "), code, &stderr)
	}
	return stdout.String()
}

func report(t *testing.T, folders ...string) gjson.Result {
	t.Helper()
	return gjson.Parse(dqn(t, append([]string{"report", "--format=json", "--resamples=100"}, folders...)...))
}

// groups returns the sorted folders of each group in a report, under the first of them. A group's own
// name would not do, since it spells out settings, which may be renamed.
func groups(report gjson.Result) map[string][]string {
	byName := map[string][]string{}
	for _, run := range report.Get("runs").Array() {
		name := run.Get("group").String()
		byName[name] = append(byName[name], filepath.Base(run.Get("path").String()))
	}
	byFirst := map[string][]string{}
	for _, folders := range byName {
		slices.Sort(folders)
		byFirst[folders[0]] = folders
	}
	return byFirst
}

// scores returns, for each folder in a report, the scores of the run and of its group.
func scores(report gjson.Result) map[string]any {
	ofGroup, ofRun := map[string]any{}, map[string]any{}
	for _, group := range report.Get("groups").Array() {
		ofGroup[group.Get("name").String()] = group.Get("[runs,provisional,iqm.value,mean.value,per_game.#.return.value]").Value()
	}
	for _, run := range report.Get("runs").Array() {
		own := run.Get("[game,seed,status,counted,step,return,score]").Value()
		ofRun[filepath.Base(run.Get("path").String())] = []any{own, ofGroup[run.Get("group").String()]}
	}
	return ofRun
}

// trainRowAfter checks that a log begins with the text of an earlier one, and returns the next train row.
func trainRowAfter(t *testing.T, earlier, path string) gjson.Result {
	t.Helper()
	rest, ok := strings.CutPrefix(read(t, path), earlier)
	if !ok {
		t.Errorf("%s has lost rows that it had", path)
	}
	return gjson.Get(rest, `..#(type=="train")`)
}

// tensors returns the values of a run's latest weights, without the header that names them.
func tensors(t *testing.T, run string) string {
	data := read(t, run+"/checkpoints/latest/weights.safetensors")
	return data[8+binary.LittleEndian.Uint64([]byte(data[:8])):]
}

// near checks that got has all that want has, but for the time, allowing for another processor's rounding.
func near(t *testing.T, what string, got, want gjson.Result) {
	t.Helper()
	switch {
	case !want.Exists():
		t.Errorf("%s: the release stored nothing to compare with", what)
	case want.IsObject() || want.IsArray():
		for key, value := range want.ForEach {
			if key.String() != "time" {
				near(t, what+"."+key.String(), got.Get(key.String()), value)
			}
		}
	case want.Type == gjson.Number && got.Type == gjson.Number:
		if math.Abs(got.Num-want.Num) > 1e-6+1e-3*math.Abs(want.Num) {
			t.Errorf("%s: got %v, want %v", what, got.Num, want.Num)
		}
	default:
		equal(t, what, got.Raw, want.Raw)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

// files returns the text of every file under some folders.
func files(t *testing.T, folders ...string) map[string]string {
	texts := map[string]string{}
	for _, folder := range folders {
		err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				texts[path] = read(t, path)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return texts
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func glob(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if len(paths) == 0 {
		t.Fatalf("nothing matches %s (%v)", pattern, err)
	}
	return paths
}
