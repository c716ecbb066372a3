package train

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/internal/evaluate"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/levelsampler"
	"github.com/dqn/dqn/logging"
	"github.com/dqn/dqn/replay"
)

// RecentEpisodes is how many training episodes the logged mean return covers.
const RecentEpisodes = 100

// sharedFrameBytes is the size from which a frame takes longer to compress than to hand to another thread.
const sharedFrameBytes = 2048

// act has the agent choose every actor's action.
func (r *run) act() ([]agent.Decision, error) {
	defer r.perf.act.time()()
	actors := make([]agent.Actor, r.actors.Len())
	for i := range actors {
		actors[i] = agent.Actor{Observation: r.actors.At(i).Observation(), Rand: r.seed.Stream("actor", i, r.Step), Memory: r.Playing[i].Memory, Trail: &r.Playing[i].Trail}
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
	playing, taken := make([]int, 0, len(actions)), make([]envwrap.Action, 0, len(actions))
	steps := make([]envwrap.Step, len(actions))
	for i, action := range actions {
		if r.lost[i] != nil {
			steps[i] = lostStep(r.actors.At(i))
			continue
		}
		playing, taken = append(playing, i), append(taken, action)
	}
	results, errs := r.actors.Step(playing, taken)
	for k, i := range playing {
		steps[i] = results[k]
		if errors.Is(errs[k], envwrap.ErrEpisodeLost) {
			r.lost[i], errs[k] = errs[k], nil
			steps[i] = lostStep(r.actors.At(i))
		}
		if !r.trainsOn(r.Playing[i].Task) && !steps[i].Ended() {
			steps[i].End = envwrap.Timeout
		}
	}
	return steps, cmp.Or(errs...)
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
	return outcomes, r.storeEach(len(steps), func(i int) error {
		env, step, reward := r.actors.At(i), steps[i], r.learnerReward(steps[i].Reward)
		r.Playing[i].Add(decisions[i], reward, step, r.settings.Gamma)
		outcomes[i] = agent.Outcome{Reward: reward, Terminal: !step.Bootstraps(), Next: env.Observation(), Memory: r.Playing[i].Memory}
		if step.Ended() {
			outcomes[i].Ended = &r.Playing[i].Trace
		}
		return r.replay.Add(i, replayStep(actions[i], reward, step))
	})
}

// storeEach runs n jobs that each add a frame to the replay, and returns the first error.
func (r *run) storeEach(n int, job func(k int) error) error {
	errs := make([]error, n)
	if r.net.Input.FrameBytes() >= sharedFrameBytes {
		r.threads.Each(n, func(k int) { errs[k] = job(k) })
	} else {
		for k := range n {
			errs[k] = job(k)
		}
	}
	return cmp.Or(errs...)
}

func replayStep(action envwrap.Action, reward float32, step envwrap.Step) replay.Step {
	return replay.Step{
		Action: action.Index, Vector: action.Vector, Reward: reward, Score: step.Reward,
		Terminal: !step.Bootstraps(), End: step.Ended(), Frame: step.Frame,
	}
}

// finishEpisodes scores and logs the episodes that have just ended.
func (r *run) finishEpisodes() error {
	if err := r.evaluators[0].ValueTimeouts(r.actors.Vector, r.Playing); err != nil {
		return err
	}
	for i, e := range r.Playing {
		if e.End == "" {
			continue
		}
		r.Playing[i] = nil
		var err error
		if r.lost[i] != nil {
			err = r.logLoss(i, e)
		} else if r.trainsOn(e.Task) { // a part of an episode is no score
			err = r.finishEpisode(e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *run) finishEpisode(e *evaluate.Episode) error {
	r.Episodes++
	score := r.score(&e.Trace)
	if !learner.Finite(score) {
		return fmt.Errorf("--plr-score %s gave an episode on level %d the score %v", r.settings.LevelChoice.Score.Name, e.Level, score)
	}
	r.sampler.Finish(levelsampler.Key(e.Task, e.Level), e.Return, &e.Trace, score)
	r.tellCurriculum(e)
	if len(r.stage().Tasks) == 1 { // a mean over several games would be no score of any
		r.RecentReturns = append(r.RecentReturns, e.Return)
		r.RecentReturns = r.RecentReturns[max(len(r.RecentReturns)-RecentEpisodes, 0):]
	}
	return r.writeOf(e.Task, r.evaluators[e.Task].EpisodeRow(e, logging.PhaseTrain, logging.SplitTrain))
}

// logLoss says that an actor's episode was lost. Its return so far would pass for a whole episode's, so it counts nowhere.
func (r *run) logLoss(actor int, e *evaluate.Episode) error {
	r.host.Watcher.Warn(fmt.Sprintf("step %d: %v", r.Step, r.lost[actor]))
	r.lost[actor] = nil
	return r.writeOf(e.Task, &logging.Lost{Level: e.Level, Length: e.Length() - 1})
}

// startEpisodes gives each idle actor a level, and starts it. If a stop or a game's failure cuts that short, the levels stand, and
// the next call starts the rest.
func (r *run) startEpisodes() error {
	var starting, levels []int
	for i := range r.Playing {
		if r.Playing[i] == nil {
			task, level, err := r.drawEpisode(i)
			if err != nil {
				return err
			}
			r.Playing[i] = new(r.evaluators[task].NewEpisode(level))
			r.Playing[i].Task = task
		}
		if !r.replay.Playing(i) {
			starting, levels = append(starting, i), append(levels, r.Playing[i].Level)
		}
	}
	if starting == nil {
		return nil
	}
	defer r.perf.simulate.time()()
	for _, i := range starting {
		if err := r.actors.use(i, r.Playing[i].Task); err != nil {
			return gameFailure(err)
		}
	}
	if err := r.actors.closeIdle(r.stage().Tasks); err != nil {
		return gameFailure(err)
	}
	frames, errs := r.actors.Start(starting, levels)
	return r.storeEach(len(starting), func(k int) error {
		if errs[k] != nil {
			return gameFailure(errs[k])
		}
		return r.replay.Start(starting[k], levelsampler.Key(r.Playing[starting[k]].Task, levels[k]), frames[k])
	})
}
