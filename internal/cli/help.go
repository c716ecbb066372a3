package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const (
	// helpWidth is the most columns that the first screen and a command's help take.
	helpWidth = 100
	// widestChoices is the longest list of choices that stands beside its flag, since every flag is padded to it.
	widestChoices = 16
)

func isHelp(word string) bool { return word == "help" || word == "--help" || word == "-h" }

func (c *call) helpCommand() *cobra.Command {
	return &cobra.Command{
		Use:                "help",
		Short:              "explain a command, an agent, a topic or a flag",
		DisableFlagParsing: true,
		RunE:               func(cmd *cobra.Command, args []string) error { return c.help(cmd.Root(), args) },
		ValidArgsFunction: func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
			return offer(slices.Concat(commandNames(cmd.Root()), c.catalog.HelpSubjects()), typed)
		},
	}
}

// help prints the first screen of help, or more on what some words name.
func (c *call) help(root *cobra.Command, words []string) error {
	words = slices.DeleteFunc(slices.Clone(words), isHelp)
	if len(words) == 0 {
		c.writeOverview(root)
		return nil
	}
	// `help --gamma` asks about that flag, but `help --agent ppo` about training with that agent.
	bareFlag := len(words) == 1 && strings.HasPrefix(words[0], "-") && !strings.Contains(words[0], "=")
	named, flags, err := root.Find(withCommand(words))
	if err != nil {
		return err
	}
	if named == root || bareFlag {
		return c.catalog.WriteHelpOn(c.stdout, c.program, words)
	}
	if err := named.ParseFlags(flags); err != nil {
		return c.flagError(named, err)
	}
	return named.Help()
}

func (c *call) writeOverview(root *cobra.Command) {
	c.writeCommands(c.stdout, root)
	fmt.Fprint(c.stdout, "\nAgents (--agent NAME):\n")
	c.catalog.WriteAgents(c.stdout)
	fmt.Fprintf(c.stdout, `
Training takes a --preset, then --config FILE, then the flags; --print-config shows the result.
  %[1]s --env starpilot --preset laptop --steps 2M --seed 1 --out runs/first

The settings: %[1]s help TOPIC, help AGENT, help AGENT TOPIC, help FLAG, or help all. The topics:
`, c.program)
	line := " "
	for _, topic := range c.catalog.Topics() {
		if len(line)+2+len(topic) > helpWidth {
			fmt.Fprintln(c.stdout, strings.TrimRight(line, " "))
			line = " "
		}
		line += " " + topic + " "
	}
	fmt.Fprintln(c.stdout, strings.TrimRight(line, " "))
}

func (c *call) writeCommands(w io.Writer, root *cobra.Command) {
	fmt.Fprintf(w, "Usage: %s [COMMAND] [FLAGS]\n", c.program)
	writeSubcommands(w, root)
}

func writeSubcommands(w io.Writer, parent *cobra.Command) {
	fmt.Fprint(w, "\nCommands (each has its own --help):\n")
	for _, cmd := range parent.Commands() {
		if cmd.IsAvailableCommand() {
			fmt.Fprintf(w, "  %-17s %s\n", cmd.Use, cmd.Short)
		}
	}
}

// writeUsage prints a command's help, with some of its flags.
func writeUsage(cmd *cobra.Command, flags *pflag.FlagSet) {
	w := cmd.OutOrStdout()
	fmt.Fprintf(w, "%s %s: %s\n", cmd.Parent().CommandPath(), cmd.Use, cmd.Short)
	if cmd.Long != "" {
		fmt.Fprintf(w, "\n%s\n", cmd.Long)
	}
	if cmd.HasSubCommands() {
		writeSubcommands(w, cmd)
	}
	flags.VisitAll(func(flag *pflag.Flag) {
		if choices := flag.Value.Type(); len(choices) > widestChoices {
			// pflag shows a word in backquotes as the flag's placeholder.
			flag.Usage += "; `NAME` is " + english.WordSeries(strings.Split(choices, "|"), "or")
		}
	})
	if flags.HasAvailableFlags() {
		fmt.Fprintf(w, "\n%s", flags.FlagUsagesWrapped(helpWidth))
	}
}
