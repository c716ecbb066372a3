package foreign

import (
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/internal/text/textfile"
	"github.com/dqn/dqn/logging"
)

// ExportedEvents is the name of the event files that a report exports. It has no time in it, so that
// exporting again replaces a file.
const ExportedEvents = "events.out.tfevents.dqn"

// mostTags is the most tags that are remembered for a message.
const mostTags = 1000

// The tags under which Stable-Baselines3 and CleanRL log returns, the preferred first.
var (
	evaluationTags = []string{"eval/mean_reward"}
	trainingTags   = []string{"charts/episodic_return", "rollout/ep_rew_mean", "charts/avg_episodic_return"}
)

// cleanRLEvaluation is the tag of CleanRL's one evaluation, after training. Its steps number the episodes.
const cleanRLEvaluation = "eval/episodic_return"

var (
	// nameWord matches each word of rollout/ep_rew_mean or of AverageTestEpRet.
	nameWord       = regexp.MustCompile(`[A-Z]+[a-z]*|[a-z]+`)
	evaluationWord = regexp.MustCompile(`(?i)^(eval.*|tests?|testing|val|validation)$`)
)

// namesEvaluation reports whether a word of a quantity's name says that it was measured apart from training.
func namesEvaluation(name string) bool {
	return slices.ContainsFunc(nameWord.FindAllString(name, -1), evaluationWord.MatchString)
}

// readEvents reads the event files of one folder, which their names put in order of time.
func (l *Reader) readEvents(paths []string) ([]record, error) {
	returns := slices.Concat(evaluationTags, trainingTags)
	if l.Tag != "" {
		l.used["--tag"] = true
		returns = []string{l.Tag}
	}
	dir, all, tags := filepath.Dir(paths[0]), starts{returns: returns}, map[string]bool{}
	var settingsOf []map[string]string // by start
	for _, path := range paths {
		file, err := l.readEventFile(path, returns, tags)
		if err != nil {
			return nil, err
		}
		if all.addFile(file) {
			l.Warn("%s goes back to an earlier step, and replaces what the files before it logged from there on", path)
		}
		for len(settingsOf) < len(all.all) {
			settingsOf = append(settingsOf, cleanRLSettings(path))
		}
	}
	runs, note, err := l.settleStarts(dir, all.all)
	if len(runs) == 0 {
		runs, settingsOf = []start{{}}, []map[string]string{nil}
	}
	var records []record
	for i, scalars := range runs {
		r := l.eventRecord(scalars, paths, note)
		r.settings = settingsOf[len(settingsOf)-len(runs)+i]
		r.lack = fmt.Errorf("%s has no scalar that is known to be a return; choose with --tag among its own: %s",
			dir, source.Plain(source.JoinNames(slices.Sorted(maps.Keys(tags)))))
		records = append(records, r)
	}
	return records, err
}

// readEventFile returns a file's returns and the request's metrics. It adds the tags that it meets to a set.
func (l *Reader) readEventFile(path string, returns []string, tags map[string]bool) ([]start, error) {
	file, wanted := starts{returns: returns}, slices.Concat(returns, trainingTags, l.Metrics)
	err := textfile.With(path, func(contents io.Reader) error {
		partial, err := logging.ReadTensorBoard(contents, func(tag string, step int, value float64) {
			if !tags[tag] && len(tags) < mostTags {
				tags[tag] = true
				l.NoteTag(tag)
			}
			if slices.Contains(wanted, tag) && step >= 0 && step <= maxStep {
				file.add(tag, step, value)
			}
		})
		if partial {
			l.Warn("%s has damaged or half-written events, which are left out", path)
		}
		return err
	})
	return file.all, err
}

// numbersEpisodes reports whether a trace has the steps 0, 1, 2 and so on, and only finite values.
func numbersEpisodes(t *trace) bool { return t != nil && t.first == 0 && len(t.cells) == t.end+1 }

// eventRecord picks a run's returns among its scalars. The request's own tag replaces all others.
func (l *Reader) eventRecord(scalars start, paths []string, note string) record {
	firstOf := func(tags ...string) *quantity {
		for _, tag := range tags {
			if scalars[tag] != nil {
				return &quantity{trace: scalars[tag], name: tag, files: paths, note: note}
			}
		}
		return nil
	}
	r := record{metrics: map[string]source.Series{}}
	switch {
	case l.Tag == "":
		r.evaluations, r.training = firstOf(evaluationTags...), firstOf(trainingTags...)
	case l.Tag == cleanRLEvaluation && numbersEpisodes(scalars[l.Tag]) && firstOf(trainingTags...) != nil:
		mean := &trace{}
		mean.add(firstOf(trainingTags...).end, scalars[l.Tag].series().Mean())
		r.evaluations = &quantity{trace: mean, name: l.Tag, files: paths, steps: "the mean of its episodes, at the end of training", note: note}
	case namesEvaluation(l.Tag):
		r.evaluations = firstOf(l.Tag)
	default:
		r.training = firstOf(l.Tag)
	}
	for _, tag := range l.Metrics {
		if scalars[tag] != nil {
			r.metrics[tag] = scalars[tag].series()
		}
	}
	return r
}
