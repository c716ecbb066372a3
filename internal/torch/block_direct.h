// The convolution by its definition, for any shape.

// A way to convolve has a stage, and works on the n images that are in it. Each thread has its own. What they share is made
// by its static functions, for 16 filters at a time: the weights as it needs them, and a gradient from its sums.
struct Direct {
  const Block &block;
  const Stage stage;
  const Offsets within;      // a patch
  Offsets corners, results;  // of each patch
  Ahead ahead;

  explicit Direct(const Block &b)
      : block(b), stage(b, 1, images(b)), within(grid({{b.kernel, stage.row}, {b.kernel * stage.channels, 1}})) {}

  // The images whose inputs and results fill about a quarter of a megabyte.
  static int images(const Block &b) { return std::max<long>((1 << 16) / (b.in.size() + b.convolved().size()), 1); }
  static long weight_floats(const Block &b) { return b.taps() * b.filters; }

  void lay_out(int n) {
    if (corners.size() == n * stage.out.positions()) return;
    corners = stage.corners(n);
    results = grid({{corners.size(), block.filters}});
  }
};

struct DirectForward : Direct {
  static constexpr bool adds = false;
  const float *weights;  // taps × filters

  DirectForward(const Block &b, const float *weights) : Direct(b), weights(weights) {}

  static void prepare(const Block &b, const float *strip, float *weights) {
    for (int tap = 0; tap < b.taps(); tap++) std::memcpy(weights + tap * b.filters, strip + tap * 16, 16 * sizeof(float));
  }

  void run(int n, const float *bias, float *y) {
    if (block.kernel == 1 && block.stride == 1)  // the patches are the rows of a matrix
      return dense({int(n * stage.out.positions()), block.filters, block.taps(), {stage.values, block.taps(), 1}, {weights, block.filters, 1}, y, block.bf16, false, bias});
    lay_out(n);
    Product{stage.values, corners, within, weights, block.filters, y, results, block.filters, false, bias}.run();
  }
};

// Where patches lie a small and known Step apart, a row of them is a SmallProduct as it stands. That is so in the first
// layers on colour images, whose few terms would not repay a Product's tables.
template <int Step, bool BF16>
struct RowsForward {
  static constexpr int each = BF16 ? 2 : 1;
  static constexpr bool adds = false;

  const Block &block;
  const Stage stage;
  const float *weights;
  Ahead ahead;

  RowsForward(const Block &b, const float *weights) : block(b), stage(b, 1, images(b)), weights(weights) {}

  static int images(const Block &b) { return Direct::images(b); }
  static int slots(const Block &b) { return ceil_div(b.kernel * b.in.channels, each); }  // of a patch's row
  static long weight_floats(const Block &b) { return b.kernel * slots(b) * b.filters; }

  static void prepare(const Block &b, const float *strip, float *weights) {
    const int span = b.kernel * b.in.channels;
    for (int row = 0; row < b.kernel; row++)
      for (int k = 0; k < span; k++)
        for (int f = 0; f < 16; f += lanes)
          (!BF16 ? store : k % 2 == 0 ? begin_pairs : end_pairs)(weights + (row * slots(b) + k / each) * b.filters + f, load(strip + (row * span + k) * 16 + f));
  }

  void run(int n, const float *bias, float *y) {
    // In bfloat16 each value is paired with the next, since a patch may start anywhere.
    const Buffer pairs(BF16 ? stage.image : 0);
    const Images &out = stage.out;
    for (const float *image = stage.values; image < stage.values + n * stage.image; image += stage.image) {
      if (BF16)
        for (long k = 0; k < stage.image; k += lanes) store(pairs + k, pair(load(image + k), load_first(image + k + 1, stage.image - k - 1)));
      for (int row = 0; row < out.height; row++, y += out.width * block.filters)
        SmallProduct<Step, each, BF16>{(BF16 ? pairs : image) + row * block.stride * stage.row, out.width, block.kernel, slots(block), stage.row,
                                       {weights, block.filters}, {y, block.filters}, block.filters, {bias, 0}}.run(ahead);
    }
  }
};

// The backward passes that read the weights as they are stored.
struct StoredWeights {
  static long weight_floats(const Block &) { return 0; }
  static void prepare(const Block &, const float *, int, float *) {}
};

