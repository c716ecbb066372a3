"""Print what PyTorch makes of ten updates, in float64, for an agent's tests to match.

    python scripts/reference/pytorch_updates.py dqn > internal/agents/dqn/testdata/pytorch.jsonl
    python scripts/reference/pytorch_updates.py pqn > internal/agents/pqn/testdata/pytorch.jsonl

Each line is one case: its options, and then its results.
"""

from __future__ import annotations

import functools
import math
import sys
import warnings
from typing import Any

import torch
from pytorch_functional import outcome, print_results, snapshot
from pytorch_inputs import (
    ACTIONS,
    Case,
    fill,
    fractions,
    images,
    rounded,
    set_noise,
    sketch,
    tensors,
)
from pytorch_losses import dqn_loss, expected, pqn_loss
from pytorch_muon import Muon
from pytorch_nets import QNetwork
from torch.nn.utils import parametrize
from torch.optim.lr_scheduler import CosineAnnealingLR, LinearLR

STEPS = 10
SCHEDULE_STEPS, SCHEDULE_END = 8, 0.2  # a schedule falls to this share of the rate, and stays


def munchausen(temperature: float, network: str, floor: float = -1) -> Case:
    options = {"Temperature": temperature, "Alpha": 0.9, "Floor": floor, "BonusNetwork": network}
    return {"Munchausen": {"On": True, **options}}


PLAIN = {"Head": "scalar", "Atoms": 1, "Members": 1, "Views": 1, "Stack": 1, "Side": 64, "Clip": 10}
IQN = {"Head": "iqn", "Fractions": [4, 5, 3], "FirstCosine": 1}  # online, target and acting
HL_GAUSS = {"Head": "hl-gauss", "Atoms": 21}
# RAdam's first rectified steps are a few hundredths of the rate, and this one makes them show.
RADAM = {"Optimizer": "radam", "Rate": 2e-3}

DQN_CASES: list[Case] = [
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
    {"Net": "impoola", "Side": 12, "Width": 2, "Double": True, "TDLoss": "squared"}
    | {"Schedule": "linear"},
    {"Net": "btr", "Side": 28, "HeadWidth": 24, "SpectralNorm": True, "Dueling": True}
    | {"Noisy": True, **IQN, "FirstCosine": 0, **munchausen(0.03, "online")},
    # A side of 18 pads the first pool evenly and the second unevenly.
    {"Net": "hadamax", "Side": 18, "HeadWidth": 24, "Dueling": True}
    | {**HL_GAUSS, **munchausen(0.5, "target"), **RADAM},
    {"Net": "pooled", "Side": 16, "LayerNorm": True, "Dueling": True, "Members": 2, "Views": 2}
    | {**IQN, "Double": True, "Schedule": "cosine"},
    # With a side of 16, rounding the cosines to float32 changes the embedding's steps by 1%,
    # in PyTorch too.
    {"Net": "pooled", "Side": 20, "Width": 2, "HeadWidth": 24, **IQN},
    {"Net": "mlp", "Side": 4, "Width": 2, "LayerNorm": True, "Noisy": True}
    | {**munchausen(0.03, "target"), **RADAM, "Schedule": "cosine"},
    {"Net": "impala", "Side": 12, "HeadWidth": 24, "LayerNorm": True, "SpectralNorm": True}
    | munchausen(0, "online"),
    {"Net": "small", "Side": 16, "HeadWidth": 24, "Members": 2, "Double": True, **HL_GAUSS},
    {"Net": "small", "Side": 16, "HeadWidth": 24, **IQN, **munchausen(0.3, "target", floor=-0.8)},
    {"Net": "pooled-context", "Side": 24, "HeadWidth": 24, "LayerNorm": True, "Dueling": True}
    | {**HL_GAUSS, "Optimizer": "muon", "MuonFactor": 2, "Schedule": "linear"}
    | {"Clip": 1},
    {"Net": "small", "Side": 16, "HeadWidth": 24, "Stack": 3, "Cell": "gru", "CellWidth": 8},
    {"Net": "mlp", "Side": 2, "HeadWidth": 24, "Stack": 4, "Cell": "lstm", "CellWidth": 8}
    | {"Dueling": True, "Double": True},
    # A side of 20 is padded as Atari's 84 is: evenly, unevenly, and evenly.
    {"Net": "dopamine", "Side": 20, "Dueling": True, "Double": True},
]
PQN = {"LayerNorm": True, "Epsilon": 1e-8, **RADAM}
PQN_CASES: list[Case] = [
    {"Net": "nature", "Side": 44, **PQN},
    {"Net": "mlp", "Side": 2, "Width": 2, "HeadWidth": 256, "Schedule": "linear", **PQN},
]


