//go:build libtorch

#include "block_includes.h"

#pragma GCC target("avx512f,fma")

namespace {

using Vector = __m512;
constexpr int tile_rows = 8;
constexpr int panel_rows[] = {10, 10, 8, 6};
inline Vector multiply_add(Vector a, Vector b, Vector c) { return _mm512_fmadd_ps(a, b, c); }
inline Vector maximum(Vector a, Vector b) { return _mm512_max_ps(a, b); }

#include "block_kernels.h"

}  // namespace

const Kernels avx512_kernels = {forward, backward, product, product_along_rows, max_pool, unpool, line_max, line_max_gradient, sum_of_squares};
