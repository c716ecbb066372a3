package environment

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dqn/dqn/envwrap/gym"
)

// checkGymnasium refuses settings that what Inspect found rules out, and warns of the rest of it.
func (e *Settings) checkGymnasium(warn func(string)) error {
	if e.Gymnasium.Mask && e.found.Mask == gym.NoMask {
		cause := cmp.Or(e.found.MaskFault, `that needs discrete actions, and action_masks() or an "action_mask" in its info or observation`)
		return fmt.Errorf("--action-mask cannot act on %s: %s", e.Name, cause)
	}
	e.warnOfReading(warn)
	if e.found.OneEpisode && e.Unlimited() { // with a set of levels it is a pitfall
		warn(e.RepetitionWarning())
	}
	if flaw := e.RepeatFlaw(); flaw.Severity >= NotResumable {
		warn(flaw.Warning(e.Name))
	}
	return nil
}

// Flaw is a way in which an episode may depend on more than its level and its actions.
type Flaw struct {
	Severity Severity
	Reason   string // and what to do about it
}

// Severity says what a [Flaw] costs a run.
type Severity int

// The severities.
const (
	NoFlaw        Severity = iota
	Suspected              // a reset keeps something, but no episode was seen to differ
	NotResumable           // an episode depends on earlier ones, so a resume may lose those in progress
	NotRepeatable          // even new instances play a level differently
)

// Warning returns the flaw as Prepare warns of it, for the environment of that name.
func (f Flaw) Warning(name string) string {
	if f.Severity == NotRepeatable {
		return fmt.Sprintf("runs on %s do not repeat, and a resume ends the episodes in progress: %s", name, f.Reason)
	}
	return fmt.Sprintf("a resume on %s keeps the replay, but may end the episodes in progress: %s", name, f.Reason)
}

// RepeatFlaw returns the worst flaw that was found in the inspected environment.
func (e *Settings) RepeatFlaw() Flaw {
	found, g := &e.found, &e.Gymnasium
	remedy := "--fresh-episodes makes it anew for each episode"
	kept := strings.Join(found.Kept[:min(len(found.Kept), 3)], ", ")
	if len(found.Kept) > 3 {
		kept += fmt.Sprintf(" and %d more", len(found.Kept)-3)
	}
	switch {
	case found.Unseeded:
		return Flaw{Severity: NotRepeatable, Reason: "two new instances play one level differently; " +
			"draw all its randomness from self.np_random, and keep no state in its class or module"}
	case found.Interference != "" && !g.Isolated:
		return Flaw{Severity: NotRepeatable, Reason: found.Interference + "; --isolate-envs gives each a process"}
	case g.FreshEpisodes || len(found.Normalizers) > 0: // those have a pitfall, which names a better remedy
		return Flaw{}
	case found.Remembers && kept == "":
		return Flaw{Severity: NotResumable, Reason: "an episode depends on what else was played; " + remedy}
	case found.Remembers:
		return Flaw{Severity: NotResumable, Reason: "an episode depends on what else was played, and a reset keeps " + kept + "; " + remedy}
	case kept != "":
		return Flaw{Severity: Suspected, Reason: "a reset keeps " + kept + ", which is harmless only if no episode depends on it; " + remedy}
	}
	return Flaw{}
}

// darkPixel is the brightness, of 255, below which an image is nearly black to a network.
const darkPixel = 32

// warnOfReading warns of what may or may not be meant, and cannot be told from the environment's first steps. What is
// surely amiss is among the [Settings.Pitfalls].
func (e *Settings) warnOfReading(say func(string)) {
	found, g := &e.found, &e.Gymnasium
	warn := func(format string, args ...any) { say(e.Name + fmt.Sprintf(format, args...)) }
	if len(found.LeftOut) > 0 && !found.LeftOutVaries {
		warn(": the agent does not see %s, which did not change in the first episodes", strings.Join(found.LeftOut, " or "))
	}
	if len(found.RewardWrappers) > 0 {
		warn(": returns add up the rewards as %s changes them; --reward scales or clips them for learning alone", strings.Join(found.RewardWrappers, " and "))
	}
	if e.HasLargeFeatures() && !e.is("normalize-observations", "true") {
		warn(" has features as large as %.0f, which are not scaled and can drown the others; --normalize-observations scales them", found.Largest)
	}
	if !e.spec.Float && found.Largest > 1 && found.Largest < darkPixel {
		warn(": the brightest pixel seen is %.0f of 255, so the image is nearly black; --pixel-max says which value is white", found.Largest)
	}
	if found.Mask != gym.NoMask && found.MaskFault == "" && !g.Mask {
		warn(" says which actions are legal, and that is not used; --action-mask keeps the agent to them")
	}
	for _, key := range g.InfoKeys {
		if !slices.Contains(found.InfoKeys, key) {
			warn(" had no %q in the info of its first steps, only [%s]; --info-keys logs it where it appears", key, strings.Join(found.InfoKeys, " "))
		}
	}
}

// HasLargeFeatures reports whether the inspected environment gave a float so large that, unscaled, it drowns those of ordinary size.
func (e *Settings) HasLargeFeatures() bool { return e.spec.Float && e.found.Largest > 100 }

// IsBoard reports whether the inspected environment's picture is so small that a strided network would miss whole cells.
func (e *Settings) IsBoard() bool {
	return e.Family() == Gymnasium && !e.spec.Float && e.spec.Height*e.spec.Width < 32*32
}

// Notes says how the inspected environment is read, where that is not obvious.
func (e *Settings) Notes() (notes []string) {
	if e.found.HasPicture {
		notes = append(notes, fmt.Sprintf("%s is read as %s", e.Name, e.found.Info.ObservationReading))
	}
	if e.HasLargeFeatures() && e.is("normalize-observations", "true") {
		notes = append(notes, fmt.Sprintf("%s has features as large as %.0f, which are standardised (--normalize-observations)", e.Name, e.found.Largest))
	}
	if e.found.Interference != "" && e.Gymnasium.Isolated {
		notes = append(notes, fmt.Sprintf("%s gets a process for each instance (--isolate-envs), since %s", e.Name, e.found.Interference))
	}
	return notes
}

// is reports whether a setting that another package declares has a value.
func (e *Settings) is(name, value string) bool {
	s := e.declared.Lookup(name)
	return s != nil && s.Is(value)
}