def make_net(case: Case, role: str) -> QNetwork:
    net = QNetwork(
        case["Net"],
        (case["Stack"], case["Side"], case["Side"], 3),
        ACTIONS,
        dueling=case.get("Dueling", False),
        atoms=case["Atoms"],
        members=case["Members"],
        noisy=case.get("Noisy", False),
        width=case.get("Width", 1),
        head_width=case.get("HeadWidth", 0),
        layer_norm=case.get("LayerNorm", False),
        spectral_norm=case.get("SpectralNorm", False),
        first_cosine=case.get("FirstCosine"),
        cell=case.get("Cell", ""),
        cell_width=case.get("CellWidth", 0),
    )
    fill(net, role)
    net.eval()
    return net


def make_optimizers(case: Case, net: QNetwork) -> list[Any]:
    """Return one optimiser, or Muon for the hidden layers' weights and Adam for the rest."""
    kind = torch.optim.RAdam if case.get("Optimizer") == "radam" else torch.optim.Adam
    rate, epsilon = case.get("Rate", 2.5e-4), case.get("Epsilon", 1.5e-4)
    if case.get("Optimizer") != "muon":
        return [kind(net.parameters(), lr=rate, eps=epsilon)]
    rest = dict(net.named_parameters())
    hidden = [name for name in rest if name.endswith(".weight") and ".output." not in name]
    muon = Muon([rest.pop(name) for name in hidden], rate * case["MuonFactor"])
    return [muon, kind(rest.values(), lr=rate, eps=epsilon)]


def make_schedule(case: Case, optimizer: Any) -> Any:
    rate = optimizer.defaults["lr"]
    if case.get("Schedule") == "cosine":
        return CosineAnnealingLR(optimizer, SCHEDULE_STEPS, SCHEDULE_END * rate)
    end = SCHEDULE_END if case.get("Schedule") == "linear" else 1
    return LinearLR(optimizer, 1, end, SCHEDULE_STEPS)


def power_iteration(net: QNetwork) -> None:
    """Refine spectral normalisation's vectors once, as computing a weight in training mode does."""
    net.train()
    for layer in net.modules():
        if parametrize.is_parametrized(layer):
            layer.parametrizations.weight()
    net.eval()


def estimates(case: Case, online: QNetwork) -> dict[str, list[float]]:
    """Return the Q-values that acting sees, and an ensemble's uncertainty."""
    head, result = case["Head"], {}
    tau = fractions("acting", 3, case["Fractions"][2:])[0] if head == "iqn" else None
    for key, noise in (("Q", None), ("NoisyQ", "acting")):
        set_noise(online, noise)
        outputs = online(images("acting", 3, case), tau)
        result[key] = rounded(expected(head, outputs).mean(0))
    if case["Members"] > 1:
        spread = expected(head, outputs)[..., None] if head in ("c51", "hl-gauss") else outputs
        result["Sigma"] = rounded(spread.var(0).mean(-1).sqrt())
    return result


def run(agent: str, case: Case) -> Case:
    online, frozen = make_net(case, "online"), make_net(case, "target")
    start, result = snapshot(tensors(online)), case | estimates(case, online)

    schedules = [make_schedule(case, optimizer) for optimizer in make_optimizers(case, online)]
    for step in range(STEPS):
        online.zero_grad()
        power_iteration(online)
        loss, errors = (
            pqn_loss(case, online, step) if agent == "pqn" else dqn_loss(case, online, frozen, step)
        )
        loss.backward()
        norm = torch.nn.utils.clip_grad_norm_(online.parameters(), case["Clip"] or math.inf)
        if step == 0:
            result.update(Loss=rounded(loss), Errors=rounded(errors), Norm=rounded(norm))
            result["Gradients"] = {
                name: sketch(t.grad if t.requires_grad else torch.zeros_like(t))
                for name, t in tensors(online).items()
            }
        for schedule in schedules:
            schedule.optimizer.step()
            if step < SCHEDULE_STEPS:
                schedule.step()
    return result | outcome(tensors(online), start)


if __name__ == "__main__":
    (agent,) = sys.argv[1:]
    warnings.filterwarnings("ignore", "Using padding='same' with even kernel")
    cases = {"dqn": DQN_CASES, "pqn": PQN_CASES}[agent]
    print_results(functools.partial(run, agent), [PLAIN | case for case in cases])
