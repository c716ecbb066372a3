package foreign

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/internal/text/csvfile"
	"github.com/dqn/dqn/internal/text/textfile"
	"github.com/dqn/dqn/logging"
)

// dopamineIteration is the number of steps in one of Dopamine's iterations on Atari.
const dopamineIteration = 250_000

var scoreRoles = []role{
	{name: "algorithm", synonyms: "algo alg agent method expname experiment variant model group"},
	{name: "game", synonyms: "env envid envname environment task gamename gameid rom"},
	{name: "run", synonyms: "seed runid runnumber trial"},
	{name: "score", measured: true, exclusive: true, synonyms: "return returns reward value mean average avg finalscore testscore meanscore scoremean " +
		"gamescore gamescoreaverage finalreturn testreturn evalreturn meanreturn returnmean averagereturn avgreturn episodereturn " +
		"episodicreturn chartsepisodicreturn meanreward averagereward episodereward evalmeanreward rollouteprewmean"},
	// Weights & Biases has a step of its own, which counts calls of its logger.
	{name: "step", counted: true, better: "globalstep timetotaltimesteps", synonyms: "totaltimesteps envsteps envstep timesteps timestep steps iteration"},
	{name: "mode", synonyms: "distributionmode difficulty"},
	{name: "split", synonyms: "evalsplit"},
	{name: "std", measured: true, synonyms: "sd stdev stddev standarddeviation scorestd returnstd"},
	{name: "runs", counted: true, synonyms: "seeds n nruns numruns nseeds numseeds count"},
	{name: "state"},
}

// ColumnRoles lists what the columns of a table of scores can be.
func ColumnRoles() []string {
	var names []string
	for _, r := range scoreRoles {
		names = append(names, r.name)
	}
	return names
}

// splitSynonyms holds other names of the splits.
var splitSynonyms = map[string]string{
	"training": logging.SplitTrain, "testing": logging.SplitTest, "val": logging.SplitValidation, "valid": logging.SplitValidation,
}

// scoreTable turns the rows of a table of scores into runs.
type scoreTable struct {
	*Reader
	*grid
	path string
	// ofMeans says that each score is the mean of several runs.
	ofMeans bool
	// badStep says why the step column is passed over, if it is.
	badStep error
	// wide says what the table had a column for, if it was wide.
	wide    string
	skipped int // the line that was last left out
	// lastNaN holds the last step at which a run's score is NaN.
	lastNaN map[*source.Run]int

	byIdentity map[runIdentity]*source.Run
	restarts   map[runIdentity]restart // by algorithm, mode, game and split, in a table that does not name its runs
}

type runIdentity struct{ algorithm, mode, game, run string }

// restart counts the runs of a curve that has been given so far, and holds its latest step.
type restart struct{ runs, step int }

// ReadTable adds the runs of a table of scores.
func (l *Reader) ReadTable(path string) error {
	return textfile.WithText(path, func(text string) error { return l.parseTable(path, text) })
}

func (l *Reader) parseTable(path, text string) (err error) {
	scores := layout{
		roles: scoreRoles, required: []string{"score"}, chosen: l.Columns,
		usual: "a table of scores has the columns algorithm, game, run and score; --column score=NAME gives another name, " +
			"and --wide reads a table with a column for each " + strings.Join(WideChoices(), " or "),
	}
	table, err := scores.parse(text)
	if err != nil {
		return err
	}
	if lines := chartLines(table.Header.Cells, scores); len(lines) > 0 {
		return l.readChart(path, table, lines, scores)
	}
	t := &scoreTable{
		Reader: l, path: path, lastNaN: map[*source.Run]int{},
		byIdentity: map[runIdentity]*source.Run{}, restarts: map[runIdentity]restart{},
	}
	if table, t.wide, err = l.lengthen(table, scores); err != nil {
		return err
	}
	if t.grid, err = scores.arrange(table, t.skip); err != nil {
		return err
	}
	t.settleColumns()
	if err := t.keepScoredRows(); err != nil {
		return err
	}
	first := len(l.Runs)
	if err := t.addRuns(); err != nil {
		return err
	}
	t.finish(l.Runs[first:])
	return nil
}

func (t *scoreTable) skip(line int, why string) {
	if line != t.skipped { // a line of a wide table makes several rows
		t.Warn("%s: line %d %s and is left out", t.path, line, why)
	}
	t.skipped = line
}

// skipScore warns of a row without a score. In a wide table that is one cell of a line.
func (t *scoreTable) skipScore(row tableRow) {
	if t.wide != "" {
		t.Warn("%s: line %d has no score for the %s %s", t.path, row.line, t.wide, row.cells[t.wide])
		return
	}
	t.skip(row.line, "has no score")
}

