package config

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/dqn/dqn/internal/config/assign"
	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/internal/text/suggest"
	"github.com/dqn/dqn/internal/text/yamlfile"
	"github.com/dqn/dqn/setting"
)

// listSettings are the settings whose value is a list of changes, in YAML or JSON.
var listSettings = []string{"mix", "stages", "eval-on"}

// change is one item of such a list: how a task differs from another.
type change struct {
	settings assign.List // of the task, and any mix
	dropped  []string    // the settings that go back to their defaults
	own      assign.List // what is about the item itself, such as a stage's steps
}

// readChanges reads a list, whose items may have some keys beside a task's settings. An item may also be written as a task is named.
func readChanges(list Assignment, noun string, keys ...string) (changes []change, err error) {
	if strings.TrimSpace(list.Text) == "" {
		return nil, nil
	}
	origin := strings.TrimPrefix(list.Origin+": "+list.Key, ": ")
	if list.Origin == "" {
		origin = "--" + list.Key
	}
	root, err := yamlfile.Document([]byte(list.Text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", origin, err)
	}
	items, err := yamlfile.Items(yamlfile.Entry{Key: list.Key, Value: root})
	if err != nil || len(items) == 0 {
		return nil, fmt.Errorf("%s must be a list, as in [{env: bigfish, mode: hard}]", origin)
	}
	for i, item := range items {
		place := fmt.Sprintf("%s, %s %d", origin, noun, i+1)
		c, err := readChange(item, place, keys)
		if err != nil { // the line would be one of the list's own text
			return nil, fmt.Errorf("%s: %s", place, lineNumber.ReplaceAllString(err.Error(), ""))
		}
		changes = append(changes, c)
	}
	return changes, nil
}

var (
	lineNumber = regexp.MustCompile(`^line \d+: `)
	fileOrigin = regexp.MustCompile(`^(.*?):\d+: `)
)

func readChange(item yamlfile.Entry, origin string, keys []string) (c change, err error) {
	if item.Value.Kind == yaml.ScalarNode && !yamlfile.IsNull(item.Value) {
		return readName(item.Value.Value, origin), nil
	}
	entries, err := yamlfile.Entries(item.Value, "it", yamlfile.FlagName)
	if err != nil {
		return c, err
	}
	known := slices.Concat(environment.TaskSettings(), keys)
	for _, e := range entries {
		if strings.Contains(e.Key, ":") {
			return c, fmt.Errorf("%.60s needs a space after its colon", e.Key)
		}
		if !slices.Contains(known, e.Key) {
			hint := fmt.Sprintf("it takes %s and the settings of a game and its levels; `dqn branch` changes any other", strings.Join(keys, ", "))
			return c, fmt.Errorf("%.60s cannot be set here; %s", e.Key, suggest.Or(e.Key, known, hint))
		}
		isOwn := slices.Contains(keys, e.Key) && e.Key != "mix"
		if !isOwn && yamlfile.IsNull(e.Value) && e.Value.Value != "" { // one that is left blank is more likely a slip
			c.dropped = append(c.dropped, e.Key)
			continue
		}
		values, err := valuesOf(e)
		if e.Key == "gym-args" && e.Value.Kind == yaml.MappingNode { // as one dict, which replaces the last
			values = make([]string, 1)
			values[0], err = yamlfile.AsJSON(e)
		}
		if err != nil {
			return c, err
		}
		for _, a := range FromFile(fileOf(origin), 0, e.Key, values) {
			a.Origin = origin
			if isOwn {
				c.own = append(c.own, a)
			} else {
				c.settings = append(c.settings, a)
			}
		}
	}
	return c, nil
}

// readName reads a game and some KEY=VALUE words, as in "bigfish mode=hard". The game may be left out.
func readName(name, origin string) (c change) {
	for i, word := range strings.Fields(strings.ReplaceAll(name, ", ", ",")) {
		a := Assignment{Key: "env-arg", Text: word, Origin: origin}
		key, text, isPair := strings.Cut(word, "=")
		if isPair && slices.Contains(environment.TaskSettings(), setting.Key(key)) {
			a.Key, a.Text = setting.Key(key), text
		} else if isWeighted := strings.Contains(word, ","); i == 0 && (!isPair || isWeighted) {
			a.Key = "env"
		}
		c.settings = append(c.settings, a)
	}
	return c
}

// fileOf returns the file that an origin names, which paths are relative to, or "" for a flag.
func fileOf(origin string) string {
	if match := fileOrigin.FindStringSubmatch(origin); match != nil {
		return match[1]
	}
	return ""
}

// giveOver adds assignments that overrule those that are given already. Several games in env become a mix.
func (r *resolver) giveOver(later assign.List) error {
	// A range of levels replaces a list, and the other way round.
	if later.Has("num-levels") || later.Has("start-level") {
		r.given.Delete("levels")
	}
	if later.Has("levels") || later.Has("levels-file") {
		r.given.Delete("num-levels", "start-level")
	}
	if env := later.Get("env"); env.Key != "" {
		if mixesGames(r.given.Get("mix")) {
			r.given.Delete("mix")
		}
		if strings.ContainsAny(env.Text, ",=") {
			if r.given.Has("mix") || later.Get("mix").Text != "" {
				return fmt.Errorf("%s and mix each list tasks; name the games in the mix", env.Describe())
			}
			later = append(slices.Clone(later), mixOfGames(env)...)
		}
	}
	family := environment.FamilyOf(setting.Fold(cmp.Or(later.Get("env").Text, r.given.Get("env").Text)))
	return r.give(later, family)
}

// mixesGames reports whether the tasks of a mix name their games.
func mixesGames(mix Assignment) bool {
	items, _ := readChanges(mix, "task", "weight") // a mistake is reported if the mix is used
	return slices.ContainsFunc(items, func(c change) bool { return c.settings.Has("env") })
}

// mixOfGames returns the assignments that "bigfish=3,starpilot" stands for.
func mixOfGames(env Assignment) []Assignment {
	var items []map[string]string
	for word := range strings.SplitSeq(env.Text, ",") {
		game, weight, weighted := strings.Cut(word, "=")
		item := map[string]string{"env": strings.TrimSpace(game)}
		if weighted {
			item["weight"] = strings.TrimSpace(weight)
		}
		items = append(items, item)
	}
	text, _ := json.Marshal(items) // of strings, so it cannot fail
	return []Assignment{{Key: "env", Text: items[0]["env"], Origin: env.Origin}, {Key: "mix", Text: string(text), Origin: env.Origin}}
}
