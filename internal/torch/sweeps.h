#pragma once

#include <ATen/core/function_schema.h>
#include <ATen/core/ivalue.h>

#include <vector>

// Reports whether an operation is a sum or a mean that a sweep does. Its result may then be laid out in any way.
bool is_short_sum(const c10::FunctionSchema &operation, const std::vector<c10::IValue> &operands, const at::Tensor &result);

// Performs one of libtorch's operations as a Sweep, into a result that is already laid out. If no sweep does that
// operation, it does nothing and returns false.
bool sweep(const c10::FunctionSchema &operation, const std::vector<c10::IValue> &operands, const c10::IValue &result);
