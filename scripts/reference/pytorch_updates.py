"""Print what PyTorch makes of ten updates, in float64, for internal/agent's test to match.

    python scripts/reference/pytorch_updates.py > internal/agent/testdata/pytorch.jsonl

Weights and batches come from a hash that the Go test repeats. A tensor is recorded as a sketch:
its entries, with random signs, summed into 16 buckets. The distance between two sketches
estimates that between the whole tensors.
"""

from __future__ import annotations

import copy
import json
import math
import zlib
from typing import Any

import numpy as np
import torch
from pytorch_nets import NoisyLinear, QNetwork
from torch import Tensor
from torch.nn.functional import huber_loss

BATCH, ACTIONS, STEPS, BUCKETS = 5, 15, 10, 16
PLAIN = {"Head": "scalar", "Atoms": 1, "Members": 1, "Views": 1, "Stack": 1, "Side": 64, "Clip": 10}
CASES: list[dict[str, Any]] = [
    {"Net": "small", "Dueling": True, "Double": True},
    {"Net": "nature", "Dueling": True, "Clip": 0},
    # On whole frames so many units lie near a ReLU's or a pool's kink that after ten steps
    # PyTorch's own float32 has moved the weights 1% differently from its float64.
    {"Net": "impala", "Side": 20, "Double": True, "Clip": 0.05},
    {"Net": "small", "Stack": 2, "Views": 2, "Members": 2, "Double": True},
    {"Net": "small", "Head": "c51", "Atoms": 51, "Dueling": True, "Double": True, "Noisy": True},
    {"Net": "small", "Head": "c51", "Atoms": 51, "Views": 2, "Members": 2},
    {"Net": "small", "Head": "qr", "Atoms": 200, "Members": 3},
    {"Net": "nature", "Head": "qr", "Atoms": 7, "Dueling": True, "Noisy": True, "Views": 2},
    {"Net": "mlp", "Dueling": True, "Double": True},
]


def uniform(name: str, n: int) -> Tensor:
    """Return n numbers from 0 to 1 that float32 holds exactly, by SplitMix64."""
    x = np.arange(n, dtype=np.uint64) + np.uint64(zlib.crc32(name.encode()) << 32)
    x *= np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        x = (x ^ (x >> np.uint64(shift))) * np.uint64(factor)
    return torch.from_numpy((x >> np.uint64(40)).astype(np.float64) / 2**24)


def sketch(tensor: Tensor) -> list[float]:
    signs = torch.where(uniform("signs", tensor.numel()) < 0.5, -1.0, 1.0)
    buckets = torch.arange(tensor.numel()) % BUCKETS
    return rounded(torch.zeros(BUCKETS).index_add(0, buckets, signs * tensor.flatten()))


def rounded(tensor: Tensor) -> list[float]:
    return [float(f"{x:.8g}") for x in tensor.flatten().tolist()]


def fill(net: QNetwork, role: str) -> None:
    for name, p in net.named_parameters():
        bound = math.sqrt(3 * len(p) / p.numel()) if p.dim() > 1 else 0.1
        p.data = ((2 * uniform(role + name, p.numel()) - 1) * bound).float().double().view_as(p)


def set_noise(net: QNetwork, name: str | None) -> None:
    """Deal one vector out to the noisy layers. dqn orders an image's features channels last."""
    layers = [layer for layer in net.modules() if isinstance(layer, NoisyLinear)]
    sizes = [size for layer in layers for size in reversed(layer.weight.shape)]
    parts = iter((2 * uniform(name or "", sum(sizes)) - 1).split(sizes))
    for layer in layers:
        before, after = next(parts), next(parts)
        if len(before) == net.feature_shape.numel():
            before = before.view(-1, net.feature_shape[0]).T.flatten()
        layer.noise = (before, after) if name else None


def images(name: str, n: int, case: dict[str, Any]) -> Tensor:
    shape = (n, case["Stack"], case["Side"], case["Side"], 3)
    return (uniform(name, math.prod(shape)) * 256).byte().view(shape)


def expected(head: str, outputs: Tensor) -> Tensor:
    if head == "c51":
        return outputs.softmax(-1) @ torch.linspace(-2, 10, outputs.shape[-1])
    return outputs.mean(-1)


def project(logits: Tensor, returns: Tensor, discounts: Tensor) -> Tensor:
    """Algorithm 1 of Bellemare, Dabney and Munos (2017), atom by atom."""
    atoms = logits.shape[1]
    target = torch.zeros_like(logits)
    for i, masses in enumerate(logits.softmax(1)):
        for z, mass in zip(torch.linspace(-2, 10, atoms), masses):
            b = float(((returns[i] + discounts[i] * z).clamp(-2, 10) + 2) * (atoms - 1) / 12)
            lower, upper = math.floor(b), math.ceil(b)
            target[i, lower] += mass * (upper - b if upper > lower else 1)
            target[i, upper] += mass * (b - lower)
    return target


