package config

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dqn/dqn/envwrap/procgen"
	"github.com/dqn/dqn/levelsampler"
	"github.com/dqn/dqn/logging"
)

// The validation and test lists are the same for every run. Unlimited training stops short of them.
const (
	firstValidationLevel = 1_000_000_000
	firstTestLevel       = 2_000_000_000
	heldOutLevels        = 1_000_000
	maxLevel             = procgen.MaxLevel
)

// Splits lists the splits of the levels, in the order in which they are reported.
func Splits() []string {
	return []string{logging.SplitTrain, logging.SplitValidation, logging.SplitTest}
}

// Unlimited reports whether the training levels are too many to come twice.
func (c *Config) Unlimited() bool { return c.Levels == nil && c.NumLevels == 0 }

// Split returns the levels of one of [Splits].
func (c *Config) Split(split string) levelsampler.Set {
	switch {
	case split == logging.SplitValidation:
		return levelsampler.Range(firstValidationLevel, heldOutLevels)
	case split == logging.SplitTest:
		return levelsampler.Range(firstTestLevel, heldOutLevels)
	case c.Levels != nil:
		return levelsampler.List(c.Levels)
	case c.Unlimited():
		return levelsampler.Range(c.StartLevel, firstValidationLevel-c.StartLevel)
	}
	return levelsampler.Range(c.StartLevel, c.NumLevels)
}

// Sampler describes the choice of training levels.
func (c *Config) Sampler() levelsampler.Config {
	return levelsampler.Config{
		Levels: c.Split(logging.SplitTrain), Strategy: c.LevelSampler, Untracked: c.Unlimited(),
		Score: c.PLRScore, Gamma: c.Gamma, Alpha: c.PLRAlpha,
		Transform: c.PLRTransform, Temperature: c.PLRTemperature, Staleness: c.PLRStaleness, MinSeen: c.PLRMinSeen,
	}
}

// heldOut refuses training levels from first to last if an evaluation list has any of them.
func heldOut(first, last int) error {
	for _, split := range Splits()[1:] {
		if start := new(Config).Split(split).At(0); first < start+heldOutLevels && last >= start {
			return fmt.Errorf("overlaps the %s levels, %d to %d", split, start, start+heldOutLevels-1)
		}
	}
	return nil
}

func (r *resolver) validateLevels() error {
	if r.Levels != nil {
		r.tidyLevels()
		return nil
	}
	last := r.StartLevel + r.NumLevels - 1
	switch {
	case r.Unlimited() && r.LevelSampler == levelsampler.Prioritized:
		return errors.New("--level-sampler plr replays levels, so it cannot work with --num-levels 0 (unlimited); give a number of levels")
	case r.Unlimited() && r.StartLevel >= firstValidationLevel:
		return fmt.Errorf("unlimited levels stop at %d, where the validation levels begin; lower --start-level", firstValidationLevel)
	case r.Unlimited():
		return nil
	case last > maxLevel:
		return fmt.Errorf("the training levels run to %d, past the last level, %d", last, maxLevel)
	}
	if err := heldOut(r.StartLevel, last); err != nil {
		return fmt.Errorf("the training set, %d to %d, %w", r.StartLevel, last, err)
	}
	return nil
}

// tidyLevels gives equal sets equal settings. Only the sequential sampler cares for their order.
func (r *resolver) tidyLevels() {
	set := levelsampler.List(r.Levels)
	if repeats := len(r.Levels) - set.Len(); repeats > 0 {
		r.warn("the list of levels has %d repeats; each level counts once", repeats)
	}
	r.Levels = set.Block(0, set.Len())
	if r.LevelSampler != levelsampler.Sequential {
		slices.Sort(r.Levels)
	}
}
