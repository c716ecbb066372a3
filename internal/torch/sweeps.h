// libtorch takes about a microsecond to plan an operation, which for a loss's small tensors is thirty times the
// arithmetic. The commonest are done as Sweeps instead, which are planned once.
#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/core/function_schema.h>
#include <ATen/core/ivalue.h>

#include <vector>

// Returns a tensor whose values are yet to be written, laid out like another.
using MakeResult = at::Tensor (*)(const at::Tensor &like);

// Performs one of libtorch's operations as sweeps, and returns its result. If they cannot do it, that is not defined.
at::Tensor sweep(const c10::FunctionSchema &operation, const std::vector<c10::IValue> &operands, MakeResult make_result);
