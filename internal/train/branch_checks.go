package train

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dqn/dqn/setting"
)

// builtIn lists the settings, beside those of the environment, that a replay or a rollout in progress is made of.
var builtIn = []string{"agent", "reward", "reward-factor", "warmup-steps", "rollout", "episodes", "recurrent-window"}

// check refuses the settings that a branch cannot have.
func (o Origin) check(s *Settings) error {
	theirs, ours := o.Settings.Learning(), s.Learning()
	for _, name := range differences(theirs, ours) {
		declared := cmp.Or(s.set.Lookup(name), o.Settings.set.Lookup(name))
		if slices.Contains(builtIn, name) || declared.Uses&setting.Play != 0 || declared.Topic == s.set.Lookup("env").Topic {
			return setting.Errorf("a branch keeps its parent's games and replay, so --%s must stay %s; `--init-from %s` takes only the weights",
				name, describe(theirs, name), o.Folder)
		}
	}
	if s.Clock().End <= o.Step {
		return setting.Errorf("the branch would end at step %d, where it begins; give a larger --steps", s.Clock().End)
	}
	if at := o.Settings.Resets.InjectAt; at > 0 && s.Clock().Boundary(at) < o.Step && s.Resets.InjectAt != at {
		return setting.Errorf("the parent had its injection at step %d, and a network has only one; --inject-at must stay", at)
	}
	inherited := append(slices.Clone(o.Settings.Resets.At), o.Settings.Resets.InjectAt, 0)
	for _, step := range append(slices.Clone(s.Resets.At), s.Resets.InjectAt) {
		if s.Clock().Boundary(step) < o.Step && !slices.Contains(inherited, step) {
			return setting.Errorf("a reset or an injection at step %d would never happen, since the branch begins at step %d", step, o.Step)
		}
	}
	return nil
}

// warnOfIdleChanges names the changed settings that act only at a reset, if the branch has none.
func (o Origin) warnOfIdleChanges(warn func(string), s *Settings) {
	resets := &s.Resets
	if resets.AnyFrom(s.Clock(), o.Step) {
		return
	}
	ours := s.Learning()
	for _, name := range differences(o.Settings.Learning(), ours) {
		atResets := strings.HasPrefix(name, "reset-") && resets.On() || strings.HasPrefix(name, "anneal-") || strings.HasSuffix(name, "-init") && name != "l2-init" || name == "output-gain"
		if _, stored := ours[name]; stored && atResets {
			warn(fmt.Sprintf("--%s acts at a reset, and none follows step %d", name, o.Step))
			return
		}
	}
}

// meaningful lists the settings that change what weights compute without changing their shapes.
var meaningful = []string{"net", "head", "activation", "rescale-features", "c51-min", "c51-max", "hl-gauss-min", "hl-gauss-max", "iqn-first-cosine"}

// warnOfOtherMeanings says where a run reads another's weights otherwise than that one did.
func warnOfOtherMeanings(warn func(string), theirs, ours map[string]any) {
	for _, name := range differences(theirs, ours) {
		if slices.Contains(meaningful, name) {
			warn(fmt.Sprintf("the weights were learnt with --%s %s, and compute something else with %s", name, describe(theirs, name), describe(ours, name)))
		}
	}
}
