package foreign

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/dqn/dqn/internal/config/assign"
	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/internal/text/yamlfile"
	"github.com/dqn/dqn/setting"
)

// A file of the RL Zoo holds a section of Stable-Baselines3's arguments for each environment. A conversion never changes the
// algorithm: an argument that is left out has its default in Stable-Baselines3 2.9, and one that we cannot follow is refused.

// zooAlgorithms are those that are converted, by their name there, which is our agent's too.
var zooAlgorithms = map[string]func(*zooConversion){
	"a2c": (*zooConversion).a2c,
	"dqn": (*zooConversion).dqn,
	"ppo": (*zooConversion).ppo,
	"sac": (*zooConversion).sac,
	"td3": (*zooConversion).td3,
}

// zooOthers are the Zoo's other files.
var zooOthers = []string{"ars", "crossq", "ddpg", "her", "ppo_lstm", "qrdqn", "tqc", "trpo"}

// IsZoo reports whether a mapping, or one of its values, has the key that every section of the Zoo has.
func IsZoo(root *yaml.Node) bool {
	hasSteps := func(node *yaml.Node) bool {
		return node.Kind == yaml.MappingNode && slices.ContainsFunc(node.Content, func(key *yaml.Node) bool { return key.Value == "n_timesteps" })
	}
	return hasSteps(root) || slices.ContainsFunc(root.Content, hasSteps)
}

// TranslateZoo returns our settings for one section of a file. The flags beside the file, as they were typed, choose the
// section, and replace its values in the arithmetic.
func TranslateZoo(path string, root *yaml.Node, typed []assign.Assignment) (Translation, error) {
	source := zooSource{path: path, choosesPreset: ReadEDE(typed).used}
	for _, a := range typed {
		source.flags = append(source.flags, assign.Assignment{Key: Key(a.Key), Text: a.Text})
	}
	source.choosesPreset = source.choosesPreset || source.flags.Has("preset")
	section, err := zooSection(root, source.flags.Get("env").Text)
	if err != nil {
		return Translation{}, err
	}
	source.line = section.Line
	if source.entries, err = yamlfile.Entries(section.Value, section.Key, strings.TrimSpace); err != nil {
		return Translation{}, err
	}
	algorithm, err := source.algorithm()
	if err != nil {
		return Translation{}, err
	}
	c := source.convert(algorithm)
	for _, a := range c.unread() {
		c.refuse(a.name, "has no counterpart in --agent "+algorithm, "")
	}
	if c.refusals != nil {
		return Translation{}, fmt.Errorf("line %d: dqn cannot learn as these arguments ask of Stable-Baselines3's %s; to train without one, take it out of the file:\n  %s",
			section.Line, strings.ToUpper(algorithm), strings.Join(c.refusals, "\n  "))
	}
	var line []string
	for _, a := range c.Assignments {
		line = append(line, "--"+a.Key+"="+a.Text)
	}
	c.Notes = []string{fmt.Sprintf("%s:%d is for Stable-Baselines3's %s, and with its defaults means %s", path, section.Line, strings.ToUpper(algorithm), strings.Join(line, " "))}
	return c.Translation, nil
}

// zooSection finds the arguments for the value of --env, as the Zoo does. A file may also hold only arguments.
func zooSection(root *yaml.Node, env string) (yamlfile.Entry, error) {
	sections, err := yamlfile.Entries(root, "the file", strings.TrimSpace)
	if err != nil {
		return yamlfile.Entry{}, err
	}
	if slices.ContainsFunc(sections, func(e yamlfile.Entry) bool { return e.Key == "n_timesteps" }) {
		sections = []yamlfile.Entry{{Line: root.Line, Value: root}}
	}
	id := regexp.QuoteMeta(strings.ToValidUTF8(env[strings.LastIndexByte(env, ':')+1:], "?"))
	wanted := []string{id, id + `-v\d+`, "default", ""}
	if environment.FamilyOf(setting.Fold(env)) == environment.Atari {
		game := strings.NewReplacer("_", "", "-", "").Replace(id)
		wanted = []string{id, "(ALE/)?" + game + `(NoFrameskip)?-v\d`, "atari", "default", ""}
	}
	var names []string
	for _, section := range sections {
		names = append(names, section.Key)
	}
	for _, pattern := range wanted {
		if i := slices.IndexFunc(names, regexp.MustCompile("(?i)^"+pattern+"$").MatchString); i >= 0 && env != "" {
			return sections[i], nil
		}
	}
	return yamlfile.Entry{}, fmt.Errorf("this file of the RL Zoo has settings for %.300s; choose one with --env, as in --env gym:CartPole-v1",
		cmp.Or(strings.Join(names, ", "), "any environment"))
}

// zooSource is one section, with what was given beside its file.
type zooSource struct {
	path          string
	line          int
	entries       []yamlfile.Entry
	flags         assign.List
	choosesPreset bool // the flags do
}

// algorithm goes by the file's name, which in the Zoo is the algorithm's, or else by --agent, or else by the arguments.
func (s zooSource) algorithm() (string, error) {
	converted := slices.Sorted(maps.Keys(zooAlgorithms))
	named := setting.Fold(strings.TrimSuffix(filepath.Base(s.path), filepath.Ext(s.path)))
	chosen := setting.Key(s.flags.Get("agent").Text)
	if zooAlgorithms[named] == nil && !slices.Contains(zooOthers, named) {
		named = chosen
	}
	switch {
	case named != "" && zooAlgorithms[named] == nil:
		return "", fmt.Errorf("of the RL Zoo's settings, only those for %s are converted, and not those for %.40s", strings.Join(converted, ", "), named)
	case chosen != "" && chosen != named:
		return "", fmt.Errorf("by its name this is the RL Zoo's file for %s, and not for --agent %.40s", named, chosen)
	case named != "":
		return named, nil
	}
	fitting := slices.DeleteFunc(slices.Clone(converted), func(name string) bool { return s.convert(name).unread() != nil })
	switch {
	case slices.Contains(fitting, "dqn"): // the default agent
		return "dqn", nil
	case len(fitting) == 1:
		return fitting[0], nil
	}
	return "", fmt.Errorf("line %d: these arguments of the RL Zoo do not show which algorithm they are for; give --agent, one of %s", s.line, strings.Join(converted, ", "))
}

// convert converts the section as one of [zooAlgorithms].
func (s zooSource) convert(algorithm string) *zooConversion {
	c := &zooConversion{zooSource: s, family: environment.FamilyOf(setting.Fold(s.flags.Get("env").Text))}
	c.readArguments()
	c.set("agent", algorithm)
	c.copy("n_timesteps", "", "steps")
	c.copy("n_envs", "1", "num-envs")
	c.copy("gamma", "0.99", "gamma")
	c.copy("seed", "", "seed")
	c.pass("verbose", "device", "tensorboard_log", "stats_window_size", "monitor_kwargs")
	c.environment()
	zooAlgorithms[algorithm](c)
	return c
}
