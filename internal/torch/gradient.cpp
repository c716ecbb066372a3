//go:build libtorch

// Gradients, and the optimiser's steps along them.

#include "gradient.h"

#include <ATen/ops/_fused_adam.h>
#include <ATen/ops/empty.h>
#include <torch/csrc/autograd/autograd.h>

#include <cmath>

#include "block.h"
#include "extra.h"
#include "guard.h"
#include "recording.h"
#include "team.h"

using at::Tensor;

namespace {

// A leaf and the sum of its gradients.
struct Sum {
  Tensor leaf, total;
  bool is_empty, is_reached = false;

  // Returns whether the next term is to be added, and not copied.
  bool adds_term() {
    is_reached = true;
    return !std::exchange(is_empty, false);
  }
};

thread_local std::vector<Sum> sums;

// A piece of one of some arrays, which is one thread's task.
struct Piece {
  int array;
  long from, to;
};

std::vector<Piece> pieces_of(const std::vector<long> &sizes) {
  std::vector<Piece> pieces;
  for (int array = 0; array < int(sizes.size()); array++)
    for (long from = 0; from < sizes[array]; from += task_floats) pieces.push_back({array, from, std::min(from + task_floats, sizes[array])});
  return pieces;
}

void our_step(const dqn_run *runs, int count, dqn_step step, bool rectified) {
  std::vector<Adam> arrays;
  std::vector<const float *> scalars;
  std::vector<long> sizes;
  for (const dqn_run *run = runs; run < runs + count; run++) {
    arrays.push_back({floats(tensor(run->weights)), floats(tensor(run->gradient)), floats(tensor(run->means)), floats(tensor(run->squares)),
                      float(1 - step.beta1), float(step.beta2), float(1 - step.beta2)});
    scalars.push_back(floats(tensor(run->scalars)));
    sizes.push_back(tensor(run->weights).numel());
  }
  const float *divisor = floats(tensor(step.divisor)), *scheduled_rate = step.scheduled_rate ? floats(tensor(step.scheduled_rate)) : nullptr;
  perform([=, pieces = pieces_of(sizes)] {
    share_ranges(pieces.size(), 1, [&](long from, long to) {
      for (const Piece *piece = &pieces[from]; piece < &pieces[0] + to; piece++) {
        Adam a = arrays[piece->array];
        const float *own = scalars[piece->array];
        a.divisor = *divisor;
        if (rectified) {
          a.a = own[0], a.b = own[1], a.epsilon = step.epsilon;
        } else {  // the corrections for bias, as factors of b and ε
          const double root = std::sqrt(1 - std::pow(step.beta2, own[0]));
          a.b = (scheduled_rate ? *scheduled_rate : step.rate) * root / (1 - std::pow(step.beta1, own[0])), a.epsilon = step.epsilon * root;
        }
        kernels().adam(a, piece->from, piece->to);
      }
    });
  });
}

void stock_adam(const dqn_run *runs, int count, dqn_step step) {
  auto list = [&](void *dqn_run::*field) {
    std::vector<Tensor> tensors;
    for (int i = 0; i < count; i++) tensors.push_back(tensor(runs[i].*field));
    return tensors;
  };
  auto fused_step = [&](const auto &rate) {
    at::_fused_adam_(list(&dqn_run::weights), list(&dqn_run::gradient), list(&dqn_run::means), list(&dqn_run::squares), {},
                     list(&dqn_run::scalars), rate, step.beta1, step.beta2, /*weight_decay=*/0, step.epsilon,
                     /*amsgrad=*/false, /*maximize=*/false, tensor(step.divisor));
  };
  step.scheduled_rate ? fused_step(tensor(step.scheduled_rate)) : fused_step(step.rate);
}

void stock_radam(const dqn_run *runs, int count, dqn_step step) {
  for (const dqn_run *run = runs; run < runs + count; run++) {
    Tensor &gradient = tensor(run->gradient).div_(tensor(step.divisor));
    Tensor &means = tensor(run->means).lerp_(gradient, 1 - step.beta1);
    Tensor &squares = tensor(run->squares).mul_(step.beta2).addcmul_(gradient, gradient, 1 - step.beta2);
    const Tensor &scalars = tensor(run->scalars);
    Tensor factors = squares.sqrt().add_(step.epsilon).reciprocal_().mul_(scalars[1]).add_(scalars[0]);
    tensor(run->weights).addcmul_(means, factors, -1);
  }
}

}  // namespace

Gradient gradient_for(const Tensor &operand) {
  for (Sum &sum : sums)
    if (sum.leaf.is_same(operand) && sum.total.is_contiguous()) return {floats(sum.total), sum.adds_term()};
  const Tensor fresh = at::empty(operand.sizes());
  return {floats(fresh), false, fresh};
}

char *dqn_add_gradients(void *loss, void *const *leaves, void *const *totals, const bool *replaces, int count) {
  char *error = guard([&] {
    std::vector<Tensor> inputs;
    for (int i = 0; i < count; i++) {
      inputs.push_back(tensor(leaves[i]));
      sums.push_back({tensor(leaves[i]), tensor(totals[i]), replaces[i]});
    }
    const std::vector<Tensor> terms = torch::autograd::grad({tensor(loss)}, inputs, {}, /*retain_graph=*/false, /*create_graph=*/false, /*allow_unused=*/true);
    for (int i = 0; i < count; i++) {
      if (terms[i].defined()) sums[i].adds_term() ? sums[i].total.add_(terms[i]) : sums[i].total.copy_(terms[i]);
      TORCH_CHECK(sums[i].is_reached, "the loss does not depend on one of the tensors that it trains");
    }
  });
  sums.clear();
  return error;
}

char *dqn_cpu_norms(void *norms, void *const *vectors, int count) {
  return guard([&] {
    std::vector<const float *> arrays;
    std::vector<long> sizes;
    for (int i = 0; i < count; i++) arrays.push_back(floats(tensor(vectors[i]))), sizes.push_back(tensor(vectors[i]).numel());
    const std::vector<Piece> pieces = pieces_of(sizes);
    perform([=, to = floats(tensor(norms)), squares = std::vector<double>(pieces.size())]() mutable {
      share_ranges(pieces.size(), 4, [&](long from, long end) {
        for (long i = from; i < end; i++) squares[i] = kernels().sum_of_squares(arrays[pieces[i].array] + pieces[i].from, pieces[i].to - pieces[i].from);
      });
      for (size_t array = 0, i = 0; array < arrays.size(); array++) {
        double sum = 0;
        for (; i < pieces.size() && pieces[i].array == int(array); i++) sum += squares[i];
        to[array] = std::sqrt(sum);
      }
    });
  });
}

char *dqn_adam(const dqn_run *runs, int count, dqn_step step, bool rectified, bool ours) {
  return guard([&] { ours ? our_step(runs, count, step, rectified) : (rectified ? stock_radam : stock_adam)(runs, count, step); });
}
