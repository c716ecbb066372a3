package config

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/internal/migrate"
	"github.com/dqn/dqn/setting"
)

// topic is some neighbouring settings under one heading.
type topic struct {
	title    string
	settings []*setting.Setting
}

func topics(settings []*setting.Setting) (all []topic) {
	for _, s := range settings {
		i := slices.IndexFunc(all, func(t topic) bool { return t.title == s.Topic })
		if i < 0 {
			i, all = len(all), append(all, topic{title: s.Topic})
		}
		all[i].settings = append(all[i].settings, s)
	}
	return all
}

func usage(s *setting.Setting) string { return strings.TrimSpace("--" + s.Name + " " + s.Placeholder) }

// word returns what names the topic after `dqn help`: "Level choice" gives level-choice.
func (t topic) word() string {
	title, _, _ := strings.Cut(t.title, " (")
	return strings.ReplaceAll(setting.Fold(title), " ", "-")
}

// WriteAgents lists the agents, each with what it is.
func (k *Catalog) WriteAgents(w io.Writer) {
	for _, definition := range k.parts.Agents {
		fmt.Fprintf(w, "  %-17s %s\n", definition.Name, definition.Summary)
	}
}

// Topics returns the words that name every agent's topics.
func (k *Catalog) Topics() (words []string) {
	for _, t := range topics(k.settings()) {
		words = append(words, t.word())
	}
	return words
}

// HelpSubjects returns the words that [Catalog.WriteHelpOn] explains.
func (k *Catalog) HelpSubjects() []string {
	return slices.Concat(k.Topics(), k.agentsWith(func(*Config) bool { return true }), k.names, []string{"all"})
}

// blanksOf returns the declarations of the named agent, or of all agents if none has that name.
func (k *Catalog) blanksOf(agentName string) []*Config {
	if i := slices.IndexFunc(k.blanks, func(blank *Config) bool { return blank.Agent.Name == setting.Key(agentName) }); i >= 0 {
		return k.blanks[i : i+1]
	}
	return k.blanks
}

// WriteHelp lists the agents, and then the settings of the one that the assignments choose, with their defaults.
func (k *Catalog) WriteHelp(w io.Writer, assignments []Assignment) {
	fmt.Fprint(w, "\nAgents (--agent NAME --help lists the settings of each):\n")
	k.WriteAgents(w)
	definition, err := k.agentFor(assignments)
	if err != nil {
		definition = k.parts.Agents[0]
	}
	writeTopics(w, definition, topics(k.blank(definition).Declared().All()))
}

// WriteHelpOn explains what some words name: an agent, a topic or a setting, an agent followed by either, or all.
func (k *Catalog) WriteHelpOn(w io.Writer, program string, words []string) error {
	blanks := k.blanksOf(words[0])
	if blanks[0].Agent.Name == setting.Key(words[0]) {
		words = words[1:]
	}
	subject := strings.TrimLeft(setting.Key(strings.Join(words, "-")), "-")
	if subject == "" || subject == "all" {
		writeAgents(w, blanks)
		return nil
	}
	// The name of a setting goes before the beginning of a topic's.
	if writeTopic(w, blanks, func(word string) bool { return word == subject }) || writeSetting(w, program, blanks, subject) ||
		k.Lookup(subject) == nil && writeTopic(w, blanks, func(word string) bool { return strings.HasPrefix(word, subject) }) {
		return nil
	}
	if owners := k.agentsWith(func(blank *Config) bool { return blank.Declared().Lookup(subject) != nil }); owners != nil {
		return setting.Errorf("--%s is a setting of --agent %s", subject, strings.Join(owners, " or "))
	}
	if step, ok := migrate.Removed(subject); ok {
		return setting.Errorf("%s", step)
	}
	known := slices.DeleteFunc(k.HelpSubjects(), func(name string) bool { return name == subject }) // a topic of another agent
	return setting.Errorf("there is no help on %.60q; %s", subject, Suggest(subject, known, "`"+program+" --help` lists the commands, agents and topics"))
}

