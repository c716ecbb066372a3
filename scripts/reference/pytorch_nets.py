"""dqn's networks as ordinary PyTorch modules. Exported weights load into them by name."""

from __future__ import annotations

import math
import re
from collections import OrderedDict
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, layer_norm, linear, max_pool2d, pad, relu
from torch.nn.utils.parametrizations import spectral_norm

# PyTorch is not installed for the type checker, which then takes nn.Module for Any.
Module: Any = nn.Module

# In these, both dueling streams read one hidden layer.
SHARED_HIDDEN = ("small", "pooled", "pooled-context", "dopamine")
# The other nets have 512.
HEAD_WIDTHS = {"mlp": 128, "impoola": 256, "small": 256, "pooled": 256, "pooled-context": 256}
COSINES = 64


@dataclass
class Style:
    """What holds for all the layers of a network."""

    width: int
    layer_norm: bool
    spectral_norm: bool
    gelu: bool
    noisy: bool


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


class Activation(Module):  # type: ignore[misc]
    """Follows a layer, which keeps LayerNorm's gain and bias so that they have dqn's names."""

    def __init__(self, layer: Any, style: Style) -> None:
        super().__init__()
        self.style, self.follows = style, [layer]  # in a list it is not registered a second time
        if style.layer_norm:
            layer.norm_weight = nn.Parameter(torch.ones_like(layer.bias))
            layer.norm_bias = nn.Parameter(torch.zeros_like(layer.bias))

    def forward(self, x: Tensor) -> Tensor:
        if self.style.layer_norm:  # over the channels at each position
            gain, bias = self.follows[0].norm_weight, self.follows[0].norm_bias
            x = layer_norm(x.movedim(1, -1), gain.shape, gain, bias).movedim(-1, 1)
        return gelu(x, approximate="tanh") if self.style.gelu else relu(x)


class ResidualBlock(Module):  # type: ignore[misc]
    def __init__(self, previous: nn.Conv2d, style: Style) -> None:
        super().__init__()
        channels = previous.out_channels
        self.conv1 = nn.Conv2d(channels, channels, 3, padding=1)
        self.conv2 = nn.Conv2d(channels, channels, 3, padding=1)
        self.first, self.second = Activation(previous, style), Activation(self.conv1, style)
        if style.spectral_norm:
            spectral_norm(self.conv1)
            spectral_norm(self.conv2)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.conv2(self.second(self.conv1(self.first(x))))


class Stage(Module):  # type: ignore[misc]
    def __init__(self, inputs: int, channels: int, style: Style) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, channels, 3, padding=1)
        self.block1 = ResidualBlock(self.conv, style)
        self.block2 = ResidualBlock(self.block1.conv2, style)

    def forward(self, x: Tensor) -> Tensor:
        return self.block2(self.block1(max_pool2d(self.conv(x), 3, stride=2, padding=1)))


