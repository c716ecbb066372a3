package environment

import (
	"fmt"
	"slices"
	"strings"
)

// Pitfall is a reason why a run's results would be wrong or useless. A new run with one is refused.
type Pitfall struct {
	Text   string // with the way out
	Waiver string // a setting which, if the user gives it, says that this is meant; or ""
}

// Pitfalls returns those of prepared settings.
func (e *Settings) Pitfalls() (pitfalls []Pitfall) {
	found := &e.found
	add := func(waiver, format string, args ...any) {
		pitfalls = append(pitfalls, Pitfall{Text: e.Name + ": " + fmt.Sprintf(format, args...), Waiver: waiver})
	}
	if slices.Contains(found.Normalizers, "NormalizeReward") {
		add("", "returns would add up rewards as NormalizeReward scales them, which is no score of the game; use --reward scale in place of that wrapper")
	}
	if slices.Contains(found.Normalizers, "NormalizeObservation") {
		add("", "evaluations would not have the statistics that NormalizeObservation gathers in training; use --normalize-observations in place of that wrapper")
	}
	if found.LeftOutVaries {
		add("observations", "the agent does not see %s, which changes; encode it as numbers by a wrapper in --env-wrappers, "+
			"or give --observations auto to train without it", strings.Join(found.LeftOut, " or "))
	}
	if !e.spec.Float && found.Largest == 1 {
		add("pixel-max", "the brightest pixel seen is 1 of 255, so the image is black; give --pixel-max 1 if that is white, or else 255")
	}
	if found.MaskFault != "" {
		add("action-mask", "%s, so it cannot be obeyed; mend it, or give --action-mask=false to train without it", found.MaskFault)
	}
	if repetition := e.Repetition(); repetition != "" && !e.Unlimited() {
		add("", "%s, so a set of training levels, level replay and the generalisation gap mean nothing; %s, or give --num-levels 0", repetition, e.repetitionRemedy())
	}
	return pitfalls
}

// Repetition says that the levels are only a few episodes over and over, so that the validation and test levels are
// not unseen, as in "every level is the same episode". It returns "" if levels differ.
func (e *Settings) Repetition() string {
	starts := max(e.Atari.NoOps, 1)
	switch fixed := e.Family() == Atari && e.Atari.Sticky == 0; {
	case e.found.OneEpisode || fixed && starts == 1:
		return "every level is the same episode"
	case fixed:
		return fmt.Sprintf("all levels are the same %d episodes", starts)
	}
	return ""
}

// RepetitionWarning says what follows from a [Settings.Repetition], or returns "" if there is none.
func (e *Settings) RepetitionWarning() string {
	if e.Repetition() == "" {
		return ""
	}
	return fmt.Sprintf("%s: %s, so the test levels are not unseen, and an agent can learn them by heart; for levels that differ, %s",
		e.Name, e.Repetition(), e.repetitionRemedy())
}

func (e *Settings) repetitionRemedy() string {
	if e.Family() == Atari {
		return "raise --sticky-actions"
	}
	return "have its reset draw them from the seed that it is given"
}
