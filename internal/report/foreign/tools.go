package foreign

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/logging"
)

// The kinds of file that other tools leave in a run's folder.
const (
	evaluationsFile = "evaluations" // Stable-Baselines3's EvalCallback
	progressFile    = "progress"    // its logger
	monitorFile     = "monitor"     // its Monitor, one for each environment
	eventsFile      = "events"      // TensorBoard's
)

// toolFileKind returns which of those kinds a file's name says that it is, or "".
func toolFileKind(path string) string {
	switch name := strings.TrimSuffix(strings.ToLower(filepath.Base(path)), ".gz"); {
	case name == "evaluations.npz":
		return evaluationsFile
	case name == "progress.csv" && isSB3Progress(path):
		return progressFile
	case name == "monitor.csv" || strings.HasSuffix(name, ".monitor.csv"):
		return monitorFile
	case strings.Contains(name, "tfevents"):
		return eventsFile
	}
	return ""
}

// toolRun gathers one run of another tool.
type toolRun struct {
	*source.Run
	envID       string        // as a monitor names it
	evaluations source.Series // mean returns
	training    source.Series // returns of training episodes, or running means of them; several may share a step
}

// ReadToolRun reads some files of a folder as one run. Of two files that give the same curve, the one read
// first counts.
func (l *Reader) ReadToolRun(dir string, paths []string) error {
	files := map[string][]string{}
	for _, path := range paths {
		files[toolFileKind(path)] = append(files[toolFileKind(path)], path)
	}
	r := &toolRun{Run: &source.Run{Path: dir, Where: source.Plain(dir), Metrics: map[string]source.Series{}}}
	if len(paths) == 1 {
		r.Path = paths[0]
	}
	err := errors.Join(
		r.readEvaluations(files[evaluationsFile]), l.readMonitors(r, files[monitorFile]),
		l.readProgress(r, files[progressFile]), l.readEvents(r, files[eventsFile]),
	)
	if err != nil {
		return err
	}
	curve, final, end := r.evaluations, r.evaluations.Last(), 0
	split := "" // so that the scores serve for any
	switch {
	case len(r.training) > 0 && (len(curve) == 0 || l.Split == logging.SplitTrain):
		curve, final, end = windowed(r.training)
		if l.Split == logging.SplitTrain {
			split = l.Split
		} else {
			l.WarnOnce("another tool's runs that logged no evaluation are scored by their training episodes, exploration included")
		}
	case len(curve) > 0:
		end = curve[len(curve)-1].Step
	default:
		return fmt.Errorf("%s holds no returns", r.Path)
	}
	r.Curves, r.Final, r.Step, r.End = map[string]source.Series{split: curve}, map[string]float64{split: final}, end, end
	if err := l.nameToolRun(r, dir); err != nil {
		return err
	}
	l.Runs = append(l.Runs, r.Run)
	return nil
}

// windowed turns the returns of training episodes, in order of step, into a curve and a final score.
// Episodes end at different steps in every run, so the curve has the means of windows that end at round
// steps, which runs of one length share. The final score is the mean of the last fiftieth of the run.
func windowed(episodes source.Series) (curve source.Series, final float64, end int) {
	const windows = 50
	end = episodes[len(episodes)-1].Step
	width := 1
	for i := 0; width < end/windows; i++ {
		width = []int{1, 2, 5}[i%3] * int(math.Pow10(i/3))
	}
	for _, e := range episodes {
		curve = append(curve, source.Point{Step: (e.Step + width - 1) / width * width, Value: e.Value})
	}
	return source.AveragedSeries(curve), episodes.Between(end-max(end/windows, 1), end).Mean(), end
}

var (
	cleanRLFolder = regexp.MustCompile(`^(.+?)__(.+)__(\d+)__\d+$`) // GAME__ALGORITHM__SEED__TIME
	// numberedFolder matches PPO_1, CartPole-v1_1, ppo-seed1, run-1 and 1.
	numberedFolder = regexp.MustCompile(`(?i)^(?:(.*?)[-_]?(?:seed|\brun|_run)[-_=]?|(.*)_|)(\d+)$`)
)

// nameToolRun finds a run's algorithm, game and seed in the names of its folder and of the two above it.
// Of those, the nearest that is a game names the game, and the nearest other one the algorithm.
func (l *Reader) nameToolRun(r *toolRun, dir string) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	folder, parent := filepath.Base(dir), filepath.Dir(dir)
	algorithm, game, seed := "", r.envID, folder
	if m := cleanRLFolder.FindStringSubmatch(folder); m != nil {
		algorithm, game, seed = m[2], m[1], m[3]
		// CleanRL puts an id with a slash, such as ALE/Pong-v5, in a folder of its own.
		if space := filepath.Base(parent); space == "ALE" || space == "MinAtar" || space == "dm_control" {
			game = space + "/" + game
		}
	} else {
		if m := numberedFolder.FindStringSubmatch(folder); m != nil {
			folder, seed = m[1]+m[2], m[3]
		}
		for _, name := range []string{folder, filepath.Base(parent), filepath.Base(filepath.Dir(parent))} {
			if _, _, isGame := parseGame(name); isGame || name == r.envID {
				game = cmp.Or(game, name)
			} else {
				algorithm = cmp.Or(algorithm, name)
			}
		}
	}
	if r.envID == "" {
		game = l.assume("game", game)
	}
	if game == "" {
		return fmt.Errorf("%s does not say which game it played; name it with --assume game=NAME", r.Where)
	}
	r.Label, r.Seed = cmp.Or(l.assume("algorithm", algorithm), "unnamed"), source.Plain(seed)
	if l.Assumed["algorithm"] != "" { // folders that only their names told apart are now runs of one algorithm
		r.Seed = r.Where
	}
	r.Game, r.Mode, _ = parseGame(source.Plain(game))
	if r.Mode == "" {
		r.Mode = strings.ToLower(l.assume("mode", "easy"))
	}
	return nil
}

// IsToolFile reports whether a file is named as those are in which other tools log a run.
func IsToolFile(path string) bool { return toolFileKind(path) != "" }
