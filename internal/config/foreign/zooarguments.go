package foreign

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dqn/dqn/internal/config/assign"
	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/internal/text/pyvalue"
	"github.com/dqn/dqn/internal/text/yamlfile"
	"github.com/dqn/dqn/setting"
)

// zooConversion turns one section into our settings. It collects its refusals, so that the conversions read as lists, and so
// that the user learns of all at once.
type zooConversion struct {
	zooSource
	Translation
	family    environment.Family
	arguments []zooArgument
	refusals  []string
}

// zooArgument is a key of a section, or a key within one of its dicts, as in policy_kwargs.net_arch.
type zooArgument struct {
	name  string
	line  int
	value pyvalue.Value
	read  bool
}

// readArguments lists the section's arguments.
func (c *zooConversion) readArguments() {
	for _, e := range c.entries {
		isDict := slices.Contains([]string{"policy_kwargs", "replay_buffer_kwargs", "normalize"}, e.Key)
		value, err := pythonValue(e, isDict)
		switch {
		case err != nil:
			c.refusals = append(c.refusals, fmt.Sprintf("line %d: %.60s cannot be read: %v", e.Line, e.Key, err))
		case isDict && value.Kind == pyvalue.Dict:
			c.addKeys(e.Key, e.Line, value)
			if e.Key == "normalize" { // which any dict turns on
				c.add(e.Key, e.Line, pyvalue.Value{Kind: pyvalue.Name, Text: "True"})
			}
		default:
			c.add(e.Key, e.Line, value)
		}
	}
}

// pythonValue returns what Python's YAML makes of a value. The Zoo evaluates the text of some as Python's source.
func pythonValue(e yamlfile.Entry, evaluated bool) (pyvalue.Value, error) {
	if source, err := yamlfile.Scalar(e); err == nil && evaluated {
		return pyvalue.Parse(source)
	}
	text, err := yamlfile.AsJSON(e)
	if err != nil {
		return pyvalue.Value{}, err
	}
	return pyvalue.Parse(text)
}

// add adds an argument, unless it is None, which asks for its default.
func (c *zooConversion) add(name string, line int, value pyvalue.Value) {
	if value.String() != "None" {
		c.arguments = append(c.arguments, zooArgument{name: name, line: line, value: value})
	}
}

// addKeys adds an argument for each key of a dict.
func (c *zooConversion) addKeys(name string, line int, dict pyvalue.Value) {
	for i, key := range dict.Keys {
		if item := dict.Items[i]; key.Text == "optimizer_kwargs" && item.Kind == pyvalue.Dict {
			c.addKeys(name+"."+key.Text, line, item)
		} else {
			c.add(name+"."+key.Text, line, item)
		}
	}
}

// take returns an argument, if the section has it, and marks it as read.
func (c *zooConversion) take(name string) (zooArgument, bool) {
	i := slices.IndexFunc(c.arguments, func(a zooArgument) bool { return a.name == name })
	if i < 0 {
		return zooArgument{name: name, line: c.line}, false
	}
	c.arguments[i].read = true
	return c.arguments[i], true
}

// pass passes over arguments that change no result.
func (c *zooConversion) pass(names ...string) {
	for _, name := range names {
		c.take(name)
	}
}

func (c *zooConversion) unread() (arguments []zooArgument) {
	for _, a := range c.arguments {
		if !a.read {
			arguments = append(arguments, a)
		}
	}
	return arguments
}

// text returns an argument as it would be typed, or else its default, initial.
func (c *zooConversion) text(name, initial string) string {
	switch a, given := c.take(name); {
	case !given:
		return initial
	case a.value.Kind == pyvalue.Text:
		return a.value.Text
	default:
		return a.value.String()
	}
}

// number returns an argument's value, or else its default, initial.
func (c *zooConversion) number(name, initial string) float64 {
	return c.parse(name, c.text(name, initial))
}

// parse returns the number in a text that an argument has given.
func (c *zooConversion) parse(name, text string) float64 {
	if count, err := setting.ParseCount(text, -1, setting.MaxCount); err == nil {
		return float64(count)
	}
	x, err := strconv.ParseFloat(text, 64)
	if err != nil {
		c.refuse(name, "is not a number", "")
	}
	return x
}

// on returns a switch's value, or else its default, initial.
func (c *zooConversion) on(name string, initial bool) bool {
	on, err := setting.ParseBool(c.text(name, strconv.FormatBool(initial)))
	if err != nil {
		c.refuse(name, "is neither true nor false", "")
	}
	return on
}

// value returns the number that one of our settings will have: that of its flag, or else the one that it has been set to.
// Where that is no number, the setting itself refuses it later.
func (c *zooConversion) value(ours string) float64 {
	text := cmp.Or(c.flags.Get(ours).Text, c.Assignments.Get(ours).Text)
	if share, ok := strings.CutSuffix(text, "%"); ok && ours != "steps" {
		percent, _ := strconv.ParseFloat(share, 64)
		return c.value("steps") * percent / 100
	}
	if count, err := setting.ParseCount(text, 0, setting.MaxCount); err == nil {
		return float64(count)
	}
	x, _ := strconv.ParseFloat(text, 64)
	return x
}

// set gives one of our settings a value that follows from the section as a whole.
func (c *zooConversion) set(ours string, value any) { c.setFrom("", ours, value) }

// setFrom gives one of our settings a value that follows from an argument, to whose line any fault is then traced.
func (c *zooConversion) setFrom(name, ours string, value any) {
	a, _ := c.take(name)
	c.Assignments.Set(assign.Assignment{Key: ours, Text: setting.Text(value), Origin: fmt.Sprintf("%s:%d", c.path, a.line)})
}

// copy converts an argument that differs from our setting in name alone. An empty default sets nothing.
func (c *zooConversion) copy(name, initial, ours string) {
	if text := c.text(name, initial); text != "" {
		c.setFrom(name, ours, text)
	}
}

// refuse refuses an argument, unless the flag is given that would take its place. The flag may be "".
func (c *zooConversion) refuse(name, why, flag string) {
	a, given := c.take(name)
	if c.flags.Has(flag) {
		return
	}
	if given {
		name = fmt.Sprintf("%.60s %.60s", name, a.value)
	}
	if flag != "" {
		why += "; or give --" + flag + " in its place"
	}
	c.refusals = append(c.refusals, fmt.Sprintf("line %d: %s %s", a.line, name, why))
}

// only refuses any value of an argument but one, as [zooConversion.refuse] does. With "" that is any value at all.
func (c *zooConversion) only(name, allowed, why, flag string) {
	if text := c.text(name, allowed); text != allowed && text != allowed+".0" {
		c.refuse(name, why, flag)
	}
}

// learningRate converts a rate, which with lin_ falls to 0 from step 0. Ours falls from the end of a warm-up of some steps, so it
// starts where theirs then is.
func (c *zooConversion) learningRate(initial string, warmup float64) {
	text, falls := strings.CutPrefix(c.text("learning_rate", initial), "lin_")
	rate, schedule := c.parse("learning_rate", text), "constant"
	if falls {
		schedule = "linear"
	}
	if steps := c.value("steps"); falls && warmup < steps {
		rate = rounded(rate * (1 - warmup/steps))
	}
	c.setFrom("learning_rate", "learning-rate", rate)
	c.set("learning-rate-schedule", schedule)
}

// rounded keeps six digits of a number that arithmetic has given, so that the settings are fit to be read.
func rounded(x float64) float64 {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 6, 64), 64)
	return x
}
