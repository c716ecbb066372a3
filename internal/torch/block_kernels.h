// The kernels of block.h, for any width of vector. The file that includes this has chosen an instruction
// set, and has defined Vector, multiply_add, maximum and tile_rows for it. It has also defined panel_rows: how
// many rows of sums fit in the registers when a Panel is 1, 2, … strips wide.

#include "block_vectors.h"
// Each of these builds on those above it.
#include "block_product.h"
#include "block_panels.h"
#include "block_pool.h"
#include "block_stage.h"
#include "block_direct.h"
#include "block_transforms.h"
#include "block_winograd.h"

// Some of the images in an array, which may be null.
Ahead::Range images(const float *all, long size, long first, long n) { return all ? Ahead::Range{all + first * size, all + (first + n) * size} : Ahead::Range{}; }

// A few images at a time go through all of a block's steps.
template <typename Way>
void forward_by(const Block &b, const BlockForward &io) {
  const Buffer weights(b.taps() * b.filters);
  transpose(io.weight, b.filters, b.taps(), weights);
  Way way(b, weights);
  Images convolved = b.convolved();
  const long size = b.out().size();
  const Buffer unpooled(b.pools() ? way.stage.images * convolved.size() : 0);
  for (long first = 0; first < b.in.n; first += way.stage.images) {
    const int n = convolved.n = std::min<long>(way.stage.images, b.in.n - first);
    float *y = io.y + first * size;
    way.stage.fill(io.x, first, n);
    const long next = std::min<long>(n, b.in.n - first - n);
    way.ahead = {{images(io.added, io.added_step, first, n), images(io.x.floats, b.in.size(), first + n, next), images(io.y, size, first + n, next)}};
    way.run(n, io.bias, b.pools() ? unpooled : y);
    if (b.pools()) max_pool_finite(convolved, b.pool, unpooled, y, io.sources ? io.sources + first * size : nullptr);
    if (!io.added) continue;
    for (long i = 0; i < n; i++) {
      const float *added = io.added + (first + i) * io.added_step;
      for (long k = 0; k < size; k += lanes) add_to(y + i * size + k, load(added + k));
    }
  }
}

template <typename Way>
void backward_by(const Block &b, const BlockBackward &io) {
  constexpr bool reads_winners = std::is_same_v<Way, WinnersBackward>;
  Way way(b, io);
  Images convolved = b.convolved();
  const Images out = b.out();
  const Buffer unpooled(b.pools() && !reads_winners ? way.stage.images * convolved.size() : 0), staged(io.dx ? way.stage.size() : 0);
  std::fill_n(io.dbias, b.filters, 0.0f);
  for (long first = 0; first < b.in.n; first += way.stage.images) {
    const int n = convolved.n = std::min<long>(way.stage.images, b.in.n - first);
    const float *dy = io.dy + first * out.size();
    const int *sources = b.pools() ? io.sources + first * out.size() : nullptr;
    float *dx = io.dx ? static_cast<float *>(staged) : nullptr;
    add_rows(dy, n * out.positions(), b.filters, io.dbias);
    way.stage.fill(io.x, first, n);
    staged.clear();
    if constexpr (reads_winners) {
      way.run(dy, sources, dx);
    } else {
      const long next = std::min<long>(n, b.in.n - first - n);
      way.ahead = {{images(io.dx, b.in.size(), first, n), images(io.x.floats, b.in.size(), first + n, next), images(io.dy, out.size(), first + n, next)}};
      if (b.pools()) unpool(convolved, out, dy, sources, unpooled);
      way.run(n, b.pools() ? unpooled : dy, dx);
    }
    if (dx) way.stage.gradient(dx, n, io.dx + first * b.in.size());
  }
  way.finish(io.dweight);
}

void forward(const Block &b, const BlockForward &io) {
  if (Winograd<FourOfThree>::suits(b)) return forward_by<WinogradForward<FourOfThree>>(b, io);
  if (Winograd<ThreeOfTwo>::suits(b)) return forward_by<WinogradForward<ThreeOfTwo>>(b, io);
  forward_by<DirectForward>(b, io);
}

void backward(const Block &b, const BlockBackward &io) {
  const bool winograd = Winograd<FourOfThree>::suits(b) || Winograd<ThreeOfTwo>::suits(b);
  // A winner costs about twice what a dense result does, and several times that if the input needs a gradient.
  const int worthwhile = io.dx || winograd ? 16 : 3;
  if (b.convolved().positions() >= worthwhile * b.out().positions()) return backward_by<WinnersBackward>(b, io);
  if (Winograd<FourOfThree>::suits(b)) return backward_by<WinogradBackward<FourOfThree>>(b, io);
  if (Winograd<ThreeOfTwo>::suits(b)) return backward_by<WinogradBackward<ThreeOfTwo>>(b, io);
  backward_by<DirectBackward>(b, io);
}
