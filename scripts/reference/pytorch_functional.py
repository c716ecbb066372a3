"""Networks as plain dictionaries of parameters, under the names that dqn exports them by."""

from __future__ import annotations

import json
import math
from collections.abc import Callable

import torch
from pytorch_inputs import Case, sketch, uniform
from torch import Tensor
from torch.nn import functional

Parameters = dict[str, Tensor]
Shapes = dict[str, list[int]]


def centred(name: str, *shape: int) -> Tensor:
    return (2 * uniform(name, math.prod(shape)) - 1).view(shape)


def shapes_of(layers: Shapes) -> Shapes:
    """Return the shapes of the weights and the biases, given those of the weights."""
    weights = {f"{name}.weight": shape for name, shape in layers.items()}
    return weights | {f"{name}.bias": shape[:1] for name, shape in layers.items()}


def draw(shapes: Shapes, role: str) -> Parameters:
    """Return the parameters that the Go tests start from. The role is online or target."""
    parameters = {}
    for name, shape in shapes.items():
        bound = math.sqrt(3 * shape[0] / math.prod(shape)) if len(shape) > 1 else 0.1
        values = (centred(role + name, *shape) * bound).float().double()
        parameters[name] = values.requires_grad_(role == "online")
    return parameters


def linear(p: Parameters, name: str, x: Tensor) -> Tensor:
    return functional.linear(x, p[f"{name}.weight"], p[f"{name}.bias"])


def convolve(p: Parameters, name: str, x: Tensor, stride: int = 1, pad: int = 1) -> Tensor:
    return functional.conv2d(x, p[f"{name}.weight"], p[f"{name}.bias"], stride, pad)


def snapshot(p: Parameters) -> Parameters:
    return {name: t.detach().clone() for name, t in p.items()}


def gradients(p: Parameters) -> dict[str, list[float]]:
    return {name: sketch(t.grad) for name, t in p.items() if t.grad is not None}


def outcome(p: Parameters, start: Parameters) -> Case:
    """Return what is compared of the parameters after the last update."""
    return {
        "Shapes": {name: list(t.shape) for name, t in p.items()},
        "Weights": {name: sketch(t) for name, t in p.items()},
        "Changes": {name: sketch(t - start[name]) for name, t in p.items()},
    }


def print_results(run: Callable[[Case], Case], cases: list[Case]) -> None:
    """Run each case in float64, and print it with its results as one line of JSON."""
    torch.set_num_threads(1)
    torch.set_default_dtype(torch.float64)
    for case in cases:
        print(json.dumps(run(case), separators=(",", ":")))