def loss_and_error(head: str, taken: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
    if head == "c51":
        loss = torch.nn.functional.cross_entropy(taken, target, reduction="none")
        return loss, loss
    u = target[:, None, :] - taken[:, :, None]
    terms = huber_loss(u, torch.zeros_like(u), reduction="none")
    if head == "qr":
        tau = (torch.arange(taken.shape[1]) + 0.5) / taken.shape[1]
        terms = terms * (tau[:, None] - (u < 0).double()).abs()
    return terms.sum(1).mean(1), u.abs().mean((1, 2))


def batch_loss(
    case: dict[str, Any], online: QNetwork, frozen: QNetwork, step: int
) -> tuple[Tensor, Tensor]:
    """Return the sum of the members' losses, and each sample's error."""
    n, head, rows = BATCH * case["Members"], case["Head"], torch.arange(BATCH)
    batch = [
        images(f"observations{step}", n, case),
        images(f"next{step}", n, case),
        (uniform(f"actions{step}", n) * ACTIONS).long(),
        (uniform(f"returns{step}", n) * 16).floor() - 4,  # 4 hits an atom; some leave the support
        (uniform(f"discounts{step}", n) * 4).floor() / 4,
        uniform(f"weights{step}", n),
    ]
    set_noise(online, f"noise{step}-0")
    set_noise(frozen, f"noise{step}-1")
    total, errors = torch.zeros(()), []
    for member, parts in enumerate(zip(*(column.split(BATCH) for column in batch))):
        observations, following, actions, returns, discounts, weights = parts
        targets = []
        for view in (following, 255 - following)[: case["Views"]]:
            with torch.no_grad():
                judged = frozen(view)[member]
                chosen = online(view)[member] if case.get("Double") else judged
            best = judged[rows, expected(head, chosen).argmax(1)]
            shifted = returns[:, None] + discounts[:, None] * best
            targets.append(project(best, returns, discounts) if head == "c51" else shifted)
        for i, view in enumerate((observations, 255 - observations)[: case["Views"]]):
            features = online.features(view)
            if member != step % case["Members"]:
                features = features.detach()
            taken = online.outputs(member, features)[rows, actions]
            loss, error = loss_and_error(head, taken, torch.stack(targets).mean(0))
            total = total + (weights * loss).mean()
            errors += [error] if i == 0 else []
    return total, torch.cat(errors)


def run(case: dict[str, Any]) -> dict[str, Any]:
    online = QNetwork(
        case["Net"],
        (case["Stack"], case["Side"], case["Side"], 3),
        ACTIONS,
        case.get("Dueling", False),
        case["Atoms"],
        case["Members"],
        case.get("Noisy", False),
    )
    frozen = copy.deepcopy(online)
    fill(online, "online")
    fill(frozen, "target")
    start = copy.deepcopy(online.state_dict())
    result = {**case, "Shapes": {name: list(p.shape) for name, p in start.items()}}

    for key, noise in (("Q", None), ("NoisyQ", "acting")):
        set_noise(online, noise)
        outputs = online(images("acting", 3, case))
        result[key] = rounded(expected(case["Head"], outputs).mean(0))
    if case["Members"] > 1:
        spread = expected("c51", outputs)[..., None] if case["Head"] == "c51" else outputs
        result["Sigma"] = rounded(spread.var(0).mean(-1).sqrt())

    adam = torch.optim.Adam(online.parameters(), lr=2.5e-4, eps=1.5e-4)
    for step in range(STEPS):
        adam.zero_grad()
        loss, errors = batch_loss(case, online, frozen, step)
        loss.backward()
        norm = torch.nn.utils.clip_grad_norm_(online.parameters(), case["Clip"] or math.inf)
        if step == 0:
            result.update(Loss=rounded(loss), Errors=rounded(errors), Norm=rounded(norm))
            result["Gradients"] = {name: sketch(p.grad) for name, p in online.named_parameters()}
        adam.step()
    result["Weights"] = {name: sketch(p) for name, p in online.named_parameters()}
    result["Changes"] = {name: sketch(p - start[name]) for name, p in online.named_parameters()}
    return result


if __name__ == "__main__":
    torch.set_default_dtype(torch.float64)
    for options in CASES:
        print(json.dumps(run({**PLAIN, **options}), separators=(",", ":")))
