// Lets gotch v0.9.1, generated for libtorch 2.1, compile against the pinned libtorch without an
// edit to the module cache. The Makefile passes this header to every C++ file with -include.
// Three operators have changed signature since; dqn calls none, so each becomes one that throws.

// Only gotch has this header on its path. Other C++ files are spared libtorch's slow headers.
#if __has_include("torch_api_generated.h")

#include <torch/script.h>
#include <torch/torch.h>

#include <stdexcept>
#include <tuple>

namespace torch {
template <class Result, class... Args>
Result dqn_unsupported(Args&&...) {
  throw std::logic_error("gotch's binding of this operator does not fit the pinned libtorch");
}
}  // namespace torch

#define _cslt_sparse_mm dqn_unsupported<at::Tensor>
#define _scaled_mm dqn_unsupported<std::tuple<at::Tensor, at::Tensor>>
#define _scaled_mm_out dqn_unsupported<std::tuple<at::Tensor, at::Tensor>>

#endif
