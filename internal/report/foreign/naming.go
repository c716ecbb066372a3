package foreign

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/dqn/dqn/envwrap/procgen"
	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/setting"
)

// defaultMode is the mode of a run that names none, as it is dqn's own.
const defaultMode = "easy"

// foldersAdvice ends a refusal of what folders' names leave in doubt.
const foldersAdvice = "say what the names mean with --folders PATTERN, as in --folders '{algorithm}/{game}_{seed}'"

// addToolRuns gives the runs of other tools their algorithms, and adds those that count.
func (l *Reader) addToolRuns() error {
	runs := l.withoutCopies(l.toolRuns)
	if err := l.label(runs); err != nil {
		return err
	}
	runs, err := l.settleSharedSeeds(runs)
	if err != nil {
		return err
	}
	for _, run := range runs {
		l.Runs = append(l.Runs, run.Run)
	}
	return nil
}

// identify gives a run its game, mode and seed.
func (l *Reader) identify(run *toolRun) error {
	name, err := l.nameOf(run)
	if err != nil {
		return err
	}
	run.name, run.Seed = name, source.Plain(cmp.Or(name.seed, strings.TrimSpace(name.stamp), filepath.Base(absolute(run.path))))
	run.Game, run.Mode, _ = parseGame(source.Plain(name.game))
	run.Mode = source.Plain(cmp.Or(run.Mode, run.settings["distribution_mode"], name.mode))
	if run.Mode == "" || strings.EqualFold(run.Mode, l.Assumed["mode"]) {
		if run.Mode == "" && isProcgen(run.Game) && l.Assumed["mode"] == "" {
			run.note("mode assumed")
			l.WarnOnce("another tool's runs that name no mode are taken to have played Procgen's %s one; --assume mode=hard gives another", defaultMode)
		}
		run.Mode = strings.ToLower(l.assume("mode", defaultMode))
	}
	if isProcgen(run.Game) && !slices.Contains(procgen.Modes(run.Game), run.Mode) {
		return setting.Errorf("%s: %s has no mode %s, only %s", run.Where, run.Game, run.Mode, source.JoinNames(procgen.Modes(run.Game)))
	}
	return nil
}

// nameOf reads a run's path. Where --folders fits, the algorithm and the seed are only what it gives.
func (l *Reader) nameOf(run *toolRun) (pathName, error) {
	pattern, err := parseFolderPattern(l.Folders)
	if err != nil {
		return pathName{}, err
	}
	given, fits := pattern.parse(run.path)
	if !fits || l.Folders == "" {
		return l.parsePath(run, run.envID, "")
	}
	l.used["--folders"], run.byPattern = true, true
	run.note("named by --folders")
	game := cmp.Or(run.envID, given.game)
	if game == "" {
		game = l.assume("game", "")
	}
	name, err := l.parsePath(run, game, given.mode)
	return pathName{game: name.game, mode: name.mode, seed: given.seed, rest: given.rest, stamp: given.stamp}, err
}

// label gives each run its algorithm. Runs share one only if their paths, and any settings that they saved,
// say the same, or if the request puts them together.
func (l *Reader) label(runs []*toolRun) error {
	if l.Assumed["algorithm"] != "" {
		for _, run := range runs {
			run.Label = l.assume("algorithm", "")
		}
		return nil
	}
	var namings []naming
	var byPath []*toolRun
	for _, run := range runs {
		run.Label = source.Plain(nearest(run.name.rest))
		if !run.byPattern {
			namings, byPath = append(namings, naming{run: run.Run, names: run.name.rest}), append(byPath, run)
		}
	}
	if err := labelApart(namings); err != nil {
		return err
	}
	for _, group := range groupBy(byPath, func(run *toolRun) string { return run.Label }) {
		if err := checkNumbersAreSeeds(group); err != nil {
			return err
		}
		labelBySettings(group)
	}
	return nil
}

// naming is a run with the names in its path, the outermost first.
type naming struct {
	run   *source.Run
	names []string
}

func nearest(names []string) string {
	if len(names) == 0 {
		return "unnamed"
	}
	return names[len(names)-1]
}

