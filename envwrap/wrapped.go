package envwrap

import "fmt"

// Options say how [Wrap] changes a game. The zero value changes nothing.
type Options struct {
	// TimeLimit ends an episode with a [Timeout] after this many of the game's steps. The last frame is the
	// true one, so a learner can bootstrap from it.
	TimeLimit int
	// ActionRepeat holds each action for this many of the game's steps, or until the episode ends, a life is
	// lost or the action becomes illegal. The result has the sum of their rewards, and the last one's frame.
	ActionRepeat int
	// FrameStack is the number of frames in an observation, in place of the game's Spec.Stack.
	FrameStack int
	// OnStep is shown each of the game's steps, also those that a repeated action passes over.
	OnStep func(Step)
}

// Wrapped is a game as an agent plays it: by [Action], with a time limit, repeated actions and stacked
// frames. Start and Step fail on a frame whose size is not the Spec's, and leave the observation as it was.
type Wrapped struct {
	game        Env
	remote      Remote // the game, if it is one
	options     Options
	spec        Spec
	steps       int // the game's own, in this episode
	observation []byte
}

// Wrap returns the game with the options applied. Closing the result closes the game.
func Wrap(game Env, options Options) *Wrapped {
	spec := game.Spec()
	if options.FrameStack > 0 {
		spec.Stack = options.FrameStack
	}
	remote, _ := game.(Remote)
	return &Wrapped{game: game, remote: remote, options: options, spec: spec, observation: make([]byte, spec.ObservationBytes())}
}

// Spec returns the game's Spec, with the frame stack that is in use.
func (w *Wrapped) Spec() Spec { return w.spec }

// Bounds returns those of a [Continuous] game, and nil for any other.
func (w *Wrapped) Bounds() (low, high []float32) { return boundsOf(w.game) }

// Observation returns the last Spec.Stack frames, oldest first. The episode's first frame stands in for any
// before it. The slice changes with the next Start or Step.
func (w *Wrapped) Observation() []byte { return w.observation }

// Close closes the game.
func (w *Wrapped) Close() error { return w.game.Close() }

// Start abandons any episode in progress, begins a level and returns its first frame.
func (w *Wrapped) Start(level int) ([]byte, error) {
	w.steps = 0
	frame, err := w.game.Start(level)
	if err != nil {
		return nil, err
	}
	if err := w.spec.checkFrame(Step{Frame: frame}); err != nil {
		return nil, fmt.Errorf("level %d: %w", level, err)
	}
	for at := 0; at < len(w.observation); at += len(frame) {
		copy(w.observation[at:], frame)
	}
	return frame, nil
}

// Step takes an action, and adds the frame that follows to the observation.
func (w *Wrapped) Step(action Action) (Step, error) {
	var step Step
	var err error
	if w.options.ActionRepeat > 1 {
		step, err = w.repeat(action)
	} else { // not as a sum of one reward, which would turn −0 into 0 and so change an episode's checksum
		step, err = w.stepOnce(action)
	}
	if err != nil {
		return Step{}, err
	}
	kept := copy(w.observation, w.observation[len(step.Frame):])
	copy(w.observation[kept:], step.Frame)
	return step, nil
}

// repeat holds an action as Options.ActionRepeat says.
func (w *Wrapped) repeat(action Action) (Step, error) {
	total := 0.0
	for taken := 1; ; taken++ {
		step, err := w.stepOnce(action)
		if err != nil {
			return Step{}, err
		}
		total += step.Reward
		if taken == w.options.ActionRepeat || step.Ended() || step.LifeLost || !w.spec.allows(action, step.Frame) {
			step.Reward, step.Repeats = total, taken-1
			return step, nil
		}
	}
}

// stepOnce takes one of the game's own steps, under the time limit.
func (w *Wrapped) stepOnce(action Action) (Step, error) {
	if w.outOfTime() {
		return Step{}, ErrNoEpisode
	}
	step, err := take(w.game, action)
	if err != nil {
		return Step{}, err
	}
	w.steps++
	if w.outOfTime() && !step.Ended() {
		step.End = Timeout
	}
	if err := w.spec.checkFrame(step); err != nil {
		return Step{}, err
	}
	if w.options.OnStep != nil {
		w.options.OnStep(step)
	}
	return step, nil
}

func (w *Wrapped) outOfTime() bool { return w.options.TimeLimit > 0 && w.steps >= w.options.TimeLimit }
