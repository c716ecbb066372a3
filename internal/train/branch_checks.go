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
	if s.Resets.AnyFrom(s.Clock(), o.Step) {
		return
	}
	for _, name := range s.changedWith(setting.ActsAtResets, o.Settings.Learning()) {
		if s.set.Lookup(name).Ineffective() == "" {
			warn(fmt.Sprintf("--%s acts at a reset, and none follows step %d", name, o.Step))
			return
		}
	}
}

// warnOfOtherMeanings says where a run reads another's weights otherwise than that one did.
func (s *Settings) warnOfOtherMeanings(warn func(string), theirs map[string]any) {
	for _, name := range s.changedWith(setting.ChangesMeaning, theirs) {
		warn(fmt.Sprintf("the weights were learnt with --%s %s, and compute something else with %s", name, describe(theirs, name), describe(s.Learning(), name)))
	}
}
