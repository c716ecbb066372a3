//go:build libtorch

#include "extra.h"

#include <ATen/Parallel.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/adaptive_max_pool2d.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/gelu.h>
#include <dlfcn.h>
#include <malloc.h>
#include <sys/mman.h>

#include "guard.h"

void dqn_prepare_thread(void) {
  thread_local bool prepared;
  if (std::exchange(prepared, true)) return;
  at::init_num_threads();
  at::set_num_threads(1);
}

void dqn_prefer_huge_pages(void *x) {
  constexpr uintptr_t page = 4096;
  const auto start = reinterpret_cast<uintptr_t>(tensor(x).data_ptr());
  madvise(reinterpret_cast<void *>(start / page * page), tensor(x).nbytes(), MADV_HUGEPAGE);  // only advice, so a refusal is no error
}

// By default glibc returns each large temporary to the kernel, and the next update faults it in
// again, page by page.
void dqn_tune_malloc(void) {
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 1 << 30);
  mallopt(M_TOP_PAD, 64 << 20);
}

const char *dqn_library_path(void) {
  Dl_info info;
  return dladdr(reinterpret_cast<void *>(&at::init_num_threads), &info) ? info.dli_fname : "";
}

char *dqn_adaptive_max_pool(void **result, void *x, int side) {
  return guard([&] { *result = new at::Tensor(std::get<0>(at::adaptive_max_pool2d(tensor(x), {side, side}))); });
}

char *dqn_pad(void **result, void *x, int before, int after, double value) {
  return guard([&] { *result = new at::Tensor(at::constant_pad_nd(tensor(x), {before, after, before, after}, value)); });
}

char *dqn_gelu(void **result, void *x) {
  return guard([&] { *result = new at::Tensor(at::gelu(tensor(x), "tanh")); });
}
