// A matrix product whose operands are addressed through tables of offsets. With the right tables it is
// a convolution or either of its gradients, and no patch of the image is ever copied out. It needs AVX2.
#pragma once

#include <utility>
#include <vector>

// The widest vectors in use, in bits: 512, 256, or 0 without AVX2. It honours ATEN_CPU_CAPABILITY, with
// which libtorch's own kernels are held to a lower instruction set.
int vector_bits();

using Offsets = std::vector<int>;

// The offsets of every place in a box, given each dimension's size and stride.
Offsets grid(std::initializer_list<std::pair<long, long>> dimensions);

// c[c_rows[i] + j] = Σ_k a[a_rows[i] + a_terms[k]] · b[k·b_term + j·b_column], for each j < columns.
//
// Each sum runs in the order of k, so no row depends on which others are computed beside it. The rows
// of c are written in whole vectors of 16, so they need room for that.
struct Product {
  const float *a;
  const Offsets &a_rows, &a_terms;
  const float *b;
  long b_term, b_column;
  float *c;
  const Offsets &c_rows;
  int columns;
  bool add = false;             // adds to c, whose rows may then overlap
  const float *bias = nullptr;  // by column

  void run() const;
  // The same sums, for an a or c that is too large for the cache, such as a layer's weights. It finishes a few rows at
  // a time, so that memory is read in order, and the processor can fetch it ahead. The rows of c must not overlap.
  void run_along_rows() const;
};

// Writes the transpose of a block of 8 × 8, and adds a row of 8 to each of its rows unless that is null. It needs AVX2.
void transpose_8x8(const float *from, long from_stride, float *to, long to_stride, const float *added);
