package foreign

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/internal/config/assign"
	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/internal/text/yamlfile"
	"github.com/dqn/dqn/setting"
)

// A file of the RL Zoo holds a section of Stable-Baselines3's arguments for each environment. Those of its DQN are converted.

// zooKeys maps each argument of that DQN to our setting, and gives the default that it has there.
var zooKeys = []struct{ theirs, ours, initial string }{
	{"n_timesteps", "steps", ""},
	{"n_envs", "num-envs", "1"},
	{"learning_rate", "learning-rate", "1e-4"},
	{"batch_size", "batch-size", "32"},
	{"buffer_size", "replay-capacity", "1000000"},
	{"learning_starts", "warmup-steps", "100"},
	{"gamma", "gamma", "0.99"},
	{"n_steps", "multi-step", "1"},
	{"tau", "target-tau", "1"},
	{"target_update_interval", "target-every", "10000"},
	{"max_grad_norm", "max-grad-norm", "10"},
	{"frame_stack", "frame-stack", ""},
	{"exploration_final_eps", "epsilon-end", "0.05"},
	// These have no setting of their own here.
	{"train_freq", "", "4"},
	{"gradient_steps", "", "1"},
	{"exploration_fraction", "", "0.1"},
	{"exploration_initial_eps", "", "1"},
}

// zooAgent is how that DQN differs from our presets, whatever its arguments.
var zooAgent = [][2]string{
	{"agent", "dqn"}, {"double", "false"}, {"dueling", "false"}, {"adam-epsilon", "1e-8"}, {"eval-epsilon", "0"},
}

// zooPolicyFlags names our flag for each argument of its PPO and A2C.
var zooPolicyFlags = map[string]string{
	"n_timesteps": "--steps", "n_envs": "--num-envs", "learning_rate": "--learning-rate", "gamma": "--gamma",
	"n_steps": "--rollout", "batch_size": "--minibatches (n_envs × n_steps ÷ batch_size)", "n_epochs": "--epochs",
	"gae_lambda": "--lambda", "clip_range": "--ppo-clip", "clip_range_vf": "--ppo-clip-values", "target_kl": "--kl-limit",
	"ent_coef": "--entropy-weight", "vf_coef": "--value-weight (twice vf_coef)", "max_grad_norm": "--max-grad-norm",
	"normalize_advantage": "--standardize-advantages", "use_rms_prop": "--optimizer", "frame_stack": "--frame-stack",
	"policy": "--net", "env_kwargs": "--gym-args",
}

// IsZoo reports whether a mapping, or one of its values, has the key that every section of the Zoo has.
func IsZoo(root *yaml.Node) bool {
	hasSteps := func(node *yaml.Node) bool {
		return node.Kind == yaml.MappingNode && slices.ContainsFunc(node.Content, func(key *yaml.Node) bool { return key.Value == "n_timesteps" })
	}
	return hasSteps(root) || slices.ContainsFunc(root.Content, hasSteps)
}

