// Package torch implements package tensor with libtorch, and adds what a learner needs beyond
// arithmetic: devices, worker threads, lasting tensors, gradients and optimiser steps. It is the only
// importer of gotch. Built without the tag libtorch, it has only its interfaces, and [Open] fails.
//
// It uses gotch's lowest layer, libtch, alone. The layers above leak on every operation, free
// operands in mid-call from finalizers, and exit the process on an error.
//
// libtorch keeps its last error and its thread count in the OS thread, so every call runs in a
// job of a [Pool]. The tensors that a job makes are freed when it ends. An operation that fails
// ends the job, and the pool returns the error.
//
// Its package trace finds, on any device, work that a GPU would get wrong.
package torch