// writeAgents lists every setting of the first agent, and of each other one those that no earlier agent has.
func writeAgents(w io.Writer, blanks []*Config) {
	listed := map[string]bool{}
	for i, blank := range blanks {
		if i == 0 {
			fmt.Fprintf(w, "--agent %s: %s.\nDefaults are in brackets. A --preset changes some; --print-config shows the result.\n", blank.Agent.Name, blank.Agent.Summary)
		} else {
			fmt.Fprintf(w, "\n--agent %s: %s. It has these settings too; `help %[1]s` gives all its defaults.\n", blank.Agent.Name, blank.Agent.Summary)
		}
		own := slices.DeleteFunc(slices.Clone(blank.Declared().All()), func(s *setting.Setting) bool { return listed[s.Name] })
		for _, s := range own {
			listed[s.Name] = true
		}
		writeTopics(w, blank.Agent, topics(own))
	}
}

// writeTopic lists the settings of the first topic whose word fits, and reports whether there is one.
func writeTopic(w io.Writer, blanks []*Config, fits func(word string) bool) bool {
	for _, blank := range blanks {
		for _, t := range topics(blank.Declared().All()) {
			if fits(t.word()) {
				fmt.Fprintf(w, "With --agent %s; defaults are in brackets.\n", blank.Agent.Name)
				writeTopics(w, blank.Agent, []topic{t})
				return true
			}
		}
	}
	return false
}

// writeSetting explains a setting for each of the agents that has it, and reports whether any has.
func writeSetting(w io.Writer, program string, blanks []*Config, name string) bool {
	var last *setting.Setting
	for _, blank := range blanks {
		s := blank.Declared().Lookup(name)
		if s == nil {
			continue
		}
		if last == nil || usage(s) != usage(last) || s.Help != last.Help {
			fmt.Fprintf(w, "%s\n  %s\n", usage(s), s.Help)
		}
		last = s
		if defaults, values := byDefault(s, blank.Agent), inPresets(s, blank.Agent); values != "" {
			fmt.Fprintf(w, "  --agent %s: %s by default; in its presets, %s\n", blank.Agent.Name, cmp.Or(defaults, "empty"), values)
		} else if defaults != "" {
			fmt.Fprintf(w, "  --agent %s: %s by default\n", blank.Agent.Name, defaults)
		}
	}
	if last == nil {
		return false
	}
	if others := strings.Fields(synonyms[name]); len(others) > 0 {
		fmt.Fprintf(w, "It is the nearest to what others call %s.\n", english.WordSeries(others, "or"))
	}
	fmt.Fprintf(w, "`%s help %s` lists the settings that go with it.\n", program, topic{title: last.Topic}.word())
	return true
}

func writeTopics(w io.Writer, definition agent.Definition, all []topic) {
	for _, t := range all {
		fmt.Fprintf(w, "\n%s:\n", t.title)
		for _, s := range t.settings {
			flag, help := usage(s), s.Help
			if len(flag) > 28 {
				flag += "\n" + strings.Repeat(" ", 30)
			}
			if defaults := byDefault(s, definition); defaults != "" {
				help += " [" + defaults + "]"
			}
			fmt.Fprintf(w, "  %-28s %s\n", flag, help)
		}
	}
}

// byDefault says what a setting is where no preset is named, and so the environment chooses one, as in "8 on Procgen, else 3".
func byDefault(s *setting.Setting, definition agent.Definition) string {
	in := func(preset string) string {
		if s.Name == "preset" {
			return preset
		}
		return cmp.Or(presetValue(definition, preset, preset, s.Name), s.Default)
	}
	var exceptions string
	for _, family := range []struct{ name, preset string }{
		{"Procgen", cmp.Or(definition.OnProcgen, agent.QuickPreset)}, {"Atari", agent.AtariPreset}, {"vectors", agent.VectorPreset},
	} {
		if value := in(family.preset); value != in(agent.QuickPreset) {
			exceptions += value + " on " + family.name + ", "
		}
	}
	if exceptions == "" {
		return in(agent.QuickPreset)
	}
	return exceptions + "else " + cmp.Or(in(agent.QuickPreset), "empty")
}

// inPresets lists the values that an agent's presets give a setting.
func inPresets(s *setting.Setting, definition agent.Definition) string {
	var values []string
	for _, name := range presetNames(definition) {
		if text, ok := definition.Presets[name].Values[s.Name]; ok {
			values = append(values, name+": "+text)
		}
	}
	return strings.Join(values, "; ")
}