// TranslateZoo returns our settings for one section of a file. The flags beside the file, as they were typed, choose the
// section, and replace its values in the arithmetic.
func TranslateZoo(path string, root *yaml.Node, flags []assign.Assignment) (Translation, error) {
	c := zooConversion{path: path, flags: map[string]string{}, values: map[string]assign.Assignment{}}
	for _, a := range flags {
		c.flags[Key(a.Key)] = a.Text
	}
	section, err := zooSection(root, c.flags["env"])
	if err != nil {
		return Translation{}, err
	}
	arguments, err := yamlfile.Entries(section.Value, section.Key, strings.TrimSpace)
	if err != nil {
		return Translation{}, err
	}
	if !c.isDQN(arguments) {
		return Translation{}, refuseZoo(section, arguments)
	}
	c.origin = fmt.Sprintf("%s:%d", path, section.Line)
	if err := c.read(arguments); err != nil {
		return Translation{}, err
	}
	// Procgen's default preset has an optimiser, a falling rate and layers that Stable-Baselines3's DQN lacks.
	flagsChoosePreset := c.flags["preset"] != "" || ReadEDE(flags).used
	if environment.FamilyOf(setting.Fold(c.flags["env"])) == environment.Procgen && !flagsChoosePreset {
		c.set("preset", agent.QuickPreset)
	}
	c.copyValues()
	if err := c.convertUpdates(); err != nil {
		return Translation{}, err
	}
	if err := c.convertExploration(); err != nil {
		return Translation{}, err
	}
	var line []string
	for _, a := range c.Assignments {
		line = append(line, "--"+a.Key+"="+a.Text)
	}
	c.Notes = []string{fmt.Sprintf("%s is for Stable-Baselines3's DQN, and with its defaults means %s", c.origin, strings.Join(line, " "))}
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
	wanted := []string{env[strings.LastIndexByte(env, ':')+1:], "default", ""}
	if environment.FamilyOf(setting.Fold(env)) == environment.Atari {
		wanted = slices.Insert(wanted, 1, "atari")
	}
	var names []string
	for _, section := range sections {
		names = append(names, section.Key)
	}
	for _, name := range wanted {
		if i := slices.IndexFunc(names, func(key string) bool { return strings.EqualFold(key, name) }); i >= 0 && env != "" {
			return sections[i], nil
		}
	}
	return yamlfile.Entry{}, fmt.Errorf("this file of the RL Zoo has settings for %.300s; choose one with --env, as in --env gym:CartPole-v1",
		cmp.Or(strings.Join(names, ", "), "any environment"))
}

// zooConversion turns one section into our settings.
type zooConversion struct {
	Translation
	path, origin string
	flags        map[string]string            // that were given beside the file
	values       map[string]assign.Assignment // by their argument's name
}

// isDQN goes by --agent, by the file's name, which in the Zoo is the algorithm's, and by the arguments.
func (c *zooConversion) isDQN(arguments []yamlfile.Entry) bool {
	name := setting.Fold(strings.TrimSuffix(filepath.Base(c.path), filepath.Ext(c.path)))
	others := []string{"a2c", "ars", "crossq", "ddpg", "her", "ppo", "ppo_lstm", "qrdqn", "sac", "td3", "tqc", "trpo"}
	foreign := slices.ContainsFunc(arguments, func(e yamlfile.Entry) bool {
		return slices.Contains([]string{"gae_lambda", "n_epochs", "clip_range", "ent_coef", "vf_coef", "use_sde", "noise_type"}, e.Key)
	})
	return setting.Key(cmp.Or(c.flags["agent"], "dqn")) == "dqn" && !slices.Contains(others, name) && !foreign
}

// refuseZoo names our flag for each argument of an algorithm that is not converted.
func refuseZoo(section yamlfile.Entry, arguments []yamlfile.Entry) error {
	var advice strings.Builder
	for _, e := range arguments {
		flag := zooPolicyFlags[e.Key]
		for _, key := range zooKeys {
			if flag == "" && key.theirs == e.Key && key.ours != "" {
				flag = "--" + key.ours
			}
		}
		fmt.Fprintf(&advice, "\n  %.60s: %s", e.Key, cmp.Or(flag, "no flag means quite that"))
	}
	return fmt.Errorf("line %d: of the RL Zoo's settings for Stable-Baselines3, only DQN's are converted; give these as flags:%s", section.Line, advice.String())
}

