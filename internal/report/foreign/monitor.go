package foreign

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/setting"
)

// The values of --monitors.
const (
	monitorsAreEnvs = "envs"
	monitorsAreRuns = "runs"
)

// MonitorChoices lists what the monitors of one folder can be.
func MonitorChoices() []string { return []string{monitorsAreEnvs, monitorsAreRuns} }

// atariFrameSkip is the frames to a step of the usual Atari wrappers.
const atariFrameSkip = 4

var (
	monitorSuffix = regexp.MustCompile(`(?i)[-_.]?monitor\.csv(\.gz)?$`)
	// rankName matches the names that a vector of environments gives its monitors: 3, Baselines' 0.3, or env_3.
	rankName = regexp.MustCompile(`(?i)^((env|rank|worker|actor|train|training|log)[-_]?)*\d+(\.\d+)?$`)
)

// monitorName returns what tells a monitor's file from others in its folder: 3 for 3.monitor.csv.
func monitorName(path string) string { return monitorSuffix.ReplaceAllString(filepath.Base(path), "") }

// readMonitors reads the monitors of one folder, as one run's environments or as a run each.
func (l *Reader) readMonitors(paths []string) ([]record, error) {
	if len(paths) > 1 {
		l.used["--monitors"] = true
	}
	if len(paths) == 1 || l.Monitors == monitorsAreEnvs || l.Monitors == "" && !namesRuns(paths) {
		r, err := l.readEnvironments(paths)
		if name := monitorName(paths[0]); len(paths) == 1 && namesRun(name) {
			r.name = name
		}
		return []record{r}, err
	}
	var records []record
	for _, path := range paths {
		r, err := l.readEnvironments([]string{path})
		if err != nil {
			return nil, err
		}
		r.name, r.where = monitorName(path), path
		records = append(records, r)
	}
	return records, nil
}

// namesRun reports whether a monitor's name gives a seed, or is an algorithm's.
func namesRun(name string) bool { return seedMark.MatchString(name) || isAlgorithm(name) }

func namesRuns(paths []string) bool {
	return !slices.ContainsFunc(paths, func(path string) bool { return !namesRun(monitorName(path)) })
}

// readEnvironments reads the training episodes of a run's environments. A monitor logs no steps, so they are
// counted as Stable-Baselines3's plots do: by adding up the episodes' lengths in order of time.
func (l *Reader) readEnvironments(paths []string) (record, error) {
	var files []*monitorFile
	firstEnd := math.Inf(1)
	for _, path := range paths {
		file, err := openMonitor(path)
		if err != nil {
			return record{}, err
		}
		defer file.Close()
		if !file.done {
			files, firstEnd = append(files, file), min(firstEnd, file.current.ended)
		}
	}
	if len(files) == 0 {
		return record{}, nil
	}
	episodes, err := mergeEpisodes(files)
	if err != nil {
		return record{}, err
	}
	r := record{training: &quantity{trace: episodes, name: "r", files: paths, steps: "steps are the sum of l"}}
	var envIDs []string
	for _, file := range files {
		l.warnOfSkipped(file.path, file.skipped)
		envIDs = append(envIDs, file.envIDs...)
		if file.appended {
			r.appended, r.training.note = true, "in the order of the rows, whose clock begins again"
		}
	}
	if envIDs = slices.Compact(slices.Sorted(slices.Values(envIDs))); len(envIDs) > 1 {
		return record{}, refuseMonitors(paths, "played "+source.JoinNames(envIDs), "")
	}
	r.envID = strings.Join(envIDs, "")
	if doubt := doubtOfEnvironments(files, firstEnd); doubt != "" && l.Monitors == "" {
		return record{}, refuseMonitors(paths, doubt, ", and --monitors envs as one run's environments")
	}
	return r, nil
}

func refuseMonitors(paths []string, why, otherwise string) error {
	if len(paths) == 1 {
		return setting.Errorf("%s: the jobs that wrote it %s; give each game a file of its own", paths[0], source.Plain(why))
	}
	return setting.Errorf("%s: the monitors %s %s; --monitors runs reads each as a run%s, or name the files to read",
		filepath.Dir(paths[0]), source.JoinNames(baseNames(paths)), source.Plain(why), otherwise)
}

