package foreign

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/internal/text/textfile"
	"github.com/dqn/dqn/logging"
)

// ExportedEvents is the name of the event files that a report exports. It has no time in it, so that
// exporting again replaces a file.
const ExportedEvents = "events.out.tfevents.dqn"

// The tags under which Stable-Baselines3 and CleanRL log returns, the preferred first.
var (
	evaluationTags = []string{"eval/mean_reward"}
	trainingTags   = []string{"charts/episodic_return", "rollout/ep_rew_mean"}
)

// readEvents reads the event files of one run, which their names put in order of time. As in TensorBoard,
// a file that goes back to an earlier step replaces what was logged from there on.
func (l *Reader) readEvents(r *toolRun, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	wanted := slices.Concat(evaluationTags, trainingTags, l.Metrics, []string{l.Tag})
	all, tags := map[string]source.Series{}, map[string]bool{}
	for _, path := range paths {
		added := map[string]source.Series{}
		err := textfile.With(path, func(contents io.Reader) error {
			partial, err := logging.ReadTensorBoard(contents, func(tag string, step int, value float64) {
				tags[tag] = true
				l.NoteTag(tag)
				if slices.Contains(wanted, tag) && step >= 0 && step <= 1<<53 && !math.IsNaN(value) && !math.IsInf(value, 0) {
					added[tag] = append(added[tag], source.Point{Step: step, Value: value})
				}
			})
			if partial {
				l.Warn("%s has damaged or half-written events, which are left out", path)
			}
			return err
		})
		if err != nil {
			return err
		}
		for tag, points := range added {
			slices.SortStableFunc(points, func(a, b source.Point) int { return cmp.Compare(a.Step, b.Step) })
			kept := all[tag].Until(points[0].Step - 1)
			if len(kept) < len(all[tag]) {
				l.WarnOnce("%s goes back to an earlier step, and replaces what the files before it logged from there on", path)
			}
			all[tag] = append(kept, points...)
		}
	}
	for _, tag := range l.Metrics {
		r.Metrics[tag] = source.AveragedSeries(slices.Clone(all[tag]))
	}
	if l.takeReturns(r, all) {
		return nil
	}
	return fmt.Errorf("%s has no scalar that is known to be a return; choose with --tag among its own: %s",
		r.Path, source.Plain(source.JoinNames(slices.Sorted(maps.Keys(tags)))))
}

// takeReturns gives a run the curves that it still lacks, from scalars by tag, and reports whether it has
// any. The request's own tag replaces all others.
func (l *Reader) takeReturns(r *toolRun, scalars map[string]source.Series) bool {
	if l.Tag != "" {
		l.used["--tag"] = true
		r.evaluations, r.training = nil, scalars[l.Tag]
		if name := strings.ToLower(l.Tag); strings.Contains(name, "eval") || strings.Contains(name, "test") {
			r.evaluations, r.training = source.AveragedSeries(r.training), nil
		}
		return len(scalars[l.Tag]) > 0
	}
	for _, tag := range evaluationTags {
		if len(r.evaluations) == 0 {
			r.evaluations = source.AveragedSeries(scalars[tag])
		}
	}
	for _, tag := range trainingTags {
		if len(r.training) == 0 {
			r.training = scalars[tag]
		}
	}
	return len(r.evaluations)+len(r.training) > 0
}
