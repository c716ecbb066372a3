// What gotch does not bind. A tensor is an at::Tensor*, as in gotch. A result of type char* is
// null or an error, which the caller frees.
#ifdef __cplusplus
extern "C" {
#endif

void dqn_prepare_thread(void);
void dqn_tune_malloc(void);
const char *dqn_library_path(void);
char *dqn_load_library(const char *path);
char *dqn_adam(int count, void **weights, void **gradients, void **means, void **squares,
               void **steps, void *divisor, double rate, double beta1, double beta2, double epsilon);

#ifdef __cplusplus
}
#endif
