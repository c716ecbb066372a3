//go:build libtorch

#include "block_includes.h"

#pragma GCC target("avx2,fma")

// libtorch holds SLEEF.
extern "C" __m256 Sleef_expf8_u10avx2(__m256), Sleef_logf8_u10avx2(__m256), Sleef_tanhf8_u35avx2(__m256);

namespace {

using Vector = __m256;
constexpr int tile_rows = 6;  // with two vectors each, they leave four of the 16 registers for the operands
constexpr int panel_rows[] = {6};
constexpr auto exponential = Sleef_expf8_u10avx2, logarithm = Sleef_logf8_u10avx2, hyperbolic_tangent = Sleef_tanhf8_u35avx2;

INLINE Vector multiply_add(Vector a, Vector b, Vector c) { return _mm256_fmadd_ps(a, b, c); }
INLINE Vector maximum(Vector a, Vector b) { return _mm256_max_ps(a, b); }
INLINE Vector square_root(Vector a) { return _mm256_sqrt_ps(a); }

INLINE __m256i first_lanes(int n) { return _mm256_cmpgt_epi32(_mm256_set1_epi32(n), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7)); }
INLINE Vector load_first(const float *from, int n) { return n >= 8 ? _mm256_loadu_ps(from) : _mm256_maskload_ps(from, first_lanes(n)); }
INLINE void store_first(float *to, Vector v, int n) { n >= 8 ? _mm256_storeu_ps(to, v) : _mm256_maskstore_ps(to, first_lanes(n), v); }
INLINE Vector load_bytes(const uint8_t *from) { return _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadl_epi64(reinterpret_cast<const __m128i *>(from)))); }

INLINE void interleave(Vector a, Vector b, Vector &low, Vector &high) {
  const Vector first = _mm256_unpacklo_ps(a, b), second = _mm256_unpackhi_ps(a, b);
  low = _mm256_permute2f128_ps(first, second, 0x20), high = _mm256_permute2f128_ps(first, second, 0x31);
}

constexpr bool has_bf16 = false;  // so these are never called
Vector pair_neighbours(Vector, Vector), pair(Vector, Vector), multiply_add_pairs(Vector, Vector, Vector), multiply_add_pairs(const float &, Vector, Vector);

#include "block_kernels.h"

}  // namespace

const Kernels avx2_kernels = all_kernels;
