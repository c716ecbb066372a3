package train_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/internal/agents"
	"github.com/dqn/dqn/internal/agents/dqn"
	"github.com/dqn/dqn/internal/config"
	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/internal/train"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/logging"
	"github.com/dqn/dqn/setting"
)

// small is the size of every test's run, unless its own settings say otherwise.
const small = "steps=600 num-envs=4 num-levels=12 log-every=100 eval-every=200 eval-episodes=3 final-episodes=5 " +
	"plasticity-every=0 checkpoint-every=0 head-init=uniform threads=2 device=cpu"

// smallDQN is added where the settings name no agent.
const smallDQN = " preset=quick warmup-steps=40 batch-size=4 train-every=8 target-every=48 replay-capacity=300"

const weightsFile, loopFile = "weights.safetensors", "loop.json.zst"

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func assignments(settings string) []config.Assignment {
	var list []config.Assignment
	for _, pair := range strings.Fields(settings) {
		key, text, _ := strings.Cut(pair, "=")
		list = append(list, config.Assignment{Key: key, Text: text})
	}
	return list
}

// lab is one run's folder, and the world that it runs in.
type lab struct {
	*testing.T
	dir     string
	env     func() *toy
	game    func() envwrap.Env // takes the place of env, unless it is nil
	learner func(dqn.Config) (dqn.Learner, error)
	memory  int
	foreign bool // the game is not known to repeat an episode

	extensions    agent.Extensions
	changeLearner func(*learner.Options) // for options that are not settings; may be nil

	mutex    sync.Mutex
	plan     train.Plan
	begin    func() // may be nil
	warnings string
	stopWhen func(task string, done int) bool
	stop     context.CancelCauseFunc
}

var errStop = errors.New("told to stop")

func newLab(t *testing.T) *lab {
	return &lab{T: t, dir: filepath.Join(t.TempDir(), "run"), env: varied, learner: func(c dqn.Config) (dqn.Learner, error) {
		return &mixer{config: c, state: learner.StateOf(c.Network, make([]float32, c.Network.Size))}, nil
	}}
}

func (l *lab) Begin(p train.Plan) {
	l.plan = p
	if l.begin != nil {
		l.begin()
	}
}

func (l *lab) Row(logging.Row)     {}
func (l *lab) Warn(message string) { l.warnings += message + "\n" }

func (l *lab) Progress(task string, done, _ int) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.stopWhen != nil && l.stopWhen(task, done) {
		l.stop(errStop)
	}
}

func (l *lab) host() (context.Context, train.Host) {
	ctx, stop := context.WithCancelCause(l.Context())
	l.stop = stop
	open := func(e *environment.Settings) (envwrap.Env, error) {
		if l.game != nil {
			return l.game(), nil
		}
		if e.Name == "maze" {
			return shifted{l.env()}, nil
		}
		return l.env(), nil
	}
	return ctx, train.Host{Program: "dqn", OpenEnv: open, MemoryLimit: l.memory, Watcher: l, Repeatable: func(*environment.Settings) bool { return !l.foreign }}
}

// catalog has the built-in components and the lab's own, with the lab's learner in the DQN agent.
func (l *lab) catalog() *config.Catalog {
	parts := agents.Builtin().With(l.extensions)
	parts.Agents[0] = dqn.Definition(l.learner)
	for i := 0; i < len(parts.Agents) && l.changeLearner != nil; i++ {
		declare := parts.Agents[i].Declare
		parts.Agents[i].Declare = func(set *setting.Set, parts agent.Extensions) func(agent.Run) (agent.Plan, error) {
			plan := declare(set, parts)
			return func(run agent.Run) (agent.Plan, error) {
				l.changeLearner(&run.Learner)
				return plan(run)
			}
		}
	}
	return must(config.NewCatalog(parts))
}

func (l *lab) start(settings string) error {
	base := small
	if !strings.Contains(settings, "agent=") {
		base += smallDQN
	}
	given := assignments(base + " " + settings)
	for i := range given { // as in a spec, so that crossed options may leave one without effect
		given[i].Origin = "lab"
	}
	c, _, err := l.catalog().Resolve(append(given, config.Assignment{Key: "out", Text: l.dir}))
	if err != nil {
		return err
	}
	ctx, host := l.host()
	_, err = train.Start(ctx, host, &c.Settings, nil)
	return err
}

func (l *lab) resume(changes string) error { return l.resumeWith(changes, false) }

func (l *lab) resumeWith(changes string, emptyReplay bool) error {
	dir, err := rundir.Open(l.dir, l.Warn)
	if err != nil {
		return err
	}
	defer dir.Close()
	c, err := l.catalog().ForResume(dir, assignments(changes), l.Warn)
	if err != nil {
		return err
	}
	ctx, host := l.host()
	_, err = train.Resume(ctx, host, dir, &c.Settings, emptyReplay)
	return err
}

// train runs to the end.
func (l *lab) train(settings string) *lab {
	l.Helper()
	if err := l.start(settings); err != nil {
		l.Fatal(err)
	}
	return l
}

// stopAt runs until the given step.
func (l *lab) stopAt(step int, settings string) *lab {
	l.Helper()
	l.stopWhen = func(task string, done int) bool { return task == train.Training && done >= step }
	l.expect(l.start(settings), "told to stop")
	l.stopWhen = nil
	return l
}

func (l *lab) expect(err error, want string) {
	l.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		l.Fatalf("got %v, want %q", err, want)
	}
}

func (l *lab) path(names ...string) string { return filepath.Join(l.dir, filepath.Join(names...)) }

type row map[string]any

func (r row) int(field string) int { return int(r[field].(float64)) }

// rows returns the rows that match, without what may differ between runs. A match is a type, or field=value.
func (l *lab) rows(matches ...string) []row {
	var rows []row
	for line := range bytes.Lines(must(os.ReadFile(l.path(rundir.LogFile)))) {
		var r row
		check(json.Unmarshal(line, &r))
		delete(r, "run")
		delete(r, "time")
		fails := func(match string) bool {
			field, value, _ := strings.Cut(match, "=")
			return r["type"] != match && r[field] != value
		}
		if r["type"] != "perf" && !slices.ContainsFunc(matches, fails) {
			rows = append(rows, r)
		}
	}
	return rows
}

func column(rows []row, field string) []int {
	var values []int
	for _, r := range rows {
		values = append(values, r.int(field))
	}
	return values
}

func (l *lab) equal(what string, got, want any) {
	l.Helper()
	if !reflect.DeepEqual(want, got) {
		l.Errorf("%s (-want +got):\n%.2000s", what, cmp.Diff(want, got))
	}
}

func (l *lab) checkpoint(which string) rundir.Checkpoint {
	return must(rundir.ReadCheckpoint(l.dir, which))
}

// equalsRun checks that two runs have the same rows, and the same last and best networks.
func (l *lab) equalsRun(other *lab) {
	l.Helper()
	l.equal("the rows", l.rows(), other.rows())
	for _, which := range []string{rundir.Latest, rundir.Best} {
		got := l.checkpoint(which).Content
		for name, want := range other.checkpoint(which).Content {
			if name != loopFile && !bytes.Equal(got[name], want) {
				l.Errorf("%s/%s differs", which, name)
			}
		}
	}
}
