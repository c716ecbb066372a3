// A Block's passes, by any way to convolve. A few images at a time go through all of its steps.

// The part of an array of images, which may be null, that n of them take from the first'th on.
Ahead::Range images(const Block &b, const float *all, long size, long first, long n) {
  return all ? Ahead::Range{all + std::max(first, 0L) * size, all + std::min<long>(first + n, b.in.n) * size} : Ahead::Range{};
}

// The same for a block's input, whose bytes count as a quarter as many floats.
Ahead::Range inputs(const Block &b, const Input &x, long first, long n) {
  return x.floats ? images(b, x.floats, b.in.size(), first, n) : images(b, reinterpret_cast<const float *>(x.bytes), b.in.size() / 4, first, n);
}

long multiplications(const Block &b) { return b.convolved().size() * b.taps(); }  // for one image, by the definition

// Calls work with the first of every 16 filters.
template <typename Work>
void each_filter_strip(const Block &b, Work work) {
  share_ranges(b.filters, 16 * ceil_div(256, b.taps()), [&](int from, int to) {
    for (int filter = from; filter < to; filter += 16) work(filter);
  });
}

template <typename Way>
void forward_by(const Block &b, const BlockForward &io) {
  const Buffer weights(Way::weight_floats(b));
  each_filter_strip(b, [&](int filter) {
    const Buffer strip(b.taps() * 16);
    transpose(io.weight + filter * b.taps(), 16, b.taps(), strip);
    Way::prepare(b, strip, weights + filter);
  });

  const long size = b.out().size();
  const int each = std::min<long>(Way::images(b), std::max<long>(ceil_div(b.in.n, 2), task_multiplications / multiplications(b)));
  share(ceil_div(b.in.n, each), [&](Tasks &tasks) {
    Way way(b, weights);
    Images convolved = b.convolved();
    const Buffer unpooled(b.pools() ? way.stage.images * convolved.size() : 0);
    for (int task; tasks.claim(task);) {
      const long first = task * each, next = tasks.from_back ? first - each : first + each;
      const int n = convolved.n = std::min<long>(each, b.in.n - first);
      float *y = io.y + first * size;
      way.stage.fill(io.x, first, n);
      way.ahead = {{inputs(b, io.x, next, each), images(b, io.y, size, next, each)}};
      const float *added = io.added ? io.added + first * io.added_step : nullptr;
      if constexpr (Way::adds)
        way.run(n, io.bias, b.pools() ? unpooled : y, io.added_step ? std::exchange(added, nullptr) : nullptr);
      else
        way.run(n, io.bias, b.pools() ? unpooled : y);
      if (b.pools()) max_pool_finite(convolved, b.pool, unpooled, y, io.sources ? io.sources + first * size : nullptr);
      for (long i = 0; added && i < n; i++) add_array(added + i * io.added_step, size, y + i * size);
    }
  });
}

// Adds the gradients of some images to the sums for the weights and the biases, and writes those for their inputs.
template <typename Way>
void backward_images(Way &way, const BlockBackward &io, long from, long to, float *sums, float *bias_sums) {
  constexpr bool reads_winners = std::is_same_v<Way, WinnersBackward>;
  const Block &b = way.block;
  Images convolved = b.convolved();
  const Images out = b.out();
  const Buffer unpooled(b.pools() && !reads_winners ? way.stage.images * convolved.size() : 0), staged(io.dx ? way.stage.size() : 0);
  const int each = ceil_div(to - from, ceil_div(to - from, way.stage.images));
  for (long first = from; first < to; first += each) {
    const int n = convolved.n = std::min<long>(each, to - first);
    const float *dy = io.dy + first * out.size();
    const int *sources = b.pools() ? io.sources + first * out.size() : nullptr;
    float *dx = io.dx ? static_cast<float *>(staged) : nullptr;
    add_rows(dy, n * out.positions(), b.filters, bias_sums);
    way.stage.fill(io.x, first, n);
    staged.clear();
    if constexpr (reads_winners) {
      way.run(dy, sources, sums, dx);
    } else {
      way.ahead = {{images(b, io.dy, out.size(), first + n, n), inputs(b, io.x, first + n, n), images(b, io.dx, b.in.size(), first + n, n)}};
      if (b.pools()) unpool(convolved, out, dy, sources, unpooled);
      way.run(n, b.pools() ? unpooled : dy, sums, dx);
    }
    if (dx) way.stage.gradient(dx, n, io.dx + first * b.in.size());
  }
}

