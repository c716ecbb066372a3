package foreign

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/dqn/dqn/internal/config/assign"
	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/internal/text/pyvalue"
	"github.com/dqn/dqn/internal/text/yamlfile"
	"github.com/dqn/dqn/setting"
)

// environment converts what the Zoo does to an environment before the algorithm sees it.
func (c *zooConversion) environment() {
	c.set("reward", "raw")
	if stack := c.text("frame_stack", "1"); stack != "1" || c.family != environment.Procgen {
		c.setFrom("frame_stack", "frame-stack", stack)
	}
	c.makeArguments()
	c.wrappers()
}

// makeArguments converts env_kwargs.
func (c *zooConversion) makeArguments() {
	a, given := c.take("env_kwargs")
	if !given {
		return
	}
	origin := fmt.Sprintf("%s:%d", c.path, a.line)
	e := c.entries[slices.IndexFunc(c.entries, func(e yamlfile.Entry) bool { return e.Key == a.name })]
	if e.Value.Kind == yaml.ScalarNode { // a dict in Python's words
		c.setFrom(a.name, "gym-args", e.Value.Value)
		return
	}
	pairs, err := yamlfile.Arguments(e)
	if err != nil {
		c.refuse(a.name, "cannot be read: "+err.Error(), "")
	}
	for _, pair := range pairs {
		c.Assignments = append(c.Assignments, assign.Assignment{Key: "env-arg", Text: pair, Origin: origin})
	}
}

// wrappers converts env_wrapper: one or a list, of which each is a class's name, or a dict from that to its arguments.
func (c *zooConversion) wrappers() {
	a, given := c.take("env_wrapper")
	if !given {
		return
	}
	list := a.value.Items
	if a.value.Kind != pyvalue.List {
		list = []pyvalue.Value{a.value}
	}
	var calls []string
	for _, wrapper := range list {
		class, arguments := wrapper.Text, pyvalue.Value{}
		if len(wrapper.Keys) == 1 {
			class, arguments = wrapper.Keys[0].Text, wrapper.Items[0]
		}
		switch {
		case class == "":
			c.refuse(a.name, "holds neither a class, nor one with its arguments indented under it", "")
		case className(class) == "AtariWrapper" && c.family == environment.Atari:
			c.addKeys("AtariWrapper", a.line, arguments)
			c.atariWrapper()
		case c.family != environment.Gymnasium:
			c.refuse(a.name, "holds "+className(class)+", and only a Gymnasium environment takes wrappers", "")
		default:
			var named []string
			for i, key := range arguments.Keys {
				named = append(named, key.Text+"="+arguments.Items[i].String())
			}
			calls = append(calls, class+"("+strings.Join(named, ", ")+")")
		}
	}
	if calls != nil {
		c.setFrom(a.name, "env-wrappers", strings.Join(calls, ", "))
	}
}

// atariWrapper converts Stable-Baselines3's Atari protocol, which is for the ids without sticky actions of their own.
func (c *zooConversion) atariWrapper() {
	c.copy("AtariWrapper.noop_max", "30", "noop-starts")
	c.copy("AtariWrapper.frame_skip", "4", "frame-skip")
	c.copy("AtariWrapper.screen_size", "84", "screen-size")
	c.copy("AtariWrapper.terminal_on_life_loss", "true", "life-loss-terminal")
	c.copy("AtariWrapper.action_repeat_probability", "0", "sticky-actions")
	c.set("fire-starts", true)
	if c.on("AtariWrapper.clip_reward", true) {
		c.set("reward", "clip")
	}
}

// normalize converts what VecNormalize does to observations, and reports whether it scales rewards too.
func (c *zooConversion) normalize() (rewards bool) {
	on := c.on("normalize", false)
	observations := c.on("normalize.norm_obs", true)
	c.setFrom("normalize", "normalize-observations", on && observations)
	c.only("normalize.clip_obs", "10", "is not dqn's limit of 10", "")
	c.only("normalize.clip_reward", "10", "is not dqn's limit of 10", "")
	return c.on("normalize.norm_reward", true) && on
}

// evaluatesGreedily reports whether the Zoo's evaluations act deterministically, and not as in training.
func (c *zooConversion) evaluatesGreedily() bool {
	return c.family != environment.Atari && !strings.Contains(setting.Fold(c.flags.Get("env").Text), "minigrid")
}
