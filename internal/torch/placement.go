//go:build libtorch

package torch

import (
	"errors"

	"github.com/klauspost/cpuid/v2"
)

// placement is [Options] with the device, the precision and the graphs decided.
type placement struct {
	Options
	device device
}

// fastBF16 says that our kernels can multiply in bfloat16, and twice as fast as in float32. Intel's processors have the
// same instruction, but gain from bfloat16 only through AMX, which libtorch's layers use.
var fastBF16 = vectorBits == 512 && cpuid.CPU.VendorID == cpuid.AMD && cpuid.CPU.Has(cpuid.AVX512BF16)

// place decides what the options leave open.
func place(options Options) (placement, error) {
	found, err := findDevice(options.Device)
	if err != nil {
		return placement{}, err
	}
	if found != cpu {
		tf32, err := hasTF32(found)
		return placement{options.forGPU(tf32), found}, err
	}
	if options.Precision == "tf32" || options.Graphs == "true" {
		return placement{}, errors.New("--precision tf32 and --cuda-graphs need a GPU, and this run is on the CPU")
	}
	if options.Precision == "auto" && options.AllowsBF16 && fastBF16 {
		options.Precision = "bf16"
	}
	return placement{options, cpu}, nil
}

// forGPU decides the precision and the graphs, for a GPU that has TF32 or not.
func (o Options) forGPU(hasTF32 bool) Options {
	if o.AllowsGraphs() {
		o.Graphs = "true"
	}
	switch {
	case o.Precision == "float32" || o.Precision == "bf16":
	case hasTF32:
		o.Precision = "tf32"
	default:
		if o.Precision == "tf32" && o.Warn != nil {
			o.Warn("this GPU has no TF32, so it computes in float32")
		}
		o.Precision = "float32"
	}
	return o
}

// computesLikeGPU reports whether the operations are those that a GPU needs.
func (p placement) computesLikeGPU() bool { return p.device != cpu || p.LikeGPU }

// hasKernels reports whether our kernels run here.
func (p placement) hasKernels() bool { return !p.computesLikeGPU() && vectorBits > 0 }
