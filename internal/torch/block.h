// Our kernels for the CPU, on plain arrays. Images are channels-last.
#pragma once

#include <cstdint>
#include <vector>

// The least work that is worth another thread's while.
constexpr long task_floats = 1 << 14, task_multiplications = 1 << 20;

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
  bool bf16;  // allows products in bfloat16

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

// One of a matrix's strides is 1.
struct Matrix {
  const float *first;
  long row, column;
};

// c = a·b, where a is rows × terms, b is terms × columns, and c is dense. No row of c depends on the others.
struct Dense {
  int rows, columns, terms;
  Matrix a, b;
  float *c;
  bool bf16;                    // rounds a and b to that. The sums are float32
  bool add = false;             // to c
  const float *bias = nullptr;  // by column
  bool relu = false;
};

// Takes the gradient of a linear layer's results back through its ReLU, and sums that for its biases.
struct UnitGradients {
  int rows, columns;
  const float *dy, *y;  // y is null without a ReLU
  float *masked;
  float *dbias;  // may be null
  bool add;      // to dbias
};

// Computes n results from three arrays of n, of which it may read fewer.
using Elementwise = void (*)(long n, float *result, const float *a, const float *b, const float *c);

// An elementwise function over arrays of one shape and any strides.
struct Sweep {
  static constexpr int most_dimensions = 64;  // as in libtorch

  struct Array {
    char *first;                // null for a number
    std::vector<long> strides;  // in bytes
    bool boolean;
    float number;
  };

  Elementwise function;
  std::vector<long> sizes;    // the first varies fastest
  std::vector<Array> arrays;  // the result, and then the inputs
  bool sums;                  // it adds the second input to the result, whose stride is 0 along what is summed
};

// Moves the moments towards gradient/divisor, and then each weight by −mean·(a + b/(√square + ε)).
struct Adam {
  float *weights;
  const float *gradient;
  float *means, *squares;
  float mean_rate, square_decay, square_rate;
  float divisor, a, b, epsilon;
};

// The kernels for one instruction set.
struct Kernels {
  void (*forward)(const Block &, const BlockForward &);
  void (*backward)(const Block &, const BlockBackward &);
  void (*dense)(const Dense &);
  void (*unit_gradients)(const UnitGradients &);
  // Turns the same pixels of each frame of a stack into pixels × stack × channels floats, from 0 to 1.
  void (*to_floats)(const uint8_t *in, float *out, long stack, long frame_size, long pixels, long channels);
  void (*max_pool)(Images in, Pool, const float *x, float *y, int *sources);
  void (*unpool)(Images in, Images out, const float *dy, const int *sources, float *dx);
  void (*line_max)(Lines, const float *x, float *y);
  void (*line_max_gradient)(Lines, const float *x, const float *y, const float *dy, float *dx);
  Elementwise (*elementwise)(const char *name);  // of libtorch's operation; null if there is none
  void (*sweep)(const Sweep &);
  double (*sum_of_squares)(const float *x, long n);
  void (*adam)(const Adam &, long from, long to);
};

extern const Kernels avx2_kernels, avx512_kernels;

// The kernels for dqn_cpu_vector_bits(), which must not be 0.
const Kernels &kernels();
