//go:build libtorch

// libtorch takes about a microsecond to plan an operation, which for a loss's small tensors is thirty times the
// arithmetic. These are the commonest, planned once.

#include "sweeps.h"

#include <ATen/TensorIterator.h>
#include <ATen/WrapDimUtils.h>

#include "block.h"
#include "guard.h"
#include "recording.h"

namespace {

using at::Tensor;
using Operands = std::vector<c10::IValue>;

bool is_number(const c10::IValue &x) { return x.isScalar() || x.toTensor().unsafeGetTensorImpl()->is_wrapped_number(); }

bool is_sweepable(const c10::IValue &x) {
  return is_number(x) || x.toTensor().scalar_type() == at::kFloat || x.toTensor().scalar_type() == at::kBool;
}

// Performs result = function(inputs), which broadcast. With sums, the result may be smaller than they are.
void perform_sweep(Elementwise function, const Tensor &result, const Operands &inputs, bool sums = false) {
  at::TensorIteratorConfig config;
  config.check_all_same_dtype(false).resize_outputs(false).is_reduction(sums).add_owned_output(result);
  for (const c10::IValue &input : inputs)
    if (!is_number(input)) config.add_owned_const_input(input.toTensor());
  const at::TensorIterator plan = config.build();
  if (plan.numel() == 0) return;

  // The rows run along the dimension in which the result is dense or, where that is short, along the longest.
  const std::vector<long> sizes = plan.shape().vec();
  long along = std::max_element(sizes.begin(), sizes.end()) - sizes.begin();
  for (size_t d = 0; d < sizes.size(); d++)
    if (plan.strides(0)[d] == result.element_size() && sizes[d] >= 16) along = d;
  const auto reordered = [&](std::vector<long> each, long otherwise) {
    if (each.empty()) each.push_back(otherwise);
    std::rotate(each.begin(), each.begin() + along, each.begin() + along + 1);
    return each;
  };
  int tensors = 0;
  const auto next_tensor = [&] {
    const int i = tensors++;
    return Sweep::Array{static_cast<char *>(plan.data_ptr(i)), reordered(plan.strides(i).vec(), 0), plan.dtype(i) == at::kBool};
  };
  Sweep s{function, reordered(sizes, 1), {next_tensor()}, sums};
  for (const c10::IValue &input : inputs) {
    if (!is_number(input))
      s.arrays.push_back(next_tensor());
    else
      s.arrays.push_back({nullptr, std::vector<long>(s.sizes.size()), false, (input.isScalar() ? input.toScalar() : input.toTensor().item()).toFloat()});
  }
  perform([s = std::move(s), run = kernels().sweep] { run(s); });
}

void perform_sweep(const char *function, const Tensor &result, const Operands &inputs) { perform_sweep(kernels().elementwise(function), result, inputs); }

bool concatenate(const std::vector<Tensor> &parts, long dim, const Tensor &result) {
  for (const Tensor &part : parts)
    if (!is_sweepable(part) || part.dim() != result.dim()) return false;
  long from = 0;
  for (const Tensor &part : parts) {
    perform_sweep("copy", result.narrow(dim, from, part.size(dim)), {0, part});
    from += part.size(dim);
  }
  return true;
}

// Each sum runs in order, whatever the size of the batch.
void sum(const Operands &operands, bool mean, const Tensor &result) {
  const Tensor &x = operands[0].toTensor();
  std::vector<long> shape(x.dim(), 1);
  if (operands[1].isIntList() && !operands[1].toIntList().empty()) {
    shape = x.sizes().vec();
    for (long dim : operands[1].toIntVector()) shape[at::maybe_wrap_dim(dim, x.dim())] = 1;
  }
  const Tensor sums = result.view(shape);
  perform_sweep("zero", result, {});
  perform_sweep(kernels().elementwise("add"), sums, {sums, x, 1}, true);
  if (mean) perform_sweep("div", result, {result, x.numel() / result.numel()});
}

}  // namespace

// Long sums would lose digits in order, and are left to libtorch.
bool is_short_sum(const c10::FunctionSchema &operation, const Operands &operands, const Tensor &result) {
  if (operation.name() != "aten::sum" && operation.name() != "aten::mean" || operation.is_mutable()) return false;
  const Tensor &x = operands[0].toTensor();
  return x.scalar_type() == at::kFloat && result.scalar_type() == at::kFloat && x.dim() > 0 && x.numel() > 0 && x.numel() <= 1024 * result.numel();
}

bool sweep(const c10::FunctionSchema &operation, const Operands &operands, const c10::IValue &result) {
  std::string name = operation.name().substr(sizeof("aten::") - 1);
  if (name.back() == '_') name.pop_back();  // in place
  if (!result.isTensor() || !is_sweepable(result) || operation.arguments().back().is_out()) return false;
  if (name == "cat") return concatenate(operands[0].toTensorVector(), operands[1].toInt(), result.toTensor());
  if (is_short_sum(operation, operands, result.toTensor())) {
    sum(operands, name == "mean", result.toTensor());
    return true;
  }

  const Elementwise function = kernels().elementwise(name.c_str());
  const Operands inputs = name == "copy" ? Operands{0, operands[1]} : operands;
  const auto suits = [](const c10::IValue &x) { return (x.isTensor() || x.isScalar()) && is_sweepable(x); };
  if (!function || !std::all_of(inputs.begin(), inputs.end(), suits)) return false;
  perform_sweep(function, result.toTensor(), inputs);
  return true;
}
