//go:build libtorch

package torch

// #include <stdlib.h>
// #include "extra.h"
import "C"

import (
	"cmp"
	"fmt"
	"unsafe"
)

// graph is a piece of work on its way to being a CUDA graph.
type graph struct {
	runs   int
	object unsafe.Pointer // nil until it is recorded, and if that failed
}

func (w *worker) RunAsGraph(key any, work func()) {
	if w.hasKernels() && w.Graphs != "true" {
		w.runRecorded(key, work)
		return
	}
	if w.Graphs != "true" || key == nil {
		work()
		return
	}
	g := w.graphs[key]
	if g.runs == EagerRuns {
		if err := g.record(work, w.lastGraph); err != nil && w.Warn != nil {
			w.Warn(fmt.Sprintf("cannot record a CUDA graph, so this runs without: %v", err))
		}
		w.lastGraph = g.object // after a failure the next starts afresh, since libtorch may still be recording into that memory
		if g.object != nil {
			w.shared.recordings.Add(1)
		}
	}
	g.runs++
	w.graphs[key] = g
	if g.object == nil {
		work()
		return
	}
	raise(C.dqn_graph_replay(g.object))
}

// record captures what work queues, none of which is run. Of several errors it returns the first, since a capture
// that work has spoilt cannot be ended either.
//
// The graph shares the memory of a recorded one, unless that is nil. They may be replayed in any order, since they
// run one at a time and leave their results in lasting tensors.
func (g *graph) record(work func(), recorded unsafe.Pointer) error {
	var object unsafe.Pointer
	if err := attempt(func() { raise(C.dqn_graph_begin(&object, recorded)) }); err != nil {
		return err
	}
	workErr := attempt(work)
	endErr := attempt(func() { raise(C.dqn_graph_end(object)) }) // in any case, or the stream would go on recording
	switch {
	case endErr != nil: // libtorch may still refer to the graph, so that is never freed
	case workErr != nil:
		destroyGraph(object) // which gives back its memory
	default:
		g.object = object
	}
	return cmp.Or(workErr, endErr)
}

func attempt(f func()) (err error) {
	defer catch(&err)
	f()
	return nil
}

// destroyGraph drops its error, which helps nobody on the way out.
func destroyGraph(object unsafe.Pointer) { C.free(unsafe.Pointer(C.dqn_graph_destroy(object))) }

func (w *worker) freeGraphs() {
	for _, g := range w.graphs {
		if g.object != nil {
			destroyGraph(g.object)
		}
	}
}
