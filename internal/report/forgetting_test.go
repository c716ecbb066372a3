package report_test

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/dqn/dqn/internal/report"
	"github.com/dqn/dqn/logging"
)

// tInterval returns the textbook's interval of a mean, or with two samples Welch's of the difference.
func tInterval(x, y []float64) report.Estimate {
	mean, vx, vy := stat.Mean(x, nil), stat.Variance(x, nil)/float64(len(x)), 0.0
	freedom := float64(len(x) - 1)
	if y != nil {
		mean, vy = mean-stat.Mean(y, nil), stat.Variance(y, nil)/float64(len(y))
		freedom = (vx + vy) * (vx + vy) / (vx*vx/float64(len(x)-1) + vy*vy/float64(len(y)-1))
	}
	reach := distuv.StudentsT{Sigma: 1, Nu: freedom}.Quantile(0.975) * math.Sqrt(vx+vy)
	return report.Estimate{Value: mean, Low: mean - reach, High: mean + reach}
}

func minus(x, y []float64) (differences []float64) {
	for i := range x {
		differences = append(differences, x[i]-y[i])
	}
	return differences
}

// madeUpStudy is runs of some random stages of 100 steps each, and plain runs of every length on every task.
type madeUpStudy struct {
	logs   []*runLog
	played [][]string                   // each stage's tasks
	staged map[string]map[int][]float64 // normalised scores, by task, step and seed
	fresh  map[string]map[int][]float64
}

var ranges = map[string][2]float64{"bigfish": {1, 40}, hardFish: {0, 40}, "starpilot": {2.5, 64}}

func makeUpStudy(rng *rand.Rand, split string) madeUpStudy {
	const stageCount, seeds = 5, 3
	s := madeUpStudy{staged: map[string]map[int][]float64{}, fresh: map[string]map[int][]float64{}}
	names := []string{"bigfish", hardFish, "starpilot"}
	var stages []logging.Stage
	var trained []string
	for i := range stageCount {
		rng.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
		tasks := slices.Clone(names[:1+rng.IntN(5)/4])
		if i == 1 && tasks[0] == s.played[0][0] { // so that the task changes at least once
			tasks = []string{names[1]}
		}
		s.played, stages, trained = append(s.played, tasks), append(stages, stage(100*i, tasks...)), append(trained, tasks...)
	}
	// evaluate gives a row for each split, and notes the score on the wanted one.
	evaluate := func(scores map[string]map[int][]float64, task string, step int, trigger string) (rows []logging.Row) {
		if scores[task] == nil {
			scores[task] = map[int][]float64{}
		}
		for _, each := range []string{logging.SplitTrain, logging.SplitTest} {
			x := 40 * rng.Float64()
			rows = append(rows, &logging.Eval{Trigger: trigger, Split: each, Episodes: 10, ReturnMean: logging.Num(x)})
			if each == split {
				scores[task][step] = append(scores[task][step], (x-ranges[task][0])/(ranges[task][1]-ranges[task][0]))
			}
		}
		return rows
	}
	for seed := range seeds + 1 {
		l := staged(seed, settings{"stages": thenBigfish, "steps": 500, "epsilon-steps": 50, "reset-method": "whole"}, stages)
		s.logs = append(s.logs, l)
		if seed == seeds { // an unfinished run, which must not count
			l.score(s.played[0][0], 100, logging.TriggerStage, 1000)
			break
		}
		for i, tasks := range s.played {
			trigger := logging.TriggerStage
			if i == stageCount-1 {
				tasks, trigger = slices.Compact(slices.Sorted(slices.Values(trained))), final
			}
			for _, task := range tasks {
				l.score(task, 100*(i+1), logging.TriggerPeriodic, -1000)
				for _, row := range evaluate(s.staged, task, 100*(i+1), trigger) {
					l.on(task, 100*(i+1), row)
				}
			}
		}
		for _, task := range names {
			for steps := 100; steps < 100*stageCount; steps += 100 {
				l := start(taskNamed(task).Env, seed, settings{"mode": taskNamed(task).Settings["mode"], "steps": steps, "epsilon-steps": steps / 10})
				for _, row := range evaluate(s.fresh, task, steps, final) {
					l.add(steps, row)
				}
				s.logs = append(s.logs, l)
			}
		}
	}
	return s
}

