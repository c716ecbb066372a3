//go:build libtorch

package torch

// #cgo CXXFLAGS: -std=c++17
// #cgo LDFLAGS: -ltorch_cpu -lc10 -ldl
// #include <stdlib.h>
// #include "extra.h"
import "C"

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"github.com/sugarme/gotch/libtch"

	"github.com/dqn/dqn/internal/host"
)

// device is cpu or the index of a GPU.
type device int32

const cpu device = -1

func (d device) String() string {
	if d == cpu {
		return "cpu"
	}
	return fmt.Sprintf("cuda:%d", int(d))
}

// Inspect returns the libtorch that this process has loaded, and the device that a name resolves to.
func Inspect(name string) (library, device string, err error) {
	found, err := findDevice(name)
	return libraryPath(), found.String(), err
}

func libraryPath() string { return C.GoString(C.dqn_library_path()) }

// findDevice resolves "auto", "cpu", "cuda" or "cuda:N". With "auto", a GPU that is visible but
// unusable is an error: a run that silently took the CPU would waste its allocation.
func findDevice(name string) (device, error) {
	const cannotUse = "cannot use the GPU: %w; --device cpu runs without it"
	switch name {
	case "cpu":
		return cpu, nil
	case "auto":
		gpus, err := host.UsableGPUs()
		if err != nil {
			return cpu, fmt.Errorf(cannotUse, err)
		}
		if len(gpus) == 0 {
			return cpu, nil
		}
	}
	index := 0
	if number, ok := strings.CutPrefix(name, "cuda:"); ok {
		var err error
		if index, err = strconv.Atoi(number); err != nil {
			return cpu, fmt.Errorf("no device is called %q", name)
		}
	}
	if err := tryGPU(index); err != nil {
		return cpu, fmt.Errorf(cannotUse, err)
	}
	return device(index), nil
}

// loadCUDA must come before any question to libtorch about CUDA, which remembers its first answer.
var loadCUDA = sync.OnceValue(func() error {
	path := filepath.Join(filepath.Dir(libraryPath()), "libtorch_cuda.so")
	if _, err := os.Stat(path); err != nil {
		return errors.New("the runtime has no CUDA libraries (`make runtime CUDA=1` fetches them)")
	}
	// cuDNN opens NVRTC by its bare name, and NVRTC its builtins, so they must be loaded already.
	nvidia := filepath.Join(filepath.Dir(libraryPath()), "../../nvidia/cu13/lib")
	for _, library := range []string{nvidia + "/libnvrtc-builtins.so.13.0", nvidia + "/libnvrtc.so.13", path} {
		name := C.CString(library)
		defer C.free(unsafe.Pointer(name))
		if message := C.dqn_load_library(name); message != nil {
			return errors.New(firstLine(message))
		}
	}
	return nil
})

func tryGPU(index int) error {
	if err := loadCUDA(); err != nil {
		return err
	}
	if count := int(libtch.AtcCudaDeviceCount()); index >= count {
		return fmt.Errorf("CUDA finds %d GPUs (it needs driver 580 or newer)", count)
	}
	p, err := newPool(placement{device: device(index)})
	if err != nil {
		return err
	}
	defer p.Close()
	return p.Do(func(w Worker) {
		w.Read(w.AddScalar(w.Zeros(1), 1), make([]float32, 1)) // fails on a card too old for the kernels
	})
}

// hasTF32 reports whether a GPU is an Ampere card or a later one.
func hasTF32(gpu device) (has bool, err error) {
	p, err := newPool(placement{device: gpu})
	if err != nil {
		return false, err
	}
	defer p.Close()
	err = p.Do(func(Worker) {
		var answer C.bool
		raise(C.dqn_has_tf32(&answer))
		has = bool(answer)
	})
	return has, err
}
