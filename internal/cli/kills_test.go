//go:build libtorch

package cli

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	processes "github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sys/unix"

	"github.com/dqn/dqn/internal/rundir"
)

// A run's flags are drawn from these. Each option is taken or not by itself, and "a|b" offers alternatives.
const (
	everyKilledRun = "--steps 640 --num-envs 4 --max-episode-steps 30 --head-width 16 --log-every 32 --eval-every 200 " +
		"--eval-episodes 2 --final-episodes 2 --eval-envs 4 --plasticity-every 320 --checkpoint-every 96"
	smallReplay = " --warmup-steps 60 --batch-size 8 --train-every 16 --replay-capacity 200"

	augmentations = "--augment drq|--augment auto --augment-every 100"

	procgenGames    = "--env bigfish --preset quick|--env maze --preset quick|--env starpilot --preset quick --action-repeat 2"
	discreteGames   = "--env gym:CartPole-v1|--env gym:Acrobot-v1 --normalize-observations|--env gym:Taxi-v4 --action-mask|--env atari:pong --net small"
	continuousGames = "--env gym:Pendulum-v1|--env gym:MountainCarContinuous-v0 --normalize-observations"
)

var (
	optionsOfAll = []string{
		"--num-levels 3 --level-sampler plr|--num-levels 3 --level-sampler sequential", "--reward scale|--reward raw",
		"--reset-every 250|--reset-every 250 --reset-method redo|--reset-at 300 --reset-shrink 0.5 --eval-resets",
		"--continual-backprop 0.01|--l2-init 0.01|--weight-decay 0.01", "--optimizer muon|--optimizer radam|--optimizer rmsprop",
		"--learning-rate-schedule cosine", "--layer-norm", "--auxiliary world-model|--auxiliary inverse-dynamics",
		"--keep-checkpoints 100,400", "--tensorboard",
		`--stages [{"steps":192},{"steps":200,"num-levels":3,"reset":true},{"steps":100,"num-levels":7,"clear-replay":true},{"num-levels":3}]|` +
			`--mix [{"num-levels":3},{"num-levels":4,"max-episode-steps":9}] --eval-on {"max-episode-steps":5}`,
	}
	killedAgents = []struct {
		flags                string
		discrete, continuous bool
		options              []string
	}{
		{"--agent dqn --target-every 64" + smallReplay, true, false, []string{
			"--head c51|--head qr --qr-quantiles 8|--head iqn|--head hl-gauss|--munchausen", "--per", "--noisy", "--unstick", "--multi-step 1|--anneal-updates 10",
			"--explore epsilon-z|--explore per-actor|--ensemble 2 --explore ucb|--ensemble 2 --explore thompson", "--recurrent gru|--inject-at 200", augmentations,
		}},
		{"--agent pqn --rollout 8 --epochs 1 --minibatches 2", true, false, []string{"--explore epsilon-z"}},
		{"--agent ppo --rollout 16 --epochs 2 --minibatches 2", true, true, []string{"--recurrent lstm", "--critic separate", "--kl-limit 0.001", augmentations}},
		{"--agent a2c", true, true, []string{"--recurrent gru", "--critic separate"}},
		{"--agent reinforce --episodes 1", true, true, []string{"--baseline mean|--baseline none"}},
		{"--agent sac" + smallReplay, true, true, []string{"--multi-step 3"}},
		{"--agent td3" + smallReplay, false, true, []string{"--multi-step 3"}},
	}
)

func oneOf(rng *rand.Rand, alternatives string) string {
	all := strings.Split(alternatives, "|")
	return all[rng.IntN(len(all))]
}

// randomFlags draws an agent, a game and some options.
func randomFlags(rng *rand.Rand, inPython bool) string {
	a := killedAgents[max(rng.IntN(len(killedAgents)+2)-2, 0)] // DQN has the most options, so it comes three times as often
	options := slices.Concat(a.options, optionsOfAll)
	var game string
	switch {
	case !a.discrete || a.continuous && inPython && rng.IntN(2) == 0:
		game = oneOf(rng, continuousGames)
	case inPython:
		game = oneOf(rng, discreteGames)
	default:
		game = oneOf(rng, procgenGames)
	}
	flags := fmt.Sprintf("%s %s %s --seed %d", game, a.flags, everyKilledRun, rng.IntN(1000))
	for _, option := range options {
		if rng.IntN(4) == 0 && (option != augmentations || !inPython) {
			flags += " " + oneOf(rng, option)
		}
	}
	return flags
}

// A killer harms a process, waits for its end, and reports whether the harm came before the run had finished.
type killer func(t *testing.T, p *process, rng *rand.Rand) (inTime bool)

func finished(dir string) bool { return must(rundir.ReadManifest(dir)).Status == rundir.Finished }

func bySignal(t *testing.T, p *process, rng *rand.Rand) bool {
	signal := []syscall.Signal{syscall.SIGKILL, syscall.SIGKILL, syscall.SIGTERM, syscall.SIGINT}[rng.IntN(4)]
	code := p.stop(signal)
	if finished(p.dir) {
		return false
	}
	if signal != syscall.SIGKILL && (code != 128+int(signal) || must(rundir.ReadCheckpoint(p.dir, rundir.Latest)).Step < p.step()) {
		t.Errorf("%v gave exit code %d, or no checkpoint of the last step:\n%s", signal, code, &p.output)
	}
	return true
}

