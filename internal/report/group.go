package report

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/dqn/dqn/internal/report/foreign"
	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/internal/text/suggest"
	"github.com/dqn/dqn/logging"
	"github.com/dqn/dqn/setting"
)

// Group is one algorithm under comparison: the runs whose learning settings are equal, game and seed
// aside. In a table of scores, it is the rows that name one algorithm.
type Group struct {
	Name string `json:"name"`
	// Note says what makes its figures less comparable than they look, such as its budget or its failures.
	Note   string `json:"note,omitempty"`
	Failed int    `json:"failed_runs"`
	// EndedEarly lists the step of each run that --end-at-return or --end-patience ended.
	EndedEarly []int    `json:"ended_early,omitempty"`
	Builds     []string `json:"builds,omitempty"`
	// Runs and Games count the runs and games that enter the aggregates.
	Runs  int `json:"runs"`
	Games int `json:"games"`
	Aggregates
	// Step is that of the periodic evaluation that gave the scores, and undefined for final scores.
	Step logging.Number `json:"step"`
	// Provisional says that no run has a final score, so the latest shared evaluation stands in.
	Provisional    bool           `json:"provisional"`
	Generalization SplitGap       `json:"generalization"`
	PerGame        []*Game        `json:"per_game"`
	Profile        []ProfilePoint `json:"profile"`
	Settings       map[string]any `json:"settings"` // null for a table's algorithm

	Published *Publication `json:"published,omitempty"`

	Members []*Run   `json:"-"` // counted or not, without copies
	Ordered bool     `json:"-"` // --order names it
	aliases []string // other names that --baseline and --rename accept
	newName string   // from --rename
}

// Run is one run's line in the report, or its line for one of its tasks.
type Run struct {
	Group  string   `json:"group"`
	Game   string   `json:"game"`
	Seed   string   `json:"seed"`
	Label  string   `json:"label"`
	Where  string   `json:"path"`
	ReadAs string   `json:"read_as,omitempty"` // how a run of another tool was read
	Status string   `json:"status"`
	Cause  string   `json:"cause,omitempty"` // of its failure
	Builds []string `json:"builds,omitempty"`
	// EndedBy names the setting that ended it early, if one did.
	EndedBy string `json:"ended_by,omitempty"`
	// OnlyEvaluated says that the run does not train on this task.
	OnlyEvaluated bool `json:"only_evaluated,omitempty"`
	// Counted says that the run's score enters its group's figures.
	Counted bool           `json:"counted"`
	Step    logging.Number `json:"step"` // of the score
	Return  logging.Number `json:"return"`
	Score   logging.Number `json:"score"` // normalised
	Curve   *CurveMetrics  `json:"curve"`

	Source *source.Run `json:"-"`
	// returns holds the raw scores that count, by split.
	returns map[string]float64
	// isRescored marks a copy that has an earlier evaluation's score, for a comparison with shorter runs.
	isRescored bool
	// isFinal says that its score is that of its final evaluation.
	isFinal bool
	// isAside keeps its game out of the aggregates.
	isAside bool
}

// selectGames returns the runs on the games of --games, or all runs if it names none. A game that is
// no task's whole name stands for all the tasks on it.
func (r *Report) selectGames(runs []*source.Run) ([]*source.Run, error) {
	if len(r.OnlyGames) == 0 {
		return runs, nil
	}
	names := distinct(collect(runs, func(run *source.Run) string { return run.Game }))
	known := distinct(append(collect(names, r.envOf), names...))
	var envs []string
	for _, typed := range r.OnlyGames {
		game, err := findGame("--games", typed, known)
		if err != nil {
			return nil, err
		}
		if slices.Contains(names, game) {
			r.named = append(r.named, game)
		} else {
			envs = append(envs, game)
		}
	}
	return filter(runs, func(run *source.Run) bool {
		return slices.Contains(r.named, run.Game) || slices.Contains(envs, run.Env())
	}), nil
}

