//go:build libtorch

// Frames of bytes as images of floats.

#include <ATen/ops/empty.h>

#include "block.h"
#include "extra.h"
#include "guard.h"
#include "recording.h"
#include "team.h"

char *dqn_cpu_shape_of_images(void **result, void *bytes) {
  return guard([&] {
    const at::Tensor &in = tensor(bytes);
    TORCH_CHECK(in.is_contiguous(), "frames must be contiguous");
    *result = new at::Tensor(at::empty({1}).expand({in.size(0), in.size(1) * in.size(4), in.size(2), in.size(3)}));
  });
}

char *dqn_cpu_fill_images(void *images, void *bytes) {
  return guard([&] {
    const at::Tensor &in = tensor(bytes);
    tensor(images) = at::empty(tensor(images).sizes(), at::kFloat, channels_last);
    const long stack = in.size(1), pixels = in.size(2) * in.size(3), channels = in.size(4), size = stack * pixels * channels;
    perform([=, n = in.size(0), from = in.data_ptr<uint8_t>(), to = floats(tensor(images))] {
      share_ranges(n, task_floats / size + 1, [&](long first, long end) {
        for (long i = first; i < end; i++) kernels().to_floats(from + i * size, to + i * size, stack, pixels * channels, pixels, channels);
      });
    });
  });
}
