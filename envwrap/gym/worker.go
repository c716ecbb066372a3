package gym

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"
	"time"
)

// exitGrace is how long a worker may take to end by itself.
const exitGrace = 2 * time.Second

// ErrAborted is the error of a call that the end of [Config.Context] cut short.
var ErrAborted = errors.New("the Python worker was stopped")

// worker is one Python process. The goroutines that ask it something do the writing and reading themselves, since
// handing that to another goroutine takes longer than a step of a simple game. See batch.go.
type worker struct {
	timeout time.Duration
	ctx     context.Context

	mutex    sync.Mutex
	queued   []*call // for the next batch
	sent     []*call // the batch whose replies are due
	reading  bool    // a goroutine is reading those, without the mutex
	readDone sync.Cond
	failure  error  // why the process has ended, if it has
	message  []byte // room for a batch's bytes

	process           *os.Process
	exited            chan error
	requests, replies *os.File
	buffered          *bufio.Reader
}

// startWorker launches Python, and reads what it says first into hello. With check it runs that check, in
// place of playing.
func startWorker(config Config, check Depth, hello any) (*worker, error) {
	w := &worker{timeout: config.Timeout, ctx: config.Context, exited: make(chan error, 1)}
	w.readDone.L = &w.mutex
	err := w.launch(config, check)
	if err != nil && w.ctx.Err() != nil {
		return nil, ErrAborted
	} else if err != nil {
		return nil, err
	}
	var first reply
	err = first.read(w.buffered)
	if err == nil {
		err = json.Unmarshal(first.data, hello)
	}
	if err != nil {
		return nil, w.end(err)
	}
	return w, nil
}

// launch starts the process. It reads requests from descriptor 3 and writes replies to descriptor 4,
// which leaves its standard output free for whatever an environment prints.
func (w *worker) launch(config Config, check Depth) error {
	command, err := workerCommand(config, check)
	if err != nil {
		return err
	}
	theirRequests, requests, err := os.Pipe()
	if err != nil {
		return err
	}
	defer theirRequests.Close()
	replies, theirReplies, err := os.Pipe()
	if err != nil {
		return errors.Join(err, requests.Close())
	}
	defer theirReplies.Close()
	command.ExtraFiles = []*os.File{theirRequests, theirReplies}

	started := make(chan error)
	go func() {
		runtime.LockOSThread() // the kernel kills the worker when the thread that started it ends
		err := command.Start()
		started <- err
		if err == nil {
			w.exited <- command.Wait()
		}
	}()
	if err := <-started; err != nil {
		return errors.Join(fmt.Errorf("cannot start Python (--python): %w", err), requests.Close(), replies.Close())
	}
	w.process, w.requests, w.replies = command.Process, requests, replies
	w.buffered = bufio.NewReaderSize(w, 64<<10) // through w.Read, which enforces the timeout
	return nil
}

// Read reads replies, and fails if the worker is silent for too long.
func (w *worker) Read(p []byte) (n int, err error) {
	// The time also runs out while this process is suspended, so the worker gets a last chance.
	for _, patience := range []time.Duration{w.timeout, exitGrace} {
		if err := w.replies.SetReadDeadline(time.Now().Add(patience)); err != nil {
			return 0, err
		}
		if n, err = w.replies.Read(p); !errors.Is(err, os.ErrDeadlineExceeded) {
			break
		}
	}
	return n, err
}

// end closes the worker's requests, gives it a moment to exit, and then kills its process group. It
// returns cause, the error that led to this, reworded for the user if it is only a failed read.
func (w *worker) end(cause error) error {
	w.requests.Close()
	defer w.replies.Close()
	kill := func() { _ = killGroup(w.process) }
	timer := time.AfterFunc(exitGrace, kill)
	exit := <-w.exited
	timer.Stop()
	kill()

	_, explained := errors.AsType[failure](cause)
	switch {
	case cause != nil && w.ctx.Err() != nil:
		return ErrAborted
	case cause == nil, explained, errors.Is(cause, errGarbled):
		return cause
	case errors.Is(cause, os.ErrDeadlineExceeded):
		return fmt.Errorf("the Python worker hangs: it gave no answer in %v (--env-timeout)", w.timeout)
	case exit == nil:
		return errors.New("the Python worker exited without an answer")
	}
	return fmt.Errorf("the Python worker died: %w", exit)
}

// stop ends the process, unless it has failed. Nothing may be asked of it at the time.
func (w *worker) stop() {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.failure == nil {
		_ = w.end(nil)
		w.failure = os.ErrClosed
	}
}

// failed returns why the process has ended, or nil if that has not been noticed.
func (w *worker) failed() error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.failure
}
