// The convolution by Winograd's method F, a few tiles at a time. Once inputs and weights are transformed,
// each point is a matrix product of its own: tiles × depth by depth × filters. Only those are ever in bfloat16.
//
// A convolution of stride s is one of stride 1 over cells of s × s pixels, with a kernel that is s times
// smaller. So the depth is all the values of a cell, which lie in s rows.
template <typename Method, bool BF16>
struct Winograd {
  using F = Method;
  static constexpr bool bf16 = BF16;
  static constexpr int points = F::points * F::points, most_tiles = 4 * tile_rows, each = BF16 ? 2 : 1;  // terms in a float's room

  // Matrices has one for each point, with a row for each tile, in strips of 16 columns that take Width floats. The points
  // are a cache line further apart than they need be, so that they do not compete for one set.
  template <int Width, int Rows = most_tiles>
  struct Matrices : Buffer {
    static constexpr long point = Rows * Width + 16, strip = points * point;

    explicit Matrices(int strips) : Buffer(strips * strip) {}
    INLINE Square of(int row, int column) const { return of_points(*this + row * Width + column / 16 * strip + column % 16, point); }
  };

  const Block &block;
  const int tiles_down, tiles_across;
  const Stage stage;
  const int filters, span, depth;  // the span is one row of a cell
  const int strips, strip_width;   // of the inputs. A span of under 16 has a strip to itself
  Ahead ahead;

  explicit Winograd(const Block &b)
      : block(b), tiles_down(ceil_div(b.convolved().height, F::tile)), tiles_across(ceil_div(b.convolved().width, F::tile)),
        stage(b, F::tile, images(b)), filters(b.filters), span(b.stride * b.in.channels),
        depth(b.stride * span), strips(b.stride * ceil_div(span, 16)), strip_width(std::min(span, 16)) {}

  static int tiles(const Block &b) { return ceil_div(b.convolved().height, F::tile) * ceil_div(b.convolved().width, F::tile); }
  static int images(const Block &b) { return std::max(most_tiles / tiles(b), 1); }

  // Whether F applies to a block, and saves at least a third of the multiplications.
  static bool suits(const Block &b) {
    const int span = b.stride * b.in.channels;
    return b.kernel == F::taps * b.stride && b.stride * span >= 16 && (span < 16 || span % 16 == 0) &&
           3L * tiles(b) * points <= 2 * b.convolved().positions() * F::taps * F::taps;
  }

  // From one point's weights to the next's, and from one point's sums for their gradient to the next's.
  static long weight_point(const Block &b) { return b.stride * b.stride * b.in.channels * b.filters / each + 16; }
  static long sum_point(const Block &b) { return b.stride * b.stride * b.in.channels * b.filters + 16; }
  static long weight_floats(const Block &b) { return points * weight_point(b); }

  struct Tile {
    long input, result;  // offsets
    int rows, columns;   // that lie inside the image

    bool whole() const { return rows == F::tile && columns == F::tile; }
  };

  // Gives work the tiles of n images, in equal groups of at most most_tiles.
  template <typename Work>
  INLINE void in_groups(int n, Work work) const {
    const int all = n * tiles_down * tiles_across, size = std::min(ceil_div(ceil_div(all, ceil_div(all, most_tiles)), 2) * 2, most_tiles);
    const Images &out = stage.out;
    Tile tiles[most_tiles];
    int count = 0, seen = 0;
    for (long image = 0; image < n; image++)
      for (int y = 0; y < out.height; y += F::tile)
        for (int x = 0; x < out.width; x += F::tile) {
          tiles[count++] = {image * stage.image + y * block.stride * stage.row + x * span, ((image * out.height + y) * out.width + x) * filters,
                            std::min(out.height - y, F::tile), std::min(out.width - x, F::tile)};
          if (++seen == all || count == size) work(tiles, std::exchange(count, 0));
        }
  }

  static INLINE Square of_points(float *first, long stride) { return {first, F::points * stride, stride}; }

  // Transforms a square into the term'th of a product's terms, where those are rows. In bfloat16 two share a row.
  template <int From, Transform transform>
  static INLINE void transform_term(Square from, Square to, int term) {
    if (!BF16) return transform_square<From, F::points, transform>(from, to, store);
    if (term % 2 == 0) return transform_square<From, F::points, transform>(from, to, begin_pairs);
    transform_square<From, F::points, transform>(from, to, end_pairs);
  }

  // Gives visit each vector's square of a tile's cells, with its column among the inputs.
  template <typename Visit>
  INLINE void each_cell(float *corner, Visit visit) const {
    for (int row = 0; row < block.stride; row++)
      for (int c = 0; c < span; c += lanes) visit(Square{corner + row * stage.row + c, block.stride * stage.row, span}, row * std::max(span, 16) + c);
  }

