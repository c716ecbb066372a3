//go:build libtorch

// Frames of bytes as images of floats.

#include <ATen/ops/empty.h>

#include "block.h"
#include "extra.h"
#include "guard.h"

VECTORISED void to_floats(const uint8_t *__restrict in, float *__restrict out, long stack, long frame_size, long pixels, long channels) {
  constexpr float unit = 1.0f / 255;
  if (stack == 1) {
    for (long i = 0; i < pixels * channels; i++) out[i] = in[i] * unit;
  } else if (stack == 4 && channels == 1) {  // Atari, in a form that the compiler vectorises
    for (long i = 0; i < pixels; i++)
      for (long frame = 0; frame < 4; frame++) out[4 * i + frame] = in[frame * frame_size + i] * unit;
  } else {
    for (long i = 0; i < pixels; i++)
      for (long frame = 0; frame < stack; frame++)
        for (long c = 0; c < channels; c++) *out++ = in[frame * frame_size + i * channels + c] * unit;
  }
}

char *dqn_cpu_room_for_images(void **result, void *bytes) {
  return guard([&] {
    const at::Tensor &in = tensor(bytes);
    TORCH_CHECK(in.is_contiguous(), "frames must be contiguous");
    *result = new at::Tensor(at::empty({in.size(0), in.size(1) * in.size(4), in.size(2), in.size(3)}, at::kFloat, channels_last));
  });
}

char *dqn_cpu_fill_images(void *images, void *bytes) {
  return guard([&] {
    const at::Tensor &in = tensor(bytes);
    const long stack = in.size(1), pixels = in.size(2) * in.size(3), channels = in.size(4), size = stack * pixels * channels;
    for (long i = 0; i < in.size(0); i++) to_floats(in.data_ptr<uint8_t>() + i * size, floats(tensor(images)) + i * size, stack, pixels * channels, pixels, channels);
  });
}
