// The convolution by its definition, for any shape.

// The number of images whose inputs and results fill about a quarter of a megabyte.
int images_in_cache(const Block &b) { return std::max<long>((1 << 16) / (b.in.size() + b.convolved().size()), 1); }

// A way to convolve has a stage, and works on the n images that are in it. Its weights are taps × filters.
struct Direct {
  const Block &block;
  const Stage stage;
  const Offsets within;      // a patch
  Offsets corners, results;  // of each patch
  Ahead ahead;

  explicit Direct(const Block &b)
      : block(b), stage(b, 1, images_in_cache(b)), within(grid({{b.kernel, stage.row}, {b.kernel * stage.channels, 1}})) {}

  void lay_out(int n) {
    if (corners.size() == n * stage.out.positions()) return;
    corners = stage.corners(n);
    results = grid({{corners.size(), block.filters}});
  }
};

struct DirectForward : Direct {
  const float *weights;

  DirectForward(const Block &b, const float *weights) : Direct(b), weights(weights) {}

  void run(int n, const float *bias, float *y) {
    // These are the first layers on colour images, whose few terms would not repay a Product's tables.
    if (block.stride * stage.channels == 3) return by_rows<3>(n, bias, y);
    if (block.stride * stage.channels == 6) return by_rows<6>(n, bias, y);
    lay_out(n);
    Product{stage.values, corners, within, weights, block.filters, 1, y, results, block.filters, false, bias}.run();
  }

 private:
  template <int Step>  // from one patch to the next
  void by_rows(int n, const float *bias, float *y) {
    const Images &out = stage.out;
    for (long image = 0; image < n; image++)
      for (int row = 0; row < out.height; row++, y += out.width * block.filters) {
        const float *patches = stage.values + image * stage.image + row * block.stride * stage.row;
        SmallProduct<Step, 1>{patches, out.width, block.kernel, block.kernel * stage.channels, stage.row, {weights, block.filters}, {y, block.filters}, block.filters, {bias, 0}}.run(ahead);
      }
  }
};

struct DirectBackward : Direct {
  const float *weight;
  const Offsets filters, taps;
  const Buffer sums;

  DirectBackward(const Block &b, const BlockBackward &io)
      : Direct(b), weight(io.weight), filters(grid({{b.filters, 1}})), taps(grid({{b.taps(), b.filters}})), sums(b.taps() * b.filters) {
    sums.clear();
  }

  void run(int n, const float *dy, float *dx) {
    lay_out(n);
    Product{stage.values, within, corners, dy, block.filters, 1, sums, taps, block.filters, true}.run();
    if (!dx) return;
    for (int y = 0, span = block.kernel * stage.channels; y < block.kernel; y++)
      Product{dy, results, filters, weight + y * span, block.taps(), 1, dx + y * stage.row, corners, span, true}.run();
  }

  void finish(float *dweight) const { transpose(sums, block.taps(), block.filters, dweight); }
};

// After a pool, most results have no gradient. This visits only those that won. It reads a patch as vectors,
// of which each row's last may run past the row.
struct WinnersBackward {
  const Block &block;
  const Stage stage;
  const float *weight;
  const int span, room;  // a patch's row, and that rounded up to vectors
  const Offsets corners, vectors;
  const Buffer sums;  // filters × kernel × room

  WinnersBackward(const Block &b, const BlockBackward &io)
      : block(b), stage(b, 1, 1), weight(io.weight), span(b.kernel * stage.channels), room(ceil_div(span, lanes) * lanes),
        corners(stage.corners(1)), vectors(grid({{b.kernel, stage.row}, {room / lanes, lanes}})), sums(b.filters * b.kernel * room) {
    sums.clear();
  }

  void run(const float *dy, const int *sources, float *dx) const {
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

  void finish(float *dweight) const {
    for (int row = 0; row < block.filters * block.kernel; row++) std::copy_n(sums + row * room, span, dweight + row * span);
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
