// The Dense product of block.h. Both operands are packed into strips of 16 lines, where a line is a row of a or a column
// of b. A strip has a slot for each term, or in bfloat16 for each two, and a slot holds that of all 16 lines.

// Lines of terms, of which one has a stride of 1.
struct Operand {
  const float *first;
  long line, term;
  int lines, terms;
};

// Packs one strip, of which the operand may have fewer lines. Those that it lacks are zeros.
template <bool BF16>
void pack_across(const Operand &x, float *strip) {
  constexpr int each = BF16 ? 2 : 1;
  for (int line = 0; line < 16; line += lanes) {
    const int lines = std::clamp(x.lines - line, 0, lanes);
    for (int term = 0; term < x.terms; term += each * lanes) {
      const int left = x.terms - term;
      const float *from = x.first + line * x.line + term;
      Vector square[lanes];
      if (lines == lanes && left >= each * lanes) {
        UNROLLED for (int i = 0; i < lanes; i++, from += x.line) {
          square[i] = BF16 ? pair_neighbours(load(from), load(from + lanes)) : load(from);
        }
      } else {
        UNROLLED for (int i = 0; i < lanes; i++, from += x.line) {
          const int count = i < lines ? left : 0;
          square[i] = BF16 ? pair_neighbours(load_first(from, count), load_first(from + lanes, count - lanes)) : load_first(from, count);
        }
      }
      transpose(square);
      UNROLLED for (int i = 0; i < lanes; i++) store(strip + (term / each + i) * 16 + line, square[i]);
    }
  }
}

// Packs all the strips of an operand, reading its memory in order.
template <bool BF16>
void pack(const Operand &x, float *strips, long strip_stride) {
  if (x.line != 1) {
    for (int line = 0; line < x.lines; line += 16)
      pack_across<BF16>({x.first + line * x.line, x.line, 1, x.lines - line, x.terms}, strips + line / 16 * strip_stride);
    return;
  }
  constexpr int each = BF16 ? 2 : 1;
  const int room = ceil_div(x.lines, 16) * 16;
  for (int term = 0; term < x.terms; term += each, strips += 16) {
    const float *from = x.first + term * x.term;
    const int next_lines = term + 1 < x.terms ? x.lines : 0;
    for (int line = 0; line < room; line += lanes) {
      const Vector v = load_first(from + line, x.lines - line);
      store(strips + line / 16 * strip_stride + line % 16, BF16 ? pair(v, load_first(from + x.term + line, next_lines - line)) : v);
    }
  }
}

template <bool BF16>
class DenseProduct {
 public:
  explicit DenseProduct(const Dense &p) : p(p), a_strip(strip_floats(p.terms)), a(ceil_div(p.rows, 16) * a_strip) {}

  void run() const {
    const long strips_each = std::max(task_floats / a_strip, 1L);
    share_ranges(p.rows, 16 * strips_each, [&](long from, long to) {
      pack<BF16>({p.a.first + from * p.a.row, p.a.row, p.a.column, int(to - from), p.terms}, a + from / 16 * a_strip, a_strip);
    });

    // A task is a block of c. Where b's rows are dense it is wide, so that memory is read in long runs.
    const int width = p.b.column == 1 && p.columns >= 4 * wide ? wide : p.columns > 64 || long(p.rows) * p.terms * 32 >= task_multiplications ? 32 : 64;
    const int across = ceil_div(p.columns, width), height = across >= 8 ? 512 : 128, down = ceil_div(p.rows, height);
    const long blocks_each = std::max(task_multiplications / (long(std::clamp(p.rows, 16, height)) * width * p.terms), 1L);
    share_ranges(across * down, blocks_each, [&](long from, long to) {
      for (long i = from; i < to; i++) {
        const int row = i / across * height, column = i % across * width;
        block(row, std::min(height, p.rows - row), column, std::min(width, p.columns - column));
      }
    });
  }

 private:
  static constexpr int each = BF16 ? 2 : 1, most_terms = 256;  // at a time

  static constexpr int wide = 256;
  static constexpr long cached_floats = 1 << 17;  // a larger matrix is fetched ahead

  const Dense &p;
  const long a_strip;
  const Buffer a;

