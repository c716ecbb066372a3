//go:build libtorch

// The kernels of block.h as operations on tensors, with gradients. libtorch's own convolution plans itself afresh on every
// call, which on a shard of these small nets costs a third of its time, and its matrix product leaves AVX-512 unused on
// AMD's processors.

#include <ATen/ops/empty.h>
#include <torch/csrc/autograd/custom_function.h>

#include "block.h"
#include "extra.h"
#include "guard.h"
#include "recording.h"
#include "team.h"

namespace {

using at::Tensor;
using torch::autograd::AutogradContext;
using torch::autograd::tensor_list;

// Performs work(first, n) for all the images, a few at a time.
template <typename Work>
void perform_by_images(Images all, Work work) {
  perform([=] { share_ranges(all.n, task_floats / all.size() + 1, [&](long from, long to) { work(from, int(to - from)); }); });
}

Images first_images(Images all, int n) { return {n, all.height, all.width, all.channels}; }

Images images_of(const Tensor &x) { return {int(x.size(0)), int(x.size(2)), int(x.size(3)), int(x.size(1))}; }

Tensor empty(Images shape) { return at::empty({shape.n, shape.channels, shape.height, shape.width}, at::kFloat, channels_last); }

Block block_of(const Tensor &x, const Tensor &weight, const dqn_block &b) {
  return {images_of(x), int(weight.size(0)), int(weight.size(2)), b.stride, b.pad, b.scale, b.shift, b.relu, {b.pool_kernel, b.pool_stride, b.pool_pad}, b.bf16};
}

Input input_of(const Tensor &x, const Tensor &bytes) {
  return bytes.defined() ? Input{nullptr, bytes.data_ptr<uint8_t>(), int(bytes.size(1))} : Input{floats(x)};
}

struct ConvBlock : torch::autograd::Function<ConvBlock> {
  struct Saved : torch::CustomClassHolder {
    Block block;
    Tensor bytes, sources;
    bool shared;  // all images have one addend
  };

  static Tensor forward(AutogradContext *context, const Tensor &input, const Tensor &filters, const Tensor &offsets, const std::optional<Tensor> &addend,
                        dqn_block options, const Tensor *bytes) {
    const Tensor x = bytes ? input : input.contiguous(channels_last), weight = filters.contiguous(channels_last), bias = offsets.contiguous();
    auto saved = c10::make_intrusive<Saved>();
    const Block &block = saved->block = block_of(x, weight, options);
    const Tensor y = empty(block.out());
    if (bytes) saved->bytes = *bytes;
    saved->shared = addend && addend->dim() == 3;
    const Tensor added = addend ? (saved->shared ? addend->unsqueeze(0) : *addend).contiguous(channels_last) : Tensor();
    if (block.pools() && (input.requires_grad() || filters.requires_grad() || offsets.requires_grad())) saved->sources = at::empty({y.numel()}, at::kInt);
    const BlockForward io{input_of(x, saved->bytes), floats(weight), floats(bias), elements<float>(added), saved->shared ? 0 : block.out().size(),
                          floats(y), elements<int>(saved->sources)};
    perform([block, io] { kernels().forward(block, io); });
    context->save_for_backward({x, weight});
    context->saved_data = {{"block", at::IValue::make_capsule(saved)}, {"adds", added.defined()}};
    return y;
  }

