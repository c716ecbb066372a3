package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/logging"
	"github.com/dqn/dqn/setting"
)

// A run that came from another has these beside its settings, so that they tell groups apart and can name them.
const (
	branchedAt      = "branched-at"      // the step at which its settings changed, or several
	branchedFrom    = "branched-from"    // the values that they had before
	weightsFrom     = "weights-from"     // GAME@STEP, of the run whose weights it began with
	weightsSettings = "weights-settings" // how that run differed
)

// lineage returns those settings of a run. They never hold a parent's id or seed. A branch that changed nothing
// repeats its parent, so it has the same.
//
// transferred holds the games whose weights some run took to another game. Weights from any other game go by
// "own-game", so that a study which goes on from each game's own weights is one group.
func lineage(run *source.Run, transferred map[string]bool) map[string]any {
	history := map[string]any{}
	extend := func(key, text string) {
		if before, ok := history[key]; ok {
			text = fmt.Sprint(before, ",", text)
		}
		history[key] = text
	}
	for _, parent := range run.Parents {
		if parent.Took == logging.TookEverything {
			if changes := describeChanges(parent.Settings, "env"); changes != "" {
				extend(branchedAt, fmt.Sprint(parent.Step))
				extend(branchedFrom, changes)
			}
			continue
		}
		// All the history so far was the parent's.
		changes, game := describeChanges(parent.Settings, "env", "seed")+describeChanges(history), parent.Env
		if !transferred[game] {
			game = "own-game"
		}
		history = map[string]any{weightsFrom: fmt.Sprintf("%s@%d", game, parent.Step)}
		if changes != "" {
			history[weightsSettings] = changes
		}
	}
	return history
}

// describeChanges writes a parent's settings as one word. Of the seed it says only that it changed.
func describeChanges(settings map[string]any, ignored ...string) string {
	var words []string
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		switch {
		case slices.Contains(ignored, key):
		case key == "seed":
			words = append(words, "another-seed")
		case settings[key] == nil:
			words = append(words, key+":unset")
		default:
			words = append(words, key+":"+setting.Text(settings[key]))
		}
	}
	return strings.Join(words, ";")
}

func transferredGames(runs []*source.Run) map[string]bool {
	games := map[string]bool{}
	for _, run := range runs {
		for _, parent := range run.Parents {
			if parent.Took == logging.TookWeights && source.Plain(parent.Env) != run.Games() {
				games[parent.Env] = true
			}
		}
	}
	return games
}

// seedHistory returns a run's seed, followed by those of its parents where they differ: 7-from-1.
func seedHistory(run *source.Run) string {
	seeds := run.Seed
	for _, parent := range slices.Backward(run.Parents) {
		if seed, ok := parent.Settings["seed"]; ok {
			seeds += "-from-" + source.Plain(setting.Text(seed))
		}
	}
	return seeds
}

// mostSiblings returns the most counted runs of one group and game that come from one parent. Those are less independent than seeds are.
func mostSiblings(runs []*Run) (most int) {
	children := map[[3]string]int{} // by group and game, and by the id of the earliest parent
	for _, run := range runs {
		if parents := run.Source.Parents; run.Counted && len(parents) > 0 {
			family := [3]string{run.Group, run.Game, parents[0].Run}
			children[family]++
			most = max(most, children[family])
		}
	}
	return most
}

func (r *Report) checkParents(g *Group) {
	if most := mostSiblings(aggregated(g.Members)); most > 1 {
		r.warn("up to %d runs of %s on one game come from the same parent; its intervals leave out how parents vary", most, g.Name)
	}
}
