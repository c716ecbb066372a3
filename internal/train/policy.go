package train

import (
	"cmp"
	"errors"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/internal/crew"
	"github.com/dqn/dqn/internal/evaluate"
	"github.com/dqn/dqn/internal/seed"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/normalize"
	"github.com/dqn/dqn/replay"
)

// policy is an agent with games to play: all that an evaluation needs.
type policy struct {
	host       Host
	settings   *Settings
	seed       seed.Seed
	threads    *crew.Crew // for the games and the agent together
	described  agent.Run  // what the agent was told
	needs      agent.Plan
	agent      agent.Agent
	net        *nn.Network
	scaler     *normalize.RewardScaler
	start      []float32             // the first weights; see startWeights
	players    *seats                // for evaluations, so that the actors' episodes are left alone
	evaluators []*evaluate.Evaluator // by task; the players must be at that task for one to play
}

func openPolicy(host Host, s *Settings) (_ *policy, err error) {
	p := &policy{host: host, settings: s, seed: seed.Seed(s.Seed), scaler: normalize.NewRewardScaler(s.Env.Actors, cmp.Or(s.ScaleGamma, s.Gamma))}
	p.threads = crew.OnCores(s.Learner.Workers())
	if p.players, err = p.openSeats(s.players()); err != nil {
		return nil, err
	}
	if err = p.planAgent(); err == nil {
		p.agent, err = p.needs.Open()
	}
	if err != nil {
		return nil, errors.Join(err, p.players.Close())
	}
	for _, task := range s.Course.Tasks {
		p.evaluators = append(p.evaluators, &evaluate.Evaluator{
			Agent: p.agent, Plan: p.needs, Run: p.described, Env: task.Env, Games: p.players.Vector, LearnerReward: p.learnerReward,
			Progress: func(done, total int) { host.Watcher.Progress(Evaluating, done, total) },
		})
	}
	return p, nil
}

// planAgent plans the agent for the open game, which may have fewer actions than Prepare assumed.
func (p *policy) planAgent() (err error) {
	p.described = p.describe()
	p.needs, err = p.settings.planAgent(p.described)
	p.net = p.needs.Network
	return err
}

// describe returns what the components are told of the run.
func (p *policy) describe() agent.Run {
	run := p.settings.run(p.players.At(0).Spec(), func(message string) { p.host.Watcher.Warn(message) })
	run.Estimates, run.Learner.Crew = p.needs.Estimates, p.threads
	run.Low, run.High = p.players.At(0).Bounds()
	return run
}

func (p *policy) replayConfig() replay.Config {
	return replay.Config{
		Capacity: p.needs.Capacity, Window: p.needs.Window, Prioritized: p.needs.Prioritized,
		Actors: p.settings.Env.Actors, FrameBytes: p.net.Input.FrameBytes(), Stack: p.net.Input.Stack, Gamma: p.settings.Gamma,
		ActionDims: p.net.Input.ActionDims,
	}
}

func (p *policy) close() error {
	p.agent.Model().Close()
	return p.players.Close()
}

// startWeights returns the weights that the run began with. They follow from its seed, unless it has a parent, and
// then its checkpoints hold them.
func (p *policy) startWeights() []float32 {
	if p.start == nil {
		p.start = learner.NewState(p.net, seed.Seed(p.settings.Seed).Stream).Online
	}
	return p.start
}

// learnerReward returns a reward as the learner sees it.
func (p *policy) learnerReward(reward float64) float32 {
	switch p.settings.Reward {
	case "scale":
		reward = p.scaler.Scale(reward)
	case "clip":
		reward = min(max(reward, -1), 1)
	}
	return float32(reward * p.settings.RewardFactor)
}
