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
    const int count = seen_floats;
    for (int i = 0; i < n; i++)
      for (int y = 0; y < seen_rows; y++) {
        float *to = values + inside(i, y);
        const float *from = row_of(x, first + i, y, to);
        int k = 0;
        for (; k + lanes <= count; k += lanes) {
          const Vector v = multiply_add(load(from + k), broadcast(scale), broadcast(shift));
          store(to + k, maximum(broadcast(floor), v));
        }
        for (; k < count; k++) to[k] = std::max(std::fma(from[k], scale, shift), floor);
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
  // Returns a row of an image as floats. If it is bytes, they are converted into room.
  const float *row_of(const Input &x, long image, int y, float *room) const {
    const long start = image * block.in.size(), width = block.in.width * channels;
    if (x.floats) return x.floats + start + y * width;
    to_floats(x.bytes + start + y * width / x.stack, room, x.stack, block.in.size() / x.stack, seen_floats / channels, channels / x.stack);
    return room;
  }

  int reach(int results, int tile) const { return (ceil_div(results, tile) * tile - 1) * block.stride + block.kernel; }
  long inside(int i, int y) const { return i * image + (y + block.pad) * row + block.pad * channels; }
};
