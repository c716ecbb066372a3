package envwrap

import (
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"slices"
)

// Conform checks an implementation of [Env] on the given levels, with up to steps random legal actions
// on each. An environment that has played the other levels, to their end or not, must give exactly
// what a new one gives beside it; frames must fit the Spec; and misuse must be an error.
func Conform(open func() (Env, error), levels []int, steps int) (err error) {
	used, err := open()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, used.Close()) }()
	if err := checkActions(used); err != nil {
		return err
	}
	if _, err := take(used, inRange(used)); err == nil {
		return errors.New("a step before any start was accepted")
	}
	for i, level := range slices.Concat(levels, levels) {
		if i == len(levels) {
			steps = steps/8 + 1 // the second pass abandons episodes midway
		}
		fresh, err := open()
		if err != nil {
			return err
		}
		// The fresh environment plays while the used one is mid-episode, as parallel actors do. That
		// exposes any state that the two share.
		var want []stepRecord
		var freshErr error
		playFresh := func() { want, freshErr = playRandomly(fresh, level, steps, func() {}) }
		got, usedErr := playRandomly(used, level, steps, playFresh)
		if err := errors.Join(freshErr, usedErr, fresh.Close()); err != nil {
			return fmt.Errorf("level %d: %w", level, err)
		}
		if !slices.Equal(got, want) {
			return fmt.Errorf("level %d depends on what else was played", level)
		}
	}
	return nil
}

// stepRecord is a [Step] that can be compared.
type stepRecord struct {
	checksum uint32 // of the frame
	reward   float64
	end      End
	lifeLost bool
}

// playRandomly plays a level with up to steps random actions, which depend on the level alone, and
// records the first frame and each step. On the way it checks the frames' sizes, and that misuse is
// refused. It calls afterStart between the start and the first step.
func playRandomly(env Env, level, steps int, afterStart func()) ([]stepRecord, error) {
	frame, err := env.Start(level)
	if err != nil {
		return nil, err
	}
	afterStart()
	spec := env.Spec()
	low, high := boundsOf(env)
	if _, err := take(env, outOfRange(spec)); err == nil {
		return nil, errors.New("an action out of range was accepted")
	}
	var episode []stepRecord
	rng := rand.New(rand.NewPCG(uint64(level), 0))
	step := Step{Frame: frame}
	for {
		if err := spec.checkFrame(step); err != nil {
			return nil, err
		}
		episode = append(episode, stepRecord{crc32.ChecksumIEEE(step.Frame), step.Reward, step.End, step.LifeLost})
		if step.Ended() {
			if _, err := take(env, inRange(env)); err == nil {
				return nil, errors.New("a step after the episode's end was accepted")
			}
			return episode, nil
		}
		if len(episode) > steps {
			return episode, nil
		}
		if step, err = take(env, RandomAction(spec, low, high, step.Frame, rng)); err != nil {
			return episode, err
		}
	}
}

// checkActions checks that an environment's actions are either discrete or continuous, with finite bounds.
func checkActions(env Env) error {
	spec := env.Spec()
	if (spec.Actions > 0) == (spec.ActionDims > 0) {
		return errors.New("exactly one of the Spec's Actions and ActionDims must be positive")
	}
	if spec.ChoiceDims < 0 || spec.ChoiceDims > spec.ActionDims {
		return fmt.Errorf("%d of an action's %d dimensions cannot be choices", spec.ChoiceDims, spec.ActionDims)
	}
	if spec.MaskChannels > spec.Channels || (spec.MaskChannels > 0 && spec.MaskChannels*spec.Height*spec.Width < spec.Actions) {
		return fmt.Errorf("%d of %d channels cannot hold the mask of %d actions", spec.MaskChannels, spec.Channels, spec.Actions)
	}
	low, high := boundsOf(env)
	if len(low) != spec.ActionDims || len(high) != spec.ActionDims {
		return fmt.Errorf("the bounds have %d and %d dimensions, not %d", len(low), len(high), spec.ActionDims)
	}
	for i := range low {
		if width := float64(high[i]) - float64(low[i]); width < 0 || math.IsNaN(width) || math.IsInf(width, 0) {
			return fmt.Errorf("the bounds of dimension %d, %v and %v, are not a finite range", i, low[i], high[i])
		}
		if i < spec.ChoiceDims && (low[i] != 0 || high[i] != float32(int(high[i]))) {
			return fmt.Errorf("dimension %d is a choice, so its bounds must be 0 and a whole number, not %v and %v", i, low[i], high[i])
		}
	}
	return nil
}

// inRange returns action 0, or the vector of lower bounds.
func inRange(env Env) Action {
	low, _ := boundsOf(env)
	return Action{Vector: low}
}

// outOfRange returns an action past the last, or a vector that is too long.
func outOfRange(spec Spec) Action {
	if spec.ActionDims == 0 {
		return Action{Index: spec.Actions}
	}
	return Action{Vector: make([]float32, spec.ActionDims+1)}
}
