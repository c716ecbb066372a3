package sweep

import (
	"fmt"
	"math"
	"testing"

	"github.com/dqn/dqn/internal/train"
)

func near(t *testing.T, what string, got, want float64) {
	t.Helper()
	if math.Abs(got-want) > 1e-9*want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func TestARunsCostIsTheSumOfItsParts(t *testing.T) {
	c := load(t, t.TempDir(), `base: {steps: 64000, warmup-steps: 6400, num-levels: 5, eval-every: 16000, eval-episodes: 2, final-episodes: 10,
  plasticity-every: 0, stages: [{steps: 32000, env: maze}, {env: bigfish, clear-replay: true}]}`).Runs[0].Config
	speeds := train.Speeds{
		Start: 2, Warmup: 0.001, Learning: []float64{0.01, 0.02}, Checkpoint: 1, TransitionBytes: 100, Capacity: 50000,
		Tasks: []train.TaskSpeeds{{EpisodeActions: 100, Blind: 0.001, Together: 0.01, Alone: 0.01}, {EpisodeActions: 200, Blind: 0.001, Together: 0.01, Alone: 0.01}},
	}
	// An episode takes 1 s and 2 s with the agent. A periodic evaluation has 6 of each task, and a final one 5 + 10 + 10.
	whole := c.Cost(speeds, 0, 64000)
	near(t, "the start", whole.Starting, 2+25*(0.1+0.2))
	near(t, "training", whole.Training, 2*6.4+25600*(0.01+0.02)+1)
	near(t, "evaluating", whole.Evaluating, 4*6*(1+2)+25*1+25*(1+2))
	near(t, "the replay", whole.ReplayBytes, 5e6)

	rest := c.Cost(speeds, 48000, 64000)
	near(t, "a resume's start", rest.Starting, 2+48)
	near(t, "its training", rest.Training, 16000*0.02+1)
	near(t, "its evaluating", rest.Evaluating, 6*(1+2)+25*(1+2))
}

func TestASweepsTimeFollowsItsSchedule(t *testing.T) {
	// A thousand steps take a second on one thread, and more threads help in proportion.
	cost := func(j job, threads, _ int) train.Cost {
		return train.Cost{Training: float64(j.to-j.from) / 1000 / float64(max(threads, 1)), ReplayBytes: 8e8}
	}
	for _, c := range []struct {
		spec    string
		machine Machine
		want    float64
	}{
		{"seeds: [1, 2, 3]", Machine{Cores: 2}, 32 + 32},
		{"seeds: [1, 2, 3]", Machine{Cores: 4, Memory: 3e9}, 3 * 8},
		{"branch-at: 16000\nvariants: {a: {}, b: {gamma: 0.9}}", Machine{Cores: 2}, 8 + 16},
		{"grid: {multi-step: [1, 2, 3, 4]}\nhalving: {at: 10%, keep: 1/4}", Machine{Cores: 2}, 2*3.2 + 28.8/2},
	} {
		p := load(t, t.TempDir(), searchBase+c.spec)
		near(t, fmt.Sprint(c.spec, " on ", c.machine), Local{Machine: c.machine}.playThrough(p.roundsLeft(), cost).Seconds, c.want)
	}
	p := load(t, t.TempDir(), searchBase)
	finishAll(t, p)
	if rounds := load(t, p.Out, searchBase).roundsLeft(); rounds != nil {
		t.Errorf("a finished sweep has %v left", rounds)
	}
}

func TestRunsThatCostTheSameAreOneKind(t *testing.T) {
	kinds := map[string]bool{}
	for _, r := range load(t, t.TempDir(), "grid: {learning-rate: [1e-3, 1e-4], steps: [1M, 2M], batch-size: [32, 64]}\nseeds: [1, 2]").Runs {
		kinds[kindOf(r.Config).hash()] = true
	}
	if len(kinds) != 2 {
		t.Errorf("%d kinds, want one for each batch size", len(kinds))
	}
}