// settleColumns decides what kind of table this is, and says how it reads the columns that it had to guess.
func (t *scoreTable) settleColumns() {
	t.noteChosenColumns(t.grid)
	score := fold(t.name("score"))
	if score != "score" && score != "mean" && score != fold(t.Columns["score"]) {
		t.WarnOnce("the column %s is taken for the raw score; --column score=NAME chooses another", t.name("score"))
	}
	t.ofMeans = !t.has("run") && (t.has("std") || t.has("runs") || score == "mean")
}

// noteChosenColumns notes those of the request's columns that a table has.
func (l *Reader) noteChosenColumns(t *grid) {
	for role, name := range l.Columns {
		if t.has(role) && fold(t.name(role)) == fold(name) {
			l.used["--column "+role] = true
		}
	}
}

func (t *scoreTable) addRuns() error {
	if !t.ofMeans { // a deviation beside a run's own score is over its episodes, and is not read
		for _, row := range t.rows {
			delete(row.cells, "std")
		}
	}
	numbers, err := t.numbers("score", "std")
	if err != nil {
		return err
	}
	for i, row := range t.rows {
		if err := t.addScore(row, numbers["score"][i], numbers["std"][i]); err != nil {
			return err
		}
	}
	return nil
}

// addScore adds a row's score to its run, as a point of a curve. That of a table without steps is at step 0.
func (t *scoreTable) addScore(row tableRow, score, std float64) error {
	split := strings.ToLower(row.cells["split"])
	split = cmp.Or(splitSynonyms[split], split)
	if split != "" && !slices.Contains(environment.Splits(), split) {
		return fmt.Errorf("line %d: the split %q is not one of %s", row.line, split, strings.Join(environment.Splits(), ", "))
	}
	id, err := t.identify(row)
	if err != nil {
		return err
	}
	step := t.stepOf(row, id.game)
	if !t.has("run") {
		if id.run, err = t.numberRun(runIdentity{id.algorithm, id.mode, id.game, split}, step); err != nil {
			return cmp.Or(t.badStep, fmt.Errorf("line %d: %w", row.line, err))
		}
	}
	where, run := source.Plain(fmt.Sprintf("%s:%d", t.path, row.line)), t.byIdentity[id]
	if run == nil {
		run = &source.Run{Path: t.path, Where: where, Label: id.algorithm, Game: id.game, Seed: id.run, Mode: id.mode, Curves: map[string]source.Series{}}
		t.byIdentity[id], t.Runs, run.ReadAs = run, append(t.Runs, run), t.describe()
		if !t.has("algorithm") && t.Assumed["algorithm"] == "" {
			folders := strings.Split(filepath.ToSlash(filepath.Dir(absolute(t.path))), "/")
			t.fileNamed = append(t.fileNamed, naming{run: run, names: append(folders, id.algorithm)})
		}
	}
	if hasFailed(row) {
		run.Failure = "its state is " + fold(row.cells["state"])
	}
	if math.IsNaN(score) {
		t.lastNaN[run] = max(t.lastNaN[run], step)
		t.skipScore(row)
		return nil
	}
	curve := run.Curves[split]
	switch known := curve.At(step); {
	case math.IsNaN(known):
		run.Curves[split] = slices.Insert(curve, curve.Search(step), source.Point{Step: step, Value: score})
	case run.Failure != "": // another failed attempt
		return nil
	case known == score:
		t.Warn("%s is a copy of %s and counts once", where, run.Where)
		return nil
	default:
		return cmp.Or(t.badStep, fmt.Errorf("line %d: run %s of %s on %s has a second score, unlike that at %s; if these are curves, "+
			"--column step=NAME names their steps", row.line, run.Seed, run.Label, run.Game, run.Where))
	}
	if t.ofMeans {
		return t.addSpread(run, row, split, source.Point{Step: step, Value: std})
	}
	return nil
}

// describe says how the table's runs are read.
func (t *scoreTable) describe() string {
	text := "the column " + t.name("score")
	if t.wide != "" {
		text = "a column for each " + t.wide
	}
	if t.has("step") && t.badStep == nil {
		return text + ": the last score; steps from " + t.name("step")
	}
	return text + ": a final score"
}

// stemOf returns a file's name without its extensions.
func stemOf(path string) string {
	name := filepath.Base(path)
	if strings.EqualFold(filepath.Ext(name), ".gz") {
		name = name[:len(name)-len(".gz")]
	}
	return strings.TrimSuffix(name, filepath.Ext(name))
}

// modeOf returns the mode in a row, which may be spelt HardMode, or "".
func modeOf(row tableRow) string { return strings.TrimSuffix(fold(row.cells["mode"]), "mode") }