def pad_same(x: Tensor, kernel: int, stride: int, value: float) -> Tensor:
    """Pad as TensorFlow's "same" does, which PyTorch offers only for a stride of 1."""
    margins = []
    for side in (x.shape[3], x.shape[2]):
        missing = (math.ceil(side / stride) - 1) * stride + kernel - side
        margins += [missing // 2, missing - missing // 2]
    return pad(x, margins, value=value)


class SameConv(nn.Conv2d):  # type: ignore[misc]
    def forward(self, x: Tensor) -> Tensor:
        return super().forward(pad_same(x, self.kernel_size[0], self.stride[0], 0))


class HadamaxBlock(Module):  # type: ignore[misc]
    def __init__(
        self, inputs: int, channels: int, kernel: int, pool: int, stride: int, style: Style
    ) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(inputs, channels, kernel, padding="same")
        self.conv2 = nn.Conv2d(inputs, channels, kernel, padding="same")
        self.first, self.second = Activation(self.conv1, style), Activation(self.conv2, style)
        self.pool, self.stride = pool, stride

    def forward(self, x: Tensor) -> Tensor:
        x = self.first(self.conv1(x)) * self.second(self.conv2(x))
        return max_pool2d(pad_same(x, self.pool, self.stride, -math.inf), self.pool, self.stride)


class Standardise(Module):  # type: ignore[misc]
    def forward(self, pixels: Tensor) -> Tensor:
        return (pixels - 0.35) / 0.25


class PositionedConv(Module):  # type: ignore[misc]
    """A 3x3 convolution with a further bias for each position."""

    def __init__(self, channels: int, rows: int, columns: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(channels, channels, 3, 3))
        self.bias = nn.Parameter(torch.zeros(channels))
        self.position_bias = nn.Parameter(torch.zeros(channels, rows, columns))

    def forward(self, x: Tensor) -> Tensor:
        return torch.conv2d(x, self.weight, self.bias, padding=1) + self.position_bias


class LineContext(Module):  # type: ignore[misc]
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.rows, self.columns = nn.Conv2d(channels, channels, 1), nn.Conv2d(channels, channels, 1)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.rows(x.amax(3, keepdim=True)) + self.columns(x.amax(2, keepdim=True))


def pooled_trunk(context: bool, shape: tuple[int, int, int], style: Style) -> nn.Sequential:
    """Only the last layer may have LayerNorm."""
    w = style.width
    layers: OrderedDict[str, Any] = OrderedDict(standardise=Standardise())
    layers.update(conv1=nn.Conv2d(shape[0], 16 * w, 4, stride=2), relu1=nn.ReLU())
    layers.update(pool1=nn.MaxPool2d(2, padding=1))
    layers.update(conv2=nn.Conv2d(16 * w, 32 * w, 3, padding=1), relu2=nn.ReLU())
    layers.update(pool2=nn.MaxPool2d(2))
    if context:
        positions = nn.Sequential(layers)(torch.zeros(1, *shape)).shape[1:]
        layers.update(conv3=PositionedConv(*positions), before_context=nn.ReLU())
        layers.update(context=LineContext(32 * w))
    else:
        layers.update(conv3=nn.Conv2d(32 * w, 32 * w, 3, padding=1))
    layers.update(relu3=nn.ReLU(), conv4=nn.Conv2d(32 * w, 128 * w, 1))
    layers.update(pool4=nn.AdaptiveMaxPool2d(1), activation=Activation(layers["conv4"], style))
    return nn.Sequential(layers)


class Window(Module):  # type: ignore[misc]
    """Runs a trunk on each frame, and a cell along those, whose last output is the features."""

    def __init__(self, trunk: nn.Sequential, frame: tuple[int, ...], cell: str, width: int) -> None:
        super().__init__()
        self.frame, self.trunk = frame, [trunk]  # its layers are registered by their own names
        for name, layer in trunk.named_children():
            self.add_module(name, layer)
        features = trunk(torch.zeros(1, *frame)).numel()
        self.cell = {"lstm": nn.LSTM, "gru": nn.GRU}[cell](features, width, batch_first=True)

    def forward(self, x: Tensor) -> Tensor:
        features = self.trunk[0](x.reshape(-1, *self.frame)).flatten(1)
        outputs, _ = self.cell(features.unflatten(0, (len(x), -1)))
        return outputs[:, -1]


def make_trunk(net: str, shape: tuple[int, int, int], style: Style) -> nn.Sequential:
    """Return the trunk for images of channels x rows x columns."""
    if net in ("pooled", "pooled-context"):
        return pooled_trunk(net == "pooled-context", shape, style)
    inputs, area = shape[0], shape[1] * shape[2]
    layers: OrderedDict[str, Any] = OrderedDict()
    w = style.width
    if net == "mlp":
        layers.update(flatten=nn.Flatten(), linear=nn.Linear(inputs * area, 128 * w))
        layers["activation"] = Activation(layers["linear"], style)
    elif net in ("impala", "impoola", "btr"):
        layers["stage1"] = Stage(inputs, 16 * w, style)
        layers["stage2"] = Stage(16 * w, 32 * w, style)
        layers["stage3"] = Stage(32 * w, 32 * w, style)
        layers["activation"] = Activation(layers["stage3"].block2.conv2, style)
        if net != "impala":
            layers["pool"] = nn.AdaptiveMaxPool2d(6) if net == "btr" else nn.AdaptiveAvgPool2d(1)
    elif net == "hadamax":
        layers["block1"] = HadamaxBlock(inputs, 32 * w, 8, 4, 4, style)
        layers["block2"] = HadamaxBlock(32 * w, 64 * w, 4, 2, 2, style)
        layers["block3"] = HadamaxBlock(64 * w, 64 * w, 3, 3, 1, style)
    else:
        shapes = {  # channels, kernel, stride and padding
            "small": [(16, 4, 4, 0), (32, 3, 2, 1), (32, 3, 1, 1)],
            "nature": [(32, 8, 4, 0), (64, 4, 2, 0), (64, 3, 1, 0)],
        }
        shapes["dopamine"] = shapes["nature"]
        convolution = SameConv if net == "dopamine" else nn.Conv2d
        for i, (channels, kernel, stride, padding) in enumerate(shapes[net], start=1):
            layers[f"conv{i}"] = convolution(inputs, channels * w, kernel, stride, padding)
            layers[f"activation{i}"] = Activation(layers[f"conv{i}"], style)
            inputs = channels * w
    return nn.Sequential(layers)


class Stream(Module):  # type: ignore[misc]
    """A hidden layer, unless `features` is 0, and an output layer, unless `outputs` is 0."""

    def __init__(self, features: int, width: int, outputs: int, style: Style) -> None:
        super().__init__()
        layer = NoisyLinear if style.noisy else nn.Linear
        self.hidden = layer(features, width) if features else nn.Identity()
        self.activation = Activation(self.hidden, style) if features else nn.Identity()
        self.output = layer(width, outputs) if outputs else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        return self.output(self.activation(self.hidden(x)))


class Dueling(Stream):
    """Two streams, which may share the hidden layer that this inherits."""

    def __init__(
        self, features: int, width: int, actions: int, atoms: int, shared: bool, style: Style
    ) -> None:
        super().__init__(features if shared else 0, width, 0, style)
        self.value = Stream(0 if shared else features, width, atoms, style)
        self.advantage = Stream(0 if shared else features, width, actions * atoms, style)

    def forward(self, x: Tensor) -> Tensor:
        x = super().forward(x)
        value = self.value(x).unsqueeze(1)
        advantage = self.advantage(x).view(len(x), -1, value.shape[2])
        return value + advantage - advantage.mean(1, keepdim=True)


def exported_name(name: str) -> str:
    """Return dqn's name for an entry of a state_dict. Cells and spectral norms have others."""
    name = re.sub(r"(weight|bias)_ih(_l0)?$", r"input.\1", name)
    name = re.sub(r"(weight|bias)_hh(_l0)?$", r"state.\1", name)
    name = name.replace("parametrizations.weight.original", "weight")
    return name.replace("parametrizations.weight.0._", "weight_")


class QNetwork(Module):  # type: ignore[misc]
    """Takes batch x stack x height x width x channels: bytes, or for vectors floats.

    It is IQN's if `first_cosine` is given. With spectral normalisation, load weights with
    `load_exported`, and call `eval`: in training mode every forward pass changes u and v.
    """

    def __init__(
        self,
        net: str,
        shape: tuple[int, int, int, int] = (1, 64, 64, 3),
        actions: int = 15,
        dueling: bool = False,
        atoms: int = 1,
        members: int = 1,
        noisy: bool = False,
        width: int = 1,
        head_width: int = 0,
        layer_norm: bool = False,
        spectral_norm: bool = False,
        first_cosine: int | None = None,
        cell: str = "",
        cell_width: int = 0,
    ) -> None:
        super().__init__()
        stack, rows, columns, channels = shape
        hadamax = net == "hadamax"
        style = Style(width, layer_norm or hadamax, spectral_norm, gelu=hadamax, noisy=noisy)
        self.actions, self.first_cosine = actions, first_cosine
        image = (channels if cell else stack * channels, rows, columns)
        trunk = make_trunk(net, image, style)
        self.trunk = Window(trunk, image, cell, cell_width) if cell else trunk
        self.feature_shape = self.trunk(torch.zeros(1, stack * channels, rows, columns)).shape[1:]
        features, hidden = self.feature_shape.numel(), head_width or HEAD_WIDTHS.get(net, 512)
        self.members = [
            Dueling(features, hidden, actions, atoms, net in SHARED_HIDDEN, style)
            if dueling
            else Stream(features, hidden, actions * atoms, style)
            for _ in range(members)
        ]
        if first_cosine is not None:
            for head in self.members:
                head.embedding = nn.Linear(COSINES, features)
        numbered = {str(i): head for i, head in enumerate(self.members, start=1)}
        self.head = self.members[0] if members == 1 else nn.ModuleDict(numbered)

    def load_exported(self, weights: dict[str, Tensor]) -> None:
        names = {exported_name(name): name for name in self.state_dict()}
        self.load_state_dict({names[name]: tensor for name, tensor in weights.items()})

    def features(self, observations: Tensor) -> Tensor:
        pixels = observations.permute(0, 1, 4, 2, 3).flatten(1, 2)
        scale = 255 if observations.dtype == torch.uint8 else 1
        return self.trunk(pixels.to(next(self.parameters()).dtype) / scale).flatten(1)

    def outputs(self, member: int, features: Tensor, fractions: Tensor | None = None) -> Tensor:
        """Return batch x actions x atoms. IQN has an atom for each of its batch x K fractions."""
        head = self.members[member]
        if fractions is None:
            return head(features).view(len(features), self.actions, -1)
        i = torch.arange(COSINES) + self.first_cosine
        embedded = relu(head.embedding(torch.cos(math.pi * i * fractions[..., None])))
        quantiles = [head(features * phi).view(-1, self.actions) for phi in embedded.unbind(1)]
        return torch.stack(quantiles, dim=2)

    def forward(self, observations: Tensor, fractions: Tensor | None = None) -> Tensor:
        """Return members x batch x actions x atoms."""
        features = self.features(observations)
        return torch.stack([self.outputs(i, features, fractions) for i in range(len(self.members))])
