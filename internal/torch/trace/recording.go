// Package trace finds work that a replay or a GPU would get wrong, by following its operations in Go.
//
// A graph replays the operations that were recorded, with the numbers that they had then. A [Guard] refuses work
// that has changed since, in every run and on any device. A [Tracer] is for tests: it stands in for a GPU, and also
// finds what would go wrong in that device's queue. Neither sees inside libtorch's kernels, cuDNN or the driver.
package trace

import (
	"fmt"
	"math"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"github.com/dqn/dqn/tensor"
)

// recording is the operations of a piece of work, in order.
type recording []operation

// operation is one call of a worker.
type operation struct {
	name     string
	operands []any           // numbers, lasting tensors, and the results of earlier operations
	results  []tensor.Tensor // each a *result
	place    string          // in the source
}

// result is a [tensor.Tensor] that stands for what an operation returned.
type result struct{ shape []int }

func (r *result) Shape() []int { return slices.Clone(r.shape) }

// pass is one run of a piece of work. Its methods record, compare and rehearse are interceptors.
type pass struct {
	recording recording
	done      int                             // how many of its operations have been matched
	made      map[tensor.Tensor]tensor.Tensor // the results that stand for the tensors made so far
	operands  []any                           // room for those of the latest operation
}

func newPass(r recording) *pass {
	return &pass{recording: r, made: map[tensor.Tensor]tensor.Tensor{}}
}

// record computes an operation, and adds it to the recording.
func (p *pass) record(name string, operands []any, compute func() []tensor.Tensor) []tensor.Tensor {
	op := operation{name: name, operands: p.flatten(nil, operands...), place: caller()}
	tensors := compute()
	for _, t := range tensors {
		p.made[t] = &result{t.Shape()}
		op.results = append(op.results, p.made[t])
	}
	p.recording = append(p.recording, op)
	return tensors
}

// compare computes an operation, unless it differs from the recording's next.
func (p *pass) compare(name string, operands []any, compute func() []tensor.Tensor) []tensor.Tensor {
	results := p.rehearse(name, operands, nil)
	tensors := compute()
	for i, t := range tensors {
		p.made[t] = results[i]
	}
	return tensors
}

// rehearse computes nothing. It returns the results of the recording's next operation, unless this one differs from that.
func (p *pass) rehearse(name string, operands []any, _ func() []tensor.Tensor) []tensor.Tensor {
	if p.done == len(p.recording) {
		panic(changed("%s calls %s, after what was the last operation", caller(), name))
	}
	op := &p.recording[p.done]
	p.done++
	if name != op.name {
		panic(changed("%s calls %s, where %s called %s before", caller(), name, op.place, op.name))
	}
	p.operands = p.flatten(p.operands[:0], operands...)
	if !slices.Equal(p.operands, op.operands) {
		panic(changed("%s gives %s %s", caller(), name, difference(p.operands, op.operands)))
	}
	return op.results
}

// end checks that the work has not left out the recording's last operations.
func (p *pass) end() {
	if p.done < len(p.recording) {
		op := p.recording[p.done]
		panic(changed("%s no longer calls %s", op.place, op.name))
	}
}

// flatten appends all that some operands hold, through slices and structs, in a form that == can compare.
func (p *pass) flatten(flat []any, operands ...any) []any {
	for _, operand := range operands {
		if t, ok := operand.(tensor.Tensor); ok {
			if made, ok := p.made[t]; ok {
				operand = made
			}
			flat = append(flat, operand)
			continue
		}
		switch value := reflect.ValueOf(operand); {
		case value.Kind() == reflect.Slice:
			for i := range value.Len() {
				flat = p.flatten(flat, value.Index(i).Interface())
			}
		case value.Kind() == reflect.Struct:
			for i := range value.NumField() {
				flat = p.flatten(flat, value.Field(i).Interface())
			}
		case value.CanFloat() && math.IsNaN(value.Float()):
			flat = append(flat, "NaN")
		default:
			flat = append(flat, operand)
		}
	}
	return flat
}

// difference describes the first operand that differs.
func difference(now, before []any) string {
	if len(now) != len(before) {
		return fmt.Sprintf("%d values, where it gave %d before", len(now), len(before))
	}
	i := 0
	for now[i] == before[i] {
		i++
	}
	_, isTensor := now[i].(tensor.Tensor)
	_, wasTensor := before[i].(tensor.Tensor)
	if isTensor || wasTensor {
		return "another tensor than before"
	}
	return fmt.Sprintf("%v, where it gave %v before", now[i], before[i])
}

func changed(format string, args ...any) tensor.Failure {
	return tensor.Failure("a loss or a layer has changed from Go's side: " + fmt.Sprintf(format, args...) +
		". The device replays what it has recorded, so it would miss that. Compute what changes from Scope.Progress, or give --cuda-graphs=false")
}

var thisPackage = reflect.TypeFor[pass]().PkgPath() + "."

// caller returns the file and the line of the nearest call from outside this package.
func caller() string {
	var stack [16]uintptr
	frames := runtime.CallersFrames(stack[:runtime.Callers(2, stack[:])])
	for {
		if frame, more := frames.Next(); !more || !strings.HasPrefix(frame.Function, thisPackage) {
			return fmt.Sprintf("%s:%d", filepath.Base(frame.File), frame.Line)
		}
	}
}
