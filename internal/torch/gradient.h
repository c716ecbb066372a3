#pragma once

#include <ATen/core/Tensor.h>

// Where a layer writes the gradient for one of its operands, in row-major order.
struct Gradient {
  float *floats;
  bool adds;                // to what is there
  at::Tensor for_autograd;  // not defined if the floats are already the operand's sum
};

// If the operand is a leaf of dqn_add_gradients, this is its sum, which spares a large layer two passes over its weights.
Gradient gradient_for(const at::Tensor &operand);
