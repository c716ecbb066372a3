//go:build libtorch

#include "product.h"

#include <immintrin.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <string>

#define AVX512 __attribute__((target("avx512f")))
#define AVX2 __attribute__((target("avx2,fma")))
#define UNROLLED _Pragma("GCC unroll 12")

namespace {

constexpr int lanes = 16;
constexpr int panel_floats = 6 << 10;  // so that a panel of b stays in the first-level cache

// A panel is some terms of a few vectors of b's columns, packed.
struct Panel {
  int first_term, terms, first_column, vectors;
  alignas(64) float b[panel_floats];
};

// Some of the rows of a and c.
struct RowRange {
  int first, end;
};

// Packs a panel whose columns lie side by side in b, and has the panel to its right fetched.
AVX512 void pack_rows(const Product &p, Panel &panel) {
  const int width = panel.vectors * lanes;
  const float *from = p.b + panel.first_term * p.b_term + panel.first_column;
  for (float *to = panel.b; to < panel.b + panel.terms * width; to += width, from += p.b_term)
    for (int j = 0; j < width; j += lanes) {
      __builtin_prefetch(from + width + j, 0, 2);
      _mm512_store_ps(to + j, _mm512_loadu_ps(from + j));
    }
}

AVX512 void pack(const Product &p, Panel &panel) {
  if (p.b_column == 1 && panel.first_column + panel.vectors * lanes <= p.columns) return pack_rows(p, panel);
  __m512i steps = _mm512_mullo_epi32(_mm512_set_epi32(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0),
                                     _mm512_set1_epi32(p.b_column));
  for (int v = 0; v < panel.vectors; v++) {
    int column = panel.first_column + v * lanes;
    __mmask16 inside = (1 << std::min(p.columns - column, lanes)) - 1;
    const float *from = p.b + panel.first_term * p.b_term + column * p.b_column;
    const int transposed = p.b_term == 1 && p.columns - column >= lanes ? panel.terms / 8 * 8 : 0;  // faster than gathering
    for (int k = 0; k < transposed; k += 8, from += 8)
      for (int half = 0; half < lanes; half += 8)
        transpose_8x8(from + half * p.b_column, p.b_column, panel.b + (k * panel.vectors + v) * lanes + half, panel.vectors * lanes, nullptr);
    for (int k = transposed; k < panel.terms; k++, from += p.b_term)
      _mm512_store_ps(panel.b + (k * panel.vectors + v) * lanes,
                      p.b_column == 1 ? _mm512_maskz_loadu_ps(inside, from)
                                      : _mm512_mask_i32gather_ps(_mm512_setzero_ps(), inside, steps, from, 4));
  }
}

// Keeps a tile of Rows × Vectors sums in registers.
template <int Rows, int Vectors>
AVX512 void multiply(const Product &p, const Panel &panel, RowRange range) {
  const int rows = range.end, *terms = p.a_terms.data() + panel.first_term, *c_rows = p.c_rows.data();
  const bool add = p.add || panel.first_term > 0;
  const float *bias = p.bias && !add ? p.bias + panel.first_column : nullptr;
  float *c = p.c + panel.first_column;
  for (int first = range.first; first < rows; first += Rows) {
    const float *a[Rows];
    __m512 sums[Rows][Vectors];
    UNROLLED for (int i = 0; i < Rows; i++) {
      a[i] = p.a + p.a_rows[std::min(first + i, rows - 1)];
      UNROLLED for (int v = 0; v < Vectors; v++) sums[i][v] = bias ? _mm512_loadu_ps(bias + v * lanes) : _mm512_setzero_ps();
    }
    const float *b = panel.b;
    for (const int *term = terms, *end = terms + panel.terms; term < end; term++, b += Vectors * lanes)
      UNROLLED for (int i = 0; i < Rows; i++) {
        __m512 x = _mm512_set1_ps(a[i][*term]);
        UNROLLED for (int v = 0; v < Vectors; v++) sums[i][v] = _mm512_fmadd_ps(x, _mm512_load_ps(b + v * lanes), sums[i][v]);
      }
    UNROLLED for (int i = 0; i < Rows; i++) {
      if (first + i >= rows) break;
      float *to = c + c_rows[first + i];
      UNROLLED for (int v = 0; v < Vectors; v++)
        _mm512_storeu_ps(to + v * lanes, add ? _mm512_loadu_ps(to + v * lanes) + sums[i][v] : sums[i][v]);
    }
  }
}

// With AVX2 a panel is always 16 columns wide, which is two of its vectors.
AVX2 void pack_avx2(const Product &p, Panel &panel) {
  const int inside = std::min(p.columns - panel.first_column, lanes);
  const float *from = p.b + panel.first_term * p.b_term + panel.first_column * p.b_column;
  if (p.b_column == 1 && inside == lanes) {
    for (int k = 0; k < panel.terms; k++)
      UNROLLED for (int half = 0; half < lanes; half += 8) _mm256_store_ps(panel.b + k * lanes + half, _mm256_loadu_ps(from + k * p.b_term + half));
    return;
  }
  if (inside < lanes) std::fill_n(panel.b, panel.terms * lanes, 0.0f);
  const int whole_terms = p.b_term == 1 && inside == lanes ? panel.terms / 8 * 8 : 0;
  for (int half = 0; half < lanes; half += 8)
    for (int k = 0; k < whole_terms; k += 8) transpose_8x8(from + half * p.b_column + k, p.b_column, panel.b + k * lanes + half, lanes, nullptr);
  for (int j = 0; j < inside; j++)
    for (int k = whole_terms; k < panel.terms; k++) panel.b[k * lanes + j] = from[k * p.b_term + j * p.b_column];
}

// Six rows of two vectors leave, of the 16 registers, enough for the operands.
constexpr int avx2_tile_rows = 6;

AVX2 void multiply_avx2(const Product &p, const Panel &panel, RowRange range) {
  constexpr int tile = avx2_tile_rows;
  const int rows = range.end, *terms = p.a_terms.data() + panel.first_term;
  const bool add = p.add || panel.first_term > 0;
  const float *bias = p.bias && !add ? p.bias + panel.first_column : nullptr;
  for (int first = range.first; first < rows; first += tile) {
    const float *a[tile];
    __m256 left[tile], right[tile];
    UNROLLED for (int i = 0; i < tile; i++) {
      a[i] = p.a + p.a_rows[std::min(first + i, rows - 1)];
      left[i] = bias ? _mm256_loadu_ps(bias) : _mm256_setzero_ps();
      right[i] = bias ? _mm256_loadu_ps(bias + 8) : _mm256_setzero_ps();
    }
    const float *b = panel.b;
    for (const int *term = terms, *end = terms + panel.terms; term < end; term++, b += lanes) {
      const __m256 b_left = _mm256_load_ps(b), b_right = _mm256_load_ps(b + 8);
      const long offset = *term;
      UNROLLED for (int i = 0; i < tile; i++) {
        const __m256 x = _mm256_set1_ps(a[i][offset]);
        left[i] = _mm256_fmadd_ps(x, b_left, left[i]);
        right[i] = _mm256_fmadd_ps(x, b_right, right[i]);
      }
    }
    UNROLLED for (int i = 0; i < tile; i++) {
      if (first + i >= rows) break;
      float *to = p.c + panel.first_column + p.c_rows[first + i];
      _mm256_storeu_ps(to, add ? _mm256_loadu_ps(to) + left[i] : left[i]);
      _mm256_storeu_ps(to + 8, add ? _mm256_loadu_ps(to + 8) + right[i] : right[i]);
    }
  }
}

int ceil_div(int a, int b) { return (a + b - 1) / b; }

// How many rows a tile of AVX-512 has, by its width in vectors. Wider tiles have fewer, so that their sums fit in the registers.
constexpr int rows_of_width[] = {0, 10, 10, 8, 6};

// How a product's b is cut into panels, which are numbered along its rows.
struct Panels {
  const Product &p;
  const bool wide = vector_bits() == 512;
  const int all_terms = p.a_terms.size(), all_vectors = ceil_div(p.columns, lanes);
  const int width = wide ? ceil_div(all_vectors, ceil_div(all_vectors, 4)) : 1;
  const int depth = ceil_div(all_terms, ceil_div(all_terms, panel_floats / (width * lanes)));
  const int across = ceil_div(all_vectors, width), count = across * ceil_div(all_terms, depth);
  const int tile_rows = wide ? rows_of_width[width] : avx2_tile_rows;

