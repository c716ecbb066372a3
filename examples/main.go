// This program is dqn with four ideas added: a TD loss, a level score, a hook and a level sampler. It has every
// command that dqn has. docs/extending.md explains it.
//
//	./mine --env bigfish --head charbonnier --level-sampler plr --plr-score spread --hooks drift
package main

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/cli"
	"github.com/dqn/dqn/levelsampler"
	"github.com/dqn/dqn/setting"
	"github.com/dqn/dqn/tensor"
)

func main() {
	cli.Main(agent.Extensions{
		Heads:         []agent.Component[agent.Head]{{Name: "charbonnier", Declare: declareCharbonnier}},
		LevelScores:   []agent.Component[agent.LevelScore]{agent.Plain("spread", spread)},
		Hooks:         []agent.Component[agent.Hook]{{Name: "drift", Declare: declareDrift}},
		LevelSamplers: []agent.Component[agent.LevelSampler]{{Name: "weakest", Declare: declareWeakest}},
	})
}

// charbonnier is DQN's scalar head with a smooth loss of the TD error u: √(u² + c²) − c.
type charbonnier struct {
	agent.ScalarHead
	c float64
}

func declareCharbonnier(set *setting.Set) func(agent.Run) (agent.Head, error) {
	var head charbonnier
	set.Float(&head.c, "charbonnier-c", "1", setting.Positive, "the TD error at which the loss turns from square to linear")
	return func(agent.Run) (agent.Head, error) { return head, nil }
}

func (h charbonnier) Loss(s tensor.Scope, q, target tensor.Tensor) tensor.Tensor {
	u := s.Sub(q, target)
	return s.AddScalar(s.Sqrt(s.AddScalar(s.Mul(u, u), h.c*h.c)), -h.c)
}

// spread scores a level by how far the agent's value estimates ranged in an episode on it.
func spread(episode *levelsampler.Trace) float64 {
	return slices.Max(episode.Values) - slices.Min(episode.Values)
}

// drift logs how far the weights have moved since its last call.
type drift struct {
	every int
	last  []float32
}

func declareDrift(set *setting.Set) func(agent.Run) (agent.Hook, error) {
	var every int
	set.Steps(&every, "drift-every", "10k", 1, "steps between measurements of the weights' drift").In(setting.Measuring)
	return func(agent.Run) (agent.Hook, error) { return &drift{every: every}, nil }
}

func (d *drift) Every() int { return d.every }

func (d *drift) Run(_ context.Context, _ int, a agent.Agent) (map[string]float64, error) {
	state, err := a.Model().State()
	before := d.last
	d.last = state.Online
	if before == nil || err != nil {
		return nil, err
	}
	distance := 0.0
	for i, weight := range state.Online {
		distance = math.Hypot(distance, float64(weight-before[i]))
	}
	return map[string]float64{"distance": distance}, nil
}

// Save and Load put what the hook remembers into each checkpoint, so that a resume is exact.
func (d *drift) Save(files agent.Files) error { return files.PutJSON("last", 1, d.last) }
func (d *drift) Load(files agent.Files) error { return files.GetJSON("last", 1, &d.last) }

// weakest mostly plays the task whose recent normalised return is the lowest.
type weakest struct {
	focus   float64
	returns map[string]float64 // a running mean, by the task's name
}

func declareWeakest(set *setting.Set) func(agent.Run) (agent.LevelSampler, error) {
	var focus float64
	set.Float(&focus, "weakest-focus", "0.8", setting.Between(0, 1), "the chance of playing the weakest task, and not a random one")
	return func(agent.Run) (agent.LevelSampler, error) {
		return &weakest{focus: focus, returns: map[string]float64{}}, nil
	}
}

func (w *weakest) Choose(_ int, tasks []agent.Task, rng *rand.Rand) (task, level int) {
	task = rng.IntN(len(tasks))
	if rng.Float64() < w.focus {
		for i, other := range tasks {
			if w.returns[other.Name] < w.returns[tasks[task].Name] {
				task = i
			}
		}
	}
	levels := tasks[task].Levels
	return task, levels.At(rng.IntN(levels.Len()))
}

func (w *weakest) Observe(_ int, episode agent.Episode) {
	w.returns[episode.Task] += 0.05 * (episode.Normalized - w.returns[episode.Task])
}

func (w *weakest) Report() map[string]float64 { return w.returns }

func (w *weakest) Save(files agent.Files) error { return files.PutJSON("returns", 1, w.returns) }
func (w *weakest) Load(files agent.Files) error { return files.GetJSON("returns", 1, &w.returns) }