// Its sums are taps × filters.
struct DirectBackward : Direct, StoredWeights {
  using StoredWeights::weight_floats;
  const float *weight;
  const Offsets filters, taps;

  DirectBackward(const Block &b, const BlockBackward &io, const float *)
      : Direct(b), weight(io.weight), filters(grid({{b.filters, 1}})), taps(grid({{b.taps(), b.filters}})) {}

  static long sum_floats(const Block &b) { return b.taps() * b.filters; }

  void run(int n, const float *dy, float *sums, float *dx) {
    lay_out(n);
    Product{stage.values, within, corners, dy, block.filters, sums, taps, block.filters, true}.run();
    if (!dx) return;
    for (int y = 0, span = block.kernel * stage.channels; y < block.kernel; y++)
      Product{dy, results, filters, weight + y * span, block.taps(), dx + y * stage.row, corners, span, true}.run();
  }

  static void finish(const Block &b, const float *sums, int first_filter, float *dweight) {
    const Buffer strip(b.taps() * 16);
    for (int tap = 0; tap < b.taps(); tap++) std::memcpy(strip + tap * 16, sums + tap * b.filters + first_filter, 16 * sizeof(float));
    transpose(strip, b.taps(), 16, dweight);
  }
};

// After a pool, most results have no gradient. This visits only those that won. It reads a patch as vectors,
// of which each row's last may run past the row. Its sums are filters × kernel × those vectors.
struct WinnersBackward : StoredWeights {
  const Block &block;
  const Stage stage;
  const float *weight;
  const Offsets corners, vectors;

  WinnersBackward(const Block &b, const BlockBackward &io, const float *)
      : block(b), stage(b, 1, 1), weight(io.weight), corners(stage.corners(1)), vectors(grid({{b.kernel, stage.row}, {room(b) / lanes, lanes}})) {}

  static int images(const Block &) { return 1; }
  static int room(const Block &b) { return ceil_div(b.kernel * b.in.channels, lanes) * lanes; }  // for a patch's row
  static long sum_floats(const Block &b) { return b.filters * b.kernel * room(b); }

  void run(const float *dy, const int *sources, float *sums, float *dx) const {
    const int filters = block.filters, positions = block.out().positions(), count = vectors.size();
    constexpr int run = 64;  // positions whose patches stay in the first-level cache for all the filters
    for (int first = 0; first < positions; first += run)
      for (int f = 0; f < filters; f++)
        gather<8>(0, dy + first * filters + f, sources + first * filters + f, std::min(run, positions - first), sums + f * count * lanes);
    if (!dx) return;
    for (int position = 0; position < positions; position++)
      for (int f = 0; f < filters; f++, dy++, sources++)
        for (int v = 0; v < count; v++) add_to(dx + corners[*sources] + vectors[v], *dy * load(weight + (f * count + v) * lanes));
  }

  static void finish(const Block &b, const float *sums, int first_filter, float *dweight) {
    const int span = b.kernel * b.in.channels;
    for (int row = 0; row < 16 * b.kernel; row++) std::copy_n(sums + (first_filter * b.kernel + row) * room(b), span, dweight + row * span);
  }

 private:
  // Adds one filter's winning patches, from their first'th vector on and Count vectors at a time, to its sums.
  template <int Count>
  INLINE void gather(int first, const float *dy, const int *sources, int positions, float *to) const {
    for (const long step = block.filters; first + Count <= int(vectors.size()); first += Count) {
      const float *from[Count];
      Vector partial[Count] = {};
      UNROLLED for (int v = 0; v < Count; v++) from[v] = stage.values + vectors[first + v];
      for (long i = 0; i < positions * step; i += step) {
        const long corner = corners[sources[i]];
        UNROLLED for (int v = 0; v < Count; v++) partial[v] = multiply_add(broadcast(dy[i]), load(from[v] + corner), partial[v]);
      }
      UNROLLED for (int v = 0; v < Count; v++) add_to(to + (first + v) * lanes, partial[v]);
    }
    if constexpr (Count > 1) gather<(Count > 4 ? Count - 2 : Count - 1)>(first, dy, sources, positions, to);
  }
};
