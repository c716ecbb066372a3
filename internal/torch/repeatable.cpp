//go:build libtorch

// Finds, on the CPU, the operations whose results on a GPU vary from run to run. It watches libtorch's dispatcher, so
// it also sees those that a gradient or another operation calls.

#define NDEBUG  // as libtorch was built; otherwise the header gives RecordFunction another layout
#include <ATen/record_function.h>

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "extra.h"
#include "guard.h"

namespace {

// How the names begin of the operations that torch.use_deterministic_algorithms lists in PyTorch 2.11. Convolutions are
// left out, since dqn_prepare_gpu makes those repeat.
constexpr std::string_view unrepeatable[] = {
    "adaptive_max_pool2d_backward", "_adaptive_avg_pool2d_backward", "_adaptive_avg_pool3d_backward", "avg_pool3d_backward",
    "max_pool3d_with_indices_backward", "fractional_max_pool", "max_unpool", "upsample_linear1d_backward",
    "upsample_bilinear2d_backward", "upsample_bicubic2d_backward", "upsample_trilinear3d_backward", "reflection_pad",
    "replication_pad", "grid_sampler", "nll_loss", "_ctc_loss", "_embedding_bag", "histc", "bincount", "median", "cumsum",
    "put", "index_put", "_index_put", "index_add", "index_copy", "repeat_interleave", "scatter",
};

thread_local std::string found;

// A scatter with one index along its dimension writes no element twice. That is the gradient of most gathers.
bool scatters_once(std::string_view name, c10::ArrayRef<const c10::IValue> operands) {
  return name.rfind("scatter", 0) == 0 && operands[2].toTensor().size(operands[1].toInt()) <= 1;
}

std::unique_ptr<at::ObserverContext> examine(const at::RecordFunction &operation) {
  std::string_view name = operation.name();
  constexpr std::string_view prefix = "aten::";
  if (name.rfind(prefix, 0) != 0) return nullptr;
  name.remove_prefix(prefix.size());
  for (std::string_view start : unrepeatable)
    if (name.rfind(start, 0) == 0 && !scatters_once(name, operation.inputs())) found = name;
  return nullptr;
}

}  // namespace

void dqn_watch_repeatability(void) { at::addThreadLocalCallback(at::RecordFunctionCallback(examine).needsInputs(true)); }

char *dqn_check_repeatability(void) {
  return guard([] {
    if (!found.empty()) throw std::runtime_error(std::exchange(found, "") + " does not give the same result twice on a GPU");
  });
}
