package report

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/internal/report/foreign"
	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/internal/stats"
	"github.com/dqn/dqn/internal/text/suggest"
	"github.com/dqn/dqn/normalize"
	"github.com/dqn/dqn/setting"
)

// The scales.
const (
	Auto   = "auto"
	MinMax = "minmax"
	PPO    = "ppo"
	Human  = "human"
	None   = "none"
)

const rliableTable = "rliable"

// Scales lists the ways to normalise, the default first.
func Scales() []string { return []string{Auto, MinMax, PPO, Human, None} }

// MinMaxTables lists the tables of min-max ranges, the default first.
func MinMaxTables() []string { return []string{"procgen", rliableTable} }

// normalized returns a raw score of the report's split on a scale, or NaN if the game has no constants.
func (r *Report) normalized(scale, game, mode string, score float64) float64 {
	if own, ok := r.ownRange(game, mode); ok && (scale == MinMax || scale == Human) {
		return (score - own.Min) / (own.Max - own.Min)
	}
	env := r.envOf(game)
	switch {
	case scale == MinMax && r.Table == rliableTable:
		return normalize.MinMaxRliable(env, mode, score)
	case scale == MinMax:
		return normalize.MinMax(env, mode, score)
	case scale == PPO && r.PPOReference != "":
		if mean, ok := r.reference[[2]string{game, mode}]; ok {
			return score / mean
		}
		return score / valueOrNaN(r.reference, [2]string{env, mode})
	case scale == PPO:
		return normalize.PPO(env, mode, r.Split, score)
	case scale == Human:
		return normalize.Human(strings.TrimPrefix(env, environment.AtariPrefix), score)
	}
	return score
}

// linearScale returns the report's scale on a game, as a function that looks nothing up.
func (r *Report) linearScale(game *Game) func(float64) float64 {
	const far = 1 << 20 // so that the slope keeps its digits
	offset := r.normalized(r.Normalize, game.Name, game.mode(), 0)
	slope := (r.normalized(r.Normalize, game.Name, game.mode(), far) - offset) / far
	return func(x float64) float64 { return offset + slope*x }
}

// adoptRanges puts the constants of --ranges in force, for the games that the runs play.
func (r *Report) adoptRanges(runs []*source.Run) error {
	if len(r.Ranges) == 0 {
		return nil
	}
	if r.Normalize == PPO {
		return setting.Errorf("--ranges gives constants of --normalize minmax or human, so it does not go with PPO's")
	}
	games := distinct(collect(runs, func(run *source.Run) string { return run.Game }))
	games = distinct(append(collect(games, r.envOf), games...))
	r.ranges = map[[2]string]foreign.Range{}
	var unmatched []foreign.Range
	for _, own := range r.Ranges {
		key := [2]string{foreign.FindGame(own.Game, games), own.Mode}
		switch first, repeated := r.ranges[key]; {
		case key[0] == "":
			unmatched = append(unmatched, own)
		case repeated && (first.Min != own.Min || first.Max != own.Max):
			return setting.Errorf("--ranges gives %s two ranges, as %s and as %s", key[0], first.Game, own.Game)
		default:
			r.ranges[key] = own
		}
	}
	if err := r.checkUnmatched(unmatched, runs); err != nil {
		return err
	}
	if len(r.ranges) == 0 {
		return setting.Errorf("--ranges names none of the games that the runs play: %s", source.JoinNames(games))
	}
	return nil
}

// checkUnmatched refuses a range that no run uses if it may have been meant for a game that is left without one.
// A file may well hold more games than are played, so a game of Procgen, Atari or Gymnasium is taken as it is spelt.
func (r *Report) checkUnmatched(unmatched []foreign.Range, runs []*source.Run) error {
	var without, published []string
	for _, run := range runs {
		if _, ok := r.ownRange(run.Game, run.Mode); ok {
			continue
		}
		without = append(without, run.Env()[strings.LastIndex(run.Env(), ":")+1:])
		if !math.IsNaN(r.normalized(r.Normalize, run.Game, run.Mode, 0)) {
			published = append(published, run.Game)
		}
	}
	for _, own := range filter(unmatched, func(own foreign.Range) bool { return !foreign.IsListedGame(own.Game) }) {
		if hint := suggest.Or(own.Game, distinct(without), ""); hint != "" {
			return setting.Errorf("--ranges: no run plays %q; %s", own.Game, hint)
		}
		if len(published) > 0 {
			return setting.Errorf("--ranges: no run plays %q, and %s would be left on the published range; correct that row, or remove it",
				own.Game, source.JoinNames(distinct(published)))
		}
	}
	return nil
}

