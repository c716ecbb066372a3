// The convolution by Winograd's method F, a few tiles at a time. Once inputs and weights are transformed,
// each point is a matrix product of its own: tiles × depth by depth × filters.
//
// A convolution of stride s is one of stride 1 over cells of s × s pixels, with a kernel that is s times
// smaller. So the depth is all the values of a cell, which lie in s rows.
template <typename F>
struct Winograd {
  static constexpr int points = F::points * F::points, most_tiles = 4 * tile_rows;

  // The inputs and the results each hold a matrix for each point, with a row for each tile, in strips of 16 columns.
  // The points are a cache line further apart than they need be, so that they do not compete for one set.
  static constexpr long point = (most_tiles + 1) * 16, strip = points * point;

  const Block &block;
  const int tiles_down, tiles_across;
  const Stage stage;
  const int filters, span, depth;  // the span is one row of a cell
  const int strips, strip_width;   // of the inputs. A span of under 16 has a strip to itself
  const long weight_point;
  const Buffer inputs, results;
  Ahead ahead;

  explicit Winograd(const Block &b)
      : block(b), tiles_down(ceil_div(b.convolved().height, F::tile)), tiles_across(ceil_div(b.convolved().width, F::tile)),
        stage(b, F::tile, std::max(most_tiles / (tiles_down * tiles_across), 1)), filters(b.filters), span(b.stride * b.in.channels),
        depth(b.stride * span), strips(b.stride * ceil_div(span, 16)), strip_width(std::min(span, 16)),
        weight_point(depth * filters + 16), inputs(strips * strip), results(filters / 16 * strip) {}

  // Whether F applies to a block, and saves at least a third of the multiplications.
  static bool suits(const Block &b) {
    const Images out = b.convolved();
    const long products = long(ceil_div(out.height, F::tile)) * ceil_div(out.width, F::tile) * points;
    const int span = b.stride * b.in.channels;
    return b.kernel == F::taps * b.stride && b.stride * span >= 16 && (span < 16 || span % 16 == 0) && 3 * products <= 2 * out.positions() * F::taps * F::taps;
  }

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
  static INLINE Square of_tile(float *matrices, int tile, int column) { return of_points(Strips<float>{matrices + tile * 16, 16, strip}.column(column), point); }
  INLINE int input_column(int row, int c) const { return row * std::max(span, 16) + c; }
  INLINE Square of_cells(float *corner) const { return {corner, block.stride * stage.row, span}; }

  void transform_inputs(const Tile *tiles, int count) const {
    for (int t = 0; t < count; t++)
      for (int row = 0; row < block.stride; row++)
        for (int c = 0; c < span; c += lanes)
          transform_square<F::points, F::points, F::input>(of_cells(stage.values + tiles[t].input + row * stage.row + c),
                                                           of_tile(inputs, t, input_column(row, c)), store);
  }

  // Visits weights that are taps × filters, with the same ones among the points' depth × filters.
  template <typename Visit>
  INLINE void each_weight(float *weights, float *transformed, Visit visit) const {
    const long cell = span * filters, row = F::taps * cell;
    for (int y = 0; y < block.stride; y++)
      for (long k = 0; k < cell; k += lanes)
        visit(Square{weights + y * row + k, block.stride * row, cell}, of_points(transformed + y * cell + k, weight_point));
  }

  // Copies the part of a tile's results that lies inside the image.
  void copy_inside(const Tile &tile, const float *from, long from_row, float *to, long to_row) const {
    for (int y = 0; y < tile.rows; y++) std::copy_n(from + y * from_row, tile.columns * filters, to + y * to_row);
  }
};

template <typename F>
struct WinogradForward : Winograd<F> {
  using W = Winograd<F>;
  using W::filters, W::inputs, W::point, W::results, W::strip, W::weight_point;
  const Buffer weights, edge;

  WinogradForward(const Block &b, float *plain) : W(b), weights(W::points * weight_point), edge(F::tile * F::tile * filters) {
    W::each_weight(plain, weights, [](Square from, Square to) { transform_square<F::taps, F::points, F::filter>(from, to, store); });
  }

