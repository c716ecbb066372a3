//go:build libtorch

#include "block.h"

#include <cstdlib>
#include <string>

#include "extra.h"

int dqn_cpu_vector_bits(void) {
  static const int bits = [] {
    const char *variable = std::getenv("ATEN_CPU_CAPABILITY");
    const std::string limit = variable && *variable ? variable : "avx512";
    if (limit == "avx512" && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw")) return 512;
    if ((limit == "avx512" || limit == "avx2") && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return 256;
    return 0;
  }();
  return bits;
}

const Kernels &kernels() { return dqn_cpu_vector_bits() == 512 ? avx512_kernels : avx2_kernels; }
