"""Prints the FLOP of one environment step, under the dqn settings of one of the benchmark's cases.

It counts the layers' products, with convolutions done directly, and not the optimiser. So a trainer
that saves multiplications, as Winograd's method does, can get above the peak.
"""

from __future__ import annotations

import json
import sys
from typing import Any, NamedTuple

import torch
from pytorch_nets import QNetwork
from torch import nn
from torch.utils.flop_counter import FlopCounterMode


class Cost(NamedTuple):
    """The FLOP for one sample."""

    forward: int
    training: int  # forward and backward


def cost(net: Any, *shape: int) -> Cost:
    with FlopCounterMode(display=False) as forward, torch.no_grad():
        net(torch.zeros(1, *shape))
    with FlopCounterMode(display=False) as training:
        net(torch.zeros(1, *shape)).sum().backward()
    return Cost(forward.get_total_flops(), training.get_total_flops())


def mlp_cost(inputs: int, width: int, outputs: int) -> Cost:
    layers = nn.Linear(inputs, width), nn.Linear(width, width), nn.Linear(width, outputs)
    return cost(nn.Sequential(*layers), inputs)


def image_cost(settings: dict[str, Any]) -> Cost:
    shape, actions = ((4, 84, 84, 1), 6) if "frame-skip" in settings else ((1, 64, 64, 3), 15)
    dueling, head_width = settings.get("dueling", False), settings["head-width"]
    return cost(QNetwork(settings["net"], shape, actions, dueling, head_width=head_width), *shape)


def dqn_step(settings: dict[str, Any]) -> float:
    net = image_cost(settings)
    sample = net.training + net.forward * (2 if settings["double"] else 1)
    return float(net.forward + sample * settings["batch-size"] / settings["train-every"])


def ppo_step(settings: dict[str, Any]) -> float:
    if settings["net"] == "mlp":  # CartPole's actor and critic
        nets = [mlp_cost(4, settings["mlp-width"], outputs) for outputs in (2, 1)]
    else:
        nets = [image_cost(settings)]
    return float(sum(net.forward + settings["epochs"] * net.training for net in nets))


def sac_step(settings: dict[str, Any]) -> float:
    """Each of Pendulum's critics gives a target, is trained, and passes the actor a gradient."""
    actor, critic = mlp_cost(3, settings["mlp-width"], 2), mlp_cost(4, settings["mlp-width"], 1)
    sample = actor.forward + actor.training + 2 * (critic.training + 3 * critic.forward)
    return float(actor.forward + sample * settings["batch-size"])


if __name__ == "__main__":
    settings = json.loads(sys.argv[1])
    print({"dqn": dqn_step, "ppo": ppo_step, "sac": sac_step}[settings["agent"]](settings))
