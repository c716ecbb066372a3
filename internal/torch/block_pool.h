// Maxima, of images with a multiple of 16 channels.

// Pools one window, of which `first` is the first position. As in PyTorch, the first of equals wins. A window that
// holds a value that is not finite gives NaN.
template <bool WithSources>
INLINE void pool_window(Images in, const float *image, int first, int rows, int columns, float *y, int *sources) {
  constexpr int vectors = 16 / lanes;
  for (int c = 0; c < in.channels; c += 16) {
    Vector best[vectors], sum[vectors];
    IntVector source[vectors] = {};  // from the first position
    const float *corner = image + long(first) * in.channels + c;
    UNROLLED for (int v = 0; v < vectors; v++) sum[v] = best[v] = load(corner + v * lanes);
    _Pragma("GCC unroll 3") for (int row = 0; row < rows; row++)
      _Pragma("GCC unroll 3") for (int column = row == 0; column < columns; column++)
        UNROLLED for (int v = 0; v < vectors; v++) {
          const int position = row * in.width + column;
          const Vector value = load(corner + long(position) * in.channels + v * lanes);
          if (WithSources) source[v] = value > best[v] ? position + IntVector{} : source[v];
          best[v] = maximum(value, best[v]);
          sum[v] += value;
        }
    UNROLLED for (int v = 0; v < vectors; v++) {
      store(y + c + v * lanes, best[v] + (sum[v] - sum[v]));
      if (WithSources) *reinterpret_cast<IntVector *>(sources + c + v * lanes) = source[v] + first;
    }
  }
}

// Whole windows of the side Unrolled have code of their own.
template <bool WithSources, int Unrolled>
void pool_images(Images in, Pool p, const float *x, float *y, int *sources) {
  const int height = p.results(in.height), width = p.results(in.width);
  for (const float *image = x; image < x + in.n * in.size(); image += in.size())
    for (int top = -p.pad; top < height * p.stride - p.pad; top += p.stride)
      for (int left = -p.pad; left < width * p.stride - p.pad; left += p.stride) {
        const int first_column = std::max(left, 0), columns = std::min(left + p.kernel, in.width) - first_column;
        const int first_row = std::max(top, 0), rows = std::min(top + p.kernel, in.height) - first_row;
        if (rows == Unrolled && columns == Unrolled)
          pool_window<WithSources>(in, image, first_row * in.width + first_column, Unrolled, Unrolled, y, sources);
        else
          pool_window<WithSources>(in, image, first_row * in.width + first_column, rows, columns, y, sources);
        y += in.channels;
        if (WithSources) sources += in.channels;
      }
}

void max_pool_finite(Images in, Pool p, const float *x, float *y, int *sources) {
  if (p.kernel == 2) return (sources ? pool_images<true, 2> : pool_images<false, 2>)(in, p, x, y, sources);
  (sources ? pool_images<true, 3> : pool_images<false, 3>)(in, p, x, y, sources);
}

// A max-pool outside a block, whose images may be padded with −∞. As in PyTorch, the first of equals wins, and so does a NaN.
void max_pool(Images in, Pool p, const float *x, float *y, int *sources) {
  const int height = p.results(in.height), width = p.results(in.width);
  for (const float *image = x; image < x + in.n * in.size(); image += in.size())
    for (int top = -p.pad; top < height * p.stride - p.pad; top += p.stride)
      for (int left = -p.pad; left < width * p.stride - p.pad; left += p.stride) {
        const int first_row = std::max(top, 0), end_row = std::min(top + p.kernel, in.height);
        const int first_column = std::max(left, 0), end_column = std::min(left + p.kernel, in.width);
        for (int c = 0; c < in.channels; c += lanes, y += lanes, sources += lanes) {
          Vector best = broadcast(-INFINITY);
          IntVector source = first_row * in.width + first_column + IntVector{};
          for (int row = first_row; row < end_row; row++)
            for (int position = row * in.width + first_column; position < row * in.width + end_column; position++) {
              const Vector value = load(image + long(position) * in.channels + c);
              const auto wins = (value > best) | (value != value);
              best = wins ? value : best;
              source = wins ? position + IntVector{} : source;
            }
          store(y, best);
          *reinterpret_cast<IntVector *>(sources) = source;
        }
      }
}

void unpool(Images in, Images out, const float *dy, const int *sources, float *dx) {
  for (int image = 0; image < in.n; image++, dx += in.size()) {
    std::fill_n(dx, in.size(), 0.0f);
    for (long position = 0; position < out.positions(); position++)
      for (int c = 0; c < in.channels; c += 16, dy += 16, sources += 16)
        UNROLLED for (int k = 0; k < 16; k++) dx[sources[k] * in.channels + c + k] += dy[k];
  }
}

void line_max(Lines lines, const float *x, float *y) {
  const long size = long(lines.length) * lines.width;
  for (int group = 0; group < lines.groups; group++, x += size, y += lines.width)
    for (int c = 0; c < lines.width; c += lanes) {
      Vector best = broadcast(-INFINITY);
      for (long at = c; at < size; at += lines.width) {
        const Vector value = load(x + at);
        best = (value > best) | (value != value) ? value : best;
      }
      store(y + c, best);
    }
}

// As in PyTorch's amax, equal maxima share the gradient.
void line_max_gradient(Lines lines, const float *x, const float *y, const float *dy, float *dx) {
  const long size = long(lines.length) * lines.width;
  for (int group = 0; group < lines.groups; group++, x += size, dx += size, y += lines.width, dy += lines.width)
    for (int c = 0; c < lines.width; c += lanes) {
      const Vector best = load(y + c), none = {};
      Vector winners = {};
      for (long at = c; at < size; at += lines.width) winners += load(x + at) == best ? broadcast(1) : none;
      const Vector share = load(dy + c) / winners;
      for (long at = c; at < size; at += lines.width) store(dx + at, load(x + at) == best ? share : none);
    }
}
