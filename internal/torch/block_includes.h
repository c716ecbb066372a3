// What block_kernels.h needs. It is included before an instruction set is chosen, since the linker keeps one
// copy of each inline function, and that copy must run on any processor.
#include <immintrin.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <iterator>
#include <type_traits>
#include <utility>

#include "block.h"
#include "team.h"

#define INLINE inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))
