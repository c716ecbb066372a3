// What gotch does not bind. A tensor is an at::Tensor*, as in gotch. A result of type char* is
// null or an error, which the caller frees.
#pragma once

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

void dqn_prepare_thread(void);
void dqn_tune_malloc(void);
const char *dqn_library_path(void);

char *dqn_adaptive_max_pool(void **result, void *x, int side);
// gotch binds these two, but leaks a string on every call.
char *dqn_pad(void **result, void *x, int before, int after, double value);
char *dqn_gelu(void **result, void *x);

// These two are Run and Step of api.go.
typedef struct {
  void *weights, *gradient, *means, *squares, *scalars;
} dqn_run;
typedef struct {
  void *divisor, *scheduled_rate;
  double rate, beta1, beta2, epsilon;
} dqn_step;
char *dqn_adam(const dqn_run *runs, int count, dqn_step step);
char *dqn_radam(const dqn_run *runs, int count, dqn_step step);

int dqn_cpu_vector_bits(void);
char *dqn_cpu_linear(void **result, void *x, void *weight, void *bias, bool relu);
char *dqn_cpu_max_pool(void **result, void *x, int kernel, int stride, int pad);
char *dqn_cpu_room_for_images(void **result, void *bytes);
char *dqn_cpu_fill_images(void *images, void *bytes);
char *dqn_accumulate(void *const *sums, void *const *terms, const bool *replaces, int count);

// The block is the numbers of a tensor.ConvBlock. Unless bytes is null, the images are read from there, and x
// gives only their shape.
typedef struct {
  float scale, shift;
  bool relu;
  int stride, pad, pool_kernel, pool_stride, pool_pad;
} dqn_block;
char *dqn_cpu_conv_block(void **result, void *x, void *bytes, void *weight, void *bias, void *added, dqn_block block);
char *dqn_cpu_line_max(void **result, void *x, int dim);
char *dqn_cpu_norms(void *norms, void *const *parts, int count);

char *dqn_load_library(const char *path);
void dqn_allow_tf32(bool on);
bool dqn_tf32_allowed(void);
char *dqn_prepare_gpu(int index);
char *dqn_has_tf32(bool *result);
char *dqn_pin(void **result, void *x);
char *dqn_start_copy(void *to, void *from);
// Copies from pinned memory on a stream of its own, and waits for that copy alone.
char *dqn_copy_beside_queue(void *to, void *from);
// Makes a graph and starts recording it, in the memory of a recorded one, or in new memory if that is null.
char *dqn_graph_begin(void **graph, void *recorded);
char *dqn_graph_end(void *graph);
char *dqn_graph_replay(void *graph);
char *dqn_graph_destroy(void *graph);

// After the first, the second fails if this thread has used an operation whose result on a GPU varies from run to run.
void dqn_watch_repeatability(void);
char *dqn_check_repeatability(void);

#ifdef __cplusplus
}
#endif
