package cli

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/dqn/dqn/internal/agents"
)

// printed runs a line in process, and returns its standard output and its exit code.
func printed(t *testing.T, line ...string) (string, int) {
	var out strings.Builder
	code := Run(t.Context(), agents.Builtin(), line, &out, io.Discard)
	return out.String(), code
}

func TestCompletionOffersWhatFitsTheLine(t *testing.T) {
	const (
		words   = cobra.ShellCompDirectiveNoFileComp
		folders = cobra.ShellCompDirectiveFilterDirs
		files   = cobra.ShellCompDirectiveDefault
	)
	for _, c := range []struct {
		typed, want string
		kind        cobra.ShellCompDirective
	}{
		{"re", "resume report", words},
		{"envs ch", "check", words},
		{"--multi", "--multi-step", words},
		{"--env bigfish --reset-ev", "--reset-every", words},
		{"--qrdq", "", words}, // the EDE trainer's flags are taken, but not offered
		{"resume run --empty", "--empty-replay", words},
		{"--agent p", "ppo pqn", words},
		{"--preset lap", "laptop", words},
		{"--preset=lap", "laptop", words},
		{"--preset rainb", "rainbow", words},
		{"--agent ppo --preset rainb", "", words},
		{"train --level_sampler ", "plr sequential uniform", words},
		{"--critic ", "separate shared", words},
		{"--device ", "auto cpu cuda", words},
		{"--gamma ", "", words},
		{"--env bigf", "bigfish", words},
		{"play --env atari:pon", "atari:pong", words},
		{"envs check star", "starpilot", words},
		{"eval run --checkpoint ", "all best latest", words},
		{"report runs --baseline ", "", words}, // not REINFORCE's setting of that name
		{"help reset-ev", "reset-every", words},
		{"completion z", "zsh", words},
		{"resume ", "", folders},
		{"--init-from ", "", folders},
		{"sweep spec.yaml --out ", "", folders},
		{"archive runs --out ", "", files},
		{"sweep ", "", files},
		{"--config ", "", files},
		{"eval run --video ", "", files},
	} {
		out, code := printed(t, strings.Split("dqn "+cobra.ShellCompNoDescRequestCmd+" "+c.typed, " ")...)
		want := strings.TrimSpace(fmt.Sprintf("%s :%d", c.want, c.kind))
		if got := strings.Join(strings.Fields(out), " "); got != want || code != 0 {
			t.Errorf("after %q: %q with exit code %d, want %q", c.typed, got, code, want)
		}
	}
}

func TestAResearchersProgramShowsItsOwnName(t *testing.T) {
	for line, want := range map[string]string{
		"completion bash": "-F __start_mine mine",
		"completion zsh":  "#compdef mine",
		"completion fish": "complete -c mine",
		"--help":          "Usage: mine [COMMAND]",
		"eval --help":     "mine eval RUN: ",
		"help gamma":      "`mine help ",
	} {
		if out, code := printed(t, strings.Fields("bin/mine "+line)...); code != 0 || !strings.Contains(out, want) {
			t.Errorf("mine %s gave exit code %d, and not %q:\n%s", line, code, want, out)
		}
	}
	if out, code := printed(t, "mine", "completion", "tcsh"); code != 2 || out != "" {
		t.Errorf("an unknown shell gave exit code %d and %q", code, out)
	}
}