  void fill(int number, Panel &panel) const {
    panel.first_term = number / across * depth, panel.first_column = number % across * width * lanes;
    panel.terms = std::min(depth, all_terms - panel.first_term);
    panel.vectors = std::min(width, all_vectors - panel.first_column / lanes);
    (wide ? pack : pack_avx2)(p, panel);
  }

  void apply(const Panel &panel, RowRange rows) const {
    constexpr void (*tiles[])(const Product &, const Panel &, RowRange) = {
        multiply<rows_of_width[1], 1>, multiply<rows_of_width[2], 2>, multiply<rows_of_width[3], 3>, multiply<rows_of_width[4], 4>};
    (wide ? tiles[panel.vectors - 1] : multiply_avx2)(p, panel, rows);
  }
};

}  // namespace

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

void Product::run() const {
  const Panels panels{*this};
  Panel panel;
  for (int i = 0; i < panels.count; i++) {
    panels.fill(i, panel);
    panels.apply(panel, {0, int(a_rows.size())});
  }
}

void Product::run_along_rows() const {
  constexpr long cached = 1 << 17;  // floats that stay in the second-level cache
  const long rows = a_rows.size(), terms = a_terms.size();
  if (rows * std::max<long>(terms, columns) <= cached || terms * columns > cached) return run();
  const Panels panels{*this};
  const std::unique_ptr<Panel[]> packed(new Panel[panels.count]);
  for (int i = 0; i < panels.count; i++) panels.fill(i, packed[i]);
  for (int first = 0; first < rows; first += panels.tile_rows)
    for (int i = 0; i < panels.count; i++) panels.apply(packed[i], {first, std::min<int>(first + panels.tile_rows, rows)});
}