  // Gives visit each vector's square of a strip of weights, which is taps × 16 filters, with its place in the depth and among those filters.
  template <typename Visit>
  static INLINE void each_weight(const Block &b, float *strip, Visit visit) {
    const int span = b.stride * b.in.channels, cell = span * 16, row = F::taps * cell;
    for (int y = 0; y < b.stride; y++)
      for (int k = 0; k < cell; k += lanes) visit(Square{strip + y * row + k, b.stride * row, cell}, y * span + k / 16, k % 16);
  }

  // Starts to bring a tile's part of some results into the second-level cache.
  INLINE void fetch(const Tile &tile, const float *results) const {
    const float *row = results + tile.result;
    for (int y = 0; y < tile.rows; y++, row += stage.out.width * filters)
      for (int k = 0; k < tile.columns * filters; k += 16) __builtin_prefetch(row + k, 0, 2);
  }

  // Copies the part of a tile's results that lies inside the image.
  void copy_inside(const Tile &tile, const float *from, long from_row, float *to, long to_row) const {
    for (int y = 0; y < tile.rows; y++) std::copy_n(from + y * from_row, tile.columns * filters, to + y * to_row);
  }
};

template <typename W>
struct WinogradForward : W {
  using F = typename W::F;
  using W::each, W::filters;
  static constexpr bool adds = true;  // as it writes
  const float *weights;
  const typename W::template Matrices<16 / each> inputs;
  const typename W::template Matrices<16> results;
  const Buffer edge;

  WinogradForward(const Block &b, const float *weights) : W(b), weights(weights), inputs(W::strips), results(filters / 16), edge(F::tile * F::tile * filters) {}

  static void prepare(const Block &b, float *strip, float *weights) {
    W::each_weight(b, strip, [&](Square from, int term, int filter) {
      W::template transform_term<F::taps, F::filter>(from, W::of_points(weights + term / each * b.filters + filter, W::weight_point(b)), term);
    });
  }

  void run(int n, const float *bias, float *y, const float *added) {
    W::in_groups(n, [&](const typename W::Tile *tiles, int count) {
      for (int t = 0; t < count; t++) {
        read(tiles[t], t);
        W::fetch(tiles[t], y);
        if (added) W::fetch(tiles[t], added);
      }
      const long weight_point = W::weight_point(W::block);
      for (int p = 0; p < W::points; p++)
        SmallProduct<16 / each, 1, W::bf16>{inputs + p * inputs.point, count, W::strips, W::strip_width / each, inputs.strip,
                                            {weights + p * weight_point, filters}, {results + p * results.point, 16, results.strip}, filters}.run(W::ahead);
      for (int t = 0; t < count; t++) write(tiles[t], t, bias, y + tiles[t].result, added ? added + tiles[t].result : nullptr);
    });
  }

 private:
  NOINLINE void read(const typename W::Tile &tile, int t) const {
    W::each_cell(W::stage.values + tile.input, [&](Square cells, int column) {
      transform_square<F::points, F::points, F::input>(cells, inputs.of(t, column), W::bf16 ? store_neighbours : store);
    });
  }

  NOINLINE void write(const typename W::Tile &tile, int t, const float *bias, float *y, const float *added) const {
    const long row = W::stage.out.width * filters, edge_row = F::tile * filters;
    for (int f = 0; f < filters; f += lanes) {
      const Square to = tile.whole() ? Square{y + f, row, filters} : Square{edge + f, edge_row, filters};
      const Vector offset = load(bias + f);
      if (added && tile.whole())
        transform_square<F::points, F::tile, F::output>(results.of(t, f), to, [=](float *at, Vector v) { store(at, v + offset + load(added + (at - y))); });
      else
        transform_square<F::points, F::tile, F::output>(results.of(t, f), to, [=](float *at, Vector v) { store(at, v + offset); });
    }
    if (tile.whole()) return;
    W::copy_inside(tile, edge, edge_row, y, row);
    for (int i = 0; added && i < tile.rows; i++) add_array(added + i * row, tile.columns * filters, y + i * row);
  }
};

template <typename W>
struct WinogradBackward : W {
  using F = typename W::F;
  using W::depth, W::each, W::filters, W::strip_width;
  const float *weights;  // filters × depth for each point, if the input needs a gradient
  // The weights' gradient is a sum over tiles, and the inputs' one over filters. In bfloat16 each needs the results paired its own way.
  const typename W::template Matrices<16> inputs;
  const typename W::template Matrices<16, W::most_tiles / each> results;
  const typename W::template Matrices<16 / each> paired_results;
  const Buffer edge;

