// What the C++ files share.
#include <ATen/core/Tensor.h>

#include <cstring>

constexpr auto channels_last = at::MemoryFormat::ChannelsLast;

// A tensor's elements, or null for a tensor that is not defined.
template <typename T>
T *elements(const at::Tensor &t) {
  return t.defined() ? t.data_ptr<T>() : nullptr;
}
inline float *floats(const at::Tensor &t) { return t.data_ptr<float>(); }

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
