//go:build libtorch

#include "block_includes.h"

#pragma GCC target("avx2,fma")

namespace {

using Vector = __m256;
constexpr int tile_rows = 6;  // with two vectors each, they leave four of the 16 registers for the operands
constexpr int panel_rows[] = {6};
inline Vector multiply_add(Vector a, Vector b, Vector c) { return _mm256_fmadd_ps(a, b, c); }
inline Vector maximum(Vector a, Vector b) { return _mm256_max_ps(a, b); }

#include "block_kernels.h"

}  // namespace

const Kernels avx2_kernels = {forward, backward, product, product_along_rows, max_pool, unpool, line_max, line_max_gradient, sum_of_squares};
