package config

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// Flags adds the named settings to a flag set, or if none is named all of them, with the EDE
// trainer's aliases. Parsing the flags fills the list that it returns, for [Resolve].
func Flags(set *pflag.FlagSet, only ...string) *[]Assignment {
	given := new([]Assignment)
	for _, s := range new(Config).settings() {
		if len(only) == 0 || slices.Contains(only, s.name) {
			flag := set.VarPF(recorder{s.name, s.value.placeholder, given}, s.name, "", strings.ReplaceAll(s.help, "`", "'"))
			if s.value.placeholder == "" {
				flag.NoOptDefVal = "true"
			}
		}
	}
	if len(only) == 0 {
		for _, name := range edeNames() {
			flag := set.VarPF(recorder{name, "VALUE", given}, name, "", "")
			if flag.Hidden = true; slices.Contains(edeSwitches, name) {
				flag.NoOptDefVal = "true"
			}
		}
	}
	return given
}

// EnvironmentFlags names the settings that decide how an episode plays.
func EnvironmentFlags() []string {
	return slices.Concat([]string{"config", "preset", "env", "max-episode-steps", "env-arg", "gym-args", "python", "env-timeout"}, names(new(Config).gameSettings()))
}

// recorder is a flag that only notes what was typed.
type recorder struct {
	name, placeholder string
	given             *[]Assignment
}

func (r recorder) String() string { return "" }

func (r recorder) Type() string {
	if r.placeholder == "" {
		return "bool"
	}
	return r.placeholder
}

func (r recorder) Set(text string) error {
	*r.given = append(*r.given, Assignment{Key: r.name, Text: text})
	return nil
}

// WriteHelp lists the settings by topic, with their defaults.
func WriteHelp(w io.Writer) {
	for _, t := range new(Config).topics() {
		fmt.Fprintf(w, "\n%s:\n", t.title)
		for _, s := range t.settings {
			usage, help := s.usage(), s.help
			if len(usage) > 28 {
				usage += "\n" + strings.Repeat(" ", 30)
			}
			if s.initial != "" {
				help += " [" + s.initial + "]"
			}
			fmt.Fprintf(w, "  %-28s %s\n", usage, help)
		}
	}
}

// WriteMarkdown gives the manual's tables of settings, with each preset's values.
func WriteMarkdown(w io.Writer) {
	for _, t := range new(Config).topics() {
		fmt.Fprintf(w, "\n### %s\n\n| flag | meaning | default | in other presets |\n|---|---|---|---|\n", t.title)
		for _, s := range t.settings {
			var others []string
			for _, name := range presetNames() {
				if text, ok := presets[name].changes[s.name]; ok {
					others = append(others, name+": "+text)
				}
			}
			fmt.Fprintf(w, "| `%s` | %s | %s | %s |\n", strings.ReplaceAll(s.usage(), "|", `\|`), s.help, s.initial, strings.Join(others, "; "))
		}
	}
}

func (s setting) usage() string { return strings.TrimSpace("--" + s.name + " " + s.value.placeholder) }
