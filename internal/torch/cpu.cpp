//go:build libtorch

// The layers on a processor with AVX-512 or AVX2, with PyTorch's meanings. libtorch's own convolution plans
// itself afresh on every call, which on a shard of these small nets costs a third of its time, and
// its matrix product leaves AVX-512 unused on AMD's processors.

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/zeros.h>
#include <immintrin.h>
#include <torch/csrc/autograd/custom_function.h>

#include <algorithm>
#include <cmath>

#include "extra.h"
#include "guard.h"
#include "product.h"

#define AVX512 __attribute__((target("avx512f"), optimize("O3")))
#define AVX2 __attribute__((target("avx2"), optimize("O3")))

namespace {

using at::Tensor;
using torch::autograd::AutogradContext;
using torch::autograd::tensor_list;

VECTORISED void add_rows(const float *row, const float *end, long columns, float *__restrict sums) {
  for (; row < end; row += columns)
    for (long j = 0; j < columns; j++) sums[j] += row[j];
}

VECTORISED void add(const float *from, float *__restrict to, long n) {
  for (long i = 0; i < n; i++) to[i] += from[i];
}

Tensor padded(const Tensor &x, long pad) {
  if (pad == 0) return x;
  const long height = x.size(2), channels = x.size(1), row = x.size(3) * channels, side = pad * channels;
  Tensor result = at::empty({x.size(0), channels, height + 2 * pad, x.size(3) + 2 * pad}, at::kFloat, channels_last);
  float *from = floats(x), *to = floats(result);
  for (long image = 0; image < x.size(0); image++) {
    to = std::fill_n(to, pad * (row + 2 * side), 0.0f);
    for (long y = 0; y < height; y++, from += row)
      to = std::fill_n(std::copy_n(from, row, std::fill_n(to, side, 0.0f)), side, 0.0f);
    to = std::fill_n(to, pad * (row + 2 * side), 0.0f);
  }
  return result;
}

// How a kernel slides over a batch of padded channels-last images.
struct Patches {
  long n, in, out, kernel, row, height, width, taps;
  Offsets corners, within, results;  // of the patches, of one patch's values, and of each patch's result

  Patches(const Tensor &x, const Tensor &weight, long stride)
      : n(x.size(0)), in(x.size(1)), out(weight.size(0)), kernel(weight.size(2)), row(x.size(3) * in),
        height((x.size(2) - kernel) / stride + 1), width((x.size(3) - kernel) / stride + 1), taps(kernel * kernel * in),
        corners(grid({{n, x.size(2) * row}, {height, stride * row}, {width, stride * in}})),
        within(grid({{kernel, row}, {kernel * in, 1}})), results(grid({{n * height * width, out}})) {}
};

struct Convolution : torch::autograd::Function<Convolution> {
  static Tensor forward(AutogradContext *context, const Tensor &input, const Tensor &filters, const Tensor &offsets, long stride, long pad) {
    Tensor x = padded(input.contiguous(channels_last), pad), weight = filters.contiguous(channels_last), bias = offsets.contiguous();
    context->save_for_backward({x, weight});
    context->saved_data = {{"stride", stride}, {"pad", pad}};
    Patches p(x, weight, stride);
    Tensor y = at::empty({p.n, p.out, p.height, p.width}, at::kFloat, channels_last);
    Product{floats(x), p.corners, p.within, floats(weight), 1, p.taps, floats(y), p.results, int(p.out), false, floats(bias)}.run();
    return y;
  }