// findGame returns the known game that the user typed as a flag's value.
func findGame(flag, typed string, known []string) (string, error) {
	if i := slices.Index(known, strings.TrimSpace(typed)); i >= 0 {
		return known[i], nil
	}
	if game := foreign.FindGame(typed, known); game != "" {
		return game, nil
	}
	return "", setting.Errorf("%s: no run plays %q; %s", flag, typed, suggest.Or(typed, known, "they play "+source.JoinNames(known)))
}

// group sorts runs into groups. Runs with the same settings, game and seed are copies, of which it
// keeps the one that has come furthest.
func (r *Report) group(runs []*source.Run) error {
	transferred := transferredGames(runs)
	members := shareEpisodeLimits(collect(runs, func(run *source.Run) member {
		settings := groupedSettings(run)
		maps.Copy(settings, lineage(run, transferred))
		return member{run, settings}
	}))
	r.splitByCode(members)
	slices.SortStableFunc(members, func(x, y member) int {
		a, b := x.run, y.run
		return cmp.Or(
			cmp.Compare(a.Game, b.Game),
			CompareNames(a.Seed, b.Seed),
			cmp.Compare(len(b.Final), len(a.Final)),     // of copies, the one with most final scores comes first,
			cmp.Compare(b.Step, a.Step),                 // then the one with most steps,
			cmp.Compare(len(a.Parents), len(b.Parents)), // and then a parent before its branch
		)
	})
	type runIdentity struct{ group, game, seed string }
	groups, kept, seeds := map[string]*Group{}, map[runIdentity]*source.Run{}, map[runIdentity]*Run{}
	for _, m := range members {
		key := groupKey(m)
		if groups[key] == nil {
			groups[key] = &Group{Settings: m.settings}
		}
		identity := runIdentity{key, m.run.Game, seedHistory(m.run)}
		if first := kept[identity]; first != nil {
			if err := r.dropCopy(m.run, first); err != nil {
				return err
			}
			continue
		}
		run := newRun(m.run)
		run.isAside = r.setsAside(m.run)
		kept[identity], groups[key].Members = m.run, append(groups[key].Members, run)
		// Runs with one seed, from parents of different seeds, go by both.
		identity.seed = run.Seed
		if other := seeds[identity]; other != nil {
			other.Seed, run.Seed = seedHistory(other.Source), seedHistory(run.Source)
		}
		seeds[identity] = run
	}
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		r.Groups = append(r.Groups, groups[key])
	}
	return nil
}

func newRun(run *source.Run) *Run {
	return &Run{
		Game: run.Game, Seed: run.Seed, Label: run.Label, Where: run.Where, ReadAs: run.ReadAs, Builds: run.Builds,
		EndedBy: run.EndedBy, OnlyEvaluated: run.OnlyEvaluated, Source: run,
	}
}

// groupKey returns a text that is equal for the runs of one group.
func groupKey(m member) string {
	var identity any = m.settings
	if m.run.FromTable() {
		identity = []any{m.run.Label, m.run.Mode, m.run.Summary != nil}
	}
	key, _ := json.Marshal(identity) // it came from JSON, and maps are written in order
	return string(key)
}

// dropCopy warns that a run is left out for another with its settings, game and seed. Of another tool's runs only the
// names are known to be equal, so it is an error if their scores differ.
func (r *Report) dropCopy(run, first *source.Run) error {
	differs := len(run.Final) > 0 && !maps.Equal(run.Final, first.Final)
	switch {
	case differs && run.FromTable():
		return setting.Errorf("%s and %s are both run %s of %s on %s, but their scores differ; give one of them another run or algorithm, or leave it out",
			first.Where, run.Where, run.Seed, run.Label, run.Game)
	case differs:
		r.warnOf(run, "%s is a copy of %s (same settings, game and seed) but its final scores differ; only the latter counts", run.Where, first.Where)
	case run.Failure != "":
		r.warnOf(run, "%s is a copy of %s, which counts in its place; it failed: %s", run.Where, first.Where, run.Failure)
	case run.FromTable():
		r.warnOf(run, "%s is a copy of %s (same algorithm, game and run) and counts once", run.Where, first.Where)
	default:
		r.warnOf(run, "%s is a copy of %s (same settings, game and seed) and counts once", run.Where, first.Where)
	}
	return nil
}
