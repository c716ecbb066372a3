"""Muon, the laptop preset's optimiser, for the DQN of pytorch_dqn.py."""

from __future__ import annotations

import math

import torch
from torch import Tensor


class Muon:
    """torch.optim.Muon takes no convolutions, and its bfloat16 is slow on most processors."""

    def __init__(self, weights: list[Tensor], rate: float) -> None:
        self.rate = rate
        self.velocities = {weight: torch.zeros_like(weight) for weight in weights}

    def step(self) -> None:
        for weight, velocity in self.velocities.items():
            x = weight.grad.add(velocity.mul_(0.9).add_(weight.grad), alpha=0.9).flatten(1)
            size, tall = 0.2 * math.sqrt(max(x.shape)), x.shape[0] > x.shape[1]
            x = (x.T if tall else x) / (x.norm() + 1e-7)
            for _ in range(5):
                gram = x @ x.T
                x = x.addmm(gram.addmm(gram, gram, beta=-4.7750, alpha=2.0315), x, beta=3.4445)
            weight.data.sub_((x.T if tall else x).reshape(weight.shape), alpha=self.rate * size)
