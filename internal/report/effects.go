package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/internal/stats"
	"github.com/dqn/dqn/internal/text/suggest"
	"github.com/dqn/dqn/setting"
)

// unset is the value of a setting in the runs where it has no effect, and which so do not store it.
const unset = "unset"

// Effect is a main effect or an interaction of a factorial sweep, in mean normalised score.
//
// A main effect is the score at one value of a setting minus that at its reference value, averaged over the
// values of the other settings. An interaction is how much one such effect changes with another setting.
type Effect struct {
	Name  string   `json:"effect"`
	Note  string   `json:"note,omitempty"` // of all the runs behind it
	Order int      `json:"order"`          // the number of settings in it
	Games int      `json:"games"`
	Mean  Estimate `json:"mean"`
}

// factor is a setting that a sweep varies, with its values. The first is the reference.
type factor struct {
	key    string
	values []string
}

// design is a full grid of groups.
type design struct {
	factors []factor
	// cells holds, for each combination, the index of each factor's value.
	cells  [][]int
	groups []*Group // by cell
	// confounds are the other settings in which the groups differ.
	confounds []string
}

// estimateEffects estimates the effects of the settings of --by. The reference values are the baseline's,
// if there is one; otherwise those that switch a setting off, or else the lowest.
func (r *Report) estimateEffects(baseline *Group) error {
	if len(r.By) == 0 {
		return nil
	}
	d, err := r.design(baseline)
	if err != nil {
		return err
	}
	games := r.designGames(d)
	if len(games) == 0 {
		return setting.Errorf("--by: there is no game on which every group has a score, and under --paired a seed that they share")
	}
	if err := r.evenDesign(d, games); err != nil {
		return err
	}
	note := r.designNote(d, games)
	// Each cell's scores, by game. Those of one run on several tasks are added up, since they are not independent.
	ties := tiesBySeed(games)
	samples := make([][][]float64, len(d.cells))
	for cell := range samples {
		samples[cell] = ties.Sums(collect(games, func(cells []*Game) []float64 { return cells[cell].scores() }))
	}
	// An effect is named by a cell too: it involves the factors whose value there is not the reference.
	for _, effect := range d.cells[1:] {
		var words []string
		for i, f := range d.factors {
			if effect[i] > 0 {
				words = append(words, fmt.Sprintf("%s=%s vs %s", f.key, f.values[effect[i]], f.values[0]))
			}
		}
		weights := collect(d.cells, func(cell []int) float64 { return d.weight(effect, cell) / float64(len(games)) })
		var terms []stats.Term
		for game := range samples[0] {
			terms = append(terms, r.effectTerms(collect(samples, func(cell [][]float64) []float64 { return cell[game] }), weights)...)
		}
		r.Effects = append(r.Effects, Effect{
			Name: strings.Join(words, " × "), Note: note, Order: len(words), Games: len(games), Mean: Estimate(stats.Contrast(terms...)),
		})
	}
	slices.SortStableFunc(r.Effects, func(a, b Effect) int { return a.Order - b.Order })
	return nil
}

// evenDesign puts each game's runs at one budget, unless the budget is among the settings whose effects are wanted.
func (r *Report) evenDesign(d design, games [][]*Game) error {
	if slices.ContainsFunc(d.factors, func(f factor) bool { return f.key == "steps" }) {
		return nil
	}
	for i, cells := range games {
		even, ok := r.atSameBudget(cells)
		if !ok {
			return setting.Errorf("--by: the groups have %s on %s and were evaluated at no common budget, so an effect would be partly that of training longer; --across-budgets allows it",
				budgetNote(membersOf(cells...)), cells[0].Name)
		}
		games[i] = even
	}
	return nil
}

// designNote returns the note that all effects share.
func (r *Report) designNote(d design, games [][]*Game) string {
	runs := slices.Concat(collect(d.groups, func(g *Group) []*Run { return g.Members })...)
	parts := []string{r.note("", runs, membersOf(slices.Concat(games...)...))}
	if slices.ContainsFunc(d.groups, func(g *Group) bool { return g.Provisional }) {
		parts = append(parts, "provisional")
	}
	if len(d.confounds) > 2 {
		parts = append(parts, fmt.Sprintf("%d other settings differ too", len(d.confounds)))
	} else if len(d.confounds) > 0 {
		parts = append(parts, "confounded with "+strings.Join(d.confounds, " and "))
	}
	return strings.Join(filter(parts, func(part string) bool { return part != "" }), "; ")
}

// weight returns the weight of a cell's mean in an effect.
func (d design) weight(effect, cell []int) float64 {
	weight := 1.0
	for i, f := range d.factors {
		switch {
		case effect[i] == 0: // averaged over
			weight /= float64(len(f.values))
		case cell[i] == 0:
			weight = -weight
		case cell[i] != effect[i]:
			return 0
		}
	}
	return weight
}

