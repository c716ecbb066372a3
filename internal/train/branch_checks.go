package train

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dqn/dqn/setting"
)

// changedWith returns the names of the settings with a trait in which another run's learning settings differ from these.
func (s *Settings) changedWith(trait setting.Trait, theirs map[string]any) []string {
	return slices.DeleteFunc(differences(theirs, s.Learning()), func(name string) bool {
		declared := s.set.Lookup(name)
		return declared == nil || declared.Traits&trait == 0
	})
}

// check refuses the settings that a branch cannot have.
func (o Origin) check(s *Settings) error {
	theirs, ours := o.Settings.Learning(), s.Learning()
	for _, name := range differences(theirs, ours) {
		declared := cmp.Or(s.set.Lookup(name), o.Settings.set.Lookup(name))
		if declared.Traits&setting.KeptByBranches != 0 || declared.Uses&setting.Play != 0 || declared.Topic == s.set.Lookup("env").Topic {
			return setting.Errorf("a branch keeps its parent's replay, so --%s must stay %s; `--init-from %s` takes only the weights",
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
	return o.checkChangesAct(s)
}

// changesCourse reports whether a branch has other stages than its parent.
func (o Origin) changesCourse(s *Settings) bool {
	return s.Course.StagesText != o.Settings.Course.StagesText
}

// checkChangesAct refuses a change that can no longer act. The branch would equal its parent, and pass for evidence that
// the setting does not matter.
func (o Origin) checkChangesAct(s *Settings) error {
	theirs, ours := o.Settings.Learning(), s.Learning()
	for _, name := range differences(theirs, ours) {
		if theirs[name] == nil || ours[name] == nil { // it comes or goes with another change
			continue
		}
		if reason := s.spent(name, o.Step); reason != "" && o.Settings.spent(name, o.Step) != "" {
			return setting.Errorf("--%s %s, so changing it in a branch at step %d would change nothing", name, reason, o.Step)
		}
	}
	return nil
}

// spent says why a setting does nothing from a step on, or returns "" if it may.
func (s *Settings) spent(name string, step int) string {
	declared := s.set.Lookup(name)
	until, limited := declared.LastsUntil()
	atResets := declared.Traits&setting.ActsAtResets != 0
	switch {
	case atResets && !limited && !s.Resets.AnyFrom(s.Clock(), step):
		return "acts at a reset, and none follows"
	case atResets && s.Resets.AnyFrom(s.Clock(), 0): // each reset starts its time again
		return ""
	case limited && until <= step:
		return fmt.Sprintf("acts only until step %d", until)
	}
	return ""
}

// warnOfOtherMeanings says where a run reads another's weights otherwise than that one did.
func (s *Settings) warnOfOtherMeanings(warn func(string), theirs map[string]any) {
	for _, name := range s.changedWith(setting.ChangesMeaning, theirs) {
		warn(fmt.Sprintf("the weights were learnt with --%s %s, and compute something else with %s", name, describe(theirs, name), describe(s.Learning(), name)))
	}
}
