//go:build libtorch

#include "extra.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/_fused_adam.h>
#include <dlfcn.h>
#include <malloc.h>

#include <vector>

#include "guard.h"

void dqn_prepare_thread(void) {
  at::init_num_threads();
  at::set_num_threads(1);
  // The moments of a dead unit decay into denormals and stay there, which some processors
  // compute a hundred times slower.
  at::globalContext().setFlushDenormal(true);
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

static std::vector<at::Tensor> list(void **handles, int count) {
  std::vector<at::Tensor> tensors;
  for (int i = 0; i < count; i++) tensors.push_back(tensor(handles[i]));
  return tensors;
}

char *dqn_adam(int count, void **weights, void **gradients, void **means, void **squares,
               void **steps, void *divisor, double rate, double beta1, double beta2,
               double epsilon) {
  return guard([&] {
    at::_fused_adam_(list(weights, count), list(gradients, count), list(means, count),
                     list(squares, count), {}, list(steps, count), rate, beta1, beta2,
                     /*weight_decay=*/0, epsilon, /*amsgrad=*/false, /*maximize=*/false,
                     tensor(divisor));
  });
}
