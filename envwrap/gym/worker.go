package gym

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime"
	"time"
)

// exitGrace is how long a worker may take to end by itself.
const exitGrace = 2 * time.Second

// ErrAborted is the error of a call that the end of [Config.Context] cut short.
var ErrAborted = errors.New("the Python worker was stopped")

// worker is one Python process.
type worker struct {
	timeout time.Duration
	ctx     context.Context
	calls   chan *call
	served  chan struct{} // closed when serve returns, by which time the process has ended
	failure error         // why, unless it was stopped; set before served is closed

	process           *os.Process
	exited            chan error
	requests, replies *os.File
	buffered          *bufio.Reader
}

// startWorker launches Python, and reads what it says first into hello. With check it runs that check, in
// place of playing.
func startWorker(config Config, check Depth, hello any) (*worker, error) {
	w := &worker{timeout: config.Timeout, ctx: config.Context, calls: make(chan *call, 256), served: make(chan struct{}), exited: make(chan error, 1)}
	err := w.launch(config, check)
	if err != nil && w.ctx.Err() != nil {
		return nil, ErrAborted
	} else if err != nil {
		return nil, err
	}
	first := reply{flags: busyFlag}
	for err == nil && first.flags&busyFlag != 0 {
		err = first.read(w.buffered)
	}
	if err == nil {
		err = json.Unmarshal(first.data, hello)
	}
	if err != nil {
		return nil, w.end(err)
	}
	go w.serve()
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

// ask sends a request and waits for its reply. Once the worker has failed, every request gets that error.
func (w *worker) ask(c *call, operation uint32, argument int) error {
	c.operation, c.argument = operation, argument
	select {
	case w.calls <- c:
	case <-w.served:
		return w.failure
	}
	select {
	case <-c.answered:
		return nil
	case <-w.served:
	}
	select {
	case <-c.answered: // just before a later request failed
		return nil
	default:
		return w.failure
	}
}

// serve sends whatever calls are waiting as one batch, until the worker fails or is stopped.
func (w *worker) serve() {
	defer close(w.served)
	var batch []*call
	var data []byte
	for first := range w.calls {
		batch = append(batch[:0], first)
		for range len(w.calls) {
			batch = append(batch, <-w.calls)
		}
		data = appendBatch(data[:0], batch)
		_, _ = w.requests.Write(data) // if the worker is gone, reading says why
		for _, c := range batch {
			if err := c.reply.read(w.buffered); err != nil {
				w.failure = w.end(err)
				return
			}
			c.answered <- struct{}{}
		}
	}
	_ = w.end(nil)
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

func (w *worker) stop() {
	close(w.calls)
	<-w.served
}
