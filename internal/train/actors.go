package train

import (
	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/internal/agent"
	"github.com/dqn/dqn/internal/network"
	"github.com/dqn/dqn/logging"
	"github.com/dqn/dqn/replay"
)

// recentEpisodes is how many training episodes the logged mean return covers.
const recentEpisodes = 100

// sinceWarmup is the schedules' clock. It is negative during warm-up.
func (r *run) sinceWarmup() int { return r.Step - r.config.WarmupSteps }

// act chooses every actor's action. The network runs during warm-up too, for the values.
func (r *run) act() error {
	defer r.perf.act.time()()
	observations := make([][]byte, r.actors.Len())
	for i := range observations {
		observations[i] = r.actors.At(i).Observation()
	}
	estimates, err := r.estimate(observations, network.Noise(r.seed.Stream("acting noise", r.Step)))
	if err != nil {
		return err
	}
	exploration := r.config.Exploration()
	for i, estimate := range estimates {
		m := agent.Moment{Estimate: estimate, Actor: i, Steps: r.sinceWarmup(), Habit: &r.Playing[i].Habit, Rand: r.seed.Stream("actor", i, r.Step)}
		committed := m.Habit.Left > 0
		r.actions[i] = exploration.Act(m)
		r.values[i] = agent.StateValue(m.Q, valueEpsilon)
		r.Meter.addAction(estimate, r.actions[i], exploration.Epsilon(i, m.Steps), committed)
	}
	return nil
}

func (r *run) simulate() error {
	defer r.perf.simulate.time()()
	return r.actors.Each(func(i int, env *envwrap.Stacked) (err error) {
		r.steps[i], err = env.Step(r.actions[i])
		return err
	})
}

// store adds the vector step to the episodes and to the replay.
func (r *run) store() error {
	defer r.perf.simulate.time()()
	for i, step := range r.steps {
		r.scaler.Observe(i, step.Reward, step.Ended())
		r.Meter.Reward.Add(step.Reward)
		if step.Reward != 0 {
			r.Meter.Rewarded++
		}
	}
	return r.actors.Each(func(i int, _ *envwrap.Stacked) error {
		step := r.steps[i]
		reward := r.learnerReward(step.Reward)
		r.Playing[i].add(r.values[i], reward, step)
		return r.replay.Add(i, replayStep(r.actions[i], reward, step))
	})
}

func replayStep(action int, reward float32, step envwrap.Step) replay.Step {
	return replay.Step{
		Action: action, Reward: reward, Score: step.Reward,
		Terminal: !step.Bootstraps(), End: step.Ended(), Frame: step.Frame,
	}
}

// finishEpisodes scores and logs the episodes that have just ended.
func (r *run) finishEpisodes() error {
	if err := r.bootstrapTimeouts(r.actors, r.Playing); err != nil {
		return err
	}
	for i, e := range r.Playing {
		if e.End == "" {
			continue
		}
		r.Playing[i] = nil
		r.Episodes++
		r.sampler.Finish(e.Level, e.Return, &e.Trace)
		r.creditAugmentation(&e.Trace)
		r.RecentReturns = append(r.RecentReturns, e.Return)
		r.RecentReturns = r.RecentReturns[max(len(r.RecentReturns)-recentEpisodes, 0):]
		if err := r.write(r.episodeRow(e, logging.PhaseTrain, logging.SplitTrain)); err != nil {
			return err
		}
	}
	return nil
}

// startEpisodes gives each idle actor a level, and starts it.
func (r *run) startEpisodes() error {
	defer r.perf.simulate.time()()
	starting := map[int]int{} // levels by actor
	for i, e := range r.Playing {
		if e == nil {
			starting[i] = r.sampler.Draw(r.seed.Stream("levels", i, r.Step))
			r.Playing[i] = &episode{Level: starting[i]}
		}
	}
	if len(starting) == 0 {
		return nil
	}
	return r.actors.Each(func(i int, env *envwrap.Stacked) error {
		level, ok := starting[i]
		if !ok {
			return nil
		}
		frame, err := env.Start(level)
		if err != nil {
			return err
		}
		return r.replay.Start(i, level, frame)
	})
}
