"""dqn's networks as ordinary PyTorch modules. Exported weights load into them by name."""

from __future__ import annotations

from collections import OrderedDict
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, max_pool2d, relu

# PyTorch is not installed for the type checker, which then takes nn.Module for Any.
Module: Any = nn.Module


class NoisyLinear(Module):  # type: ignore[misc]
    """Uses its means until `noise` is set to the factors for its inputs and outputs."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(outputs, inputs))
        self.bias = nn.Parameter(torch.zeros(outputs))
        self.weight_sigma = nn.Parameter(torch.zeros(outputs, inputs))
        self.bias_sigma = nn.Parameter(torch.zeros(outputs))
        self.noise: tuple[Tensor, Tensor] | None = None

    def forward(self, x: Tensor) -> Tensor:
        if self.noise is None:
            return linear(x, self.weight, self.bias)
        before, after = self.noise
        weight = self.weight + self.weight_sigma * torch.outer(after, before)
        return linear(x, weight, self.bias + self.bias_sigma * after)


class Block(Module):  # type: ignore[misc]
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(channels, channels, 3, padding=1)
        self.conv2 = nn.Conv2d(channels, channels, 3, padding=1)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.conv2(relu(self.conv1(relu(x))))


class Stage(Module):  # type: ignore[misc]
    def __init__(self, inputs: int, channels: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, channels, 3, padding=1)
        self.block1, self.block2 = Block(channels), Block(channels)

    def forward(self, x: Tensor) -> Tensor:
        return self.block2(self.block1(max_pool2d(self.conv(x), 3, stride=2, padding=1)))


def make_trunk(net: str, inputs: int, area: int) -> nn.Sequential:
    layers: OrderedDict[str, nn.Module] = OrderedDict()
    if net == "mlp":
        layers.update(flatten=nn.Flatten(), linear=nn.Linear(inputs * area, 128), relu=nn.ReLU())
        return nn.Sequential(layers)
    if net == "impala":
        layers.update(stage1=Stage(inputs, 16), stage2=Stage(16, 32), stage3=Stage(32, 32))
        layers["relu"] = nn.ReLU()
        return nn.Sequential(layers)
    shapes = {
        "small": [(16, 4, 4, 0), (32, 3, 2, 1), (32, 3, 1, 1)],
        "nature": [(32, 8, 4, 0), (64, 4, 2, 0), (64, 3, 1, 0)],
    }
    for i, (channels, kernel, stride, pad) in enumerate(shapes[net], start=1):
        layers[f"conv{i}"] = nn.Conv2d(inputs, channels, kernel, stride, pad)
        layers[f"relu{i}"] = nn.ReLU()
        inputs = channels
    return nn.Sequential(layers)


class Stream(Module):  # type: ignore[misc]
    """A hidden layer, unless `features` is 0, and an output layer."""

    def __init__(self, layer: Any, features: int, width: int, outputs: int) -> None:
        super().__init__()
        self.hidden = layer(features, width) if features else None
        self.output = layer(width, outputs)

    def forward(self, x: Tensor) -> Tensor:
        return self.output(relu(self.hidden(x)) if self.hidden else x)


class Dueling(Module):  # type: ignore[misc]
    def __init__(self, layer: Any, features: int, width: int, actions: int, atoms: int) -> None:
        super().__init__()
        shared = width == 256
        self.hidden = layer(features, width) if shared else None
        self.value = Stream(layer, 0 if shared else features, width, atoms)
        self.advantage = Stream(layer, 0 if shared else features, width, actions * atoms)

    def forward(self, x: Tensor) -> Tensor:
        x = relu(self.hidden(x)) if self.hidden else x
        value = self.value(x).unsqueeze(1)
        advantage = self.advantage(x).view(len(x), -1, value.shape[2])
        return value + advantage - advantage.mean(1, keepdim=True)


class QNetwork(Module):  # type: ignore[misc]
    """Takes batch x stack x height x width x channels: bytes, or for vectors floats."""

    def __init__(
        self,
        net: str,
        shape: tuple[int, int, int, int] = (1, 64, 64, 3),
        actions: int = 15,
        dueling: bool = False,
        atoms: int = 1,
        members: int = 1,
        noisy: bool = False,
    ) -> None:
        super().__init__()
        stack, height, width, channels = shape
        self.actions = actions
        self.trunk = make_trunk(net, stack * channels, height * width)
        self.feature_shape = self.trunk(torch.zeros(1, stack * channels, height, width)).shape[1:]
        sizes = (NoisyLinear if noisy else nn.Linear, self.feature_shape.numel())
        hidden = {"small": 256, "mlp": 128}.get(net, 512)
        self.members = [
            Dueling(*sizes, hidden, actions, atoms)
            if dueling
            else Stream(*sizes, hidden, actions * atoms)
            for _ in range(members)
        ]
        numbered = {str(i): head for i, head in enumerate(self.members, start=1)}
        self.head = self.members[0] if members == 1 else nn.ModuleDict(numbered)

    def features(self, observations: Tensor) -> Tensor:
        pixels = observations.permute(0, 1, 4, 2, 3).flatten(1, 2)
        scale = 255 if observations.dtype == torch.uint8 else 1
        return self.trunk(pixels.to(next(self.parameters()).dtype) / scale).flatten(1)

    def outputs(self, member: int, features: Tensor) -> Tensor:
        """Return batch x actions x atoms."""
        return self.members[member](features).view(len(features), self.actions, -1)

    def forward(self, observations: Tensor) -> Tensor:
        """Return members x batch x actions x atoms."""
        features = self.features(observations)
        return torch.stack([self.outputs(i, features) for i in range(len(self.members))])
