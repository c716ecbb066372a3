// What dqn assumes of at::cuda::CUDAGraph. Its own header needs CUDA's, and its methods live in
// libtorch_cuda.so, which is loaded only where there is a GPU; so they are found by their symbols.
// `make test-pytorch` checks every line here against that header and that library.
#include <torch/headeronly/version.h>

// In later versions, destroying a graph also frees cuBLAS's workspace for its stream (clearCublasWorkspacesForStream),
// which the other graphs still use. From then on graph.go must keep a failed recording until all the graphs are freed.
static_assert(TORCH_VERSION_MAJOR == 2 && TORCH_VERSION_MINOR == 11,
              "for another libtorch, first check this file with `make test-pytorch`");

namespace cuda_graph {

constexpr unsigned long bytes = 4096;  // at least the size of one

// cudaStreamCaptureModeThreadLocal. Under the default mode, a recording fails if any other thread of
// the process allocates or synchronises meanwhile.
constexpr int thread_local_capture = 1;

// A symbol spells out its method's arguments, so a libtorch that has changed them gives an error.
constexpr char construct[] = "_ZN2at4cuda9CUDAGraphC1Eb";
constexpr char capture_begin[] = "_ZN2at4cuda9CUDAGraph13capture_beginESt4pairIyyE21cudaStreamCaptureMode";
constexpr char capture_end[] = "_ZN2at4cuda9CUDAGraph11capture_endEv";
constexpr char replay[] = "_ZN2at4cuda9CUDAGraph6replayEv";
constexpr char memory_pool[] = "_ZN2at4cuda9CUDAGraph4poolEv";
constexpr char destruct[] = "_ZN2at4cuda9CUDAGraphD1Ev";

}  // namespace cuda_graph
