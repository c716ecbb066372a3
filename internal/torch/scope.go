//go:build libtorch

package torch

// #include <stdlib.h>
import "C"

import (
	"strings"
	"unsafe"

	"github.com/sugarme/gotch/libtch"
)

// Tensor is a handle, valid for as long as the [Scope] that made it.
type Tensor struct{ handle libtch.Ctensor }

// Scope makes tensors and owns them.
type Scope struct {
	Options
	graphs  map[any]graph
	handles []libtch.Ctensor
	result  *libtch.Ctensor // where libtch writes; alone in its allocation, as cgo requires
}

func newScope(options Options) Scope {
	return Scope{Options: options, graphs: map[any]graph{}, result: new(libtch.Ctensor)}
}

// take checks the call just made and adopts its result. Operations in place give a handle too.
func (s *Scope) take() Tensor {
	check()
	t := Tensor{*s.result}
	*s.result = nil
	s.handles = append(s.handles, t.handle)
	return t
}

func (s *Scope) free(from int) {
	for _, handle := range s.handles[from:] {
		libtch.AtFree(handle)
	}
	s.handles = s.handles[:from]
}

// Only returns what compute does, and frees every other tensor that it made. What a gradient needs
// stays alive inside libtorch; the rest is reused while it is still in the cache.
func (s *Scope) Only(compute func() Tensor) Tensor {
	from := len(s.handles)
	kept := libtch.AtShallowClone(compute().handle)
	s.free(from)
	*s.result = kept
	return s.take()
}

// failure is libtorch's error on its way up to the pool.
type failure string

func (f failure) Error() string { return "libtorch: " + string(f) }

func check() { raise((*C.char)(unsafe.Pointer(libtch.GetAndResetLastErr()))) }

func raise(message *C.char) {
	if message != nil {
		panic(failure(firstLine(message)))
	}
}

// firstLine frees a message, and drops the C++ stack that follows its first line.
func firstLine(message *C.char) string {
	defer C.free(unsafe.Pointer(message))
	line, _, _ := strings.Cut(C.GoString(message), "\n")
	return line
}

func catch(err *error) {
	switch caught := recover().(type) {
	case nil:
	case failure:
		*err = caught
	default:
		panic(caught)
	}
}
