//go:build libtorch

// The linear layer on a processor with AVX-512 or AVX2, and the ReLU that may follow it.

#include <ATen/ops/empty.h>
#include <ATen/ops/zeros.h>
#include <torch/csrc/autograd/custom_function.h>

#include "extra.h"
#include "guard.h"
#include "product.h"

namespace {

using at::Tensor;
using torch::autograd::AutogradContext;
using torch::autograd::tensor_list;

long whole_vectors(long n) { return (n + 15) / 16 * 16; }

VECTORISED void rectify(float *y, long n) {
  for (long i = 0; i < n; i++) y[i] = y[i] < 0 ? 0 : y[i];
}

VECTORISED void rectify_gradient(const float *y, const float *dy, float *__restrict masked, long n) {
  for (long i = 0; i < n; i++) {
    const float gradient = dy[i];
    masked[i] = y[i] <= 0 ? 0 : gradient;
  }
}

VECTORISED void add_rows(const float *row, const float *end, long columns, float *__restrict sums) {
  for (; row < end; row += columns)
    for (long j = 0; j < columns; j++) sums[j] += row[j];
}

Tensor column_sums(const Tensor &matrix, long columns) {
  Tensor sums = at::zeros({columns});
  add_rows(floats(matrix), floats(matrix) + matrix.numel(), columns, floats(sums));
  return sums;
}

// The product is computed transposed, so that it is the batch that is packed, not the weights.
void multiply_transposed(const Tensor &x, const Tensor &weight, const float *bias, float *y) {
  const long n = x.size(0), in = x.size(1), out = weight.size(0), room = whole_vectors(n);
  Tensor transposed = at::empty({out, room});
  Product{floats(weight), grid({{out, in}}), grid({{in, 1}}), floats(x), 1, in, floats(transposed), grid({{out, room}}), int(n)}.run_along_rows();
  const float *from = floats(transposed);
  const long whole_rows = n / 8 * 8, whole_columns = out / 8 * 8;
  for (long j = 0; j < whole_columns; j += 8)
    for (long i = 0; i < whole_rows; i += 8) transpose_8x8(from + j * room + i, room, y + i * out + j, out, bias + j);
  for (long i = 0; i < n; i++)
    for (long j = i < whole_rows ? whole_columns : 0; j < out; j++) y[i * out + j] = from[j * room + i] + bias[j];
}

// Either the inputs or the units are a multiple of 16.
struct Linear : torch::autograd::Function<Linear> {
  static Tensor forward(AutogradContext *context, const Tensor &input, const Tensor &matrix, const Tensor &offsets, bool relu) {
    Tensor x = input.contiguous(), weight = matrix.contiguous(), bias = offsets.contiguous();
    const long n = x.size(0), in = x.size(1), out = weight.size(0);
    Tensor y = at::empty({n, out});
    if (in % 16 == 0)
      multiply_transposed(x, weight, floats(bias), floats(y));
    else
      Product{floats(x), grid({{n, in}}), grid({{in, 1}}), floats(weight), 1, in, floats(y), grid({{n, out}}), int(out), false, floats(bias)}.run();
    if (relu) rectify(floats(y), n * out);
    context->save_for_backward({x, weight, relu ? y : Tensor()});
    return y;
  }

  static tensor_list backward(AutogradContext *context, tensor_list outputs) {
    tensor_list saved = context->get_saved_variables();
    Tensor x = saved[0], weight = saved[1], dy = outputs[0].contiguous(), dx, dw, db;
    const long n = x.size(0), in = x.size(1), out = weight.size(0), room = whole_vectors(in);
    if (saved[2].defined()) {
      Tensor masked = at::empty({n, out});
      rectify_gradient(floats(saved[2]), floats(dy), floats(masked), n * out);
      dy = masked;
    }
    Offsets samples = grid({{n, out}}), units = grid({{out, 1}});
    if (context->needs_input_grad(1) && in == room) {
      dw = at::empty({out, in});
      Product{floats(dy), units, samples, floats(x), in, 1, floats(dw), grid({{out, in}}), int(in)}.run_along_rows();
    } else if (context->needs_input_grad(1)) {
      dw = at::empty({in, out});
      Product{floats(x), grid({{in, 1}}), grid({{n, in}}), floats(dy), out, 1, floats(dw), grid({{in, out}}), int(out)}.run();
      dw = dw.t();
    }
    if (context->needs_input_grad(2)) db = column_sums(dy, out);
    if (context->needs_input_grad(0)) {
      dx = at::empty({n, room});
      Product{floats(dy), samples, units, floats(weight), in, 1, floats(dx), grid({{n, room}}), int(in)}.run();
      if (in < room) dx = dx.narrow(1, 0, in);
    }
    return {dx, dw, db, Tensor()};
  }
};

}  // namespace

char *dqn_cpu_linear(void **result, void *x, void *weight, void *bias, bool relu) {
  return guard([&] { *result = new Tensor(Linear::apply(tensor(x), tensor(weight), tensor(bias), relu)); });
}
