void to_floats(const uint8_t *in, float *out, long stack, long frame_size, long pixels, long channels) {
  constexpr float unit = 1.0f / 255;
  long i = 0;
  if (stack == 1) {
    for (; i + lanes <= pixels * channels; i += lanes) store(out + i, load_bytes(in + i) * unit);
    for (; i < pixels * channels; i++) out[i] = in[i] * unit;
    return;
  }
  if (stack == 4 && channels == 1)  // Atari
    for (; i + lanes <= pixels; i += lanes, out += 4 * lanes) {
      Vector frames[4], halves[4];
      UNROLLED for (int k = 0; k < 4; k++) frames[k] = load_bytes(in + k * frame_size + i) * unit;
      UNROLLED for (int k = 0; k < 2; k++) interleave(frames[k], frames[k + 2], halves[2 * k], halves[2 * k + 1]);
      UNROLLED for (int k = 0; k < 2; k++) interleave(halves[k], halves[k + 2], frames[2 * k], frames[2 * k + 1]);
      UNROLLED for (int k = 0; k < 4; k++) store(out + k * lanes, frames[k]);
    }
  for (; i < pixels; i++)
    for (long frame = 0; frame < stack; frame++)
      for (long c = 0; c < channels; c++) *out++ = in[frame * frame_size + i * channels + c] * unit;
}

// A Stage holds a few of a block's input images as its convolution reads them: scaled, activated, and
// surrounded by zeros. They are few enough to stay in the cache until the block is done with them.
struct Stage {
  const Block &block;
  const Images out;  // of the convolution
  const int images, channels;
  const int seen_rows, seen_floats;  // of an input image, and of its rows; a stride may skip the last ones
  const long row, image;             // strides
  const Buffer values;

  // The zeros reach far enough for the results to be whole tiles.
  Stage(const Block &b, int tile, int images)
      : block(b), out(b.convolved()), images(std::min(images, b.in.n)), channels(b.in.channels),
        seen_rows(std::clamp(reach(out.height, 1) - b.pad, 0, b.in.height)),
        seen_floats(std::clamp(reach(out.width, 1) - b.pad, 0, b.in.width) * channels),
        row(reach(out.width, tile) * channels), image(reach(out.height, tile) * row), values(size()) {
    values.clear();
  }

  long size() const { return images * image; }

  // The offsets of the patches of the first n images.
  Offsets corners(int n) const { return grid({{n, image}, {out.height, block.stride * row}, {out.width, block.stride * channels}}); }

  // Stages n images, from the first'th on.
  void fill(const Input &x, long first, int n) const {
    const float scale = block.scale, shift = block.shift, floor = block.relu ? 0 : -INFINITY;
    const bool as_converted = !x.floats && scale == 1 && shift == 0;
    const int count = seen_floats, pixels = count / channels, frame_channels = x.floats ? 0 : channels / x.stack;
    const long size = block.in.size(), frame_size = block.in.positions() * frame_channels;
    for (int i = 0; i < n; i++)
      for (long y = 0; y < seen_rows; y++) {
        float *to = values + inside(i, y);
        const float *from = x.floats ? x.floats + (first + i) * size + y * block.in.width * channels : to;
        if (!x.floats) to_floats(x.bytes + (first + i) * size + y * block.in.width * frame_channels, to, x.stack, frame_size, pixels, frame_channels);
        if (as_converted) continue;
        for (int k = 0; k < count; k += lanes)
          store_first(to + k, maximum(broadcast(floor), multiply_add(load_first(from + k, count - k), broadcast(scale), broadcast(shift))), count - k);
      }
  }

  // Turns a gradient for the staged values into one for the input.
  void gradient(const float *staged, int n, float *dx) const {
    const Vector floor = broadcast(block.relu ? 0 : -INFINITY);
    const int width = block.in.width * channels;
    for (int i = 0; i < n; i++)
      for (int y = 0; y < block.in.height; y++, dx += width) {
        const int count = y < seen_rows ? seen_floats : 0;
        const float *x = values + inside(i, y), *from = staged + inside(i, y);
        for (int k = 0; k < count; k += lanes) store(dx + k, load(x + k) <= floor ? Vector{} : load(from + k));
        std::fill(dx + count, dx + width, 0.0f);
      }
  }

 private:
  int reach(int results, int tile) const { return (ceil_div(results, tile) * tile - 1) * block.stride + block.kernel; }
  long inside(int i, int y) const { return i * image + (y + block.pad) * row + block.pad * channels; }
};
