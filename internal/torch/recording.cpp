//go:build libtorch

// Records work by standing in libtorch's dispatcher, below autograd, where it sees every operation and every gradient's.

#include "recording.h"

#include <ATen/EmptyTensor.h>
#include <ATen/core/LegacyTypeDispatch.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/from_blob.h>
#include <torch/library.h>

#include <set>

#include "arena.h"
#include "extra.h"
#include "guard.h"
#include "sweeps.h"

using at::Tensor;
using torch::jit::Stack;

struct dqn_recording {
  Arena &arena;
  std::vector<Step> steps;
  std::vector<c10::Storage> kept;  // operands that libtorch made for itself, such as numbers
};

namespace {

// libtorch reserves this key for others' use, and has nothing behind it.
constexpr auto key = c10::DispatchKey::Fake;

thread_local dqn_recording *current;

// Operations that only call others, which are recorded in their place.
const std::set<std::string_view> composites = {
    "aten::clone", "aten::_to_copy", "aten::stack", "aten::constant_pad_nd", "aten::slice_backward", "aten::select_backward",
    "aten::zeros", "aten::zeros_like", "aten::new_zeros", "aten::ones_like", "aten::empty_like", "aten::new_empty", "aten::new_empty_strided",
};

size_t bytes_of(const Tensor &t) { return at::detail::computeStorageNbytes(t.sizes(), t.strides(), t.itemsize()); }

// Returns a tensor in the arena that is laid out like t.
Tensor in_arena(const Tensor &t) {
  Arena &arena = current->arena;
  const size_t bytes = bytes_of(t);
  char *start = arena.take(bytes);
  return at::from_blob(start, t.sizes(), t.strides(), [&arena, start, bytes](void *) { arena.give_back(start, bytes); }, t.options());
}

// Returns an operand whose tensors have the same addresses, but do not hold on to them.
c10::IValue borrowed(const c10::IValue &operand) {
  if (operand.isTensorList()) {
    std::vector<Tensor> list;
    for (const Tensor &t : operand.toTensorVector()) list.push_back(borrowed(t).toTensor());
    return list;
  }
  if (!operand.isTensor()) return operand;
  const Tensor &t = operand.toTensor();
  if (!t.defined() || t.unsafeGetTensorImpl()->is_wrapped_number()) return t;
  return at::from_blob(t.data_ptr(), t.sizes(), t.strides(), t.options());
}

bool shares_memory(const Tensor &result, const Stack &operands) {
  return std::any_of(operands.begin(), operands.end(), [&](const c10::IValue &operand) {
    return operand.isTensor() && operand.toTensor().defined() && result.is_alias_of(operand.toTensor());
  });
}

// Has libtorch do an operation again at each replay, and copy its results to where they are now.
void record_call(const c10::OperatorHandle &op, c10::DispatchKeySet keys, const Stack &operands, const std::vector<void *> &places) {
  Stack fixed;
  for (const c10::IValue &operand : operands) fixed.push_back(borrowed(operand));
  current->steps.push_back([op, keys, fixed, places] {
    const at::AutoDispatchBelowADInplaceOrView no_gradients;
    Stack stack = fixed;
    op.redispatchBoxed(keys, &stack);
    for (size_t i = 0; i < places.size(); i++)
      if (places[i]) std::memcpy(places[i], stack[i].toTensor().data_ptr(), bytes_of(stack[i].toTensor()));
  });
}

void record(const c10::OperatorHandle &op, c10::DispatchKeySet keys, Stack *stack) {
  const c10::FunctionSchema &schema = op.schema();
  keys = keys & c10::DispatchKeySet(c10::DispatchKeySet::FULL_AFTER, key);
  if (composites.count(schema.name())) return op.redispatchBoxed(keys, stack);

  const c10::impl::ExcludeDispatchKeyGuard unrecorded(key);
  const Stack operands(stack->end() - schema.arguments().size(), stack->end());
  for (const c10::IValue &operand : operands)  // the arena's tensors cannot be resized, and libtorch's own can
    if (operand.isTensor() && operand.toTensor().defined() && operand.toTensor().storage().resizable()) current->kept.push_back(operand.toTensor().storage());

  if (const Tensor result = sweep(schema, operands, in_arena); result.defined()) {
    torch::jit::drop(*stack, operands.size());
    return torch::jit::push(*stack, result);
  }

  op.redispatchBoxed(keys, stack);
  const auto results = stack->end() - schema.returns().size();
  std::vector<void *> places(schema.returns().size());
  const bool is_empty = schema.name() == "aten::empty" || schema.name() == "aten::empty_strided";
  bool computes = schema.is_mutable();
  for (size_t i = 0; i < places.size(); i++) {
    TORCH_CHECK(results[i].isTensor(), schema.name(), " cannot be recorded");
    const Tensor result = results[i].toTensor();
    if (!result.defined() || shares_memory(result, operands)) continue;
    results[i] = in_arena(result);
    places[i] = results[i].toTensor().data_ptr();
    if (is_empty) return;
    std::memcpy(places[i], result.data_ptr(), bytes_of(result));
    computes = true;
  }
  if (computes) record_call(op, keys, operands, places);
}

TORCH_LIBRARY_IMPL(_, Fake, library) { library.fallback(torch::CppFunction::makeFromBoxedFunction<&record>()); }

}  // namespace

void perform(Step step) {
  step();
  if (current) current->steps.push_back(std::move(step));
}

void *dqn_arena_new(void) { return new Arena; }

void dqn_arena_free(void *arena) { delete static_cast<Arena *>(arena); }

dqn_recording *dqn_recording_new(void *arena) { return new dqn_recording{*static_cast<Arena *>(arena)}; }

void dqn_recording_free(dqn_recording *recording) { delete recording; }

void dqn_record_into(dqn_recording *recording) {
  current = recording;
  c10::impl::tls_set_dispatch_key_included(key, recording != nullptr);
}

char *dqn_replay(dqn_recording *recording) {
  return guard([&] {
    for (const Step &step : recording->steps) step();
  });
}
