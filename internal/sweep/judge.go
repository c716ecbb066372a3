package sweep

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/internal/stats"
	"github.com/dqn/dqn/logging"
)

// judge decides from the runs' logs how far each may go. It sets the step at which a run is to pause, or
// marks it Paused or Dropped. A rung is decided only once every rival has reached it, so the order in which runs
// end, and stopping the sweep, change no decision.
//
// The exception is a run that is Blocked, or is Failed and for which isFinal holds. Its candidate loses.
func (p *Plan) judge(isFinal func(*Run) bool) {
	if p.search == nil {
		return
	}
	j := judgement{halving: p.search, plan: p, isFinal: isFinal, passed: map[*Run]int{}, undecided: map[*Run]bool{}}
	j.standings = nil
	for _, r := range p.in(Paused, Dropped) {
		p.inspect(r)
	}
	for _, c := range j.contests {
		j.hold(c)
	}
	for _, r := range p.Runs {
		j.apply(r)
	}
}

// judgement is one call of [Plan.judge]. A run may belong to several candidates, and goes as far as the best.
type judgement struct {
	*halving
	plan      *Plan
	isFinal   func(*Run) bool
	passed    map[*Run]int  // how many rungs each run has won
	undecided map[*Run]bool // it is still in a contest that waits for a score
}

// hold decides as many of a contest's rungs as the logs allow.
func (j *judgement) hold(c *contest) {
	alive := c.candidates
	for rung := range j.At {
		awaited := func(r *Run) bool {
			_, scored := j.score(r, rung)
			lost := r.State == Blocked || r.State == Finished || r.State == Failed && j.isFinal(r)
			return !scored && !lost
		}
		if slices.ContainsFunc(alive, func(one *candidate) bool { return slices.ContainsFunc(one.runs, awaited) }) {
			for _, one := range alive {
				for _, r := range one.runs {
					j.undecided[r] = true
				}
			}
			return
		}
		alive = j.decide(c, alive, rung)
		for _, one := range alive {
			for _, r := range one.runs {
				j.passed[r] = max(j.passed[r], rung+1)
			}
		}
	}
}

// decide returns the candidates that go on from a rung, best first. All that tie for the last place do.
func (j *judgement) decide(c *contest, alive []*candidate, rung int) []*candidate {
	merits := j.merits(alive, rung)
	ranked := slices.DeleteFunc(slices.Clone(alive), func(one *candidate) bool { return math.IsNaN(merits[one]) })
	slices.SortStableFunc(ranked, func(a, b *candidate) int { return cmp.Compare(merits[b], merits[a]) })
	kept := min(j.places(len(alive)), len(ranked))
	for kept > 0 && kept < len(ranked) && merits[ranked[kept]] == merits[ranked[kept-1]] {
		kept++
	}
	if len(alive) == 0 {
		return nil
	}

	heading := fmt.Sprintf("at %s, %d of %d go on", j.At[rung], kept, len(alive))
	if kept > j.places(len(alive)) {
		heading += ", because of a tie"
	}
	j.standings = append(j.standings, strings.TrimPrefix(c.name+": "+heading, ": "))
	for _, one := range ranked[:kept] {
		j.standings = append(j.standings, fmt.Sprintf("  %8.3f  %s", merits[one], one.name))
	}
	return ranked[:kept]
}

// merits returns each candidate's mean validation return over its seeds, or NaN if a run lacks one. Tasks have
// different scales. So with several, each task's means are first scaled from 0 for the worst candidate to 1
// for the best, and the merit is the mean of those.
func (j *judgement) merits(alive []*candidate, rung int) map[*candidate]float64 {
	merits, means := map[*candidate]float64{}, map[*candidate][]float64{}
	for _, one := range alive {
		if own := j.means(one, rung); slices.ContainsFunc(own, math.IsNaN) {
			merits[one] = math.NaN()
		} else {
			means[one] = own
		}
	}
	for one, own := range means {
		if len(own) == 1 {
			merits[one] = own[0]
			continue
		}
		for game, mean := range own {
			worst, best := mean, mean
			for _, others := range means {
				worst, best = min(worst, others[game]), max(best, others[game])
			}
			if best > worst {
				merits[one] += (mean - worst) / (best - worst) / float64(len(own))
			}
		}
	}
	return merits
}