// labelApart relabels the runs that have one label but different paths, by the names in which those differ:
// high/PPO_1 and low/PPO_2 become high and low. Where other labels exist, they become high/PPO and low/PPO.
func labelApart(all []naming) error {
	families := groupBy(all, func(n naming) string { return n.run.Label })
	for _, family := range families {
		differences := differingNames(family)
		if !areRivals(family, differences) {
			continue
		}
		isNumbered := func(names []string) bool { return len(names) == 1 && numberPattern.MatchString(names[0]) }
		if !slices.ContainsFunc(differences, func(names []string) bool { return !isNumbered(names) }) {
			other := slices.IndexFunc(differences, func(names []string) bool { return !slices.Equal(names, differences[0]) })
			return setting.Errorf("%s and %s lie in folders whose numbers may be seeds or settings; %s, or pool them with --assume algorithm=NAME",
				family[0].run.Where, family[other].run.Where, foldersAdvice)
		}
		keepsLabel := len(families) > 1 || slices.ContainsFunc(differences, func(names []string) bool { return len(names) == 0 })
		for i, n := range family {
			names := differences[i]
			if keepsLabel {
				names = append(slices.Clone(names), n.run.Label)
			}
			n.run.Label = source.Plain(strings.Join(names, "/"))
		}
	}
	return nil
}

// differingNames returns each run's names, without those at either end that all the runs share.
func differingNames(family []naming) [][]string {
	lists := make([][]string, len(family))
	for i, n := range family {
		lists[i] = n.names
	}
	allShare := func(pick func([]string) string) bool {
		return !slices.ContainsFunc(lists, func(names []string) bool { return len(names) == 0 || pick(names) != pick(lists[0]) })
	}
	for allShare(nearest) {
		for i, names := range lists {
			lists[i] = names[:len(names)-1]
		}
	}
	for allShare(func(names []string) string { return names[0] }) {
		for i, names := range lists {
			lists[i] = names[1:]
		}
	}
	return lists
}

// areRivals reports whether runs with different paths play one task, or have different algorithms in their paths.
// Otherwise the folders only sort one algorithm's runs by game, as lander/ppo and cheetah/ppo do.
func areRivals(family []naming, differences [][]string) bool {
	byTask := map[[2]string][]string{}
	for i, n := range family {
		task := [2]string{gameKey(n.run.Game), n.run.Mode}
		if other, ok := byTask[task]; ok && !slices.Equal(other, differences[i]) || slices.ContainsFunc(differences[i], isAlgorithm) {
			return true
		}
		byTask[task] = differences[i]
	}
	return false
}

// checkNumbersAreSeeds refuses to pool folders such as batch_64 and batch_128. A number after an unknown name
// counts runs only if the numbers follow each other. Optuna's trials do too, but differ in their settings.
func checkNumbersAreSeeds(group []*toolRun) error {
	for _, runs := range groupBy(group, taskOf) {
		var numbers []int
		for _, run := range runs {
			if number, err := strconv.Atoi(run.name.seed); err == nil && run.name.seedInDoubt {
				numbers = append(numbers, number)
			}
		}
		numbers = slices.Compact(slices.Sorted(slices.Values(numbers)))
		name := nearest(runs[0].name.rest)
		if len(numbers) > 1 && !isAlgorithm(name) && (numbers[len(numbers)-1]-numbers[0] >= len(numbers) || fold(name) == "trial") {
			return setting.Errorf("%s and %s end in numbers that may be seeds or settings; --folders '{algorithm}' keeps such folders apart, "+
				"and --assume algorithm=NAME pools them; or %s", runs[0].Where, runs[len(runs)-1].Where, foldersAdvice)
		}
	}
	return nil
}

// labelBySettings adds to a group's labels the saved settings in which its runs on one game differ.
func labelBySettings(group []*toolRun) {
	group = slices.DeleteFunc(slices.Clone(group), func(run *toolRun) bool { return len(run.settings) == 0 })
	differing := map[string]bool{}
	for _, runs := range groupBy(group, taskOf) {
		for _, run := range runs {
			for _, key := range slices.Concat(slices.Collect(maps.Keys(run.settings)), slices.Collect(maps.Keys(runs[0].settings))) {
				if run.settings[key] != runs[0].settings[key] {
					differing[key] = true
				}
			}
		}
	}
	if len(differing) == 0 {
		return
	}
	for _, run := range group {
		var values []string
		for _, key := range slices.Sorted(maps.Keys(differing)) {
			values = append(values, key+"="+cmp.Or(run.settings[key], "default"))
		}
		run.Label = source.Plain(fmt.Sprintf("%s (%s)", run.Label, strings.Join(values, " ")))
	}
}

// taskOf returns a text that is equal for the runs on one game and mode.
func taskOf(run *toolRun) string {
	if !isProcgen(run.Game) {
		return gameKey(run.Game)
	}
	return gameKey(run.Game) + " " + run.Mode
}

// groupBy sorts items into the groups that share a key, in the order in which they first come.
func groupBy[T any](items []T, key func(T) string) (groups [][]T) {
	places := map[string]int{}
	for _, item := range items {
		i, ok := places[key(item)]
		if !ok {
			i, places[key(item)], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}
