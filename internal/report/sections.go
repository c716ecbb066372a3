package report

import (
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/dqn/dqn/internal/text/table"
	"github.com/dqn/dqn/logging"
	"github.com/dqn/dqn/setting"
)

// Section is one table of a report. Its first Keys columns say what a row is about. A cell is a
// string, a subject, a bool, an int, a [logging.Number] or an [Estimate].
type Section struct {
	Name, Title string
	Keys        int
	Columns     []string
	rows        [][]any
	// stream yields the rows of a table that grows with the logs, in place of rows.
	stream iter.Seq[[]any]
	// Printed, if it is set, is the form in which people read the table.
	Printed *table.Table
}

func (s *Section) add(cells ...any) { s.rows = append(s.rows, cells) }

func (s *Section) all() iter.Seq[[]any] {
	if s.stream != nil {
		return s.stream
	}
	return slices.Values(s.rows)
}

// Len counts the rows.
func (s *Section) Len() (n int) {
	for range s.all() {
		n++
	}
	return n
}

// addColumn adds a last column of texts, one for each row, unless all are empty.
func (s *Section) addColumn(name string, texts []string) {
	if !slices.ContainsFunc(texts, func(text string) bool { return text != "" }) {
		return
	}
	s.Columns = append(s.Columns, name)
	for i, text := range texts {
		s.rows[i] = append(s.rows[i], text)
	}
}

// Sections returns every standing table, the empty ones too, and those that [Report.Ask] has made.
func (r *Report) Sections() []*Section {
	return slices.Concat(r.scoreSections(), r.comparisonSections(), []*Section{r.effectSection(), r.forgettingSection()}, r.gapSections(),
		[]*Section{r.curveSection(), r.profileSection(), r.settingsSection(), r.publishedSection(), r.runSection()}, r.asked)
}

// The tables that are made only on request.
const (
	ScoresTable      = "scores"
	ResetsTable      = "resets"
	ResetLayersTable = "reset-layers"
	LayersTable      = "layers"
	LevelsTable      = "levels"
	SeriesTable      = "series"
	SavedTable       = "saved"
)

// EffectsTable is the table that [Options.By] fills.
const EffectsTable = "effects"

// ForgettingTable is the table of runs whose stages change the task.
const ForgettingTable = "forgetting"

// SectionNames lists the names of the tables.
func SectionNames() []string {
	return append(collect(new(Report).Sections(), func(s *Section) string { return s.Name }),
		ScoresTable, ResetsTable, ResetLayersTable, LayersTable, LevelsTable, SeriesTable, SavedTable)
}

// Ask makes a table if it is one that is made only on request. It is an error if the runs have nothing for it.
func (r *Report) Ask(name string) error {
	if r.Asked(name) {
		return nil
	}
	request, ok := map[string]struct {
		make  func() *Section
		empty string
	}{
		ScoresTable:      {r.scoresSection, "no run has a score yet"},
		ResetsTable:      {r.resetSection, "no run that counts has a reset"},
		ResetLayersTable: {r.resetLayerSection, "no run that counts has both resets and layer rows, which come with --plasticity-by-layer"},
		LayersTable:      {r.layerSection, "no run has layer rows; they come with --plasticity-by-layer"},
		LevelsTable:      {r.levelSection, "no run has level rows; they come with each evaluation and at the end, unless levels are unlimited"},
		SeriesTable:      {r.seriesSection, "name a logged field with --metric, such as train/loss, for a game that the logs have; stored evaluations have only their returns"},
		SavedTable:       {r.savedSection, "no run has stored evaluations; `dqn eval` and `dqn levels --measure` store them in its folder"},
	}[name]
	if !ok {
		return nil
	}
	s := request.make()
	if s.Len() == 0 {
		return setting.Errorf("--table %s: %s", name, request.empty)
	}
	r.asked = append(r.asked, s)
	if name == ResetsTable {
		_ = r.Ask(ResetLayersTable) // it goes with the resets if the runs have layer rows
	}
	return nil
}

// Asked reports whether [Report.Ask] has made a table.
func (r *Report) Asked(name string) bool {
	return slices.ContainsFunc(r.asked, func(s *Section) bool { return s.Name == name })
}

// Scope says in a sentence what the scores and the intervals are.
func (r *Report) Scope() string {
	when := "Final scores"
	if r.At > 0 {
		when = fmt.Sprintf("Periodic evaluations at step %d", r.At)
	} else if slices.ContainsFunc(r.Groups, func(g *Group) bool { return g.Provisional }) {
		when = "Scores, final unless marked provisional,"
	}
	scope := fmt.Sprintf("%s on the %s split. In parentheses: 95%% intervals of a stratified bootstrap (%d resamples).", when, r.Split, r.Resamples)
	if r.Paired {
		scope += " Comparisons pair the runs that share a seed, and have t intervals."
	}
	return scope
}

func (r *Report) scoreSections() []*Section {
	aggregates := &Section{
		Name: "aggregates", Title: "Aggregates of " + r.Unit(), Keys: 1,
		Columns: []string{"group", "runs", "games", "iqm", "mean", "median", "optimality_gap"},
	}
	games := &Section{
		Name: "games", Title: "Means by game (score: " + r.Unit() + ")", Keys: 2,
		Columns: []string{"game", "group", "runs", "return", "return_std", "score", "random"},
	}
	for _, g := range r.Groups {
		aggregates.add(g.subject(), g.Runs, g.Games, g.IQM, g.Mean, g.Median, g.OptimalityGap)
	}
	r.eachGroupGame(members, func(g *Group, name string, runs []*Run) {
		game := g.Game(name)
		if game == nil && slices.ContainsFunc(runs, hasFailed) {
			game = unscoredGame(name)
		}
		if game != nil {
			games.add(name, r.subjectOn(g, name), game.Runs, game.Return, game.Std, game.Score, game.Random)
		}
	})
	return []*Section{aggregates, games}
}

