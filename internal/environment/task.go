package environment

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/normalize"
	"github.com/dqn/dqn/setting"
)

// commonToTasks are the settings that all the tasks of a run share: its clock, its replay and its machine rest on them.
var commonToTasks = []string{"num-envs", "action-repeat", "frame-stack", "python", "env-timeout", "info-keys"}

// LevelSettings are those that choose a task's training levels.
var LevelSettings = []string{"num-levels", "start-level", "levels"}

// TaskSettings returns the names of the settings in which the tasks of one run may differ.
func TaskSettings() []string { return slices.Clone(taskSettingNames()) }

var taskSettingNames = sync.OnceValue(func() (names []string) {
	set := setting.NewSet(new(int))
	new(Settings).Declare(set)
	for _, s := range set.All() {
		if !slices.Contains(commonToTasks, s.Name) {
			names = append(names, s.Name)
		}
	}
	return names
})

// taskSettings returns those that have an effect here.
func (e *Settings) taskSettings() (effective []*setting.Setting) {
	for _, name := range taskSettingNames() {
		if s := e.declared.Lookup(name); s.Value() != nil && s.Ineffective() == "" {
			effective = append(effective, s)
		}
	}
	return effective
}

// TaskValues returns, by name, the settings that make these games and levels the task that they are.
func (e *Settings) TaskValues() map[string]any {
	values := map[string]any{}
	for _, s := range e.taskSettings() {
		values[s.Name] = s.Value()
	}
	return values
}

// TaskName returns the game's name, followed by each setting of the task that is not at its default, as in
// "bigfish num-levels=20 mode=hard". So one task has one name in all runs.
func (e *Settings) TaskName() string {
	words := []string{e.Name}
	for _, s := range e.taskSettings() {
		text := setting.Text(s.Value())
		switch {
		case s.Name == "env" || s.Is(s.DefaultText()):
		case s.Name == "max-episode-steps" && e.timeLimit == 0 && e.MaxEpisodeSteps == StandardTimeLimit:
		case s.Name == "levels" && len(e.Levels) > 5:
			words = append(words, fmt.Sprintf("levels=%d#%08x", len(e.Levels), crc32.ChecksumIEEE([]byte(text))))
		case s.Name == "gym-args":
			words = append(words, argumentWords(text)...)
		default:
			words = append(words, s.Name+"="+text)
		}
	}
	return strings.Join(words, " ")
}

// argumentWords returns a JSON object's pairs as KEY=VALUE.
func argumentWords(object string) (words []string) {
	var pairs map[string]json.RawMessage
	_ = json.Unmarshal([]byte(object), &pairs) // it was checked when it was given
	for _, key := range slices.Sorted(maps.Keys(pairs)) {
		words = append(words, key+"="+string(pairs[key]))
	}
	return words
}

// SameGame reports whether two tasks differ at most in their training levels.
func (e *Settings) SameGame(other *Settings) bool {
	different := setting.Differences(e.TaskValues(), other.TaskValues())
	for _, name := range LevelSettings {
		delete(different, name)
	}
	return len(different) == 0
}

// CheckSpaces refuses two inspected tasks that one network cannot play.
func (e *Settings) CheckSpaces(other *Settings) error {
	ours, theirs := e.Spec(), other.Spec()
	low, high := e.ActionBounds()
	theirLow, theirHigh := other.ActionBounds()
	var cause string
	switch {
	case e.Family() != other.Family():
		cause = fmt.Sprintf("one is of %s and the other of %s", e.Family(), other.Family())
	case e.Family() == Atari && (e.Atari.FullActions != other.Atari.FullActions || e.Name != other.Name && !e.Atari.FullActions):
		cause = "their actions are the same only if both have --full-action-space"
	case ours != theirs:
		cause = fmt.Sprintf("one has %s, and the other %s", describeSpaces(ours), describeSpaces(theirs))
	case !slices.Equal(low, theirLow) || !slices.Equal(high, theirHigh):
		cause = fmt.Sprintf("one's actions are from %v to %v, and the other's from %v to %v", low, high, theirLow, theirHigh)
	default:
		return nil
	}
	return fmt.Errorf("one agent cannot play both %s and %s: %s", e.TaskName(), other.TaskName(), cause)
}

func describeSpaces(spec envwrap.Spec) string {
	observations := fmt.Sprintf("%d×%d×%d pictures", spec.Height, spec.Width, spec.Channels)
	if spec.Float {
		observations = fmt.Sprintf("%d×%d×%d numbers", spec.Height, spec.Width, spec.Channels)
	}
	return fmt.Sprintf("observations of %s and %d %s actions", observations, spec.Actions+spec.ActionDims, spec.ActionKind())
}

// Normalized returns a score on the scale on which the family's games compare, or NaN if it has none.
func (e *Settings) Normalized(score float64) float64 {
	if e.Family() == Atari {
		return normalize.Human(e.Game(), score)
	}
	return normalize.MinMax(e.Name, e.Mode, score)
}
