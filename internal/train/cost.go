package train

import (
	"math"
	"slices"

	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/logging"
)

// The rough sizes of what a run writes.
const (
	episodeRowBytes  = 450
	levelRowBytes    = 370
	periodRowBytes   = 1100 // a train row with its perf row
	savedActionBytes = 1    // of a transition in a checkpoint without frames
)

// Cost is what a part of a run will take.
type Cost struct {
	// Starting, Training and Evaluating are seconds. The first includes the baselines, and restoring a replay.
	Starting, Training, Evaluating float64
	// EvaluatingAtMost is Evaluating if every episode lasts to its time limit, as those of a stuck policy do.
	EvaluatingAtMost float64
	// ProcessBytes and ReplayBytes are the memory at the end.
	ProcessBytes, ReplayBytes float64
	DiskBytes                 float64 // that it adds
}

// Seconds returns the whole time.
func (c Cost) Seconds() float64 { return c.Starting + c.Training + c.Evaluating }

// Then returns the cost of this part followed by another.
func (c Cost) Then(next Cost) Cost {
	return Cost{
		Starting: c.Starting + next.Starting, Training: c.Training + next.Training, Evaluating: c.Evaluating + next.Evaluating,
		EvaluatingAtMost: c.EvaluatingAtMost + next.EvaluatingAtMost,
		ProcessBytes:     max(c.ProcessBytes, next.ProcessBytes), ReplayBytes: max(c.ReplayBytes, next.ReplayBytes),
		DiskBytes: c.DiskBytes + next.DiskBytes,
	}
}

// count returns the value of a setting that is a whole number, or 0 if the agent has none of that name.
func (s *Settings) count(name string) int {
	declared := s.set.Lookup(name)
	if declared == nil {
		return 0
	}
	value, _ := declared.Value().(int)
	return value
}

// Cost returns what one process takes to train the run from one boundary to another, at some speeds. Every episode is
// taken to be as long as those of random play. If the speeds are of a run with fewer stages or tasks, they repeat.
func (s *Settings) Cost(v Speeds, from, to int) Cost {
	clock, w := s.Clock(), s.Watching
	times := func(period int) float64 { // that a period comes round
		if period == 0 {
			return 0
		}
		return float64(min(to/period-from/period, (to-from)/clock.Stride))
	}
	c := Cost{Starting: v.Start, ProcessBytes: v.ProcessBytes, ReplayBytes: s.heldAt(v, to) * v.TransitionBytes}
	if from == 0 {
		c.Starting += s.baselineSeconds(v)
	} else if !v.SavesFrames { // the replay's episodes are played again
		c.Starting += s.heldAt(v, from) * v.Tasks[0].Blind
	}

	var episodeRows, levelRows float64
	evaluate := func(count float64, tasks []int, episodes int) {
		likely, most := s.evaluationSeconds(v, tasks, episodes)
		c.Evaluating, c.EvaluatingAtMost = c.Evaluating+count*likely, c.EvaluatingAtMost+count*most
		episodeRows += count * float64(len(tasks)*len(environment.Splits())*episodes)
	}
	warmupEnd := s.count("warmup-steps")
	for i, stage := range s.Course.Stages {
		start, end := clock.Boundary(stage.Start), clock.End
		if i+1 < len(s.Course.Stages) {
			end = clock.Boundary(s.Course.Stages[i+1].Start)
		}
		if stage.ClearReplay {
			warmupEnd = start + s.count("warmup-steps")
		}
		steps := max(min(end, to)-max(start, from), 0)
		warmup := min(max(warmupEnd-max(start, from), 0), steps)
		c.Training += float64(warmup)*v.Warmup + float64(steps-warmup)*v.Learning[i%len(v.Learning)]
		episodeRows += float64(steps/s.Env.ActionRepeat) / v.task(stage.Tasks[0]).EpisodeActions
		if from <= end && end < to { // another stage follows
			evaluate(1, stage.Tasks, w.FinalEpisodes)
		}
	}
	c.Training += times(w.PlasticityEvery)*v.Plasticity + (1+times(w.CheckpointEvery.Steps))*v.Checkpoint

	all := s.Course.everyTask()
	evaluate(times(w.EvalEvery), all, w.EvalEpisodes)
	for step := max(from, clock.Stride); w.EvalResets && step < to; step += clock.Stride {
		if s.Resets.Due(clock, step) {
			evaluate(2, all, w.EvalEpisodes)
		}
	}
	if to == clock.End {
		evaluate(1, all, w.FinalEpisodes)
	}
	for _, task := range s.Course.Trained() {
		if !task.Env.Unlimited() {
			levelRows += times(w.EvalEvery) * float64(task.Env.Split(logging.SplitTrain).Len())
		}
	}
	checkpoints := 1.0
	if every := w.CheckpointEvery; from > 0 || times(every.Steps) > 0 || every.Time > 0 && c.Seconds() > every.Time.Seconds() {
		checkpoints = 2 // the most that a run holds
	}
	c.DiskBytes = episodeRows*episodeRowBytes + levelRows*levelRowBytes + times(w.LogEvery)*periodRowBytes + s.checkpointBytes(v, checkpoints, from, to)
	return c
}

