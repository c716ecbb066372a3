// Package source holds the runs that a report is made of, and reads them from dqn's own logs.
package source

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/dqn/dqn/logging"
)

// Run is what a report needs of one run on one task. It grows with the evaluations and the levels, and never
// with the episodes. The Runs of one log's tasks all hold what is about the whole run, such as its resets.
type Run struct {
	Path  string
	Where string // the path, with what tells the run from others in that file
	Label string // its --name, or its algorithm in a table
	Game  string // or the task's name, where the run has others and this is not the only one that it trains on
	Mode  string
	Seed  string // a table may call its runs anything
	// ReadAs says how a run of another tool was read: from which files, which quantity is its score, and
	// how its steps were counted. It is empty for a log of dqn's.
	ReadAs string

	// Final holds the final mean return by split. A log's is there only if it was measured at the
	// run's configured end. A table that names no split has the key "".
	Final         map[string]float64
	FinalEpisodes int
	// FinalIsSaved says that the log has no final scores, and that those are from stored evaluations.
	FinalIsSaved bool

	// Curves holds the periodic mean returns, by split as Final is.
	Curves    map[string]Series
	Step, End int // how far it has come, and where it is to end; 0 if a table does not say
	// Summary is set if the scores are not one run's, but the means of several.
	Summary *Summary
	// Failure says why the run stopped short for good, as by diverging. It is empty unless the run is known to have failed.
	Failure string

	// Settings are the whole run's learning settings but the game and the seed. They are nil for a run from a
	// table or from another tool, which has none of the fields below either.
	Settings  map[string]any
	Parents   []logging.Parent
	Key       Key
	Started   time.Time
	Preset    string // "" for a log without its run.json
	EmptiedAt []int  // steps at which it went on without its replay
	// Task has no name in a plain run, and the run's own Settings. Course is nil there.
	Task   logging.Task
	Course *Course
	// OnlyEvaluated says that the run does not train on the task.
	OnlyEvaluated bool
	// EndedBy names the setting that ended the run early, if one did. End is then that step, and PlannedEnd a later one.
	EndedBy    string
	PlannedEnd int
	// LostEpisodes counts the training episodes that its game cut short by failing.
	LostEpisodes int
	// Repeats says that its levels are a few episodes over and over, so that no split is unseen.
	Repeats bool
	// Running says that run.json has it as running, as that of a run which was killed outright does too. Killed is
	// then for whoever can tell that to set.
	Running, Killed bool
	// BranchedAt is the step at which it left its parent with changed settings, or 0. Evaluations up to that
	// step are the parent's. ExtendedAt is the last step at which its end was moved, or 0.
	BranchedAt, ExtendedAt int
	// Builds names each program that ran it. OwnCode joins those of them that hold a researcher's code: their own
	// program, or dqn with their edits.
	Builds  []string
	OwnCode string

	Random  map[string]float64 // a random policy's mean return, by split
	Updates Series
	Resets  []*logging.Reset
	// BeforeReset and AfterReset hold the mean returns of --eval-resets, by split.
	BeforeReset, AfterReset map[string]Series
	// Milestones holds those at the ends of the task's stages and of the run, which all play the same levels.
	Milestones map[string]Series
	// Saved lists the stored evaluations, by split, step and level.
	Saved []Saved

	// The rest is read only if the [Request] asks for it.
	Plasticity   map[string]Series            // by field
	Layers       map[string]map[string]Series // by NET/LAYER, and then by field
	LayerNames   []string                     // those keys, in the network's order
	Levels       map[int]Level                // each training level's latest record
	LevelHistory []Level                      // all records, in order of step
	Metrics      map[string]Series            // by tag
}

// Summary is what a table of means says of the runs behind each mean.
type Summary struct {
	Runs int               // 0 if it does not say
	Std  map[string]Series // over runs, by split; a final score's is at the run's End
}

// FromTable reports whether the run comes from a table or another tool, and not from a log of dqn's.
func (r *Run) FromTable() bool { return r.Settings == nil }

// Curve returns the periodic mean returns on a split.
func (r *Run) Curve(split string) Series { return ofSplit(r.Curves, split) }

// StdAt returns the standard deviation of the runs behind a mean on a split, or NaN.
func (s *Summary) StdAt(split string, step int) float64 { return ofSplit(s.Std, split).At(step) }