  WinogradBackward(const Block &b, const BlockBackward &io, const float *weights)
      : W(b), weights(weights), inputs(W::strips), results(filters / 16), paired_results(W::bf16 && io.dx ? filters / 16 : 0), edge(F::tile * F::tile * filters) {}

  static long sum_floats(const Block &b) { return W::points * W::sum_point(b); }

  static void prepare(const Block &b, const float *weight, int first_filter, float *weights) {
    const int span = b.stride * b.in.channels, row = F::taps * span;
    for (int f = first_filter; f < first_filter + 16; f++)
      for (int y = 0; y < b.stride; y++)
        for (int c = 0; c < span; c += lanes)
          W::template transform_term<F::taps, F::filter>({const_cast<float *>(weight) + f * b.taps() + y * row + c, b.stride * row, span},
                                                         W::of_points(weights + (f / each * b.stride + y) * span + c, W::weight_point(b)), f);
  }

  void run(int n, const float *dy, float *sums, float *dx) {
    W::in_groups(n, [&](const typename W::Tile *tiles, int count) {
      for (int t = 0; t < count; t++) read_inputs(tiles[t], t);
      for (int t = 0; t < count; t++) read_results(tiles[t], const_cast<float *>(dy) + tiles[t].result, t, dx != nullptr);
      const long weight_point = W::weight_point(W::block), sum_point = W::sum_point(W::block);
      for (int p = 0; p < W::points; p++) {
        float *input = inputs + p * inputs.point, *result = results + p * results.point, *sum = sums + p * sum_point;
        for (int s = 0; s < W::strips; s++, sum += strip_width * filters)
          SmallProduct<1, 16, W::bf16>{input + s * inputs.strip, strip_width, 1, ceil_div(count, each), 0, {result, 16, results.strip}, {sum, filters}, filters, {sum, filters}}.run(W::ahead);
        if (!dx) continue;
        // The inputs have served, so their gradients take their place.
        SmallProduct<16 / each, 1, W::bf16>{W::bf16 ? paired_results + p * paired_results.point : result, count, filters / 16, 16 / each, paired_results.strip,
                                            {weights + p * weight_point, depth}, {input, 16, inputs.strip}, depth}.run(W::ahead);
      }
      if (!dx) return;
      for (int t = 0; t < count; t++) spread(t, dx + tiles[t].input);
    });
  }

  static void finish(const Block &b, float *sums, int first_filter, float *dweight) {
    const Buffer strip(b.taps() * 16);
    W::each_weight(b, strip, [&](Square to, int term, int filter) {
      transform_square<F::points, F::taps, F::filter_adjoint>(W::of_points(sums + term * b.filters + first_filter + filter, W::sum_point(b)), to, store);
    });
    transpose(strip, b.taps(), 16, dweight);
  }

 private:
  NOINLINE void read_inputs(const typename W::Tile &tile, int t) const {
    W::each_cell(W::stage.values + tile.input, [&](Square cells, int column) { W::template transform_term<F::points, F::input>(cells, inputs.of(t / each, column), t); });
  }

  NOINLINE void read_results(const typename W::Tile &tile, float *dy, int t, bool for_inputs) const {
    long row = W::stage.out.width * filters;
    if (!tile.whole()) {
      edge.clear();
      W::copy_inside(tile, dy, row, edge, F::tile * filters);
      dy = edge, row = F::tile * filters;
    }
    for (int f = 0; f < filters; f += lanes) {
      const Square from{dy + f, row, filters}, to = results.of(t / each, f);
      if (!W::bf16 || !for_inputs) {
        W::template transform_term<F::tile, F::output_adjoint>(from, to, t);
        continue;
      }
      static_assert(!W::bf16 || results_point == paired_point);
      const long to_paired = paired_results.of(t, f).corner - to.corner;
      if (t % 2 == 0)
        transform_square<F::tile, F::points, F::output_adjoint>(from, to, [=](float *at, Vector v) { begin_pairs(at, v), store_neighbours(at + to_paired, v); });
      else
        transform_square<F::tile, F::points, F::output_adjoint>(from, to, [=](float *at, Vector v) { end_pairs(at, v), store_neighbours(at + to_paired, v); });
    }
  }

  NOINLINE void spread(int t, float *dx) const {
    W::each_cell(dx, [&](Square cells, int column) { transform_square<F::points, F::points, F::input_adjoint>(inputs.of(t, column), cells, add_to); });
  }

  static constexpr long results_point = decltype(results)::point, paired_point = decltype(paired_results)::point;
};
