// Package torch is the little of libtorch that the learner needs. It is built only with the tag
// libtorch, and is the only importer of gotch.
//
// It uses gotch's lowest layer, libtch, alone. The layers above leak on every operation, free
// operands in mid-call from finalizers, and exit the process on an error.
//
// libtorch keeps its last error and its thread count in the OS thread, so every call runs on a
// worker of a Pool. A job gets a Scope, which owns the tensors that it makes and frees them when the
// job ends. An operation that fails ends the job, and the Pool returns the error.
package torch
