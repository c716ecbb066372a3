// Package report compares groups of runs: it decides which runs count, computes the statistics of
// Agarwal et al. (2021) and the curve metrics, and warns of whatever could mislead a reader.
package report

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/dqn/dqn/internal/report/foreign"
	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/internal/seed"
	"github.com/dqn/dqn/internal/stats"
	"github.com/dqn/dqn/logging"
)

const (
	jsonFormat = 1
	// DefaultResamples is the number of bootstrap resamples behind an interval.
	DefaultResamples = 50_000
	// bandResamples is the number of resamples behind each point of a curve or a profile, as in rliable.
	bandResamples = 2000
	// FewSeeds is the number of runs per game below which bootstrap intervals are known to be too narrow.
	FewSeeds = 5
)

// Options are the choices behind a report.
type Options struct {
	Split     string         `json:"split"`
	Normalize string         `json:"normalize"`    // one of Scales
	Table     string         `json:"minmax_table"` // one of MinMaxTables
	Resamples int            `json:"resamples"`
	Seed      int            `json:"seed"`
	At        int            `json:"at,omitempty"`   // score by the periodic evaluation at this step
	Reach     logging.Number `json:"reach,omitzero"` // count the steps to this normalised score
	Baseline  string         `json:"baseline,omitempty"`
	OnlyGames []string       `json:"only_games,omitempty"`
	// PPOReference names the group whose mean returns are the constants of the PPO scale.
	PPOReference string          `json:"ppo_reference,omitempty"`
	Renames      []string        `json:"-"` // each GROUP:NAME
	Order        []string        `json:"-"` // the groups that come first
	Ranges       []foreign.Range `json:"ranges,omitempty"`
	Published    []string        `json:"published,omitempty"`
	Paired       bool            `json:"paired,omitempty"`
	// AcrossBudgets compares and ranks groups by the scores that they have, even after unequal steps.
	AcrossBudgets bool `json:"across_budgets,omitempty"`
	// PoolBuilds lets runs of a researcher's changed code be seeds of one group.
	PoolBuilds  bool     `json:"pool_builds,omitempty"`
	GameRenames []string `json:"-"`            // each GAME:NAME
	By          []string `json:"by,omitempty"` // the settings whose effects are estimated
	Metrics     []string `json:"-"`            // the logged fields that the runs were read with
	// Note, if it is set, hears how a long analysis is getting on.
	Note func(string) `json:"-"`
	// Absent gives the value that a setting has in the runs that do not store it.
	Absent map[string]string `json:"-"`
}

// Report is the whole analysis, and the JSON output.
type Report struct {
	Format int `json:"format"`
	Options
	Warnings    []string     `json:"warnings"`
	Groups      []*Group     `json:"groups"`
	Comparisons []Comparison `json:"comparisons"`
	Effects     []Effect     `json:"effects,omitempty"`
	Forgetting  []Forgetting `json:"forgetting,omitempty"`
	Runs        []*Run       `json:"runs"`

	reference map[[2]string]float64       // the PPOReference group's mean return, by game and mode
	ranges    map[[2]string]foreign.Range // by game and mode
	asked     []*Section                  // the tables that were made on request
	// These are set only if a run has several tasks.
	envs         map[string]string // each task's game
	taskSettings []string          // those in which tasks may differ
	named        []string          // the tasks that --games names in full
	// These say in what the runs differ, so that every group's note must give its own.
	unequalBudgets, unequalBuilds, unequalModes bool
}

// Estimate is a value with its 95% interval. What is undefined is NaN, and null in JSON.
type Estimate stats.Interval

// MarshalJSON implements [json.Marshaler].
func (e Estimate) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Value logging.Number `json:"value"`
		Low   logging.Number `json:"low"`
		High  logging.Number `json:"high"`
	}{logging.Num(e.Value), logging.Num(e.Low), logging.Num(e.High)})
}

// New analyses runs. The report keeps the warnings that came with them, ahead of its own.
func New(runs []*source.Run, warnings []string, options Options) (*Report, error) {
	r := &Report{Format: jsonFormat, Options: options, Warnings: append([]string{}, warnings...), Comparisons: []Comparison{}}
	runs, err := r.selectGames(r.nameTasks(runs))
	if err != nil {
		return nil, err
	}
	r.chooseScale(runs)
	if err := r.adoptRanges(runs); err != nil {
		return nil, err
	}
	if err := r.group(runs); err != nil {
		return nil, err
	}
	if err := r.addPublished(); err != nil {
		return nil, err
	}
	baseline, err := r.nameGroups()
	if err != nil {
		return nil, err
	}
	for _, g := range r.Groups {
		r.scoreRuns(g)
	}
	if err := r.checkScored(); err != nil {
		return nil, err
	}
	r.writeNotes()
	r.announceWait()
	r.inParallel("groups", len(r.Groups), func(i int) { r.summarize(r.Groups[i]) })
	r.profile()
	if err := r.estimateEffects(baseline); err != nil {
		return nil, err
	}
	if err := r.compareGroups(baseline); err != nil {
		return nil, err
	}
	r.measureForgetting()
	r.check()
	if err := r.renameGames(); err != nil {
		return nil, err
	}
	return r, nil
}

func (r *Report) warn(format string, args ...any) {
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
}

// warnOf warns of something about a run. It says that only once, however many tasks the run has.
func (r *Report) warnOf(run *source.Run, format string, args ...any) {
	if run.Course == nil || !slices.Contains(r.Warnings, fmt.Sprintf(format, args...)) {
		r.warn(format, args...)
	}
}

// estimate returns each statistic of scores by game and run, with its bootstrap interval. Every call
// starts the same random stream, so a group's intervals do not depend on what else is in the report.
func (r *Report) estimate(games [][]float64, ties stats.Ties, resamples int, statistics ...stats.Statistic) []Estimate {
	return collect(ties.Bootstrap(games, min(resamples, r.Resamples), r.stream(), statistics...), asEstimate)
}

// estimatePaired is [Report.estimate] for two groups whose runs are pairs. Its intervals rest on a standard
// error, for which a tenth of the usual resamples is plenty.
func (r *Report) estimatePaired(ours, theirs [][]float64, ties stats.Ties, statistics ...stats.Statistic) []Estimate {
	return collect(ties.PairedBootstrap(ours, theirs, min(DefaultResamples/10, r.Resamples), r.stream(), statistics...), asEstimate)
}

func (r *Report) stream() *rand.Rand { return seed.Seed(r.Seed).Stream("bootstrap") }

func asEstimate(interval stats.Interval) Estimate { return Estimate(interval) }

// mean returns the mean of one game's runs, which is undefined if any of them is.
func (r *Report) mean(runs []float64, resamples int) Estimate {
	return r.estimate([][]float64{runs}, nil, resamples, stats.MeanOfGames)[0]
}

// collect maps each item to a value.
func collect[T, V any](items []T, value func(T) V) []V {
	values := make([]V, len(items))
	for i, item := range items {
		values[i] = value(item)
	}
	return values
}

// filter returns the wanted items, in a new slice.
func filter[T any](items []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !wanted(item) })
}

// distinct returns the items sorted, without repeats.
func distinct[T interface{ ~int | ~string }](items []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(items)))
}

// valueOrNaN returns a key's value, or NaN if it has none.
func valueOrNaN[K comparable](values map[K]float64, key K) float64 {
	if x, ok := values[key]; ok {
		return x
	}
	return math.NaN()
}

// allDefined reports whether there are any values, and none is NaN.
func allDefined(xs []float64) bool { return len(xs) > 0 && !slices.ContainsFunc(xs, math.IsNaN) }