// effectTerms returns one game's part of an effect, given its scores and their weight in each cell. Under
// --paired each seed gives the effect once, and those are one sample.
func (r *Report) effectTerms(cells [][]float64, weights []float64) []stats.Term {
	var terms []stats.Term
	bySeed := make([]float64, len(cells[0]))
	for i, scores := range cells {
		switch {
		case r.Paired:
			for seed, score := range scores {
				bySeed[seed] += weights[i] * score
			}
		case weights[i] != 0:
			terms = append(terms, stats.Weighted(weights[i], scores))
		}
	}
	if r.Paired {
		return []stats.Term{stats.Weighted(1, bySeed)}
	}
	return terms
}

// designGames returns the runs of every cell, for each game that all cells have a score on.
func (r *Report) designGames(d design) (games [][]*Game) {
	var unpaired []*Run
	for _, first := range d.groups[0].Scored() {
		cells := collect(d.groups, func(g *Group) *Game { return g.Game(first.Name) })
		if slices.ContainsFunc(cells, func(game *Game) bool { return game == nil || !game.isScored() }) {
			continue
		}
		if r.Paired {
			var left []*Run
			cells, left = sharedSeeds(cells)
			unpaired = append(unpaired, left...)
		}
		if cells[0].Runs > 0 {
			games = append(games, cells)
		}
	}
	if len(unpaired) > 0 {
		r.warn("the paired effects leave out the runs whose seed some group lacks: %s", whereAre(unpaired))
	}
	return games
}

// design lays the logged groups out by the settings of --by. Every combination must have exactly one.
func (r *Report) design(baseline *Group) (design, error) {
	groups := r.loggedGroups()
	unequal, partial := differingKeys(groups)
	varied := distinct(append(slices.Clone(unequal), partial...))
	valueOf := func(g *Group, key string) string {
		if text, ok := g.setting(key, r.Absent); ok {
			return text
		}
		return unset
	}
	d := design{cells: [][]int{nil}}
	keys := collect(r.By, setting.Key)
	for i, key := range keys {
		if !slices.Contains(varied, key) || slices.Contains(keys[:i], key) {
			hint := suggest.Or(key, filter(varied, func(other string) bool { return other != key }), "they differ in: "+source.JoinNames(varied))
			return d, setting.Errorf("--by takes settings in which the groups differ, each once, and %q is not one; %s", key, hint)
		}
		values := slices.SortedFunc(slices.Values(distinct(collect(groups, func(g *Group) string { return valueOf(g, key) }))), CompareNames)
		reference := values[0]
		if baseline != nil && baseline.Settings != nil {
			reference = valueOf(baseline, key)
		} else if off := slices.IndexFunc(values, func(v string) bool { return v == unset || v == r.Absent[key] }); off >= 0 {
			reference = values[off]
		}
		f := factor{key, append([]string{reference}, filter(values, func(v string) bool { return v != reference })...)}
		var cells [][]int
		for value := range f.values {
			cells = append(cells, collect(d.cells, func(cell []int) []int { return append(slices.Clone(cell), value) })...)
		}
		d.factors, d.cells = append(d.factors, f), cells
		if len(cells) > len(groups) { // some combination is missing, and the loop below names it
			break
		}
	}
	for _, cell := range d.cells {
		found, words := groups, []string{}
		for i, f := range d.factors {
			found = filter(found, func(g *Group) bool { return valueOf(g, f.key) == f.values[cell[i]] })
			words = append(words, f.key+"="+f.values[cell[i]])
		}
		if len(found) == 0 {
			return d, setting.Errorf("--by needs a full grid, and no group has %s", strings.Join(words, " "))
		}
		if len(found) > 1 && len(d.cells) <= len(groups) {
			return d, setting.Errorf("--by needs one group for each combination, and %s fits %s; add the settings in which those differ, or leave out runs",
				strings.Join(words, " "), quotedNames(found))
		}
		d.groups = append(d.groups, found[0])
	}
	d.confounds = collect(filter(unequal, func(key string) bool { return !slices.Contains(keys, key) }), source.Plain)
	if len(d.confounds) > 0 {
		r.warn("the groups also differ in %s, whose effect is mixed into those of --by", source.JoinNames(d.confounds))
	}
	return d, nil
}

func (r *Report) effectSection() *Section {
	s := &Section{
		Name: EffectsTable, Title: "Main effects and interactions, in mean " + r.Unit() + ", with t intervals", Keys: 1,
		Columns: []string{"effect", "games", "mean"},
	}
	for _, e := range r.Effects {
		s.add(subject{e.Name, e.Note}, e.Games, e.Mean)
	}
	return s
}