func (v Speeds) task(index int) TaskSpeeds { return v.Tasks[index%len(v.Tasks)] }

// heldAt returns the transitions in the replay at a step.
func (s *Settings) heldAt(v Speeds, step int) float64 {
	return float64(min(v.Capacity, step/s.Env.ActionRepeat))
}

// checkpointBytes returns what some ordinary checkpoints grow by, with those that are kept and the best weights.
func (s *Settings) checkpointBytes(v Speeds, ordinary float64, from, to int) (bytes float64) {
	each := float64(savedActionBytes)
	if v.SavesFrames {
		each = v.TransitionBytes
	}
	bytes = ordinary * each * (s.heldAt(v, to) - s.heldAt(v, from))
	if from == 0 {
		bytes += (ordinary + 0.25) * v.CheckpointBytes // the weights are one of about four vectors
	}
	for _, step := range s.Watching.KeepCheckpoints {
		if from < step && step <= to {
			bytes += v.CheckpointBytes + each*s.heldAt(v, step)
		}
	}
	return bytes
}

// distinctEpisodes returns how many are played for some episodes of each split: of the training levels, and of the others.
func distinctEpisodes(env *environment.Settings, episodes int) (train, heldOut int) {
	if env.Repetition() != "" && env.Unlimited() { // the test episodes serve for both
		return 0, 2 * episodes
	}
	return min(episodes, env.Split(logging.SplitTrain).Len()), 2 * episodes
}

// evaluationSeconds returns the time for one evaluation of some tasks, and that if all its episodes time out. While its last episodes end, fewer and fewer games
// share each step: the longest of n lasts about 1 + ln n times the mean if lengths are exponential, and half of that is counted.
func (s *Settings) evaluationSeconds(v Speeds, tasks []int, episodes int) (seconds, atLimit float64) {
	for i, task := range tasks {
		env, speeds := s.Course.Tasks[task].Env, v.task(task)
		played, heldOut := distinctEpisodes(env, episodes)
		if !slices.ContainsFunc(tasks[:i], func(earlier int) bool { return s.Course.Tasks[earlier].Env.SameGame(env) }) {
			played += heldOut
		}
		if played > 0 {
			tail := (1 + math.Log(float64(min(played, s.players())))) / 2
			perAction := float64(played)*speeds.Together + tail*max(speeds.Alone-speeds.Together, 0)
			seconds, atLimit = seconds+speeds.EpisodeActions*perAction, atLimit+float64(env.LongestEpisode())*perAction
		}
	}
	return seconds, atLimit
}

// baselineSeconds returns the time for every task's random policy, and for its best constant action where that is sought.
func (s *Settings) baselineSeconds(v Speeds) (seconds float64) {
	episodes := s.Watching.baselineEpisodes()
	for i, task := range s.Course.Tasks {
		train, heldOut := distinctEpisodes(task.Env, episodes)
		played := float64(train + heldOut)
		if spec := task.Env.Spec(); spec.Actions >= 2 && spec.Actions <= 18 && spec.MaskChannels == 0 && episodes >= 20 {
			// The first round of its search plays every action, and each later one costs half as much.
			rounds := math.Ceil(math.Log2(float64(spec.Actions)))
			played += float64(spec.Actions*min(episodes/10, 8))*(1+rounds)/2 + float64(episodes)
		}
		seconds += played * v.task(i).EpisodeActions * v.task(i).Blind
	}
	return seconds
}
