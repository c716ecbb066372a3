package gym

import (
	"errors"
	"fmt"
)

// Depth says how much [Check] plays.
type Depth string

// The depths.
const (
	// Quick takes at most 76 steps, and up to 400 more while all levels seem alike. What it finds does not depend on the machine's speed.
	Quick Depth = "quick"
	// Thorough then compares whole episodes for about three seconds.
	Thorough Depth = "thorough"
)

// MaskUse says whether an environment gives an action mask, and whether it must be obeyed.
type MaskUse string

// The uses of a mask.
const (
	NoMask MaskUse = ""
	// OptionalMask comes in the info or the observation, and an illegal action raised no exception.
	OptionalMask MaskUse = "optional"
	// RequiredMask is any other.
	RequiredMask MaskUse = "required"
)

// Report is what [Check] finds.
type Report struct {
	Info Info // its Spec has no mask

	LeftOut       []string // the parts of the observation that are not read
	LeftOutVaries bool     // those parts were seen to change
	LayoutIsPlain bool     // GuessLayout and PlainLayout find the same channels
	AutoIsPlain   bool     // the readings Auto and Plain give the same frames
	HasPicture    bool     // the observation has an array of several axes
	Largest       float64  // the largest magnitude seen in a vector, or the brightest pixel of the first picture

	UnboundedActions bool
	Mask             MaskUse
	MaskFault        string // why a mask that it gives cannot be read

	InfoKeys       []string // all that were seen in an info
	RewardWrappers []string // that change the rewards one by one
	Normalizers    []string // Gymnasium's wrappers that scale by an instance's running statistics
	Lengthened     bool     // Config.TimeLimit took the place of the registered limit

	// OneEpisode says that all the levels that were tried began in one state, and answered the same actions alike.
	OneEpisode bool
	// Unseeded says that two new instances played one level differently.
	Unseeded bool
	// Remembers says that a used instance played a level differently from a new one.
	Remembers bool
	// Kept names the attributes that a reset does not put back. They may or may not change an episode.
	Kept []string
	// Interference says what goes wrong when two instances share a process, if anything does.
	Interference string

	Steps       int     // that the check took
	StepSeconds float64 // the mean time of one
}

// Check tries out a Gymnasium environment in a worker of its own, with random legal actions. An error
// means that it cannot be played.
func Check(config Config, depth Depth) (Report, error) {
	if config.Atari != nil {
		return Report{}, errors.New("only a Gymnasium environment can be checked")
	}
	config = config.withDefaults()
	var report Report
	w, err := startWorker(config, depth, &report)
	if err != nil {
		return Report{}, fmt.Errorf("%s: %w", config.name(), err)
	}
	w.stop()
	report.Info.Spec.Stack = config.Stack
	return report, nil
}
