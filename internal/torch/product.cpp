//go:build libtorch

#include "product.h"

#include <immintrin.h>

#include <cstdlib>
#include <string>

#include "block.h"

#define AVX2 __attribute__((target("avx2,fma")))
#define UNROLLED _Pragma("GCC unroll 8")

Offsets grid(std::initializer_list<std::pair<long, long>> dimensions) {
  Offsets offsets{0};
  for (auto [size, stride] : dimensions) {
    Offsets finer(offsets.size() * size);
    int *next = finer.data();
    for (int offset : offsets)
      for (int i = 0; i < size; i++) *next++ = offset + i * stride;
    offsets = std::move(finer);
  }
  return offsets;
}

AVX2 void transpose_8x8(const float *from, long from_stride, float *to, long to_stride, const float *added) {
  // Each round interleaves the first four rows with the last four, and three such rounds transpose.
  __m256 rows[8], next[8];
  UNROLLED for (int i = 0; i < 8; i++) rows[i] = _mm256_loadu_ps(from + i * from_stride);
  UNROLLED for (int round = 0; round < 3; round++) {
    UNROLLED for (int i = 0; i < 4; i++) {
      const __m256 low = _mm256_unpacklo_ps(rows[i], rows[i + 4]), high = _mm256_unpackhi_ps(rows[i], rows[i + 4]);
      next[2 * i] = _mm256_permute2f128_ps(low, high, 0x20);
      next[2 * i + 1] = _mm256_permute2f128_ps(low, high, 0x31);
    }
    UNROLLED for (int i = 0; i < 8; i++) rows[i] = next[i];
  }
  UNROLLED for (int i = 0; i < 8; i++) _mm256_storeu_ps(to + i * to_stride, added ? rows[i] + _mm256_loadu_ps(added) : rows[i]);
}

int vector_bits() {
  static const int bits = [] {
    const char *variable = std::getenv("ATEN_CPU_CAPABILITY");
    const std::string limit = variable && *variable ? variable : "avx512";
    if (limit == "avx512" && __builtin_cpu_supports("avx512f")) return 512;
    if ((limit == "avx512" || limit == "avx2") && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return 256;
    return 0;
  }();
  return bits;
}

const Kernels &kernels() { return vector_bits() == 512 ? avx512_kernels : avx2_kernels; }

void Product::run() const { kernels().product(*this); }

void Product::run_along_rows() const { kernels().product_along_rows(*this); }