func TestForgettingEqualsANaiveComputation(t *testing.T) {
	undefined := report.Estimate{Value: math.NaN(), Low: math.NaN(), High: math.NaN()}
	forgotten, transferred := 0, 0
	for trial := range 12 {
		options := defaults()
		options.Split, options.Paired, options.Resamples = []string{logging.SplitTest, logging.SplitTrain}[trial%2], trial%3 == 0, 10
		if options.Paired {
			options.Baseline = "reset-method=whole"
		}
		s := makeUpStudy(rand.New(rand.NewPCG(33, uint64(trial))), options.Split)
		r := analysed(t, options, saved(t, s.logs...))
		if len(r.Forgetting) != len(s.staged) {
			t.Fatalf("%d rows for the stages %q", len(r.Forgetting), s.played)
		}
		for _, f := range r.Forgetting {
			var in []int // the stages that train on it
			for i, tasks := range s.played {
				if slices.Contains(tasks, f.Task) {
					in = append(in, i)
				}
			}
			scores, lost, transfer := s.staged[f.Task], undefined, undefined
			if left := 100 * (in[len(in)-1] + 1); left < 500 {
				lost = tInterval(minus(scores[left], scores[500]), nil)
				near(t, "left", f.Left.Float(), stat.Mean(scores[left], nil), 1e-12)
				forgotten++
			}
			next, alone := in[0], true
			for ; slices.Contains(in, next); next++ {
				alone = alone && len(s.played[next]) == 1
			}
			if fresh := s.fresh[f.Task][100*(next-in[0])]; in[0] > 0 && alone {
				transfer = tInterval(scores[100*next], fresh)
				if options.Paired {
					transfer = tInterval(minus(scores[100*next], fresh), nil)
				}
				transferred++
			}
			near(t, "end", f.End.Float(), stat.Mean(scores[500], nil), 1e-12)
			matches(t, f.Task+" forgetting", f.Lost, lost, 1e-9)
			matches(t, f.Task+" transfer", f.Transfer, transfer, 1e-9)
		}
	}
	if forgotten < 10 || transferred < 10 {
		t.Errorf("only %d tasks were left, and %d had a fresh agent", forgotten, transferred)
	}
}

func TestWhichRunsAreAFreshAgent(t *testing.T) {
	curriculum := staged(1, settings{"stages": thenBigfish, "steps": 400, "epsilon-steps": 40, "reset-every": 0}, []logging.Stage{stage(0, "maze"), stage(200, "bigfish")}).
		score("maze", 200, logging.TriggerStage, 9).score("maze", 400, final, 6).score("bigfish", 400, final, 20)
	plain := func(steps int, changed settings) *runLog {
		all := settings{"steps": steps, "epsilon-steps": steps / 10, "reset-every": 0}
		maps.Copy(all, changed)
		return start("bigfish", 1, all).eval(steps, final, logging.SplitTest, 12)
	}
	for _, c := range []struct {
		fresh    *runLog
		transfer float64
		remark   string
	}{
		{plain(200, settings{"epsilon-steps": 40}), 8, ""},
		{plain(400, nil).curve(1, 2, 3), 18, "against a periodic evaluation at step 200"},
		{plain(400, nil).curve(1), math.NaN(), "no score after as many steps; train on it alone, with each setting in its name and --steps 200"},
		{plain(200, settings{"epsilon-steps": 100, "multi-step": 1}), math.NaN(), "differ in epsilon-steps, multi-step;"},
		{plain(200, settings{"reset-every": 100}), math.NaN(), "differ in reset-every;"},
		{plain(200, settings{"num-levels": 20}), math.NaN(), "no fresh agent"},
	} {
		f := analysed(t, raw(), saved(t, curriculum, c.fresh)).Forgetting[1]
		near(t, c.remark, f.Transfer.Value, c.transfer, 0)
		if !strings.Contains(f.Remark, c.remark) {
			t.Errorf("the remark is %q, want %q", f.Remark, c.remark)
		}
	}
	curriculum.rows = curriculum.rows[:2]
	hasRows(t, analysed(t, raw(), saved(t, curriculum)), report.ForgettingTable,
		"dqn,maze,1,200,9,,,,,,,,trained first,unfinished", "dqn,bigfish,0,,,,,,,,,,no score at step 400,unfinished")
}