  // A strip has room for whole squares, and a slot more, so that strips do not compete for one set of the cache.
  static long strip_floats(int terms) { return (ceil_div(terms, each * lanes) * lanes + 1) * 16; }

  void block(int row, int rows, int column, int columns) const {
    const int room = ceil_div(columns, 16) * 16;
    const long b_strip = strip_floats(std::min(most_terms, p.terms));
    const Buffer b(room / 16 * b_strip), bias(room), ragged(columns < room ? rows * room : 0);
    float *const result = p.c + long(row) * p.columns + column;
    const Strips<float> c = columns < room ? Strips<float>{ragged, room} : Strips<float>{result, p.columns};
    if (p.bias) copy_rows(p.bias + column, 0, 1, columns, bias, room);
    if (p.add && columns < room) copy_rows(result, p.columns, rows, columns, ragged, room);

    for (int term = 0; term < p.terms; term += most_terms) {
      const int terms = std::min(most_terms, p.terms - term), slots = ceil_div(terms, each), run = slots % 16 == 0 ? 16 : slots;
      const float *from = p.b.first + term * p.b.row + column * p.b.column;
      pack<BF16>({from, p.b.column, p.b.row, columns, terms}, b, b_strip);
      Ahead ahead;
      if (run == 16 && long(p.terms) * p.columns > cached_floats) ahead.ranges[0] = next_of_b(from, term, columns);
      for (int i = 0; i < rows; i += 16) {
        const Strips<float> part{c.first + i * c.row, c.row};
        const Strips<const float> start = p.add || term > 0 ? Strips<const float>{part.first, c.row} : Strips<const float>{p.bias ? bias + 0 : nullptr, 0};
        if (run == 16 && columns == wide && long(p.rows) * p.columns > cached_floats) ahead.ranges[1] = rows_of(part.first + 16 * c.row, c.row, 16);
        SmallProduct<1, 16, BF16>{a + (row + i) / 16 * a_strip + term / each * 16, std::min(16, rows - i), slots / run, run, 16 * run,
                                  {b, 16, b_strip}, part, room, start, p.relu && term + terms == p.terms}.run(ahead);
      }
    }
    if (columns == room) return;
    for (int i = 0; i < rows; i++)
      for (int j = 0; j < columns; j += lanes) store_first(result + long(i) * p.columns + j, load(ragged + i * room + j), columns - j);
  }

  // A run of 16 terms fetches 256 floats, so these are as many of each of some rows.
  static Ahead::Range rows_of(const float *first, long stride, int rows) { return {first, first + rows * stride, stride - 256}; }

  // The part of b that is likely to be packed after the one at from.
  Ahead::Range next_of_b(const float *from, int term, int columns) const {
    const bool is_last = term + most_terms >= p.terms;
    const float *next = is_last ? from - term * p.b.row + columns * p.b.column : from + most_terms * p.b.row;
    return p.b.column == 1 ? (columns == wide ? rows_of(next, p.b.row, std::min(most_terms, p.terms)) : Ahead::Range{}) : rows_of(next, p.b.column, columns);
  }

  // Copies rows into wider ones, whose rest becomes zeros.
  static void copy_rows(const float *from, long stride, int rows, int columns, float *to, int room) {
    for (int i = 0; i < rows; i++)
      for (int j = 0; j < room; j += lanes) store(to + i * room + j, load_first(from + i * stride + j, columns - j));
  }
};

void dense(const Dense &p) { p.bf16 ? DenseProduct<has_bf16>(p).run() : DenseProduct<false>(p).run(); }

void unit_gradients(const UnitGradients &u) {
  const long columns_each = std::max(task_floats / u.rows / 16, 4L) * 16;
  share_ranges(u.columns, columns_each, [&](long from, long to) {
    for (long j = from; j < to; j += lanes) {
      const int count = to - j;
      Vector sum = {};
      for (long at = j; at < long(u.rows) * u.columns; at += u.columns) {
        Vector gradient = load_first(u.dy + at, count);
        if (u.y) {
          gradient = load_first(u.y + at, count) <= 0 ? Vector{} : gradient;
          store_first(u.masked + at, gradient, count);
        }
        sum += gradient;
      }
      if (u.dbias) store_first(u.dbias + j, u.add ? load_first(u.dbias + j, count) + sum : sum, count);
    }
  });
}
