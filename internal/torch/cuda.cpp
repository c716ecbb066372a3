//go:build libtorch

// What a GPU needs. Nothing here includes or links CUDA, so one binary serves every machine.

#include <ATen/Context.h>
#include <ATen/DeviceAccelerator.h>
#include <c10/core/StreamGuard.h>
#include <c10/core/impl/VirtualGuardImpl.h>
#include <dlfcn.h>

#include <cstdlib>
#include <stdexcept>
#include <string>

#include "cuda_graph.h"
#include "extra.h"
#include "guard.h"

char *dqn_load_library(const char *path) {
  return dlopen(path, RTLD_NOW | RTLD_GLOBAL) ? nullptr : strdup(dlerror());
}

void dqn_allow_tf32(bool on) { at::globalContext().setAllowTF32CuDNN(on); }

bool dqn_tf32_allowed(void) { return at::globalContext().allowTF32CuDNN(); }

char *dqn_prepare_gpu(int index) {
  return guard([&] {
    at::globalContext().lazyInitDevice(c10::DeviceType::CUDA);
    at::globalContext().setDeterministicCuDNN(true);
    at::globalContext().setAllowTF32CuBLAS(false);  // which an environment variable may have turned on
    // A graph cannot be recorded on the default stream, so this thread never uses that.
    c10::Device device(c10::DeviceType::CUDA, index);
    c10::impl::VirtualGuardImpl cuda(device.type());
    cuda.setDevice(device);
    cuda.exchangeStream(cuda.getStreamFromGlobalPool(device));
  });
}

char *dqn_has_tf32(bool *result) {
  // This asks whether the thread's GPU has compute capability 8 or more, which brought both formats.
  return guard([&] { *result = at::detail::getCUDAHooks().supportsBFloat16ConvolutionWithCuDNNv8(); });
}

char *dqn_pin(void **result, void *x) {
  return guard([&] { *result = new at::Tensor(tensor(x).pin_memory()); });
}

char *dqn_start_copy(void *to, void *from) {
  // A loss may upload the same values twice. Copying through an alias keeps autograd from taking that for a change.
  return guard([&] { tensor(to).variable_data().copy_(tensor(from), /*non_blocking=*/true); });
}

char *dqn_copy_beside_queue(void *to, void *from) {
  return guard([&] {
    // The queue's stream has the usual priority, so it is never this one.
    c10::Device device = tensor(to).device();
    c10::StreamGuard beside(c10::impl::VirtualGuardImpl(device.type()).getStreamFromGlobalPool(device, /*isHighPriority=*/true));
    tensor(to).copy_(tensor(from), /*non_blocking=*/false);
  });
}

template <typename Result = void, typename... Arguments>
static Result call(const char *symbol, void *graph, Arguments... arguments) {
  void *method = dlsym(RTLD_DEFAULT, symbol);
  if (!method) throw std::runtime_error(std::string("this libtorch has no ") + symbol);
  return reinterpret_cast<Result (*)(void *, Arguments...)>(method)(graph, arguments...);
}

char *dqn_graph_begin(void **graph, void *recorded) {
  using Pool = std::pair<unsigned long long, unsigned long long>;
  return guard([&] {
    // A graph has memory of its own, and what the eager runs left in the cache cannot be freed while it is recorded.
    at::accelerator::emptyCache();
    *graph = std::calloc(1, cuda_graph::bytes);
    call(cuda_graph::construct, *graph, /*keep_graph=*/false);
    Pool pool = recorded ? call<Pool>(cuda_graph::memory_pool, recorded) : Pool{0, 0};  // which asks for a new one
    call(cuda_graph::capture_begin, *graph, pool, cuda_graph::thread_local_capture);
  });
}

char *dqn_graph_end(void *graph) {
  return guard([&] { call(cuda_graph::capture_end, graph); });
}

char *dqn_graph_replay(void *graph) {
  return guard([&] { call(cuda_graph::replay, graph); });
}

char *dqn_graph_destroy(void *graph) {
  char *error = guard([&] { call(cuda_graph::destruct, graph); });
  std::free(graph);
  return error;
}
