package train

import (
	"errors"
	"fmt"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/internal/evaluate"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/logging"
	"github.com/dqn/dqn/replay"
)

// RecentEpisodes is how many training episodes the logged mean return covers.
const RecentEpisodes = 100

// act has the agent choose every actor's action.
func (r *run) act() ([]agent.Decision, error) {
	defer r.perf.act.time()()
	actors := make([]agent.Actor, r.actors.Len())
	for i := range actors {
		actors[i] = agent.Actor{Observation: r.actors.At(i).Observation(), Rand: r.seed.Stream("actor", i, r.Step), Memory: r.Playing[i].Memory}
	}
	if r.net.Normalize {
		if err := r.observeFrames(actors); err != nil {
			return nil, err
		}
	}
	return r.agent.Act(r.Step, actors)
}

// simulate steps every game.
func (r *run) simulate(actions []envwrap.Action) ([]envwrap.Step, error) {
	defer r.perf.simulate.time()()
	steps := make([]envwrap.Step, len(actions))
	return steps, r.actors.Each(func(i int, env *envwrap.Wrapped) (err error) {
		if r.lost[i] == nil {
			steps[i], err = env.Step(actions[i])
			if !errors.Is(err, envwrap.ErrEpisodeLost) {
				return err
			}
			r.lost[i] = err
		}
		steps[i] = lostStep(env)
		return nil
	})
}

// lostStep returns the last step of an episode that is lost. It stays where it was, earns nothing, and ends as a time-out
// does. So every actor has a transition in every vector step, and the agent bootstraps from the last true frame.
func lostStep(env *envwrap.Wrapped) envwrap.Step {
	observation := env.Observation()
	return envwrap.Step{Frame: observation[len(observation)-env.Spec().FrameBytes():], End: envwrap.Timeout}
}

// store adds the vector step to the episodes and to the replay, and returns what the agent is told of it.
func (r *run) store(decisions []agent.Decision, actions []envwrap.Action, steps []envwrap.Step) ([]agent.Outcome, error) {
	defer r.perf.simulate.time()()
	for i, step := range steps {
		r.scaler.Observe(i, step.Reward, step.Ended())
		r.Meter.add(actions[i], r.net.Input.Actions, step.Reward)
	}
	outcomes := make([]agent.Outcome, len(steps))
	return outcomes, r.actors.Each(func(i int, env *envwrap.Wrapped) error {
		step, reward := steps[i], r.learnerReward(steps[i].Reward)
		r.Playing[i].Add(decisions[i], reward, step, r.settings.Gamma)
		outcomes[i] = agent.Outcome{Reward: reward, Terminal: !step.Bootstraps(), Next: env.Observation(), Memory: r.Playing[i].Memory}
		if step.Ended() {
			outcomes[i].Ended = &r.Playing[i].Trace
		}
		return r.replay.Add(i, replayStep(actions[i], reward, step))
	})
}

func replayStep(action envwrap.Action, reward float32, step envwrap.Step) replay.Step {
	return replay.Step{
		Action: action.Index, Vector: action.Vector, Reward: reward, Score: step.Reward,
		Terminal: !step.Bootstraps(), End: step.Ended(), Frame: step.Frame,
	}
}

// finishEpisodes scores and logs the episodes that have just ended.
func (r *run) finishEpisodes() error {
	if err := r.evaluator.ValueTimeouts(r.actors, r.Playing); err != nil {
		return err
	}
	for i, e := range r.Playing {
		if e.End == "" {
			continue
		}
		r.Playing[i] = nil
		if r.lost[i] != nil {
			if err := r.logLoss(i, e); err != nil {
				return err
			}
			continue
		}
		r.Episodes++
		score := r.score(&e.Trace)
		if !learner.Finite(score) {
			return fmt.Errorf("--plr-score %s gave an episode on level %d the score %v", r.settings.LevelChoice.Score.Name, e.Level, score)
		}
		r.sampler.Finish(e.Level, e.Return, &e.Trace, score)
		r.RecentReturns = append(r.RecentReturns, e.Return)
		r.RecentReturns = r.RecentReturns[max(len(r.RecentReturns)-RecentEpisodes, 0):]
		if err := r.write(r.evaluator.EpisodeRow(e, logging.PhaseTrain, logging.SplitTrain)); err != nil {
			return err
		}
	}
	return nil
}

// logLoss says that an actor's episode was lost. Its return so far would pass for a whole episode's, so it counts nowhere.
func (r *run) logLoss(actor int, e *evaluate.Episode) error {
	r.host.Watcher.Warn(fmt.Sprintf("step %d: %v", r.Step, r.lost[actor]))
	r.lost[actor] = nil
	return r.write(&logging.Lost{Level: e.Level, Length: e.Length() - 1})
}

// startEpisodes gives each idle actor a level, and starts it. If a stop or a game's failure cuts that short, the levels stand, and
// the next call starts the rest.
func (r *run) startEpisodes() error {
	defer r.perf.simulate.time()()
	starting := map[int]int{} // levels by actor
	for i, e := range r.Playing {
		if e == nil {
			r.Playing[i] = new(r.evaluator.NewEpisode(r.sampler.Draw(r.seed.Stream("levels", i, r.Step))))
		}
		if !r.replay.Playing(i) {
			starting[i] = r.Playing[i].Level
		}
	}
	if len(starting) == 0 {
		return nil
	}
	return r.actors.Each(func(i int, env *envwrap.Wrapped) error {
		level, ok := starting[i]
		if !ok {
			return nil
		}
		frame, err := env.Start(level)
		if err != nil {
			return gameFailure(err)
		}
		return r.replay.Start(i, level, frame)
	})
}