// byDeadWorker kills one of the Python workers. The run must finish all the same.
func byDeadWorker(t *testing.T, p *process, rng *rand.Rand) bool {
	if workers, _ := (&processes.Process{Pid: int32(p.Process.Pid)}).Children(); len(workers) > 0 {
		_ = workers[rng.IntN(len(workers))].Kill()
	}
	<-p.ended
	if !finished(p.dir) {
		t.Errorf("the run did not outlive its worker:\n%s", &p.output)
	}
	return strings.Contains(p.output.String(), "starting another worker")
}

// byFullDisk limits the size of files, which to a writer is a full disk. The limit cuts a row of the log, or a file of a
// checkpoint, or leaves no room even for the manifest.
func byFullDisk(t *testing.T, p *process, rng *rand.Rand) bool {
	room := uint64(rng.IntN(3) * (p.logSize() + rng.IntN(1000)))
	_ = unix.Prlimit(p.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: room, Max: room}, nil) // it may have ended
	<-p.ended
	if finished(p.dir) {
		return false
	}
	if p.ProcessState.ExitCode() != 1 || !strings.Contains(p.output.String(), "file too large") {
		t.Errorf("a full disk gave exit code %d and\n%s", p.ProcessState.ExitCode(), &p.output)
	}
	return true
}

func (p *process) logSize() int {
	info, err := os.Stat(filepath.Join(p.dir, rundir.LogFile))
	if err != nil {
		return -1
	}
	return int(info.Size())
}

// unbrokenRun draws flags until dqn accepts them, since some options rule out others, and trains that run.
func unbrokenRun(t *testing.T, rng *rand.Rand, inPython bool) (flags string, p *process) {
	for range 20 {
		flags = randomFlags(rng, inPython)
		p = startProcess(t, flags+" --threads 1 --out", filepath.Join(t.TempDir(), "unbroken"))
		<-p.ended
		if p.ProcessState.Success() {
			return flags, p
		}
		if t.Logf("refused: %s\n%s", flags, &p.output); p.logSize() >= 0 {
			break
		}
	}
	t.Fatal("no unbroken run")
	return "", nil
}

// killTwice starts a run and kills it at a random moment, resumes it, and kills that too. The log will have some bytes in
// the end. It reports whether both kills came in time.
func killTwice(t *testing.T, rng *rand.Rand, flags, dir string, bytes int, kills [2]killer) bool {
	line, from := flags+" --threads 2 --out", 0
	for i, kill := range kills {
		until := bytes * (2 + i) * 3 / 10
		if from >= until {
			return false
		}
		p, moment := startProcess(t, line, dir), from+rng.IntN(until-from)
		for p.logSize() < moment && !p.hasEnded() {
			time.Sleep(500 * time.Microsecond)
		}
		if p.hasEnded() && !p.ProcessState.Success() {
			t.Fatalf("%s failed by itself:\n%s", line, &p.output)
		}
		time.Sleep(time.Duration(rng.IntN(3000)) * time.Microsecond)
		if !kill(t, p, rng) {
			return false
		}
		line, from = "resume", p.logSize()+1
	}
	return true
}

// killTrial kills a random run twice, finishes it, and compares it with an unbroken one. It returns the flags.
func killTrial(t *testing.T, seed uint64) string {
	rng, inPython := rand.New(rand.NewPCG(seed, 0)), seed%2 == 1
	fatal := []killer{bySignal, byFullDisk}
	kills := [2]killer{fatal[seed/2%2], fatal[(seed/4+1)%2]}
	if inPython && seed%8 != 7 {
		kills[1] = byDeadWorker
	}
	flags, unbroken := unbrokenRun(t, rng, inPython)
	t.Log(flags)
	for range 10 { // a run this short may finish before it can be harmed
		dir := filepath.Join(t.TempDir(), "run")
		if !killTwice(t, rng, flags, dir, unbroken.logSize(), kills) {
			continue
		}
		if out, err := dqnCommand("resume " + dir + " --threads 1").CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		sameRun(t, dir, unbroken.dir)
		if diff := cmp.Diff(keptWeights(unbroken.dir), keptWeights(dir)); diff != "" {
			t.Errorf("the kept checkpoints differ:\n%.1000s", diff)
		}
		return flags
	}
	t.Error("the run always finished first")
	return flags
}

func (p *process) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

func keptWeights(dir string) map[string][]byte {
	weights := map[string][]byte{}
	for _, kept := range must(filepath.Glob(filepath.Join(dir, "checkpoints", "kept-*"))) {
		weights[filepath.Base(kept)] = must(os.ReadFile(filepath.Join(kept, "weights.safetensors")))
	}
	return weights
}

func killTrials(t *testing.T, trials int) (flags []string) {
	flags = make([]string, trials)
	t.Run("seed", func(t *testing.T) { // which returns once they have all ended
		for seed := range trials {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Parallel()
				flags[seed] = killTrial(t, uint64(seed))
			})
		}
	})
	return flags
}

func TestRandomRunsKilledAtRandomLoseNothing(t *testing.T) {
	t.Parallel()
	killTrials(t, 2)
}
