package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/dqn/dqn/envwrap/gym"
	"github.com/dqn/dqn/envwrap/procgen"
	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/setting"
)

func (c *call) completionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "completion SHELL",
		Short: "print the script with which bash, zsh or fish completes these commands",
		Long: fmt.Sprintf(`Add its line to your shell's start-up file. Bash also needs the package bash-completion.
  ~/.bashrc                    source <(%[1]s completion bash)
  ~/.zshrc, after compinit     source <(%[1]s completion zsh)
  ~/.config/fish/config.fish   %[1]s completion fish | source`, c.program),
		Args:      c.operands,
		ValidArgs: []string{"bash", "zsh", "fish"},
		RunE: func(cmd *cobra.Command, args []string) error {
			switch args[0] {
			case "bash":
				return cmd.Root().GenBashCompletionV2(c.stdout, true)
			case "zsh":
				return cmd.Root().GenZshCompletion(c.stdout)
			case "fish":
				return cmd.Root().GenFishCompletion(c.stdout, true)
			}
			return setting.Errorf("the shell %q %w", args[0], setting.ChoiceError(cmd.ValidArgs))
		},
	}
}

// addCompletions gives completions to the operands and flags of a command, and of those under it.
// What is offered follows from their placeholders in the help.
func (c *call) addCompletions(cmd *cobra.Command) (err error) {
	if cmd.ValidArgs == nil {
		cmd.ValidArgsFunction = func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
			return completePlaceholder(operandOf(cmd), typed)
		}
	}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		complete := func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
			return completePlaceholder(c.placeholder(cmd, flag), typed)
		}
		err = errors.Join(err, cmd.RegisterFlagCompletionFunc(flag.Name, complete))
	})
	for _, sub := range cmd.Commands() {
		err = errors.Join(err, c.addCompletions(sub))
	}
	return err
}

// placeholder returns what stands for a flag's value. A setting's choices are those of the agent that the
// command line has named so far, or else of every agent.
func (c *call) placeholder(cmd *cobra.Command, flag *pflag.Flag) string {
	if flag.Name == "env" {
		return "ID"
	}
	placeholder, _ := pflag.UnquoteUsage(flag)
	if s := c.catalog.Lookup(flag.Name); s == nil || s.Placeholder != flag.Value.Type() { // the command's own flag
		return placeholder
	}
	agentName := ""
	if given := cmd.Flag("agent"); given != nil {
		agentName = given.Value.String()
	}
	return c.catalog.Placeholder(flag.Name, agentName)
}

// completePlaceholder offers folders, files, games, or the choices in a placeholder such as auto|cpu|cuda[:N].
func completePlaceholder(placeholder, typed string) ([]string, cobra.ShellCompDirective) {
	switch kind, _, _ := strings.Cut(strings.TrimSuffix(placeholder, "…"), "."); kind {
	case "DIR", "RUN":
		return nil, cobra.ShellCompDirectiveFilterDirs
	case "FILE", "PATH", "SPEC", "ARGS":
		return nil, cobra.ShellCompDirectiveDefault
	case "ID":
		games := slices.Clone(procgen.Games())
		for _, game := range gym.AtariGames() {
			games = append(games, environment.AtariPrefix+game)
		}
		return offer(games, typed)
	}
	var choices []string
	for choice := range strings.SplitSeq(placeholder, "|") {
		choice, _, _ = strings.Cut(choice, "[")
		if strings.Contains(placeholder, "|") && setting.IsName(choice) {
			choices = append(choices, choice)
		}
	}
	return offer(choices, typed)
}

// offer returns, once each, the words that begin with what was typed.
func offer(words []string, typed string) ([]string, cobra.ShellCompDirective) {
	words = slices.DeleteFunc(words, func(word string) bool { return !strings.HasPrefix(word, typed) })
	slices.Sort(words)
	return slices.Compact(words), cobra.ShellCompDirectiveNoFileComp
}