  void run(int n, const float *bias, float *y) {
    W::in_groups(n, [&](const typename W::Tile *tiles, int count) {
      W::transform_inputs(tiles, count);
      for (int p = 0; p < W::points; p++)
        SmallProduct<16, 1>{inputs + p * point, count, W::strips, W::strip_width, strip, {weights + p * weight_point, filters}, {results + p * point, 16, strip}, filters}.run(W::ahead);
      for (int t = 0; t < count; t++) write(tiles[t], t, bias, y + tiles[t].result);
    });
  }

 private:
  void write(const typename W::Tile &tile, int t, const float *bias, float *y) const {
    const long row = W::stage.out.width * filters, edge_row = F::tile * filters;
    for (int f = 0; f < filters; f += lanes)
      transform_square<F::points, F::tile, F::output>(W::of_tile(results, t, f),
                                                      tile.whole() ? Square{y + f, row, filters} : Square{edge + f, edge_row, filters},
                                                      [offset = load(bias + f)](float *to, Vector v) { store(to, v + offset); });
    if (!tile.whole()) W::copy_inside(tile, edge, edge_row, y, row);
  }
};

template <typename F>
struct WinogradBackward : Winograd<F> {
  using W = Winograd<F>;
  using W::block, W::depth, W::filters, W::inputs, W::point, W::results, W::span, W::strip, W::strip_width, W::weight_point;
  const Buffer weights;  // filters × depth for each point, if the input needs a gradient
  const Buffer sums, edge;

  WinogradBackward(const Block &b, const BlockBackward &io)
      : W(b), weights(io.dx ? W::points * weight_point : 0), sums(W::points * weight_point), edge(F::tile * F::tile * filters) {
    sums.clear();
    if (!io.dx) return;
    const long row = F::taps * span;
    for (int f = 0; f < filters; f++)
      for (int y = 0; y < b.stride; y++)
        for (int c = 0; c < span; c += lanes)
          transform_square<F::taps, F::points, F::filter>({const_cast<float *>(io.weight) + f * b.taps() + y * row + c, b.stride * row, span},
                                                          W::of_points(weights + f * depth + y * span + c, weight_point), store);
  }

  void run(int n, const float *dy, float *dx) {
    W::in_groups(n, [&](const typename W::Tile *tiles, int count) {
      W::transform_inputs(tiles, count);
      for (int t = 0; t < count; t++) read(tiles[t], const_cast<float *>(dy) + tiles[t].result, t);
      for (int p = 0; p < W::points; p++) {
        float *input = inputs + p * point, *result = results + p * point, *sum = sums + p * weight_point;
        for (int s = 0; s < W::strips; s++, sum += strip_width * filters)
          SmallProduct<1, 16>{input + s * strip, strip_width, 1, count, 0, {result, 16, strip}, {sum, filters}, filters, {sum, filters}}.run(W::ahead);
        // The inputs have served, so their gradients take their place.
        if (dx) SmallProduct<16, 1>{result, count, filters / 16, 16, strip, {weights + p * weight_point, depth}, {input, 16, strip}, depth}.run(W::ahead);
      }
      if (!dx) return;
      for (int t = 0; t < count; t++) spread(t, dx + tiles[t].input);
    });
  }

  void finish(float *dweight) const {
    const Buffer plain(block.taps() * filters);
    W::each_weight(plain, sums, [](Square to, Square from) { transform_square<F::points, F::taps, F::filter_adjoint>(from, to, store); });
    transpose(plain, block.taps(), filters, dweight);
  }

 private:
  void read(const typename W::Tile &tile, float *dy, int t) const {
    long row = W::stage.out.width * filters;
    if (!tile.whole()) {
      edge.clear();
      W::copy_inside(tile, dy, row, edge, F::tile * filters);
      dy = edge, row = F::tile * filters;
    }
    for (int f = 0; f < filters; f += lanes)
      transform_square<F::tile, F::points, F::output_adjoint>({dy + f, row, filters}, W::of_tile(results, t, f), store);
  }

  void spread(int t, float *dx) const {
    for (int row = 0; row < block.stride; row++)
      for (int c = 0; c < span; c += lanes)
        transform_square<F::points, F::points, F::input_adjoint>(W::of_tile(inputs, t, W::input_column(row, c)),
                                                                 W::of_cells(dx + row * W::stage.row + c), add_to);
  }
};