// The batch is cut into parts that have sums of their own, which are then added in order. There are as many parts as
// leave that a few hundredths of the work.
template <typename Way>
void backward_by(const Block &b, const BlockBackward &io) {
  const long size = Way::sum_floats(b) + b.filters, work = b.in.n * multiplications(b);
  int parts = work >= 2 * task_multiplications && b.in.n > 1 ? 2 : 1;
  while (parts < 16 && 2 * parts <= b.in.n && 2 * parts * std::max(512 * size, task_multiplications) <= work && 2 * parts * Way::images(b) <= b.in.n) parts *= 2;

  const Buffer weights(io.dx ? Way::weight_floats(b) : 0), sums(parts * size);
  if (io.dx) each_filter_strip(b, [&](int filter) { Way::prepare(b, io.weight, filter, weights); });
  share(parts, [&](Tasks &tasks) {
    Way way(b, io, weights);
    for (int part; tasks.claim(part);) {
      float *own = sums + part * size;
      std::fill_n(own, size, 0.0f);
      backward_images(way, io, long(part) * b.in.n / parts, long(part + 1) * b.in.n / parts, own, own + size - b.filters);
    }
  });
  share_ranges(size, task_floats, [&](long from, long to) {
    for (int part = 1; part < parts; part++) add_array(sums + part * size + from, to - from, sums + from);
  });
  std::copy_n(sums + size - b.filters, b.filters, io.dbias);
  each_filter_strip(b, [&](int filter) { Way::finish(b, sums, filter, io.dweight + filter * b.taps()); });
}

// Calls pass with the Winograd that suits a block, as a null pointer, and returns whether one does.
template <typename F, typename Pass>
bool by_winograd(const Block &b, Pass pass) {
  if (!Winograd<F, false>::suits(b)) return false;
  if (b.bf16 && b.stride * b.in.channels % 2 == 0)
    pass(static_cast<Winograd<F, has_bf16> *>(nullptr));
  else
    pass(static_cast<Winograd<F, false> *>(nullptr));
  return true;
}

void forward(const Block &b, const BlockForward &io) {
  const auto pass = [&](auto *method) { forward_by<WinogradForward<std::remove_pointer_t<decltype(method)>>>(b, io); };
  if (by_winograd<FourOfThree>(b, pass) || by_winograd<ThreeOfTwo>(b, pass)) return;
  const int step = b.stride * b.in.channels;
  if (step == 3) return (b.bf16 ? forward_by<RowsForward<3, has_bf16>> : forward_by<RowsForward<3, false>>)(b, io);
  if (step == 6) return (b.bf16 ? forward_by<RowsForward<6, has_bf16>> : forward_by<RowsForward<6, false>>)(b, io);
  forward_by<DirectForward>(b, io);
}

void backward(const Block &b, const BlockBackward &io) {
  const bool winograd = Winograd<FourOfThree, false>::suits(b) || Winograd<ThreeOfTwo, false>::suits(b);
  // A winner costs about twice what a dense result does, and several times that if the input needs a gradient.
  const int worthwhile = io.dx || winograd ? 16 : 3;
  if (b.convolved().positions() >= worthwhile * b.out().positions()) return backward_by<WinnersBackward>(b, io);
  const auto pass = [&](auto *method) { backward_by<WinogradBackward<std::remove_pointer_t<decltype(method)>>>(b, io); };
  if (!by_winograd<FourOfThree>(b, pass) && !by_winograd<ThreeOfTwo>(b, pass)) backward_by<DirectBackward>(b, io);
}