// mergeEpisodes reads some files to their ends, always taking the episode that ended first.
func mergeEpisodes(files []*monitorFile) (*trace, error) {
	episodes, played := &trace{}, 0
	byEnd := func(a, b *monitorFile) int { return cmp.Compare(a.current.ended, b.current.ended) }
	for unread := slices.Clone(files); len(unread) > 0; {
		file := slices.MinFunc(unread, byEnd)
		played += file.current.length
		episodes.add(played, file.current.score)
		if err := file.advance(); err != nil {
			return nil, err
		}
		if file.done {
			unread = slices.DeleteFunc(unread, func(other *monitorFile) bool { return other == file })
		}
	}
	return episodes, nil
}

// doubtOfEnvironments says why some files, read to their ends, may not be those of one vector of environments.
// Those are numbered, and are all opened before any episode is played.
func doubtOfEnvironments(files []*monitorFile, firstEnd float64) string {
	const clockSlack = 60 // seconds, for the processes of one job on several machines
	if len(files) == 1 {
		return ""
	}
	lastStart, earliestStop := 0.0, math.Inf(1)
	for _, file := range files {
		if !rankName.MatchString(monitorName(file.path)) {
			return "are not numbered as one run's environments are"
		}
		lastStart, earliestStop = max(lastStart, file.started), min(earliestStop, file.current.ended)
	}
	if lastStart > min(firstEnd+clockSlack, earliestStop) {
		return "did not start together, as one run's environments do"
	}
	return ""
}

// countSteps turns the summed lengths of a monitor's episodes into the agent's steps, and returns the step at
// which the run ends. The two differ if the monitor sat inside a wrapper that skips frames. logged is the last
// step that the run's logger wrote down, or 0.
func (l *Reader) countSteps(monitor record, game string, logged int) (end int, err error) {
	episodes := monitor.training
	if monitor.appended { // the logger has only the last job's steps
		logged = 0
	}
	skip, err := l.frameSkip(monitor, game, logged)
	if err != nil {
		return 0, err
	}
	if skip > 1 {
		// A reset plays some frames that are no steps, so the lengths may add up to a little more than the logger's count.
		divisor := float64(skip)
		if ratio := float64(episodes.end) / float64(logged); ratio > divisor && ratio < 1.25*divisor {
			divisor = ratio
		}
		episodes.divideSteps(divisor)
		episodes.steps += fmt.Sprintf(", divided by %.3g for skipped frames", divisor)
	}
	if logged > episodes.end {
		episodes.steps += ", up to the logger's last"
	}
	return max(episodes.end, logged), nil
}

// frameSkip returns how many of the frames that a monitor counted make one step.
func (l *Reader) frameSkip(monitor record, game string, logged int) (int, error) {
	isAtari := environment.FamilyOf(game) == environment.Atari
	ratio := float64(monitor.training.end) / float64(logged)
	path := monitor.training.files[0]
	switch text := l.Assumed["frame-skip"]; {
	case logged > 0 && isAtari && ratio > 2:
		return atariFrameSkip, nil
	case logged > 0 && isAtari:
		return 1, nil
	case !isAtari && logged > 0 && ratio > 1.5 && math.Abs(ratio/math.Round(ratio)-1) < 0.02: // any other wrapper that repeats actions
		return int(math.Round(ratio)), nil
	case !isAtari:
		return 1, nil
	case text != "":
		skip, err := strconv.Atoi(l.assume("frame-skip", ""))
		if err != nil || skip < 1 {
			return 0, setting.Errorf("--assume frame-skip=%s must be a whole number above 0", text)
		}
		return skip, nil
	case rankName.MatchString(monitorName(path)): // make_atari_env numbers its monitors, and puts them inside the skip
		return atariFrameSkip, nil
	}
	return 0, setting.Errorf("%s does not say whether its lengths are frames or steps; give --assume frame-skip=%d if the monitor "+
		"was inside the wrapper that skips frames, and --assume frame-skip=1 if it was outside, or there was none", path, atariFrameSkip)
}
