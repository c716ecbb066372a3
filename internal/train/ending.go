package train

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dqn/dqn/logging"
	"github.com/dqn/dqn/setting"
)

// Ending says when a run ends before its --steps.
type Ending struct {
	Return   string // a number, or "" for none
	Patience int    // 0 for none
}

func (e *Ending) declare(set *setting.Set, w *Watching) {
	set = set.When(func() bool { return w.EvalEvery > 0 && w.EvalEpisodes > 0 }, "without periodic evaluations")
	setting.Var(set, &e.Return, logging.EndedAtReturn, "", "X", "end the run at the first evaluation whose validation return is at least this", func(text string) (string, error) {
		if text == "" {
			return "", nil
		}
		x, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if err != nil || math.IsNaN(x) || math.IsInf(x, 0) {
			return "", errors.New("is not a number such as 475")
		}
		return setting.Text(x), nil
	}).Absent("")
	set.Int(&e.Patience, logging.EndedByPatience, "0", 0, setting.MaxCount, "end the run after this many evaluations in a row without a new best on validation; 0 for never").Absent("0")
}

func (e *Ending) on() bool { return e.Return != "" || e.Patience > 0 }

// cause returns the name of the setting that ends the run at an evaluation with a validation score, or "".
func (e *Ending) cause(score float64, v validation) string {
	goal, err := strconv.ParseFloat(e.Return, 64)
	switch {
	case err == nil && score >= goal:
		return logging.EndedAtReturn
	case e.Patience > 0 && v.SinceBest >= e.Patience:
		return logging.EndedByPatience
	}
	return ""
}

// ended reports whether the run has no more steps to take.
func (r *run) ended() bool { return r.Step >= r.clock.End || r.EndedBy != "" }

// endIfDue ends the run at this boundary, as its last would end it, if a validation score says so.
func (r *run) endIfDue(score float64) error {
	cause := r.settings.Ending.cause(score, r.Validation)
	if cause == "" || r.ended() {
		return nil
	}
	r.EndedBy = cause
	add(&r.Closing, logTask, r.Meter.Reward.Count > 0)
	r.Closing = append(slices.DeleteFunc(r.Closing, func(t task) bool { return t == checkpointTask }), checkpointTask)
	return r.write(&logging.EarlyEnd{Cause: cause, Score: logging.Num(score)})
}