// read takes the arguments that we have a meaning for, and warns of the rest.
func (c *zooConversion) read(arguments []yamlfile.Entry) error {
	for _, key := range zooKeys {
		c.values[key.theirs] = assign.Assignment{Key: key.theirs, Text: key.initial, Origin: c.origin}
	}
	var lost []string
	for _, e := range arguments {
		_, known := c.values[e.Key]
		origin := fmt.Sprintf("%s:%d", c.path, e.Line)
		switch {
		case known:
			text, err := yamlfile.Scalar(e)
			if err != nil {
				return err
			}
			c.values[e.Key] = assign.Assignment{Key: e.Key, Text: text, Origin: origin}
		case e.Key == "env_kwargs" && e.Value.Kind == yaml.MappingNode:
			pairs, err := yamlfile.Arguments(e)
			if err != nil {
				return err
			}
			for _, pair := range pairs {
				c.Assignments = append(c.Assignments, assign.Assignment{Key: "env-arg", Text: pair, Origin: origin})
			}
		case e.Key != "policy" && e.Key != "optimize_memory_usage": // the observation decides the first; the second changes no result
			value, _ := yaml.Marshal(e.Value) // it has just come from YAML
			lost = append(lost, fmt.Sprintf("%s (%.100s)", e.Key, strings.Join(strings.Fields(string(value)), " ")))
		}
	}
	lost = append(lost, "the network's layers and first weights, which --net and --mlp-width choose")
	c.Warnings = []assign.Warning{{Text: fmt.Sprintf("%s: not carried over from Stable-Baselines3: %s", c.origin, strings.Join(lost, "; "))}}
	return nil
}

func (c *zooConversion) set(name string, value any) {
	c.Assignments = append(c.Assignments, assign.Assignment{Key: name, Text: setting.Text(value), Origin: c.origin})
}

// copyValues converts the arguments that differ from our settings in name alone.
func (c *zooConversion) copyValues() {
	for _, pair := range zooAgent {
		c.set(pair[0], pair[1])
	}
	for _, key := range zooKeys {
		a := c.values[key.theirs]
		if rate, linear := strings.CutPrefix(a.Text, "lin_"); linear && key.ours == "learning-rate" {
			a.Text = rate
			c.set("learning-rate-schedule", "linear")
		}
		a.Key = key.ours
		if a.Key != "" && a.Text != "" {
			c.Assignments = append(c.Assignments, a)
		}
	}
}

// numbers returns some arguments' values. Where a flag replaces one, they are the flag's.
func (c *zooConversion) numbers(names ...string) ([]float64, error) {
	list := make([]float64, len(names))
	for i, name := range names {
		text := c.values[name].Text
		for _, key := range zooKeys {
			if key.theirs == name && c.flags[key.ours] != "" && !strings.HasSuffix(c.flags[key.ours], "%") {
				text = c.flags[key.ours]
			}
		}
		if count, err := setting.ParseCount(text, -1, setting.MaxCount); err == nil {
			list[i] = float64(count)
		} else if x, err := strconv.ParseFloat(text, 64); err == nil {
			list[i] = x
		} else {
			return nil, fmt.Errorf("%s %.40q is not a number", name, text)
		}
	}
	return list, nil
}

// convertUpdates spreads evenly the gradient_steps updates that follow every train_freq vector steps. Where they
// do not divide those steps, they stay together.
func (c *zooConversion) convertUpdates() error {
	x, err := c.numbers("n_envs", "train_freq", "gradient_steps")
	if err != nil {
		return err
	}
	steps, updates := x[0]*x[1], x[2]
	if updates < 0 { // as many updates as steps
		updates = steps
	}
	if math.Mod(steps, updates) == 0 {
		c.set("train-every", steps/updates)
	} else {
		c.set("train-every", steps)
		c.set("updates-each", updates)
	}
	return nil
}

// convertExploration keeps the line along which ε falls. Theirs starts at step 0, and ours when warm-up ends.
func (c *zooConversion) convertExploration() error {
	x, err := c.numbers("n_timesteps", "learning_starts", "exploration_fraction", "exploration_initial_eps", "exploration_final_eps")
	if err != nil {
		return err
	}
	warmup, fallEnd, initial, final := x[1], math.Round(x[0]*x[2]), x[3], x[4]
	start := final
	if warmup < fallEnd {
		start = initial + (final-initial)*warmup/fallEnd
	}
	c.set("epsilon-start", math.Round(start*1e6)/1e6)
	c.set("epsilon-steps", max(fallEnd-warmup, 1))
	return nil
}
