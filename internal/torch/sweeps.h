#pragma once

#include <ATen/core/function_schema.h>
#include <ATen/core/ivalue.h>

#include <vector>

// Performs one of libtorch's operations as a Sweep, into a result that is already laid out. If no sweep does that
// operation, it does nothing and returns false.
bool sweep(const c10::FunctionSchema &operation, const std::vector<c10::IValue> &operands, const c10::IValue &result);