  static tensor_list backward(AutogradContext *context, tensor_list outputs) {
    const tensor_list operands = context->get_saved_variables();
    const Saved &saved = static_cast<Saved &>(*context->saved_data["block"].toCapsule());
    const Tensor &x = operands[0], &weight = operands[1], dy = outputs[0].contiguous(channels_last);
    const Tensor dx = context->needs_input_grad(0) ? empty(saved.block.in) : Tensor();
    const Tensor dweight = empty(images_of(weight)), dbias = at::empty({saved.block.filters});
    const BlockBackward io{input_of(x, saved.bytes), floats(weight), floats(dy), elements<int>(saved.sources), elements<float>(dx), floats(dweight), floats(dbias)};
    perform([block = saved.block, io] { kernels().backward(block, io); });
    return {dx, dweight, dbias, !context->saved_data["adds"].toBool() ? Tensor() : saved.shared ? dy.sum(0) : dy, Tensor(), Tensor()};
  }
};

struct MaxPool : torch::autograd::Function<MaxPool> {
  static Tensor forward(AutogradContext *context, const Tensor &input, Pool pool) {
    const Tensor x = input.contiguous(channels_last);
    const Images in = images_of(x);
    const Tensor y = empty({in.n, pool.results(in.height), pool.results(in.width), in.channels}), sources = at::empty({y.numel()}, at::kInt);
    perform_by_images(in, [in, pool, x = floats(x), y = floats(y), sources = elements<int>(sources), size = images_of(y).size()](long first, int n) {
      kernels().max_pool(first_images(in, n), pool, x + first * in.size(), y + first * size, sources + first * size);
    });
    context->saved_data = {{"sources", sources}, {"shape", x.sizes()}};
    return y;
  }

  static tensor_list backward(AutogradContext *context, tensor_list outputs) {
    const Tensor dy = outputs[0].contiguous(channels_last), sources = context->saved_data["sources"].toTensor();
    const Tensor dx = at::empty(context->saved_data["shape"].toIntVector(), at::kFloat, channels_last);
    const Images in = images_of(dx), out = images_of(dy);
    perform_by_images(in, [in, out, dy = floats(dy), sources = elements<int>(sources), dx = floats(dx)](long first, int n) {
      kernels().unpool(first_images(in, n), out, dy + first * out.size(), sources + first * out.size(), dx + first * in.size());
    });
    return {dx, Tensor()};
  }
};

// The maximum of each row or column of each image.
struct LineMax : torch::autograd::Function<LineMax> {
  static Lines lines_of(Images in, long dim) {
    return dim == 2 ? Lines{in.n, in.height, in.width * in.channels} : Lines{in.n * in.height, in.width, in.channels};
  }

  static Tensor forward(AutogradContext *context, const Tensor &input, long dim) {
    const Tensor x = input.contiguous(channels_last);
    const Images in = images_of(x);
    Images out = in;
    (dim == 2 ? out.height : out.width) = 1;
    const Tensor y = empty(out);
    perform_by_images(in, [in, out, dim, x = floats(x), y = floats(y)](long first, int n) {
      kernels().line_max(lines_of(first_images(in, n), dim), x + first * in.size(), y + first * out.size());
    });
    context->save_for_backward({x, y});
    context->saved_data = {{"dim", dim}};
    return y;
  }

  static tensor_list backward(AutogradContext *context, tensor_list outputs) {
    const tensor_list saved = context->get_saved_variables();
    const Tensor &x = saved[0], dy = outputs[0].contiguous(channels_last), dx = empty(images_of(x));
    const Images in = images_of(x), out = images_of(dy);
    const long dim = context->saved_data["dim"].toInt();
    perform_by_images(in, [in, out, dim, x = floats(x), y = floats(saved[1]), dy = floats(dy), dx = floats(dx)](long first, int n) {
      const long image = first * in.size(), line = first * out.size();
      kernels().line_max_gradient(lines_of(first_images(in, n), dim), x + image, y + line, dy + line, dx + image);
    });
    return {dx, Tensor()};
  }
};

}  // namespace

char *dqn_cpu_conv_block(void **result, void *x, void *bytes, void *weight, void *bias, void *added, dqn_block block) {
  return guard([&] {
    const std::optional<Tensor> addend = added ? std::optional(tensor(added)) : std::nullopt;
    *result = new Tensor(ConvBlock::apply(tensor(x), tensor(weight), tensor(bias), addend, block, static_cast<const Tensor *>(bytes)));
  });
}

char *dqn_cpu_max_pool(void **result, void *x, int kernel, int stride, int pad) {
  return guard([&] { *result = new Tensor(MaxPool::apply(tensor(x), Pool{kernel, stride, pad})); });
}

char *dqn_cpu_line_max(void **result, void *x, int dim) {
  return guard([&] { *result = new Tensor(LineMax::apply(tensor(x), dim)); });
}
