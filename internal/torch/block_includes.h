// What block_kernels.h needs. It is included before an instruction set is chosen, since the linker keeps one
// copy of each inline function, and that copy must run on any processor.
#include <immintrin.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iterator>
#include <memory>
#include <type_traits>
#include <utility>
#include <new>

#include "block.h"
