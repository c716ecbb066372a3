//go:build libtorch

#include "extra.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/_fused_adam.h>
#include <ATen/ops/adaptive_max_pool2d.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/gelu.h>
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

char *dqn_adaptive_max_pool(void **result, void *x, int side) {
  return guard([&] { *result = new at::Tensor(std::get<0>(at::adaptive_max_pool2d(tensor(x), {side, side}))); });
}

char *dqn_pad(void **result, void *x, int before, int after, double value) {
  return guard([&] { *result = new at::Tensor(at::constant_pad_nd(tensor(x), {before, after, before, after}, value)); });
}

char *dqn_gelu(void **result, void *x) {
  return guard([&] { *result = new at::Tensor(at::gelu(tensor(x), "tanh")); });
}

char *dqn_adam(const dqn_run *runs, int count, dqn_step step) {
  auto list = [&](void *dqn_run::*field) {
    std::vector<at::Tensor> tensors;
    for (int i = 0; i < count; i++) tensors.push_back(tensor(runs[i].*field));
    return tensors;
  };
  auto fused_step = [&](const auto &rate) {
    at::_fused_adam_(list(&dqn_run::weights), list(&dqn_run::gradient), list(&dqn_run::means), list(&dqn_run::squares), {},
                     list(&dqn_run::scalars), rate, step.beta1, step.beta2, /*weight_decay=*/0, step.epsilon,
                     /*amsgrad=*/false, /*maximize=*/false, tensor(step.divisor));
  };
  return guard([&] { step.scheduled_rate ? fused_step(tensor(step.scheduled_rate)) : fused_step(step.rate); });
}

char *dqn_radam(const dqn_run *runs, int count, dqn_step step) {
  return guard([&] {
    for (const dqn_run *run = runs; run < runs + count; run++) {
      at::Tensor &gradient = tensor(run->gradient).div_(tensor(step.divisor));
      at::Tensor &means = tensor(run->means).lerp_(gradient, 1 - step.beta1);
      at::Tensor &squares = tensor(run->squares).mul_(step.beta2).addcmul_(gradient, gradient, 1 - step.beta2);
      const at::Tensor &scalars = tensor(run->scalars);
      at::Tensor factors = squares.sqrt().add_(step.epsilon).reciprocal_().mul_(scalars[1]).add_(scalars[0]);
      tensor(run->weights).addcmul_(means, factors, -1);
    }
  });
}
