// What the C++ files share.
#include <ATen/core/Tensor.h>

#include <cstring>

inline at::Tensor &tensor(void *handle) { return *static_cast<at::Tensor *>(handle); }

// guard keeps an exception from reaching Go: it returns null, or a copy of the message.
template <typename Work>
char *guard(Work work) {
  try {
    work();
    return nullptr;
  } catch (const std::exception &error) {
    return strdup(error.what());
  }
}
