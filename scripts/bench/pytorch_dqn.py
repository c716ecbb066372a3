"""A peer: DQN on Procgen in PyTorch, tuned. The replay is NumPy bytes; a batch is one pass."""

from __future__ import annotations

import copy
import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy
import torch
from libenv import Procgen
from pytorch_nets import QNetwork
from stopwatch import time_peer
from torch import nn
from tuning import tuned

REPLAY_STEPS = 200_000  # more than a timed run takes


class Muon:
    """torch.optim.Muon takes no convolutions, and is in bfloat16 even where that is slow."""

    def __init__(self, weights: list[Any], rate: float, dtype: Any) -> None:
        self.rate, self.dtype = rate, dtype
        self.velocities = {weight: torch.zeros_like(weight) for weight in weights}

    def step(self) -> None:
        for weight, velocity in self.velocities.items():
            x = weight.grad.add(velocity.mul_(0.9).add_(weight.grad), alpha=0.9).flatten(1)
            size, tall = 0.2 * math.sqrt(max(x.shape)), x.shape[0] > x.shape[1]
            x = ((x.T if tall else x) / (x.norm() + 1e-7)).to(self.dtype)
            for _ in range(5):
                gram = x @ x.T
                x = x.addmm(gram.addmm(gram, gram, beta=-4.7750, alpha=2.0315), x, beta=3.4445)
            weight.data.sub_((x.T if tall else x).reshape(weight.shape), alpha=self.rate * size)


def make_optimizers(net: Any, settings: dict[str, Any], options: list[str]) -> list[Any]:
    """Muon takes the weights of the hidden layers, and Adam all the rest."""
    rate, parameters = settings["learning-rate"], dict(net.named_parameters())
    optimizers = []
    if settings.get("optimizer") == "muon":
        hidden = [name for name in parameters if name.endswith(".weight") and "output" not in name]
        weights = [parameters.pop(name) for name in hidden]
        dtype = torch.bfloat16 if "bf16" in options else torch.float32
        optimizers.append(Muon(weights, rate * settings["muon-factor"], dtype))
    adam = torch.optim.Adam(parameters.values(), rate, eps=settings["adam-epsilon"], fused=True)
    return [*optimizers, adam]


def train(settings: dict[str, Any], options: list[str]) -> Iterator[int]:
    actors, batch, n = settings["num-envs"], settings["batch-size"], settings["multi-step"]
    gamma, warmup, device = settings["gamma"], settings["warmup-steps"], settings["device"]
    torch.set_num_threads(settings["threads"])
    env = Procgen(Path(os.environ["DQN_RUNTIME"]), settings["env"], actors, settings["threads"])
    layer_norm = settings.get("layer-norm", False)
    parts = QNetwork(settings["net"], dueling=settings["dueling"], layer_norm=layer_norm)
    net = nn.Sequential(parts.trunk, nn.Flatten(), parts.head, nn.Flatten())
    target = copy.deepcopy(net)
    forward = {model: tuned(model, device, options) for model in (net, target)}
    optimizers = make_optimizers(net, settings, options)

    def q(model: Any, frames: Any) -> Any:
        return forward[model](torch.from_numpy(frames).to(device))

    length, rng = REPLAY_STEPS // actors, numpy.random.default_rng(1)
    frames = numpy.zeros((length, actors, 64, 64, 3), numpy.uint8)
    actions = numpy.zeros((length, actors), numpy.int64)
    rewards, ends = numpy.zeros((2, length, actors), numpy.float32)

    def update(stored: int) -> None:
        t, actor = rng.integers(stored - n, size=batch), rng.integers(actors, size=batch)
        returns, discounts = numpy.zeros(batch, numpy.float32), numpy.ones(batch, numpy.float32)
        for k in range(n):
            returns += discounts * rewards[t + k, actor]
            discounts *= gamma * (1 - ends[t + k, actor])
        taken, sums, factors = (
            torch.from_numpy(x).to(device)[:, None] for x in (actions[t, actor], returns, discounts)
        )
        with torch.no_grad():
            following = frames[t + n, actor]
            later = q(target, following)
            best = (q(net, following) if settings["double"] else later).argmax(1, keepdim=True)
            wanted = sums + factors * later.gather(1, best)
        loss = torch.nn.functional.huber_loss(q(net, frames[t, actor]).gather(1, taken), wanted)
        net.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(net.parameters(), settings["max-grad-norm"])
        for optimizer in optimizers:
            optimizer.step()

    for t in range(length):
        step = t * actors
        yield step
        frames[t] = env.frames
        with torch.no_grad():
            greedy = q(net, frames[t]).argmax(1).cpu().numpy()
        actions[t] = numpy.where(rng.random(actors) < 0.1, rng.integers(15, size=actors), greedy)
        _, earned, ends[t] = env.step(actions[t])
        rewards[t] = earned.clip(-1, 1)
        if step >= warmup:
            every = settings["train-every"]
            for _ in range((step + actors) // every - step // every):
                update(t + 1)
        if (step + actors) % settings["target-every"] == 0:
            target.load_state_dict(net.state_dict())


if __name__ == "__main__":
    time_peer(train)
