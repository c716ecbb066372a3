package source

import (
	"math"

	"github.com/dqn/dqn/internal/stats"
	"github.com/dqn/dqn/logging"
)

// Level is a training level's record at a step: its level row, and what the episode rows add to that.
type Level struct {
	Task                                               string // for a list that holds the levels of several
	ID, Step, Episodes                                 int
	Return, ReturnLast, ValueGap, ValueGapAlong, Score float64
	Probability, ReplayShare, SampleShare              float64

	// An episode's value gap tests the estimate that the network made when the episode began. In the
	// warm-up that network had learnt nothing. Trained counts the episodes that began later, and TrainedGap
	// is their mean gap. In a log without episode rows, all episodes count.
	Trained    int
	TrainedGap float64
	// LastStart is the step at which its last episode began, or NaN.
	LastStart float64
}

// WarmUpOnly reports whether the level has a value gap, and all of it was measured in the warm-up.
func (l Level) WarmUpOnly() bool { return l.Trained == 0 && !math.IsNaN(l.ValueGap) }

// levelTally sums up a level's training episodes so far.
type levelTally struct {
	lastStart, trained int
	trainedGaps        float64
}

func (r *runBuilder) addEpisode(e episode) {
	if !e.training || !r.wanted.Details {
		return
	}
	task := r.taskNamed(e.task)
	if task.Settings["num-levels"] == 0.0 { // unlimited levels have no level rows
		return
	}
	tally := task.played[e.level]
	// Every actor takes a step for each of the episode's.
	start := max(e.step-e.length*max(r.intSetting("num-envs"), 1), 0)
	tally.lastStart = max(tally.lastStart, start)
	if warmUp := r.Boundary(r.intSetting("warmup-steps")); warmUp == 0 || start > warmUp {
		tally.trained++
		tally.trainedGaps += e.valueGap
	}
	task.played[e.level] = tally
}

func (r *runBuilder) addLevel(row *logging.Level) {
	task := r.taskNamed(row.Task)
	level := Level{
		ID: row.Level, Step: row.Step, Episodes: row.Episodes,
		Return: row.ReturnMean.Float(), ReturnLast: row.ReturnLast.Float(), ValueGap: row.ValueGapMean.Float(), Score: row.Score.Float(),
		ValueGapAlong: row.ValueGapAlongMean.Float(),
		Probability:   row.Probability.Float(), ReplayShare: row.ReplayShare.Float(), SampleShare: row.SampleShare.Float(),
		Trained: row.Episodes, TrainedGap: row.ValueGapMean.Float(), LastStart: math.NaN(),
	}
	if tally, ok := task.played[row.Level]; ok {
		level.Trained, level.TrainedGap = tally.trained, stats.Ratio(tally.trainedGaps, float64(tally.trained))
		level.LastStart = float64(tally.lastStart)
	}
	task.levels[row.Level] = level
	if r.wanted.LevelHistory {
		task.levelHistory = append(task.levelHistory, level)
	}
}
