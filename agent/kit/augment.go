package kit

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/internal/stats"
	"github.com/dqn/dqn/levelsampler"
	"github.com/dqn/dqn/logging"
	"github.com/dqn/dqn/setting"
)

// The values of --augment.
const (
	noAugmentation = "none"
	// drq crops both of two views (Kostrikov, Yarats and Fergus 2021).
	drq = "drq"
	// shiftIntensity crops the only view, and scales its brightness, as the agents of Atari 100k do (Agarwal et al. 2021).
	shiftIntensity = "shift-intensity"
	// byBandit leaves the first view clean, and lets a bandit choose the second's transform.
	byBandit = "auto"
)

// Augmentation is the settings of image augmentation. Under most methods the learner sees every image twice, and
// each copy is a view. Each view gets a transform with parameters of its own, which the frames of a stack share.
type Augmentation struct {
	method string
	every  int
}

// Declare declares the settings.
func (a *Augmentation) Declare(set *setting.Set) {
	setting.Choice(set, &a.method, "augment", noAugmentation, []string{noAugmentation, drq, shiftIntensity, byBandit},
		"two random crops, one crop at a random brightness, or a bandit's choice of eight transforms")
	set.Steps(&a.every, "augment-every", "1%", 1, "steps between the bandit's choices").
		When(func() bool { return a.method == byBandit }, "without --augment auto")
}

// Check refuses to augment what is not an image.
func (a *Augmentation) Check(run agent.Run) error {
	switch {
	case a.On() && run.Spec.Float:
		return fmt.Errorf("--augment %s changes images of bytes, and this environment gives vectors or floats", a.method)
	case a.On() && run.Spec.MaskChannels > 0:
		return fmt.Errorf("--augment %s would scramble the mask of legal actions, which is part of each frame", a.method)
	}
	return nil
}

// On reports whether images are changed.
func (a *Augmentation) On() bool { return a.method != noAugmentation && a.method != "" }

// Views returns how many copies of each image DQN learns from.
func (a *Augmentation) Views() int {
	if a.method == drq || a.method == byBandit {
		return 2
	}
	return 1
}

// Augmenter chooses a run's transforms. The agent saves it as JSON.
type Augmenter struct {
	settings Augmentation
	run      agent.Run
	bandit   *bandit // nil unless it chooses the transforms
}

// NewAugmenter returns the augmenter at the start of a run.
func NewAugmenter(settings Augmentation, run agent.Run) Augmenter {
	a := Augmenter{settings: settings, run: run}
	if settings.method == byBandit {
		a.bandit = newBandit()
	}
	return a
}

// Transforms returns those of one sample, in the update that follows some others.
func (a *Augmenter) Transforms(updates, sample int) Transforms {
	var views [2]transform
	switch a.settings.method {
	case drq:
		views = [2]transform{crop(4), crop(4)}
	case shiftIntensity:
		views = [2]transform{shiftAndScale, shiftAndScale}
	case byBandit:
		views[1] = arms[a.bandit.Arm].transform
	default:
		return Transforms{}
	}
	return Transforms{views: views, spec: a.run.Spec, rng: a.run.Rand("augmentation", updates, sample)}
}

// Observe keeps the bandit's score. An episode is worth its mean V + Â, but before the first update no
// transform has had a part in that.
func (a *Augmenter) Observe(step, updates int, outcomes []agent.Outcome) {
	if a.bandit == nil {
		return
	}
	for _, outcome := range outcomes {
		if episode := outcome.Ended; episode != nil && updates > 0 {
			a.bandit.Period.Add(stats.Mean(episode.Values) + episode.Score(levelsampler.GAE, a.run.Gamma))
		}
	}
	if a.run.Due(step, a.settings.every) {
		a.bandit.endPeriod()
	}
}

// Report fills the bandit's fields of a train row.
func (a *Augmenter) Report(row *logging.Train) {
	if a.bandit != nil {
		row.Arm, row.ArmCounts = arms[a.bandit.Arm].name, slices.Clone(a.bandit.Counts)
	}
}

// MarshalJSON writes the bandit, or null if there is none.
func (a Augmenter) MarshalJSON() ([]byte, error) { return json.Marshal(a.bandit) }

// UnmarshalJSON restores the bandit. A branch may change the method, so either side may lack one.
func (a *Augmenter) UnmarshalJSON(data []byte) error {
	if a.bandit == nil {
		return nil
	}
	return json.Unmarshal(data, a.bandit)
}

// Transforms change the images of one sample. The zero value changes nothing.
type Transforms struct {
	views [2]transform // nil for a view that stays clean
	spec  envwrap.Spec
	rng   *rand.Rand
}

// Apply changes an observation in place into view 0 or 1 of itself. Each call draws new parameters.
func (t Transforms) Apply(view int, observation []byte) {
	if t.views[view] != nil {
		t.views[view](image{t.spec, observation}, t.rng)
	}
}
