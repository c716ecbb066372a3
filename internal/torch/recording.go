//go:build libtorch

package torch

// #include "extra.h"
import "C"

import "unsafe"

// recorder is a CPU worker's recordings, which are to it what CUDA graphs are to a GPU. See recording.h.
type recorder struct {
	arena      unsafe.Pointer // nil until the first recording
	recordings map[any]*C.dqn_recording
	current    *C.dqn_recording // nil unless one is being made
}

// runRecorded is RunAsGraph for the CPU. Work without a key is recorded too, and then forgotten, so that it has the
// same kernels, and so the same rounding.
func (w *worker) runRecorded(key any, work func()) {
	r := &w.recorder
	if known := r.recordings[key]; known != nil {
		raise(C.dqn_replay(known))
		return
	}
	if r.arena == nil {
		r.arena, r.recordings = C.dqn_arena_new(), map[any]*C.dqn_recording{}
	}
	recording, before := C.dqn_recording_new(r.arena), len(w.owned)
	defer func() {
		r.recordInto(nil)
		w.free(before)
		if r.recordings[key] == nil {
			C.dqn_recording_free(recording)
		}
	}()
	r.recordInto(recording)
	work()
	if key != nil {
		r.recordings[key] = recording
	}
}

func (r *recorder) recordInto(recording *C.dqn_recording) {
	r.current = recording
	C.dqn_record_into(recording)
}

// unrecorded does work that is no part of the recording in progress, if there is one.
func (r *recorder) unrecorded(work func()) {
	defer r.recordInto(r.current)
	r.recordInto(nil)
	work()
}

func (r *recorder) close() {
	for _, recording := range r.recordings {
		C.dqn_recording_free(recording)
	}
	C.dqn_arena_free(r.arena)
}
