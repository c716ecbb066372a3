//go:build libtorch

// What a GPU needs. Nothing here includes or links CUDA, so one binary serves every machine.

#include <ATen/Context.h>
#include <c10/core/impl/VirtualGuardImpl.h>
#include <dlfcn.h>

#include <stdexcept>
#include <string>

#include "extra.h"
#include "guard.h"

char *dqn_load_library(const char *path) {
  return dlopen(path, RTLD_NOW | RTLD_GLOBAL) ? nullptr : strdup(dlerror());
}

char *dqn_prepare_gpu(int index, int tf32) {
  return guard([&] {
    at::globalContext().lazyInitDevice(c10::DeviceType::CUDA);
    at::globalContext().setAllowTF32CuDNN(tf32);
    at::globalContext().setDeterministicCuDNN(true);
    // A graph cannot be recorded on the default stream, so this thread never uses that.
    c10::Device device(c10::DeviceType::CUDA, index);
    c10::impl::VirtualGuardImpl cuda(device.type());
    cuda.setDevice(device);
    cuda.exchangeStream(cuda.getStreamFromGlobalPool(device));
  });
}

char *dqn_pin(void **result, void *x) {
  return guard([&] { *result = new at::Tensor(tensor(x).pin_memory()); });
}

char *dqn_start_copy(void *to, void *from) {
  return guard([&] { tensor(to).copy_(tensor(from), /*non_blocking=*/true); });
}

// Calls a method of at::cuda::CUDAGraph, which lives in libtorch_cuda.so, by its mangled name.
template <typename... Arguments>
static char *call(const char *method, void *graph, Arguments... arguments) {
  return guard([&] {
    std::string name = std::string("_ZN2at4cuda9CUDAGraph") + method;
    void *function = dlsym(RTLD_DEFAULT, name.c_str());
    if (!function) throw std::runtime_error("this libtorch has no " + name);
    reinterpret_cast<void (*)(void *, Arguments...)>(function)(graph, arguments...);
  });
}

char *dqn_graph_make(void *graph) { return call("C1Eb", graph, /*keep_graph=*/false); }

char *dqn_graph_begin(void *graph) {
  std::pair<unsigned long long, unsigned long long> private_pool{0, 0};
  return call("13capture_beginESt4pairIyyE21cudaStreamCaptureMode", graph, private_pool, /*global mode*/ 0);
}

char *dqn_graph_end(void *graph) { return call("11capture_endEv", graph); }

char *dqn_graph_replay(void *graph) { return call("6replayEv", graph); }

char *dqn_graph_destroy(void *graph) { return call("D1Ev", graph); }