// ownRange returns the range that --ranges gives a task or else its game, in a mode.
func (r *Report) ownRange(game, mode string) (own foreign.Range, ok bool) {
	env := r.envOf(game)
	for _, key := range [][2]string{{game, mode}, {game, ""}, {env, mode}, {env, ""}} {
		if own, ok = r.ranges[key]; ok {
			break
		}
	}
	return own, ok
}

// measureReference finds the constants of --ppo-reference: that group's mean return on each game, at the
// evaluation by which the group is scored. Dividing by a mean that is not positive would reverse the order of
// scores, so such a game gets no constant.
func (r *Report) measureReference() error {
	g, err := r.find("--ppo-reference", r.PPOReference)
	if err != nil {
		return err
	}
	returns, step := map[string][]float64{}, r.scoringStep(g)
	for _, run := range g.Members {
		if score := valueOrNaN(r.returnsAt(run.Source, step), r.Split); isDefined(score) {
			returns[run.Game] = append(returns[run.Game], score)
		}
	}
	r.reference = map[[2]string]float64{}
	for _, game := range slices.Sorted(maps.Keys(returns)) {
		if mean := stats.Mean(returns[game]); mean > 0 {
			r.reference[[2]string{game, g.RunsOn(game)[0].Source.Mode}] = mean
		} else {
			r.warn("--ppo-reference cannot normalise %s, where its mean return is %.3g", game, mean)
		}
	}
	return nil
}

// chooseScale settles Auto on the first scale that has constants for any of the games.
func (r *Report) chooseScale(runs []*source.Run) {
	if r.PPOReference != "" {
		r.Normalize = PPO
	}
	for _, scale := range []string{MinMax, Human, None} {
		hasConstants := func(run *source.Run) bool {
			return !r.setsAside(run) && !math.IsNaN(r.normalized(scale, run.Game, run.Mode, 0))
		}
		if r.Normalize == Auto && slices.ContainsFunc(runs, hasConstants) {
			r.Normalize = scale
		}
	}
	if r.Normalize == Auto { // every game is only evaluated
		r.Normalize = None
	}
	if r.Normalize == None && len(r.Ranges) > 0 {
		r.Normalize = MinMax
	}
	if r.Table == rliableTable && r.gapScale() != MinMax {
		r.warn("--minmax-table has no effect with --normalize %s", r.Normalize)
	}
}

// gapScale returns the scale of the generalisation gap. That is the report's own, unless it is PPO's,
// whose constants differ by split and so would distort the difference between train and test.
func (r *Report) gapScale() string {
	if r.Normalize == PPO {
		return MinMax
	}
	return r.Normalize
}

// Unit says what a normalised score is.
func (r *Report) Unit() string { return r.unit(r.Normalize) }

// GapUnit says what the scores of a [SplitGap] are.
func (r *Report) GapUnit() string { return r.unit(r.gapScale()) }

func (r *Report) unit(scale string) string {
	switch {
	case scale == MinMax && len(r.Ranges) > 0:
		return "min-max normalised return (own ranges)"
	case scale == MinMax && r.Table == rliableTable:
		return "min-max normalised return (rliable's table)"
	case scale == MinMax:
		return "min-max normalised return"
	case scale == PPO && r.PPOReference != "":
		return "return over the reference group's"
	case scale == PPO:
		return "PPO-normalised return"
	case scale == Human && len(r.Ranges) > 0:
		return "human-normalised return (own ranges)"
	case scale == Human:
		return "human-normalised return"
	}
	return "raw return"
}
