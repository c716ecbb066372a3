// Our kernels for the CPU, on plain arrays. Images are channels-last.
#pragma once

#include <cstdint>

#include "product.h"

// How a max-pool slides over an image.
struct Pool {
  int kernel, stride, pad;

  int results(int side) const { return (side + 2 * pad - kernel) / stride + 1; }
};

struct Images {
  int n, height, width, channels;

  long positions() const { return long(height) * width; }
  long size() const { return positions() * channels; }  // of one image
};

// A convolution with the steps around it: tensor.ConvBlock. It has a multiple of 16 filters. No image's
// result depends on the others in the batch.
struct Block {
  Images in;
  int filters, kernel, stride, pad;
  float scale, shift;
  bool relu;
  Pool pool;  // with a kernel of 0, there is none

  bool pools() const { return pool.kernel > 0; }
  int taps() const { return kernel * kernel * in.channels; }  // the weights of one filter
  Images convolved() const {
    return {in.n, (in.height + 2 * pad - kernel) / stride + 1, (in.width + 2 * pad - kernel) / stride + 1, filters};
  }
  Images out() const {
    const Images c = convolved();
    return pools() ? Images{c.n, pool.results(c.height), pool.results(c.width), filters} : c;
  }
};

// A block's images. A network's first block reads them as the game drew them, which is a quarter of the memory.
struct Input {
  const float *floats;
  const uint8_t *bytes;  // if floats is null: for each image, a stack of frames that share its channels out
  int stack;
};

// Turns the same pixels of each frame of a stack into pixels × stack × channels floats, from 0 to 1.
void to_floats(const uint8_t *in, float *out, long stack, long frame_size, long pixels, long channels);

// A pool's sources say, for each of its results, at which position in the image the largest value was.
// They are null when no gradient will be needed.
struct BlockForward {
  Input x;
  const float *weight, *bias;
  const float *added;  // may be null, and is if the block pools
  long added_step;     // from one image's addend to the next, which is 0 if all share one
  float *y;
  int *sources;
};

struct BlockBackward {
  Input x;
  const float *weight, *dy;
  const int *sources;
  float *dx;  // may be null. If it is not, the input has a multiple of 16 channels, and is not scaled
  float *dweight, *dbias;
};

// An array of groups × length × width, whose lines run along its middle dimension. The width is a multiple of 16.
struct Lines {
  int groups, length, width;
};

// The kernels for one instruction set.
struct Kernels {
  void (*forward)(const Block &, const BlockForward &);
  void (*backward)(const Block &, const BlockBackward &);
  void (*product)(const Product &);
  void (*product_along_rows)(const Product &);
  void (*max_pool)(Images in, Pool, const float *x, float *y, int *sources);
  void (*unpool)(Images in, Images out, const float *dy, const int *sources, float *dx);
  void (*line_max)(Lines, const float *x, float *y);
  void (*line_max_gradient)(Lines, const float *x, const float *y, const float *dy, float *dx);
  double (*sum_of_squares)(const float *x, long n);
};

extern const Kernels avx2_kernels, avx512_kernels;

// The kernels for vector_bits(), which must not be 0.
const Kernels &kernels();
