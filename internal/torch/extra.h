// What gotch does not bind. A tensor is an at::Tensor*, as in gotch. A result of type char* is
// null or an error, which the caller frees.
#pragma once

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

void dqn_prepare_thread(void);
void dqn_tune_malloc(void);
void dqn_prefer_huge_pages(void *x);
const char *dqn_library_path(void);

// A team is the threads of a pool, each of which takes a seat before it calls libtorch. Before it leaves, it helps with
// the others' kernels until none of them works on a job.
typedef struct dqn_team dqn_team;
dqn_team *dqn_team_new(int seats);
void dqn_team_free(dqn_team *team);
void dqn_team_add_workers(dqn_team *team, int threads);  // or takes away those that have found no more jobs
void dqn_team_sit(dqn_team *team, int seat);
void dqn_team_help_and_leave(dqn_team *team);

// See recording.h. An arena must outlast its recordings, and the tensors that were made during them.
typedef struct dqn_recording dqn_recording;
void *dqn_arena_new(void);
void dqn_arena_free(void *arena);
dqn_recording *dqn_recording_new(void *arena);
void dqn_recording_free(dqn_recording *recording);
void dqn_record_into(dqn_recording *recording);  // what this thread does from now on; null stops
char *dqn_replay(dqn_recording *recording);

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
char *dqn_adam(const dqn_run *runs, int count, dqn_step step, bool rectified, bool ours);
char *dqn_add_gradients(void *loss, void *const *leaves, void *const *sums, const bool *replaces, int count);

// The widest vectors in use, in bits: 512, 256, or 0 without AVX2. It honours ATEN_CPU_CAPABILITY, with
// which libtorch's own kernels are held to a lower instruction set.
int dqn_cpu_vector_bits(void);
char *dqn_cpu_linear(void **result, void *x, void *weight, void *bias, bool relu, bool bf16);
char *dqn_cpu_matmul(void **result, void *a, void *b, bool bf16);
char *dqn_cpu_max_pool(void **result, void *x, int kernel, int stride, int pad);
char *dqn_cpu_shape_of_images(void **result, void *bytes);
char *dqn_cpu_fill_images(void *images, void *bytes);

// The block is the numbers of a tensor.ConvBlock. Unless bytes is null, the images are read from there, and x
// gives only their shape.
typedef struct {
  float scale, shift;
  bool relu, bf16;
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