  static tensor_list backward(AutogradContext *context, tensor_list outputs) {
    tensor_list saved = context->get_saved_variables();
    Tensor x = saved[0], weight = saved[1], dy = outputs[0].contiguous(channels_last), dx;
    Patches p(x, weight, context->saved_data["stride"].toInt());
    Tensor dw = at::empty({p.kernel, p.kernel, p.in, p.out});
    Product{floats(x), p.within, p.corners, floats(dy), p.out, 1, floats(dw), grid({{p.taps, p.out}}), int(p.out)}.run();
    if (context->needs_input_grad(0)) {
      // Each result's gradient is spread back over its patch, one row of the kernel at a time.
      dx = at::empty(x.sizes(), at::kFloat, channels_last).zero_();
      for (long y = 0, span = p.kernel * p.in; y < p.kernel; y++)
        Product{floats(dy), p.results, grid({{p.out, 1}}), floats(weight) + y * span, p.taps, 1, floats(dx) + y * p.row, p.corners, int(span), true}.run();
      const long pad = context->saved_data["pad"].toInt();
      dx = dx.narrow(2, pad, x.size(2) - 2 * pad).narrow(3, pad, x.size(3) - 2 * pad);
    }
    return {dx, dw.permute({3, 2, 0, 1}), column_sums(dy, p.out), Tensor(), Tensor()};
  }
};

// Fills y with each window's largest value, and sources with where in x that is. As in PyTorch the
// first of equals wins, and so does a NaN.
AVX512 void pool(const Tensor &x, const Tensor &y, const Tensor &sources, int kernel, int stride, int pad) {
  const int n = x.size(0), channels = x.size(1), height = x.size(2), width = x.size(3), rows = y.size(2), columns = y.size(3);
  const __m512i lane = _mm512_set_epi32(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);
  float *from = floats(x), *to = floats(y);
  int *source = sources.data_ptr<int>();
  for (int image = 0; image < n; image++)
    for (int top = -pad; top < rows * stride - pad; top += stride)
      for (int left = -pad; left < columns * stride - pad; left += stride)
        for (int c = 0; c < channels; c += 16, to += 16, source += 16) {
          auto offset = [&](int row, int column) { return ((image * height + row) * width + column) * channels + c; };
          __m512 best = _mm512_set1_ps(-INFINITY);
          __m512i place = _mm512_set1_epi32(offset(std::max(top, 0), std::max(left, 0)));
          for (int row = std::max(top, 0); row < std::min(top + kernel, height); row++)
            for (int column = std::max(left, 0); column < std::min(left + kernel, width); column++) {
              __m512 value = _mm512_loadu_ps(from + offset(row, column));
              __mmask16 wins = _mm512_cmp_ps_mask(value, best, _CMP_GT_OQ) | _mm512_cmp_ps_mask(value, value, _CMP_UNORD_Q);
              best = _mm512_mask_mov_ps(best, wins, value);
              place = _mm512_mask_set1_epi32(place, wins, offset(row, column));
            }
          _mm512_storeu_ps(to, best);
          _mm512_storeu_si512(source, _mm512_add_epi32(place, lane));
        }
}

// The same with AVX2, which has no masks, so a comparison's result chooses between two vectors.
AVX2 void pool_avx2(const Tensor &x, const Tensor &y, const Tensor &sources, int kernel, int stride, int pad) {
  const int n = x.size(0), channels = x.size(1), height = x.size(2), width = x.size(3), rows = y.size(2), columns = y.size(3);
  const __m256i lane = _mm256_set_epi32(7, 6, 5, 4, 3, 2, 1, 0);
  float *from = floats(x), *to = floats(y);
  int *source = sources.data_ptr<int>();
  for (int image = 0; image < n; image++)
    for (int top = -pad; top < rows * stride - pad; top += stride)
      for (int left = -pad; left < columns * stride - pad; left += stride) {
        const int first_row = std::max(top, 0), end_row = std::min(top + kernel, height);
        const int first_column = std::max(left, 0), end_column = std::min(left + kernel, width);
        for (int c = 0; c < channels; c += 8, to += 8, source += 8) {
          __m256 best = _mm256_set1_ps(-INFINITY);
          __m256i place = _mm256_set1_epi32(((image * height + first_row) * width + first_column) * channels + c);
          for (int row = first_row; row < end_row; row++)
            for (int column = first_column; column < end_column; column++) {
              const int offset = ((image * height + row) * width + column) * channels + c;
              __m256 value = _mm256_loadu_ps(from + offset);
              __m256 wins = _mm256_or_ps(_mm256_cmp_ps(value, best, _CMP_GT_OQ), _mm256_cmp_ps(value, value, _CMP_UNORD_Q));
              best = _mm256_blendv_ps(best, value, wins);
              place = _mm256_blendv_epi8(place, _mm256_set1_epi32(offset), _mm256_castps_si256(wins));
            }
          _mm256_storeu_ps(to, best);
          _mm256_storeu_si256(reinterpret_cast<__m256i *>(source), _mm256_add_epi32(place, lane));
        }
      }
}

struct MaxPool : torch::autograd::Function<MaxPool> {
  static Tensor forward(AutogradContext *context, const Tensor &input, int kernel, int stride, int pad) {
    Tensor x = input.contiguous(channels_last);
    auto slid = [&](int dim) { return (x.size(dim) + 2 * pad - kernel) / stride + 1; };
    Tensor y = at::empty({x.size(0), x.size(1), slid(2), slid(3)}, at::kFloat, channels_last), sources = at::empty({y.numel()}, at::kInt);
    (vector_bits() == 512 ? pool : pool_avx2)(x, y, sources, kernel, stride, pad);
    context->saved_data = {{"sources", sources}, {"shape", x.sizes()}};
    return y;
  }

  static tensor_list backward(AutogradContext *context, tensor_list outputs) {
    Tensor dy = outputs[0].contiguous(channels_last), sources = context->saved_data["sources"].toTensor();
    Tensor dx = at::empty(context->saved_data["shape"].toIntVector(), at::kFloat, channels_last).zero_();
    float *to = floats(dx), *from = floats(dy);
    for (const int *source = sources.data_ptr<int>(), *end = source + sources.numel(); source < end; source++) to[*source] += *from++;
    return {dx, Tensor(), Tensor(), Tensor()};
  }
};

}  // namespace

Tensor column_sums(const Tensor &matrix, long columns) {
  Tensor sums = at::zeros({columns});
  add_rows(floats(matrix), floats(matrix) + matrix.numel(), columns, floats(sums));
  return sums;
}

char *dqn_accumulate(void *const *sums, void *const *terms, const bool *replaces, int count) {
  return guard([&] {
    for (int i = 0; i < count; i++) {
      const Tensor &sum = tensor(sums[i]), &term = tensor(terms[i]);
      // For the small tensors of a net, libtorch takes longer to plan a sum than to compute it.
      const bool alike = sum.is_cpu() && sum.sizes() == term.sizes() &&
                         (sum.is_contiguous() && term.is_contiguous() || sum.is_contiguous(channels_last) && term.is_contiguous(channels_last));
      if (!alike)
        replaces[i] ? sum.copy_(term) : sum.add_(term);
      else if (replaces[i])
        std::copy_n(floats(term), sum.numel(), floats(sum));
      else
        add(floats(term), floats(sum), sum.numel());
    }
  });
}

int dqn_cpu_vector_bits(void) { return vector_bits(); }

char *dqn_cpu_convolution(void **result, void *x, void *weight, void *bias, int stride, int pad) {
  return guard([&] { *result = new Tensor(Convolution::apply(tensor(x), tensor(weight), tensor(bias), stride, pad)); });
}

char *dqn_cpu_max_pool(void **result, void *x, int kernel, int stride, int pad) {
  return guard([&] { *result = new Tensor(MaxPool::apply(tensor(x), kernel, stride, pad)); });
}
