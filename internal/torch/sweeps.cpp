//go:build libtorch

#include "sweeps.h"

#include <ATen/TensorIterator.h>
#include <ATen/WrapDimUtils.h>
#include <ATen/core/Reduction.h>
#include <ATen/ops/empty.h>

#include <set>

#include "block.h"
#include "guard.h"
#include "recording.h"

namespace {

using at::Tensor;
using Operands = std::vector<c10::IValue>;

bool is_number(const c10::IValue &x) { return x.isScalar() || x.isTensor() && x.toTensor().unsafeGetTensorImpl()->is_wrapped_number(); }

bool holds(const c10::IValue &x, at::ScalarType type) { return x.isTensor() && x.toTensor().defined() && x.toTensor().scalar_type() == type; }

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

// Rows of features are joined here. Images are left to libtorch, which knows how to lay them out.
Tensor concatenate(const std::vector<Tensor> &parts, long dim, MakeResult make_result) {
  const auto fits = [&](const Tensor &part) { return holds(part, at::kFloat) && part.dim() == 2 && part.size(0) == parts[0].size(0); };
  if (parts.empty() || dim != 1 && dim != -1 || !std::all_of(parts.begin(), parts.end(), fits)) return {};
  long columns = 0;
  for (const Tensor &part : parts) columns += part.size(1);
  const Tensor result = make_result(at::empty({parts[0].size(0), columns}));
  long from = 0;
  for (const Tensor &part : parts) {
    perform_sweep("copy", result.narrow(1, from, part.size(1)), {0, part});
    from += part.size(1);
  }
  return result;
}

// Each sum runs in order, whatever the size of the batch. Long ones would lose digits that way, and are left to libtorch.
// The operands are x, perhaps its dimensions and whether to keep them, and a type.
Tensor sum(const Operands &operands, bool mean, MakeResult make_result) {
  const Tensor &x = operands[0].toTensor();
  const bool over_some = operands[1].isIntList() && !operands[1].toIntList().empty(), keeps = operands.size() == 4 && operands[2].toBool();
  const bool in_floats = holds(x, at::kFloat) && (operands.back().isNone() || operands.back().toScalarType() == at::kFloat);
  if (!in_floats || x.dim() == 0 || x.numel() == 0) return {};

  std::vector<bool> summed(x.dim(), !over_some);
  if (over_some)
    for (long dim : operands[1].toIntVector()) summed[at::maybe_wrap_dim(dim, x.dim())] = true;
  std::vector<long> kept, remaining;
  long terms = 1;
  for (long dim = 0; dim < x.dim(); dim++) {
    kept.push_back(summed[dim] ? 1 : x.size(dim));
    if (summed[dim]) terms *= x.size(dim);
    if (!summed[dim] || keeps) remaining.push_back(kept.back());
  }
  if (terms > 1024) return {};

  // Sums of channels-last images stay so, since the next layer would only turn them back.
  const Tensor result = make_result(at::empty(remaining, at::kFloat, keeps ? x.suggest_memory_format() : at::MemoryFormat::Contiguous)), sums = result.view(kept);
  perform_sweep("zero", result, {});
  perform_sweep(kernels().elementwise("add"), sums, {sums, x, 1}, true);
  if (mean) perform_sweep("div", result, {result, terms});
  return result;
}

// Returns those of an operation's operands that its function takes.
Operands inputs_of(const std::string &name, const Operands &operands) {
  if (name == "copy") return {0, operands[1]};
  if (name == "gelu" || name == "gelu_backward") {
    TORCH_CHECK(operands.back().toStringView() == "tanh", "only Scope.Gelu's form is recorded");
    return {operands.begin(), operands.end() - 1};
  }
  if (name == "huber_loss" || name == "huber_loss_backward") {
    TORCH_CHECK(operands.end()[-2].toInt() == at::Reduction::None && operands.back().toDouble() == 1, "only Scope.Huber's form is recorded");
    return {operands.begin(), operands.end() - 2};
  }
  return operands;
}

// Returns a tensor that is laid out as libtorch would lay out the result of some inputs.
Tensor broadcast_of(const Operands &inputs, at::ScalarType type) {
  at::TensorIteratorConfig config;
  config.check_all_same_dtype(false).declare_static_dtype_and_device(type, at::kCPU).add_owned_output(Tensor());
  for (const c10::IValue &input : inputs)
    if (input.isTensor()) config.add_owned_const_input(input.toTensor());
  return config.build().output();
}

Tensor elementwise(const std::string &name, bool in_place, const Operands &operands, MakeResult make_result) {
  static const std::set<std::string> comparisons = {"lt", "le", "eq", "ge", "gt"};
  const Elementwise function = kernels().elementwise(name.c_str());
  if (!function) return {};
  const Operands inputs = inputs_of(name, operands);
  const auto is_float = [](const c10::IValue &x) { return holds(x, at::kFloat); };
  const auto suits = [&](const c10::IValue &x) { return is_number(x) || is_float(x) || holds(x, at::kBool); };
  const bool gives_floats = in_place ? is_float(operands[0]) : std::any_of(inputs.begin(), inputs.end(), is_float);
  if (!gives_floats || !std::all_of(inputs.begin(), inputs.end(), suits)) return {};
  if (name == "where" && !holds(inputs[0], at::kBool)) return {};  // which libtorch refuses

  const Tensor result = in_place ? operands[0].toTensor() : make_result(broadcast_of(inputs, comparisons.count(name) ? at::kBool : at::kFloat));
  perform_sweep(function, result, inputs);
  return result;
}

}  // namespace

Tensor sweep(const c10::FunctionSchema &operation, const Operands &operands, MakeResult make_result) {
  if (operands.empty() || operation.arguments().back().is_out()) return {};
  std::string name = operation.name().substr(sizeof("aten::") - 1);
  if (name == "cat") return concatenate(operands[0].toTensorVector(), operands[1].toInt(), make_result);
  if (name == "sum" || name == "mean") return sum(operands, name == "mean", make_result);
  const bool in_place = name.back() == '_';
  if (in_place) name.pop_back();
  return elementwise(name, in_place, operands, make_result);
}
