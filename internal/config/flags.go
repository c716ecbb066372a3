package config

import (
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/dqn/dqn/internal/config/foreign"
	"github.com/dqn/dqn/setting"
)

// TrainingFlags adds every agent's settings to a flag set, with the EDE trainer's aliases. Parsing the
// flags fills the list that it returns, for [Catalog.Resolve].
func (k *Catalog) TrainingFlags(flags *pflag.FlagSet) *[]Assignment {
	given := k.Flags(flags, func(*setting.Setting) bool { return true })
	for _, name := range slices.Concat(foreign.EDENames, foreign.EDECommonNames) {
		if flags.Lookup(name) != nil {
			continue
		}
		flag := flags.VarPF(recorder{name, "VALUE", given}, name, "", "")
		flag.Hidden = true
		if foreign.IsEDESwitch(name) {
			flag.NoOptDefVal = "true"
		}
	}
	return given
}

// For chooses the settings that may be given on an occasion, for [Catalog.Flags].
func For(use setting.Use) func(*setting.Setting) bool {
	return func(s *setting.Setting) bool { return s.Uses&use != 0 }
}

// Flags is [Catalog.TrainingFlags] for only some settings, and without the aliases.
func (k *Catalog) Flags(flags *pflag.FlagSet, wanted func(*setting.Setting) bool) *[]Assignment {
	given := new([]Assignment)
	for _, s := range k.settings() {
		if !wanted(s) {
			continue
		}
		flag := flags.VarPF(recorder{s.Name, s.Placeholder, given}, s.Name, "", strings.ReplaceAll(s.Help, "`", "'"))
		if s.Placeholder == "" {
			flag.NoOptDefVal = "true"
		}
	}
	return given
}

// Placeholder returns what stands for a setting's value with the named agent. If no agent has that name, it
// joins those of all agents with "|", as the choices within one are joined.
func (k *Catalog) Placeholder(name, agentName string) string {
	var all []string
	for _, blank := range k.blanksOf(agentName) {
		if s := blank.Declared().Lookup(name); s != nil && !slices.Contains(all, s.Placeholder) {
			all = append(all, s.Placeholder)
		}
	}
	return strings.Join(all, "|")
}

// recorder is a flag that only notes what was typed.
type recorder struct {
	name, placeholder string
	given             *[]Assignment
}

// String returns the text that was last given, if any was.
func (r recorder) String() string {
	for _, a := range slices.Backward(*r.given) {
		if a.Key == r.name {
			return a.Text
		}
	}
	return ""
}

func (r recorder) Type() string {
	if r.placeholder == "" {
		return "bool"
	}
	return strings.ReplaceAll(r.placeholder, "…", "...") // pflag aligns its help by bytes
}

func (r recorder) Set(text string) error {
	*r.given = append(*r.given, Assignment{Key: r.name, Text: text})
	return nil
}
