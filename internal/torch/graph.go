//go:build libtorch

package torch

// #include <stdlib.h>
// #include "extra.h"
import "C"

import (
	"fmt"
	"unsafe"
)

const (
	eagerRuns  = 3    // before a recording, so that cuDNN and cuBLAS have made their plans
	graphBytes = 4096 // room for an at::cuda::CUDAGraph, which takes about 200
)

// graph is a piece of work on its way to being a CUDA graph.
type graph struct {
	runs   int
	object unsafe.Pointer // nil until it is recorded, and if that failed
}

// Replay does work, or with Options.Graphs replays a recording of what it did under the same key. So
// work must queue the same operations on the same lasting tensors each time, never wait for the GPU,
// and change nothing in Go. A nil key is never recorded.
func (s *Scope) Replay(key any, work func()) {
	if !s.Graphs || key == nil {
		work()
		return
	}
	g := s.graphs[key]
	if g.runs == eagerRuns {
		if err := g.record(work); err != nil {
			s.Warn(fmt.Sprintf("cannot record a CUDA graph, so this runs without: %v", err))
		}
	}
	g.runs++
	if s.graphs[key] = g; g.object == nil {
		work()
		return
	}
	raise(C.dqn_graph_replay(g.object))
}

// record captures what work queues, none of which is run.
func (g *graph) record(work func()) (err error) {
	object := C.calloc(1, graphBytes) // never freed after a failure, when libtorch may still refer to it
	defer catch(&err)
	raise(C.dqn_graph_make(object))
	raise(C.dqn_graph_begin(object))
	func() {
		defer func() { raise(C.dqn_graph_end(object)) }() // or the stream would go on recording
		work()
	}()
	g.object = object
	return nil
}

func (s *Scope) freeGraphs() {
	for _, g := range s.graphs {
		if g.object != nil {
			C.free(unsafe.Pointer(C.dqn_graph_destroy(g.object))) // its error, on the way out, helps nobody
			C.free(g.object)
		}
	}
}
