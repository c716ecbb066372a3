// A matrix whose columns lie in strips of 16.
template <typename Float>
struct Strips {
  Float *first;
  long row, strip = 16;  // strides

  INLINE Float *column(int j) const { return first + j / 16 * strip + j % 16; }
};

// Memory that will soon be needed. A product's inner loop fetches a line of it into the second-level cache on each
// turn, so that waiting for memory overlaps with arithmetic.
struct Ahead {
  struct Range {
    const float *next, *end;
    long gap = 0;  // is skipped after each run of terms
  } ranges[3] = {};

  // Returns the range that the fetching has reached, or null if all is fetched.
  INLINE Range *place() {
    for (Range &range : ranges)
      if (range.next < range.end) return &range;
    return nullptr;
  }
};

// c = start + a·b, for operands that lie in the cache as they are. The columns are a multiple of 16.
//
// The terms of a row of a lie in some runs of equal length. Its strides are constants, so that the inner loop
// computes no addresses: that loop is bound by the number of its instructions, not by its arithmetic.
//
// In bfloat16, each float of a and b is a pair of terms.
template <int ARow, int ATerm, bool BF16 = false>
struct SmallProduct {
  const float *a;
  int rows, runs, run_terms;
  long a_run;
  Strips<const float> b;
  Strips<float> c;
  int columns;
  Strips<const float> start = {};  // null for zeros. It may be c, or one row with a stride of 0
  bool relu = false;

  NOINLINE void run(Ahead &ahead) const {
    int j = 0;
    for (; j + 2 * lanes <= columns; j += 2 * lanes) down<tile_rows, 2>(0, j, ahead);
    if constexpr (lanes == 16)
      if (j < columns) down<2 * tile_rows, 1>(0, j, ahead);
  }

 private:
  template <int Rows, int Vectors>
  INLINE void down(int i, int j, Ahead &ahead) const {
    // A last tile that is nearly whole overlaps the one before, unless c is being added to.
    const bool overlaps = rows >= Rows && 4 * (rows % Rows) >= 3 * Rows && start.first != c.first;
    for (; i + Rows <= rows || overlaps && i < rows; i += Rows) tile<Rows, Vectors>(std::min(i, rows - Rows), j, ahead.place());
    if constexpr (Rows > 1)
      if (i < rows) down<(Rows == 6 ? 4 : Rows / 2), Vectors>(i, j, ahead);
  }

  template <int Rows, int Vectors>
  INLINE void tile(int i, int j, Ahead::Range *fetched) const {
    Vector sums[Rows][Vectors] = {};
    if (start.first) {
      const float *from = start.column(j) + i * start.row;
      const long next = start.column(j + lanes) - start.column(j);
      UNROLLED for (int r = 0; r < Rows; r++, from += start.row)
        UNROLLED for (int v = 0; v < Vectors; v++) sums[r][v] = load(from + v * next);
    }
    const float *run = a + i * ARow, *right = b.column(j), *fetch = fetched ? fetched->next : a;
    const long fetch_step = fetched ? 16 : 0, gap = fetched ? fetched->gap : 0;
    const long b_next = b.column(j + lanes) - right, b_row = b.row, c_row = c.row;
    for (int left_over = runs; left_over > 0; left_over--, run += a_run, fetch += gap) {
      const float *left = run, *end = run + run_terms * ATerm;
      do {
        asm("" : "+r"(left));  // or GCC carries values of a from turn to turn, and runs out of registers
        __builtin_prefetch(fetch, 0, 2), fetch += fetch_step;
        UNROLLED for (int r = 0; r < Rows; r++)
          UNROLLED for (int v = 0; v < Vectors; v++) {
            const float &x = left[r * ARow];
            const Vector y = load(right + v * b_next);
            if constexpr (!BF16) sums[r][v] = multiply_add(broadcast(x), y, sums[r][v]);
            if constexpr (BF16 && Vectors == 1) sums[r][v] = multiply_add_pairs(x, y, sums[r][v]);
            if constexpr (BF16 && Vectors > 1) sums[r][v] = multiply_add_pairs(broadcast(x), y, sums[r][v]);
          }
        right += b_row;
      } while ((left += ATerm) != end);
    }
    if (fetched) fetched->next = fetch;
    if (relu)
      UNROLLED for (int r = 0; r < Rows; r++)
        UNROLLED for (int v = 0; v < Vectors; v++) sums[r][v] = maximum(Vector{}, sums[r][v]);
    float *to = c.column(j) + i * c_row;
    const long c_next = c.column(j + lanes) - c.column(j);
    UNROLLED for (int r = 0; r < Rows; r++, to += c_row)
      UNROLLED for (int v = 0; v < Vectors; v++) store(to + v * c_next, sums[r][v]);
  }
};
