package gym

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"

	"github.com/dqn/dqn/envwrap"
)

// mostLosses is how many episodes in a row an environment may lose. One that finishes none is broken, not unlucky.
const mostLosses = 3

// recording is an episode in progress, as it can be played again on another worker.
type recording struct {
	level    int
	actions  []envwrap.Action
	checksum uint32 // of the frames and the rewards
}

func (r *recording) begin(level int) { *r = recording{level: level, actions: r.actions[:0]} }

// withStep adds a step to a checksum.
func withStep(checksum uint32, step envwrap.Step) uint32 {
	checksum = crc32.Update(checksum, crc32.IEEETable, binary.LittleEndian.AppendUint64(nil, math.Float64bits(step.Reward)))
	return crc32.Update(checksum, crc32.IEEETable, step.Frame)
}

// recoverable reports whether an error is a worker's failure that another worker might not have.
func recoverable(err error) bool {
	return err != nil && !errors.Is(err, ErrAborted) && !errors.Is(err, errGarbled)
}

// changeWorker moves the environment to a worker that is running. The caller holds the host's mutex.
func (e *env) changeWorker(cause error) error {
	worker, err := e.host.running()
	if err != nil {
		return fmt.Errorf("%w, and another worker did not start: %w", cause, err)
	}
	e.worker = worker
	return nil
}

// recoverAndStart follows a worker's failure at the start of an episode, which it starts once more on a new worker.
func (e *env) recoverAndStart(cause error) (envwrap.Step, error) {
	e.host.mutex.Lock()
	defer e.host.mutex.Unlock()
	if err := e.changeWorker(cause); err != nil {
		return envwrap.Step{}, err
	}
	return e.ask(startRequest, e.episode.level)
}

// recoverAndTake follows a worker's failure, whose cause it is given. It plays the episode again on a new worker, and
// takes the action there, so that the failure leaves no trace. The episode is lost if it now plays differently, or if the
// new worker dies or hangs too. An exception that comes twice is a fault in the environment's code, and is returned.
func (e *env) recoverAndTake(action envwrap.Action, cause error) (step envwrap.Step, err error) {
	e.host.mutex.Lock()
	defer e.host.mutex.Unlock()
	if err := e.changeWorker(cause); err != nil {
		return step, err
	}
	same, err := e.playAgain()
	if recoverable(err) { // an environment that had recovered already may have brought this worker down
		if err := e.changeWorker(err); err != nil {
			return step, err
		}
		same, err = e.playAgain()
	}
	switch {
	case recoverable(err):
		return step, e.lose(fmt.Errorf("%w, while level %d was played again", err, e.episode.level))
	case err != nil:
		return step, err
	case !same:
		return step, e.lose(fmt.Errorf("%w, and level %d did not play again as it had", cause, e.episode.level))
	}
	step, err = e.take(action)
	if _, raised := errors.AsType[failure](err); recoverable(err) && !raised {
		return step, e.lose(fmt.Errorf("%w, twice at step %d of level %d", err, len(e.episode.actions)+1, e.episode.level))
	}
	return step, err
}

// playAgain plays the recorded episode, and reports whether it had the same frames and rewards.
func (e *env) playAgain() (same bool, err error) {
	step, err := e.ask(startRequest, e.episode.level)
	checksum := withStep(0, step)
	for _, action := range e.episode.actions {
		if err != nil || step.Ended() {
			return false, err
		}
		step, err = e.take(action)
		checksum = withStep(checksum, step)
	}
	return err == nil && !step.Ended() && checksum == e.episode.checksum, err
}

// lose returns the error that gives up the episode, or that gives up the environment if it has lost too many.
func (e *env) lose(cause error) error {
	e.losses++
	if e.losses >= mostLosses {
		return fmt.Errorf("%w; %d episodes in a row have been lost like that", cause, e.losses)
	}
	return fmt.Errorf("%w; %w", cause, envwrap.ErrEpisodeLost)
}