// identify returns whose result a row is. The file's name stands in for a missing algorithm or game.
func (t *scoreTable) identify(row tableRow) (runIdentity, error) {
	stem := stemOf(t.path)
	algorithm, text := row.cells["algorithm"], row.cells["game"]
	if algorithm == "" {
		algorithm = cmp.Or(t.assume("algorithm", stem), "table")
	}
	if text == "" {
		if _, _, known := parseGame(stem); !known && t.Assumed["game"] == "" {
			return runIdentity{}, fmt.Errorf("line %d: the header lacks game; name its column with --column game=NAME, or the game with --assume game=NAME", t.line)
		}
		text = t.assume("game", stem)
	}
	game, mode, _ := parseGame(text)
	if mode = cmp.Or(modeOf(row), mode); mode == "" {
		_, word := wordsOf(stem).without(func(word string) bool { return fold(word) != defaultMode && slices.Contains(modes, fold(word)) })
		if word != "" && t.Assumed["mode"] == "" && isProcgen(game) {
			return runIdentity{}, doubtOfMode(fmt.Sprint("line ", row.line), stem, fold(word))
		}
		mode = strings.ToLower(t.assume("mode", defaultMode))
	}
	return runIdentity{algorithm, mode, game, row.cells["run"]}, nil
}

func (t *scoreTable) stepOf(row tableRow, game string) int {
	if !t.has("step") || t.badStep != nil {
		return 0
	}
	step, _ := t.notation.Count(row.cells["step"])
	switch {
	case fold(t.name("step")) != "iteration" || t.used["--column step"]:
	case environment.FamilyOf(game) == environment.Atari:
		t.WarnOnce("an iteration on Atari is taken to be Dopamine's, of %d steps", dopamineIteration)
		return (min(step, math.MaxInt32) + 1) * dopamineIteration
	default:
		t.WarnOnce("%s counts iterations, which stand in for steps", t.path)
	}
	return step
}

// numberRun names a row's run in a table that does not. Curves must follow each other, so a new run begins
// where the step falls. Without steps each row is a run, unless a column of unknown meaning may say otherwise.
func (t *scoreTable) numberRun(curve runIdentity, step int) (string, error) {
	state, hasSteps := t.restarts[curve], t.has("step") && t.badStep == nil
	unknown := len(slices.DeleteFunc(slices.Clone(t.names), func(name string) bool { return name == "" })) > len(t.columns)
	switch {
	case t.ofMeans:
		return "mean", nil
	case state.runs == 0 || step < state.step || !t.has("step") && !unknown:
		state.runs++
	case step == state.step || !hasSteps:
		return "", errors.New("nothing tells this row's run from an earlier row's; name a column with --column run=NAME or --column step=NAME")
	}
	t.restarts[curve] = restart{state.runs, step}
	return source.Plain(fmt.Sprintf("%s#%d", t.path, state.runs)), nil
}

// addSpread keeps what a row of means says of the runs behind it. Of unequal counts, the least holds.
func (t *scoreTable) addSpread(run *source.Run, row tableRow, split string, std source.Point) error {
	runs, ok := t.notation.Count(row.cells["runs"])
	switch {
	case csvfile.IsMissing(row.cells["runs"]):
		runs = 0
	case !ok || runs == 0:
		return fmt.Errorf("line %d: the count of runs, %.40q, is not a whole number above 0", row.line, row.cells["runs"])
	}
	if std.Value < 0 {
		return fmt.Errorf("line %d: the std is negative", row.line)
	}
	if run.Summary == nil {
		run.Summary = &source.Summary{Runs: runs, Std: map[string]source.Series{}}
	}
	run.Summary.Runs = min(run.Summary.Runs, runs)
	run.Summary.Std[split] = append(run.Summary.Std[split], std)
	return nil
}

// finish takes each curve's last point for its final score, unless the run failed. If no run of the table has more
// than that point, the table has no curves.
func (t *scoreTable) finish(runs []*source.Run) {
	hasCurves := false
	for _, run := range runs {
		run.Final = map[string]float64{}
		for split, curve := range run.Curves {
			run.Final[split], run.End = curve.Last(), max(run.End, curve[len(curve)-1].Step)
			hasCurves = hasCurves || len(curve) > 1
			if run.Summary != nil {
				run.Summary.Std[split] = source.SortedSeries(run.Summary.Std[split])
			}
		}
		if step, ok := t.lastNaN[run]; ok && run.Failure == "" && (step > run.End || len(run.Final) == 0) {
			run.End, run.Failure = step, fmt.Sprintf("its last score, at step %d, is NaN", step)
			if !t.has("step") {
				run.Failure = "its score is missing or NaN"
			}
		}
		if run.Failure != "" {
			clear(run.Final)
		}
		run.Step = run.End
	}
	if !hasCurves {
		for _, run := range runs {
			clear(run.Curves)
		}
	}
}
