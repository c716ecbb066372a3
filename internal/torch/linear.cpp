//go:build libtorch

// Products of matrices as operations on tensors: the linear layer, with the ReLU that may follow it, and the plain one.

#include <ATen/ops/empty.h>
#include <torch/csrc/autograd/custom_function.h>

#include "block.h"
#include "extra.h"
#include "gradient.h"
#include "guard.h"
#include "recording.h"

namespace {

using at::Tensor;
using torch::autograd::AutogradContext;
using torch::autograd::tensor_list;

// Returns a matrix as it is if its rows or its columns are dense, and otherwise a dense copy.
Tensor dense(const Tensor &x) { return x.stride(0) == 1 || x.stride(1) == 1 ? x : x.contiguous(); }

Matrix matrix_of(const Tensor &x) { return {floats(x), x.stride(0), x.stride(1)}; }

Matrix transpose_of(const Tensor &x) { return {floats(x), x.stride(1), x.stride(0)}; }

void multiply(const Dense &product) {
  perform([product, run = kernels().dense] { run(product); });
}

struct Linear : torch::autograd::Function<Linear> {
  static Tensor forward(AutogradContext *context, const Tensor &input, const Tensor &matrix, const Tensor &offsets, bool relu, bool bf16) {
    const Tensor x = dense(input), weight = dense(matrix), bias = offsets.contiguous();
    const int n = x.size(0), in = x.size(1), out = weight.size(0);
    const Tensor y = at::empty({n, out});
    multiply({n, out, in, matrix_of(x), transpose_of(weight), floats(y), bf16, false, floats(bias), relu});
    context->save_for_backward({x, weight, bias, relu ? y : Tensor()});
    context->saved_data = {{"bf16", bf16}};
    return y;
  }

  static tensor_list backward(AutogradContext *context, tensor_list outputs) {
    const tensor_list saved = context->get_saved_variables();
    const Tensor &x = saved[0], &weight = saved[1], &bias = saved[2], &rectified = saved[3], given = outputs[0].contiguous();
    const int n = x.size(0), in = x.size(1), out = weight.size(0);
    const bool bf16 = context->saved_data["bf16"].toBool();

    const Tensor dy = rectified.defined() ? at::empty({n, out}) : given;
    const Gradient dbias = context->needs_input_grad(2) ? gradient_for(bias) : Gradient{};
    if (rectified.defined() || dbias.floats) {
      const UnitGradients units{n, out, floats(given), elements<float>(rectified), floats(dy), dbias.floats, dbias.adds};
      perform([units, run = kernels().unit_gradients] { run(units); });
    }
    const Tensor dx = context->needs_input_grad(0) ? at::empty({n, in}) : Tensor();
    if (dx.defined()) multiply({n, in, out, matrix_of(dy), matrix_of(weight), floats(dx), bf16});
    const Gradient dweight = context->needs_input_grad(1) ? gradient_for(weight) : Gradient{};
    if (dweight.floats) multiply({out, in, n, transpose_of(dy), matrix_of(x), dweight.floats, bf16, dweight.adds});
    return {dx, dweight.for_autograd, dbias.for_autograd, Tensor(), Tensor()};
  }
};

}  // namespace

char *dqn_cpu_linear(void **result, void *x, void *weight, void *bias, bool relu, bool bf16) {
  return guard([&] { *result = new Tensor(Linear::apply(tensor(x), tensor(weight), tensor(bias), relu, bf16)); });
}

char *dqn_cpu_matmul(void **result, void *left, void *right, bool bf16) {
  return guard([&] {
    const Tensor a = dense(tensor(left)), b = dense(tensor(right)), c = at::empty({a.size(0), b.size(1)});
    multiply({int(a.size(0)), int(b.size(1)), int(a.size(1)), matrix_of(a), matrix_of(b), floats(c), bf16});
    *result = new Tensor(c);
  });
}
