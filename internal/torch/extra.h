// What gotch does not bind. A tensor is an at::Tensor*, as in gotch. A result of type char* is
// null or an error, which the caller frees.
#ifdef __cplusplus
extern "C" {
#endif

void dqn_prepare_thread(void);
void dqn_tune_malloc(void);
const char *dqn_library_path(void);
char *dqn_adam(int count, void **weights, void **gradients, void **means, void **squares,
               void **steps, void *divisor, double rate, double beta1, double beta2, double epsilon);

int dqn_cpu_supported(void);
char *dqn_cpu_convolution(void **result, void *x, void *weight, void *bias, int stride, int pad);
char *dqn_cpu_linear(void **result, void *x, void *weight, void *bias);
char *dqn_cpu_max_pool(void **result, void *x, int kernel, int stride, int pad);
char *dqn_cpu_images(void **result, void *bytes);

char *dqn_load_library(const char *path);
char *dqn_prepare_gpu(int index, int tf32);
char *dqn_pin(void **result, void *x);
char *dqn_start_copy(void *to, void *from);
char *dqn_graph_make(void *graph);
char *dqn_graph_begin(void *graph);
char *dqn_graph_end(void *graph);
char *dqn_graph_replay(void *graph);
char *dqn_graph_destroy(void *graph);

#ifdef __cplusplus
}
#endif