// means returns a candidate's mean over seeds on each task of each of its games, in the same order as its rivals'.
func (j *judgement) means(one *candidate, rung int) (means []float64) {
	byTask := map[string][]float64{}
	for _, r := range one.runs {
		scores, _ := j.score(r, rung)
		for task, score := range scores {
			key := fmt.Sprint(r.Config.Course.Games(), " ", task) // a task's name may hold a setting that is being tuned
			byTask[key] = append(byTask[key], score)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(byTask)) {
		means = append(means, stats.Mean(byTask[key]))
	}
	return means
}

// apply sets a run's state, or the step at which it is to pause.
func (j *judgement) apply(r *Run) {
	r.stopAt = 0
	rung := j.passed[r]
	if rung == len(j.At) || r.State == Finished || r.State == Blocked {
		return
	}
	_, scored := j.score(r, rung)
	switch {
	case !scored || r.State == Queued || r.State == Failed:
		r.stopAt = j.rungs[r][rung]
	case j.undecided[r]:
		r.State, r.Cause = Paused, ""
	default:
		r.State, r.Cause = Dropped, ""
	}
}

func (j *judgement) score(r *Run, rung int) ([]float64, bool) {
	return j.plan.validationAt(r, j.rungs[r][rung])
}

// hasReachedGoal reports whether a run has been evaluated at the step at which it was to pause.
func (p *Plan) hasReachedGoal(r *Run) bool {
	_, scored := p.validationAt(r, r.stopAt)
	return scored
}

// validationReturns holds the mean returns of a run's periodic evaluations.
type validationReturns map[evaluationOf]float64

type evaluationOf struct {
	step int
	task string // empty if the run has only one
}

// validationAt returns a run's mean return at a step on each task that it has trained on by then, and whether its log has
// them all. One that it lacks is NaN. A run that ended before the step keeps its last scores. A resume writes the same
// rows again, so a score is read only once.
func (p *Plan) validationAt(r *Run, step int) (scores []float64, whole bool) {
	course, trained := &r.Config.Course, 0
	for _, stage := range course.Stages[:course.StageAt(step-r.Config.Clock().Stride)+1] {
		trained = max(trained, slices.Max(stage.Tasks)+1)
	}
	if r.endedAt > 0 {
		step = min(step, r.endedAt)
	}
	for _, task := range course.Tasks[:trained] {
		key := evaluationOf{step: step}
		if len(course.Tasks) > 1 {
			key.task = task.Name
		}
		if _, known := p.search.scores[r][key]; !known && r.State != New && r.State != Blocked {
			p.search.scores[r] = readValidation(filepath.Join(p.dir(r), rundir.LogFile), step, p.search.scores[r])
		}
		score, known := p.search.scores[r][key]
		if !known || r.State == New || r.State == Blocked {
			return slices.Repeat([]float64{math.NaN()}, trained), false
		}
		scores = append(scores, score)
	}
	return scores, true
}

// readValidation adds to some scores those of a log, up to a step. A log that cannot be read
// adds none; the run's resume then says what is wrong with it.
func readValidation(path string, until int, scores validationReturns) validationReturns {
	file, err := os.Open(path)
	if err != nil {
		return scores
	}
	defer file.Close()
	if scores == nil {
		scores = validationReturns{}
	}
	for row, err := range logging.NewReader(file, "eval").Rows() {
		if err != nil || row.Head().Step > until {
			break
		}
		if eval := row.(*logging.Eval); eval.Split == logging.SplitValidation && eval.Trigger == logging.TriggerPeriodic {
			scores[evaluationOf{step: eval.Step, task: eval.Task}] = eval.ReturnMean.Float()
		}
	}
	return scores
}

// Standings returns the halving's decisions so far, as lines of text: at each rung, the candidates that went on
// with their merits.
func (p *Plan) Standings() []string {
	if p.search == nil {
		return nil
	}
	return p.search.standings
}
