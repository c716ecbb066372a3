package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/setting"
)

// nameGroups names and orders the groups, and returns the one that is the baseline, if any.
func (r *Report) nameGroups() (baseline *Group, err error) {
	described := r.describeGroups()
	own := filter(r.Groups, func(g *Group) bool { return g.Published == nil })
	labelled := map[string]int{} // how many groups have each label
	for _, g := range own {
		labelled[g.label()]++
	}
	for _, g := range own {
		label, differences := g.label(), described[g]
		if g.Settings == nil && labelled[label] > 1 {
			differences = "mode=" + g.Members[0].Source.Mode
		}
		both := label + " (" + differences + ")"
		g.aliases = []string{label, differences, both}
		switch {
		case differences == "" || label != "" && labelled[label] == 1:
			g.Name = cmp.Or(label, g.agent())
		case g.Settings[buildKey] != nil && label != "":
			g.Name = both
		case g.Settings != nil: // no label, or a shared one, such as a sweep's name
			g.Name = differences
		default:
			g.Name = both
		}
	}
	for _, g := range r.Groups[len(own):] {
		g.Name = g.label() + publishedMark + stepsText(g.Published.Steps) + ")"
	}
	slices.SortStableFunc(r.Groups[:len(own)], func(a, b *Group) int { return CompareNames(a.Name, b.Name) })
	r.numberDuplicateNames()

	// Until the end, a flag may call a group by its old name or by its new one.
	if err := r.readRenames(); err != nil {
		return nil, err
	}
	if r.Baseline != "" {
		if baseline, err = r.find("--baseline", r.Baseline); err != nil {
			return nil, err
		}
	}
	if r.PPOReference != "" {
		if err := r.measureReference(); err != nil {
			return nil, err
		}
	}
	if err := r.order(); err != nil {
		return nil, err
	}
	for _, g := range r.Groups {
		g.Name = cmp.Or(g.newName, g.Name)
	}
	r.numberDuplicateNames()
	return baseline, nil
}

// readRenames notes the names of --rename. Every group is looked up by its old name, so names can be swapped.
func (r *Report) readRenames() error {
	names := map[*Group]string{}
	for _, rename := range r.Renames {
		old, name, ok := CutRename(rename)
		if !ok {
			return setting.Errorf("--rename %q must be GROUP:NAME", rename)
		}
		g, err := r.find("--rename", old)
		if err != nil {
			return err
		}
		names[g] = name
	}
	for g, name := range names {
		g.newName = name
	}
	return nil
}

// CutRename splits OLD:NAME at its last colon, since the old name may have some, and reports whether there is a new name.
func CutRename(rename string) (old, name string, ok bool) {
	i := strings.LastIndex(rename, ":")
	name = source.Plain(rename[i+1:])
	return rename[:max(i, 0)], name, i >= 0 && name != ""
}

// renameGames gives games the names of --rename-game. It comes last, since a game's constants go by its own name.
func (r *Report) renameGames() error {
	known, names := r.GameNames(), map[string]string{}
	for _, rename := range r.GameRenames {
		old, name, ok := CutRename(rename)
		if !ok {
			return setting.Errorf("--rename-game %q must be GAME:NAME", rename)
		}
		game, err := findGame("--rename-game", old, known)
		if err != nil {
			return err
		}
		names[game] = name
	}
	renamed := func(game string) string { return cmp.Or(names[game], game) }
	if len(distinct(collect(known, renamed))) < len(known) {
		return setting.Errorf("--rename-game would give two games one name")
	}
	for _, run := range r.Runs {
		run.Game = renamed(run.Game)
	}
	for _, g := range r.Groups {
		for _, game := range g.PerGame {
			game.Name = renamed(game.Name)
		}
	}
	for i, f := range r.Forgetting {
		r.Forgetting[i].Task = renamed(f.Task)
	}
	for _, c := range r.Comparisons {
		for i, game := range c.PerGame {
			c.PerGame[i].Name = renamed(game.Name)
		}
	}
	return nil
}

// order puts the groups of --order first.
func (r *Report) order() error {
	for _, typed := range r.Order {
		g, err := r.find("--order", typed)
		if err != nil {
			return err
		}
		if g.Ordered {
			return setting.Errorf("--order names %s twice", g.Name)
		}
		g.Ordered = true
		ordered := filter(r.Groups, func(other *Group) bool { return other.Ordered && other != g })
		r.Groups = slices.Concat(ordered, []*Group{g}, filter(r.Groups, func(other *Group) bool { return !other.Ordered }))
	}
	return nil
}

// numberDuplicateNames appends " #2", " #3" and so on to a name that an earlier group has.
func (r *Report) numberDuplicateNames() {
	taken := map[string]bool{}
	for _, g := range r.Groups {
		for base, n := g.Name, 2; taken[g.Name]; n++ {
			g.Name = fmt.Sprintf("%s #%d", base, n)
		}
		taken[g.Name] = true
	}
}

// find returns the group that the user typed as a flag's value. It tries the groups' names, old and new, then
// their aliases, then a list of KEY=VALUE settings. It is an error if several groups fit, or none.
func (r *Report) find(flag, typed string) (*Group, error) {
	typed, _, _ = strings.Cut(source.Plain(typed), provisionalMark)
	for _, matches := range []func(*Group) bool{
		func(g *Group) bool { return g.Name == typed },
		func(g *Group) bool { return typed != "" && g.newName == typed },
		func(g *Group) bool { return typed != "" && g.Published == nil && slices.Contains(g.aliases, typed) },
		func(g *Group) bool { return g.Published != nil && g.label() == typed },
		func(g *Group) bool { return g.has(strings.Fields(typed), r.Absent) },
	} {
		switch found := filter(r.Groups, matches); {
		case len(found) == 1:
			return found[0], nil
		case len(found) > 1:
			return nil, setting.Errorf("%s %q fits several groups: %s", flag, typed, quotedNames(found))
		}
	}
	return nil, setting.Errorf("%s %q fits no group; the groups are %s", flag, typed, quotedNames(r.Groups))
}

func quotedNames(groups []*Group) string {
	return source.JoinNames(collect(groups, func(g *Group) string { return `"` + g.Name + `"` }))
}

// has reports whether the group has every one of some KEY=VALUE settings. An empty list fits no group.
func (g *Group) has(assignments []string, absent map[string]string) bool {
	for _, assignment := range assignments {
		typedKey, text, _ := strings.Cut(assignment, "=")
		if value, ok := g.setting(setting.Key(typedKey), absent); !ok || value != text {
			return false
		}
	}
	return len(assignments) > 0
}

// setting returns the group's value of a setting as it is typed, also where its runs leave that value unstored.
func (g *Group) setting(key string, absent map[string]string) (text string, ok bool) {
	if value, ok := g.Settings[key]; ok {
		return settingText(key, value), true
	}
	if key == presetKey {
		return g.preset(), g.preset() != ""
	}
	text, ok = absent[key]
	return text, ok && g.Settings != nil
}

// agent returns the name of the group's agent.
func (g *Group) agent() string {
	name, _ := g.Settings["agent"].(string)
	return source.Plain(name)
}

// preset returns the preset that all the group's runs began from, if that is known.
func (g *Group) preset() string {
	if presets := distinct(collect(g.Members, func(run *Run) string { return run.Source.Preset })); len(presets) == 1 {
		return presets[0]
	}
	return ""
}

// label returns the label that all the group's runs share, if there is one.
func (g *Group) label() string {
	if labels := distinct(collect(g.Members, func(run *Run) string { return run.Label })); len(labels) == 1 {
		return labels[0]
	}
	return ""
}
