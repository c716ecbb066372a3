package gym

// queue adds a call to the worker's next batch.
func (w *worker) queue(c *call) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	c.answered = false
	if w.failure == nil {
		w.queued = append(w.queued, c)
	}
}

// send starts the worker on the queued calls, unless it has a batch already.
func (w *worker) send() {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.writeBatch()
}

// await waits for the reply to a call that has been queued. Once the worker has failed, every call gets that error.
func (w *worker) await(c *call) error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for !c.answered {
		switch {
		case w.failure != nil:
			return w.failure
		case w.reading:
			w.readDone.Wait()
		default:
			w.writeBatch()
			w.readBatch()
		}
	}
	return nil
}

// writeBatch is send for a caller that holds the mutex. With one batch at a time, the worker is waiting to read it, so
// neither side can block the other on a full pipe.
func (w *worker) writeBatch() {
	if len(w.queued) == 0 || len(w.sent) > 0 || w.failure != nil {
		return
	}
	w.sent, w.queued = w.queued, w.sent
	w.message = appendBatch(w.message[:0], w.sent)
	_, _ = w.requests.Write(w.message) // if the worker is gone, reading says why
}

// readBatch reads the replies that are due, for whichever goroutines await them. The caller holds the mutex, which is
// released meanwhile, so that others can queue the next batch.
func (w *worker) readBatch() {
	w.reading = true
	w.mutex.Unlock()
	answered, err := w.readReplies(w.sent)
	w.mutex.Lock()
	for _, c := range answered {
		c.answered = true
	}
	w.sent, w.reading, w.failure = w.sent[:0], false, err
	w.readDone.Broadcast()
}

// readReplies returns the calls that were answered. If that is not all, it ends the process and says why.
func (w *worker) readReplies(batch []*call) ([]*call, error) {
	for i, c := range batch {
		if err := c.reply.read(w.buffered); err != nil {
			return batch[:i], w.end(err)
		}
	}
	return batch, nil
}
