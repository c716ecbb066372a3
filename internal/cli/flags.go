package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/dqn/dqn/setting"
)

// flagsOf returns a command's flags, which its help lists in the order of their declaration.
func flagsOf(cmd *cobra.Command) *pflag.FlagSet {
	cmd.Flags().SortFlags = false
	return cmd.Flags()
}

// isSwitch reports whether an argument is a flag that needs no value, and has none.
func isSwitch(set *pflag.FlagSet, arg string) bool {
	name, isFlag := strings.CutPrefix(arg, "--")
	flag := set.Lookup(name)
	return isFlag && flag != nil && flag.NoOptDefVal != ""
}

// joinPythonSwitches turns `--dueling True`, as Python's trainers take a switch, into `--dueling=True`.
func joinPythonSwitches(set *pflag.FlagSet, args []string) []string {
	joined := []string{} // given nil, cobra would read os.Args
	for i, arg := range args {
		if i > 0 && (arg == "True" || arg == "False") && isSwitch(set, args[i-1]) {
			joined[len(joined)-1] += "=" + arg
		} else {
			joined = append(joined, arg)
		}
	}
	return joined
}

// parsed is a flag whose text a function checks and keeps.
type parsed struct {
	placeholder, initial string
	set                  func(string) error
}

func (p parsed) Type() string   { return p.placeholder }
func (p parsed) String() string { return p.initial }

// Set takes the function's error as the rest of a sentence about the text.
func (p parsed) Set(text string) error {
	if err := p.set(text); err != nil {
		return fmt.Errorf("it %w", err)
	}
	return nil
}

// choiceVar adds a flag that takes one of some words, the first by default.
func choiceVar(set *pflag.FlagSet, field *string, name, help string, words ...string) {
	*field = words[0]
	set.Var(parsed{strings.Join(words, "|"), words[0], func(text string) (err error) {
		*field, err = setting.ParseChoice(text, words)
		return err
	}}, name, help)
}

// countVar adds a flag that takes a count such as 3 or 10k.
func countVar(set *pflag.FlagSet, field *int, name, help string, least, most int) {
	set.Var(parsed{"N", "", func(text string) (err error) {
		*field, err = setting.ParseCount(text, least, most)
		return err
	}}, name, help)
}
