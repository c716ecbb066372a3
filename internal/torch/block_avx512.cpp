//go:build libtorch

#include "block_includes.h"

#pragma GCC target("avx512f,avx512bw,fma")

// libtorch holds SLEEF.
extern "C" __m512 Sleef_expf16_u10avx512f(__m512), Sleef_logf16_u10avx512f(__m512), Sleef_tanhf16_u35avx512f(__m512);

namespace {

using Vector = __m512;
constexpr int tile_rows = 8;
constexpr int panel_rows[] = {10, 10, 8, 6};
constexpr auto exponential = Sleef_expf16_u10avx512f, logarithm = Sleef_logf16_u10avx512f, hyperbolic_tangent = Sleef_tanhf16_u35avx512f;

INLINE Vector multiply_add(Vector a, Vector b, Vector c) { return _mm512_fmadd_ps(a, b, c); }
INLINE Vector maximum(Vector a, Vector b) { return _mm512_max_ps(a, b); }
INLINE Vector square_root(Vector a) { return _mm512_sqrt_ps(a); }

INLINE __mmask16 first_lanes(int n) { return (1u << std::clamp(n, 0, 16)) - 1; }
INLINE Vector load_first(const float *from, int n) { return n >= 16 ? _mm512_loadu_ps(from) : _mm512_maskz_loadu_ps(first_lanes(n), from); }
INLINE void store_first(float *to, Vector v, int n) { n >= 16 ? _mm512_storeu_ps(to, v) : _mm512_mask_storeu_ps(to, first_lanes(n), v); }
INLINE Vector load_bytes(const uint8_t *from) { return _mm512_cvtepi32_ps(_mm512_cvtepu8_epi32(_mm_loadu_si128(reinterpret_cast<const __m128i *>(from)))); }

INLINE void interleave(Vector a, Vector b, Vector &low, Vector &high) {
  low = _mm512_permutex2var_ps(a, _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23), b);
  high = _mm512_permutex2var_ps(a, _mm512_setr_epi32(8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31), b);
}

// These are written in assembly, since the rest of the file must run on processors that lack them.
constexpr bool has_bf16 = true;
INLINE Vector pair_neighbours(Vector a, Vector b) {
  asm("vcvtne2ps2bf16 %1, %2, %0" : "=v"(a) : "v"(a), "v"(b));
  return a;
}
INLINE Vector multiply_add_pairs(Vector a, Vector b, Vector c) {
  asm("vdpbf16ps %1, %2, %0" : "+v"(c) : "v"(a), "v"(b));
  return c;
}
INLINE Vector multiply_add_pairs(const float &a, Vector b, Vector c) {
  asm("vdpbf16ps %1%{1to16%}, %2, %0" : "+v"(c) : "m"(a), "v"(b));
  return c;
}
INLINE Vector pair(Vector a, Vector b) {
  const __m512i order = _mm512_set_epi16(31, 15, 30, 14, 29, 13, 28, 12, 27, 11, 26, 10, 25, 9, 24, 8, 23, 7, 22, 6, 21, 5, 20, 4, 19, 3, 18, 2, 17, 1, 16, 0);
  return Vector(_mm512_permutexvar_epi16(order, __m512i(pair_neighbours(a, b))));
}

#include "block_kernels.h"

}  // namespace

const Kernels avx512_kernels = all_kernels;
