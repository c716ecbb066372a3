package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/internal/config"
	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/setting"
)

func (c *call) checkEnvCommand() *cobra.Command {
	var given *[]config.Assignment
	cmd := &cobra.Command{
		Use:   "check ID",
		Short: "say whether an environment will train, repeat and resume exactly, and why not",
		Args:  c.operands,
		RunE:  func(_ *cobra.Command, args []string) error { return c.checkEnv(args[0], *given) },
	}
	given = c.catalog.Flags(flagsOf(cmd), func(s *setting.Setting) bool {
		others := []string{"agent", "net", "frame-stack", "info-keys", "normalize-observations"}
		return s.Name != "env" && (s.Uses&setting.Play != 0 || slices.Contains(others, s.Name))
	})
	return cmd
}

// checkEnv resolves a run's settings as training would, plays the environment, and prints a verdict
// on each of three questions.
func (c *call) checkEnv(id string, given []config.Assignment) error {
	say := func(status, question, text string) { fmt.Fprintf(c.stdout, "%-4s  %-6s  %s\n", status, question, text) }
	sayLevels := func(env *environment.Settings) {
		if warning := env.RepetitionWarning(); warning != "" {
			say("warn", "levels", warning)
		}
	}
	cannotTrain := func(err error) error {
		say("FAIL", "train", err.Error())
		return errors.New("it cannot train as it is")
	}
	settings, warnings, err := c.catalog.Resolve(append(given, config.Assignment{Key: "env", Text: environment.NameOrID(id)}))
	if err != nil {
		return cannotTrain(err)
	}
	if len(settings.Course.Tasks) > 1 {
		return cannotTrain(errors.New("one environment is checked at a time"))
	}
	env := &settings.Env
	if env.Family() != environment.Gymnasium {
		if err := envwrap.Conform(env.OpenGame, []int{0, 1}, 200); err != nil {
			return cannotTrain(err)
		}
		say("ok", "train", env.Name+" is built in")
		say("ok", "repeat", "a level played alike each time")
		say("ok", "resume", "whatever was played before it")
		sayLevels(env)
		return nil
	}

	// The thorough inspection's verdicts take the place of these warnings from the quick one.
	superseded := []string{env.RepeatFlaw().Warning(env.Name), env.RepetitionWarning()}
	found, err := env.InspectThoroughly()
	if err != nil {
		return cannotTrain(err)
	}
	say("ok", "train", fmt.Sprintf("%s, by --agent %s, at about %.0f steps a second of the game alone", env.Name, settings.Agent.Name, 1/found.StepSeconds))
	sees := found.Info.ObservationReading
	if settings.NormalizeObservations {
		sees += ", which the network standardises (--normalize-observations)"
	}
	say("", "sees", sees)
	actions := found.Info.ActionReading
	if env.Gymnasium.Mask {
		actions += ", under its mask"
	}
	say("", "takes", actions)
	if len(found.InfoKeys) > 0 {
		say("", "info", strings.Join(found.InfoKeys, ", "))
	}
	for _, warning := range warnings {
		if !slices.Contains(superseded, warning) {
			say("warn", "train", warning)
		}
	}
	sayLevels(env)

	flaw := env.RepeatFlaw()
	if flaw.Severity == environment.NotRepeatable {
		say("FAIL", "repeat", flaw.Reason)
		say("FAIL", "resume", "a resume keeps the replay, but ends the episodes in progress")
		return errors.New("it trains and resumes, but its runs neither repeat nor resume exactly")
	}
	repeats := "new instances played a level alike"
	if found.Interference != "" {
		repeats += "; each gets a process of its own, since " + found.Interference
	}
	say("ok", "repeat", repeats)
	switch {
	case flaw.Severity == environment.NotResumable:
		say("FAIL", "resume", flaw.Reason)
		return errors.New("it trains, and a resume keeps the replay, but may end the episodes in progress")
	case flaw.Severity == environment.Suspected:
		say("warn", "resume", fmt.Sprintf("no episode differed in %d steps, but %s", found.Steps, flaw.Reason))
	case env.Gymnasium.FreshEpisodes:
		say("ok", "resume", "each episode gets a new instance")
	default:
		say("ok", "resume", fmt.Sprintf("no episode depended on an earlier one, in %d steps", found.Steps))
	}
	return nil
}