// eachGame visits every group's results on every game. The game changes slowest, so that a table has
// the groups of one game in neighbouring rows.
func (r *Report) eachGame(visit func(*Group, *Game)) {
	for _, name := range r.GameNames() {
		for _, g := range r.Groups {
			if game := g.Game(name); game != nil {
				visit(g, game)
			}
		}
	}
}

func (r *Report) comparisonSections() []*Section {
	overall := &Section{
		Name: "comparisons", Title: "Group minus baseline, on the games that both have, in " + r.Unit(), Keys: 2,
		Columns: []string{"group", "baseline", "games", "probability_of_improvement", "iqm", "mean", "median", "optimality_gap", "more_seeds"},
	}
	games := &Section{
		Name: "game-comparisons", Title: "Group minus baseline, by game", Keys: 3,
		Columns: []string{"group", "baseline", "game", "probability_of_improvement", "return", "score"},
	}
	for _, c := range r.Comparisons {
		d := c.Difference
		overall.add(subject{c.Group, c.GroupNote}, subject{c.Baseline, c.BaselineNote}, c.Games,
			c.Improvement, d.IQM, d.Mean, d.Median, d.OptimalityGap, asCount(c.MoreSeeds))
		for _, game := range c.PerGame {
			games.add(subject{c.Group, game.GroupNote}, subject{c.Baseline, game.BaselineNote}, game.Name, game.Improvement, game.Return, game.Score)
		}
	}
	return []*Section{overall, games}
}

func (r *Report) gapSections() []*Section {
	overall := &Section{
		Name: "generalization", Title: "Generalization gap: train minus test, mean " + r.GapUnit(), Keys: 1,
		Columns: []string{"group", "train", "test", "gap"},
	}
	games := &Section{
		Name: "game-generalization", Title: "Generalization gap by game, in raw return", Keys: 2,
		Columns: []string{"game", "group", "train", "test", "gap"},
	}
	add := func(s *Section, x SplitGap, keys ...any) {
		if !math.IsNaN(x.Gap.Value) {
			s.add(append(keys, x.Train, x.Test, x.Gap)...)
		}
	}
	for _, g := range r.Groups {
		add(overall, g.Generalization, subject{g.Name, GapNote(g.Note, g.Members)})
	}
	r.eachGame(func(g *Group, game *Game) {
		add(games, game.Generalization, game.Name, subject{g.Name, GapNote(r.subjectOn(g, game.Name).note, game.Members)})
	})
	return []*Section{overall, games}
}

func (r *Report) curveSection() *Section {
	s := &Section{
		Name: "curves", Title: "Curve metrics, in raw return (a flat curve can win on efficiency: do not rank by it)", Keys: 2,
		Columns: []string{
			"game", "group", "strength", "max_strength", "final_strength", "final_moving_average",
			"sample_efficiency", "training_efficiency", "stability", "consistency",
		},
	}
	reach := !math.IsNaN(r.Reach.Float())
	if reach {
		s.Columns = append(s.Columns, "runs_reached", "steps_to_reach")
	}
	r.eachGame(func(g *Group, game *Game) {
		if c := game.Curve; c != nil {
			row := append([]any{game.Name, r.subjectOn(g, game.Name)}, collect(c.fields(), func(n *logging.Number) any { return *n })...)
			row = append(row, c.Consistency)
			if reach {
				row = append(row, asCount(c.Reached), asCount(c.StepsToReach))
			}
			s.add(row...)
		}
	})
	return s
}

// asCount turns a whole number into an int, which prints without decimals.
func asCount(n logging.Number) any {
	if x := n.Float(); x == math.Trunc(x) {
		return int(x)
	}
	return n
}

func (r *Report) profileSection() *Section {
	s := &Section{
		Name: "profiles", Title: "Performance profiles: the share of runs whose " + r.Unit() + " is above tau", Keys: 2,
		Columns: []string{"group", "tau", "share"},
	}
	for _, g := range r.Groups {
		for _, p := range g.Profile {
			s.add(g.subject(), logging.Num(p.Tau), p.Share)
		}
	}
	return s
}

func (r *Report) settingsSection() *Section {
	s := &Section{Name: "settings", Title: "Settings that differ between groups", Keys: 1, Columns: []string{"group", "settings"}}
	unequal, partial := differingKeys(r.loggedGroups())
	if keys := distinct(append(unequal, partial...)); len(keys) > 0 {
		for _, g := range r.loggedGroups() {
			s.add(g.subject(), g.describe(keys))
		}
	}
	return s
}

func (r *Report) runSection() *Section {
	s := &Section{
		Name: "runs", Title: "Runs", Keys: 3,
		Columns: []string{"group", "game", "seed", "status", "counted", "step", "return", "score", "label", "path"},
	}
	runs := aggregated(r.Runs) // so that a script may average the rows that count
	for _, run := range runs {
		s.add(run.Group, run.Game, run.Seed, run.Status, run.Counted, asCount(run.Step), run.Return, run.Score, run.Label, run.Where)
	}
	s.addColumn("cause", collect(runs, func(run *Run) string { return run.Cause }))
	s.addColumn("ended_by", collect(runs, func(run *Run) string { return run.EndedBy }))
	if r.unequalBuilds {
		s.addColumn("build", collect(runs, func(run *Run) string { return strings.Join(run.Builds, ", ") }))
	}
	s.addColumn("read_as", collect(runs, func(run *Run) string { return run.ReadAs }))
	return s
}
