package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/dqn/dqn/internal/config"
	"github.com/dqn/dqn/internal/migrate"
	"github.com/dqn/dqn/internal/text/suggest"
	"github.com/dqn/dqn/setting"
)

// flagError makes an error of parsing a fault in the settings, and says what to write in place of an unknown flag.
func (c *call) flagError(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok || unknown.GetSpecifiedShortnames() != "" {
		return setting.Errorf("%w", err)
	}
	name := unknown.GetSpecifiedName()
	if step, ok := migrate.Removed(setting.Key(name)); ok {
		return setting.Errorf("%s", step)
	}
	var known []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden {
			known = append(known, "--"+flag.Name)
		}
	})
	hint := config.Suggest("--"+setting.Key(name), known, "`"+cmd.CommandPath()+" --help` lists them")
	return setting.Errorf("no flag is called --%s; %s", name, hint)
}

// operands checks a command's arguments against its Use, which names one operand, or none. An operand that
// ends in "…" stands for one or more.
func (c *call) operands(cmd *cobra.Command, args []string) error {
	name := strings.TrimPrefix(cmd.CommandPath(), c.program+" ")
	operand := operandOf(cmd)
	wanted := len(strings.Fields(operand))
	switch {
	case len(args) < wanted:
		return setting.Errorf("%s needs %s", name, operand)
	case len(args) == wanted, strings.HasSuffix(operand, "…"):
		return nil
	case cmd.HasSubCommands():
		hint := suggest.Or(args[0], commandNames(cmd), "`"+cmd.CommandPath()+" --help` lists them")
		return setting.Errorf("no command is called %q; %s", args[0], hint)
	}
	for i, word := range c.line[1:] {
		if previous := c.line[i]; isSwitch(cmd.Flags(), previous) && isSwitchValue(word) && slices.Contains(args, word) {
			return setting.Errorf("unexpected argument %q; a switch takes its value after an equals sign, as in %s=%[1]s", word, previous)
		}
	}
	if wanted == 0 {
		return setting.Errorf("unexpected argument %q; %s takes only flags", args[0], name)
	}
	return setting.Errorf("%s takes one %s, and was given %d%s", name, operand, len(args), cmd.Annotations[forSeveral])
}

// operandOf returns the placeholder of a command's operand, such as RUN, or "" if it takes none.
func operandOf(cmd *cobra.Command) string {
	if !cmd.HasParent() { // a program's name may hold a space
		return ""
	}
	_, operand, _ := strings.Cut(cmd.Use, " ")
	return operand
}

// forSeveral is the key of a command's annotation that ends its refusal of several operands with some advice.
const forSeveral = "for several"

func isSwitchValue(word string) bool {
	_, err := setting.ParseBool(word)
	return err == nil || word == "auto"
}

func commandNames(parent *cobra.Command) (names []string) {
	for _, cmd := range parent.Commands() {
		names = append(names, cmd.Name())
	}
	return names
}