// ofSplit returns a split's series, or else that of a source which names no split.
func ofSplit(all map[string]Series, split string) Series {
	if s, ok := all[split]; ok {
		return s
	}
	return all[""]
}

// ResetSteps lists the steps of the run's resets.
func (r *Run) ResetSteps() []int {
	steps := make([]int, len(r.Resets))
	for i, reset := range r.Resets {
		steps[i] = reset.Step
	}
	return steps
}

// Boundary rounds a step up to a multiple of the run's --num-envs × --action-repeat. All its environments
// step together, so rows are logged only at such steps.
func (r *Run) Boundary(step int) int {
	stride := max(r.intSetting("num-envs"), 1) * max(r.intSetting("action-repeat"), 1)
	return (step + stride - 1) / stride * stride
}

// UpdatesAt returns the count of updates at a step. Between train rows it is interpolated, from
// none at the end of the warm-up; after the last one it is NaN.
func (r *Run) UpdatesAt(step int) float64 {
	before := Point{Step: r.Boundary(r.intSetting("warmup-steps")), Value: 0}
	i := r.Updates.Search(step)
	switch {
	case i < len(r.Updates) && r.Updates[i].Step == step:
		return r.Updates[i].Value
	case step <= before.Step:
		return 0
	case i == len(r.Updates):
		return math.NaN()
	case i > 0 && r.Updates[i-1].Step > before.Step:
		before = r.Updates[i-1]
	}
	after := r.Updates[i]
	return before.Value + math.Floor((after.Value-before.Value)*float64(step-before.Step)/float64(after.Step-before.Step))
}

// RateDiesAt returns the step from which the run's learning rate is 0 for good, or 0 if there is none. Older releases
// extended a run beyond its schedule's end.
func (r *Run) RateDiesAt() int {
	s, length := r.Settings, r.intSetting("learning-rate-steps")
	if length == 0 || s["learning-rate-end"] != 0.0 || s["learning-rate-restarts"] != nil || s["reset-learning-rate"] == true {
		return 0
	}
	return r.intSetting("warmup-steps") + length
}

// intSetting returns a numeric setting, or 0 if the run has none of that name.
func (r *Run) intSetting(setting string) int {
	n, _ := r.Settings[setting].(float64)
	return int(n)
}

// PlasticityFields lists the keys of [Run.Plasticity].
func PlasticityFields() []string {
	return []string{"dormant_ratio", "dead_fraction", "weight_magnitude", "feature_rank", "weight_rank"}
}

func plasticityValues(p *logging.Plasticity) []logging.Number {
	return []logging.Number{p.DormantRatio, p.DeadFraction, p.WeightMagnitude, p.FeatureRank, p.WeightRank}
}

// PlasticityCurve returns one of [PlasticityFields] through time. A reset row measures the dormant ratio too,
// before and after. The latter is put a step later, so that a line shows the jump.
func (r *Run) PlasticityCurve(field string) Series {
	if field != "dormant_ratio" || len(r.Plasticity[field]) == 0 {
		return r.Plasticity[field]
	}
	curve := slices.Clone(r.Plasticity[field])
	for _, reset := range r.Resets {
		if before, after := reset.DormantRatioBefore.Float(), reset.DormantRatioAfter.Float(); !math.IsNaN(before + after) {
			curve = append(curve, Point{reset.Step, before}, Point{reset.Step + 1, after})
		}
	}
	return SortedSeries(curve)
}

// LayerFields lists the fields of a layer in [Run.Layers].
func LayerFields() []string {
	return []string{"dormant_ratio", "dead_fraction", "weight_magnitude", "grad_norm", "distance"}
}

func layerValues(l *logging.Layer) []logging.Number {
	return []logging.Number{l.DormantRatio, l.DeadFraction, l.WeightMagnitude, l.GradNorm, l.Distance}
}

// Plain makes a name one line of text, so that it can neither steer a terminal nor break an SVG file.
func Plain(name string) string {
	text := norm.NFC.String(strings.ToValidUTF8(name, "?"))
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) })
	return strings.Join(words, " ")
}

// JoinNames joins names for a message, and cuts a long list short.
func JoinNames(names []string) string {
	const most = 20
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
