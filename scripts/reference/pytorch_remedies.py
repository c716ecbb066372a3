"""Print what PyTorch makes of ten updates of DQN with each remedy or auxiliary loss, in float64.

    python scripts/reference/pytorch_remedies.py > internal/agents/auxiliary/testdata/pytorch.jsonl

The replay holds two episodes of six steps. The first ends in a terminal step, and the second is
still going on. Every update learns from all twelve transitions.
"""

from __future__ import annotations

import math

import torch
from pytorch_functional import (
    Parameters,
    Shapes,
    centred,
    convolve,
    draw,
    gradients,
    linear,
    outcome,
    print_results,
    shapes_of,
    snapshot,
)
from pytorch_inputs import Case, rounded, uniform
from torch import Tensor
from torch.nn import functional

UPDATES, LENGTH, ACTIONS, HIDDEN, GAMMA, RATE = 10, 6, 3, 8, 0.9, 1e-3
SIDE, VECTOR, SPR_STEPS = 16, 7, 3
HEAD = ("head.hidden", "head.output")

CASES: list[Case] = [
    {"Name": "weight-decay", "WeightDecay": 5},
    {"Name": "l2-init", "L2Init": 20},
    {"Name": "injection", "InjectAt": 4, "WeightDecay": 5},
    {"Name": "continual-backprop", "ReplacementRate": 0.07, "Maturity": 2},
    {"Name": "normalized", "Normalize": True},
    {"Name": "masked", "Masked": True},
    {"Name": "spr-images", "Auxiliary": "spr", "Images": True, "Rescale": True},
    {"Name": "spr-vectors", "Auxiliary": "spr"},
    {"Name": "world-model-images", "Auxiliary": "world-model", "Images": True},
    {"Name": "world-model-vectors", "Auxiliary": "world-model", "Normalize": True},
    {"Name": "inverse-dynamics", "Auxiliary": "inverse-dynamics", "Images": True},
]


def layout(case: Case) -> Shapes:
    size, layers = HIDDEN, {"trunk.linear": [HIDDEN, VECTOR]}
    if case.get("Images"):
        size = 32 * 2 * 2
        layers = {"trunk.conv1": [16, 3, 4, 4], "trunk.conv2": [32, 16, 3, 3]}
        layers["trunk.conv3"] = [32, 32, 3, 3]
    for prefix in ["", "injected.", "injected-copy."] if "InjectAt" in case else [""]:
        layers |= {prefix + HEAD[0]: [HIDDEN, size], prefix + HEAD[1]: [ACTIONS, HIDDEN]}
    if case.get("Auxiliary") == "spr":
        width, kernel = (32, [3, 3]) if case.get("Images") else (HIDDEN, [])
        layers["spr.transition.layer1"] = [width, width + ACTIONS, *kernel]
        layers["spr.transition.layer2"] = [width, width, *kernel]
        layers["spr.predictor"] = [HIDDEN, HIDDEN]
    if case.get("Auxiliary") == "world-model":
        layers["world-model.hidden"] = [256, size + ACTIONS]
        layers["world-model.output"] = [(size if case.get("Images") else VECTOR) + 2, 256]
    if case.get("Auxiliary") == "inverse-dynamics":
        layers["inverse-dynamics.hidden"] = [256, 2 * size]
        layers["inverse-dynamics.output"] = [ACTIONS, 256]
    return shapes_of(layers)


def rescale(x: Tensor) -> Tensor:
    rows = x.flatten(1)
    low, high = rows.amin(1, keepdim=True), rows.amax(1, keepdim=True)
    return ((rows - low) / (high - low + 1e-5)).view_as(x)


def channels_last(x: Tensor) -> Tensor:
    return x.movedim(1, -1).flatten(1)


class Experiment:
    """One case's networks and replay."""

    def __init__(self, case: Case) -> None:
        self.case, self.injected = case, False
        self.online, self.target = draw(layout(case), "online"), draw(layout(case), "target")
        self.start = snapshot(self.online)
        self.activations: dict[str, Tensor] = {}
        count = 2 * (LENGTH + 1)
        self.frames = centred("frames", count, VECTOR).float().double()
        if case.get("Masked"):  # the last three values say which actions are legal
            self.frames[:, -ACTIONS:] = (self.frames[:, -ACTIONS:] > 0).double()
        if case.get("Images"):
            pixels = (uniform("frames", count * SIDE * SIDE * 3) * 256).byte()
            self.frames = pixels.view(count, SIDE, SIDE, 3).permute(0, 3, 1, 2) / 255
        self.steps = torch.arange(2 * LENGTH)
        self.actions = (uniform("actions", 2 * LENGTH) * ACTIONS).long()
        self.rewards = centred("rewards", 2 * LENGTH)
        self.terminal = self.steps == LENGTH - 1

    def observation(self, steps: Tensor, later: int = 0) -> Tensor:
        return self.frames[steps + steps // LENGTH + later]

    def scaled(self, x: Tensor) -> Tensor:
        return ((x - 0.25) / 0.1).clamp(-10, 10) if self.case.get("Normalize") else x

    def features(self, p: Parameters, x: Tensor) -> Tensor:
        if not self.case.get("Images"):
            return linear(p, "trunk.linear", self.scaled(x)).relu()
        x = convolve(p, "trunk.conv2", convolve(p, "trunk.conv1", x, 4, 0).relu(), 2).relu()
        x = convolve(p, "trunk.conv3", x).relu()
        return rescale(x) if self.case.get("Rescale") else x

    def q(self, p: Parameters, features: Tensor) -> Tensor:
        def head(prefix: str) -> Tensor:
            hidden = linear(p, prefix + HEAD[0], features.flatten(1)).relu()
            self.activations = {"trunk.linear": features.detach(), HEAD[0]: hidden.detach()}
            return linear(p, prefix + HEAD[1], hidden)

        return head("") + head("injected.") - head("injected-copy.") if self.injected else head("")

    def loss(self) -> tuple[Tensor, dict[str, Tensor]]:
        with torch.no_grad():
            following = self.observation(self.steps, 1)
            values = self.q(self.target, self.features(self.target, following))
            if self.case.get("Masked"):
                legal = following[:, -ACTIONS:] > 0
                values[~legal & legal.any(1, keepdim=True)] = -math.inf
            target = self.rewards + GAMMA * ~self.terminal * values.amax(1)
        features = self.features(self.online, self.observation(self.steps))
        loss = functional.huber_loss(
            self.q(self.online, features)[self.steps, self.actions], target
        )
        losses = {"spr": self.spr, "world-model": self.world, "inverse-dynamics": self.inverse}
        if "Auxiliary" not in self.case:
            return loss, {}
        further, measured = losses[self.case["Auxiliary"]](features)
        return loss + further, measured

    def spr(self, features: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        """Follow each sample by itself, for as long as its episode has further frames."""
        p, total = self.online, torch.zeros(())
        for first in range(2 * LENGTH):
            latent, end = features[first : first + 1], LENGTH - 1 if first < LENGTH else 2 * LENGTH
            for step in self.steps[first : min(first + SPR_STEPS, end)]:
                latent = self.transition(latent, functional.one_hot(self.actions[step], ACTIONS))
                predicted = linear(p, "spr.predictor", linear(p, HEAD[0], latent.flatten(1)))
                came = self.features(self.target, self.observation(step[None], 1))
                wanted = linear(self.target, HEAD[0], came.flatten(1))
                total = total + 2 - 2 * functional.cosine_similarity(predicted, wanted)[0]
        mean = total / (2 * LENGTH * SPR_STEPS)
        return 5 * mean, {"spr_loss": mean}

    def transition(self, latent: Tensor, action: Tensor) -> Tensor:
        images = latent.dim() == 4
        planes = action.view(1, -1, 1, 1).expand(1, -1, 2, 2) if images else action[None]
        latent = torch.cat([latent, planes], 1)
        for name in ("spr.transition.layer1", "spr.transition.layer2"):
            latent = (convolve if images else linear)(self.online, name, latent).relu()
        return rescale(latent) if self.case.get("Rescale") else latent

    def perceptron(self, name: str, *inputs: Tensor) -> Tensor:
        hidden = linear(self.online, f"{name}.hidden", torch.cat(inputs, 1)).relu()
        return linear(self.online, f"{name}.output", hidden)

    def world(self, features: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        now, following = self.observation(self.steps), self.observation(self.steps, 1)
        if self.case.get("Images"):
            now, following = features, self.features(self.online, following)
        now, following = (channels_last(self.scaled(x)).detach() for x in (now, following))
        actions = functional.one_hot(self.actions, ACTIONS)
        outputs = self.perceptron("world-model", channels_last(features), actions)
        going = ~self.terminal
        states = ((outputs[:, :-2] - following) ** 2).mean(1)[going]
        reward = functional.mse_loss(outputs[:, -2], self.rewards)
        done = functional.binary_cross_entropy_with_logits(outputs[:, -1], self.terminal.double())
        loss = states.sum() / len(going) + reward + done
        return loss, {
            "world_model_loss": loss,
            "world_model_observation_loss": states.mean(),
            "world_model_reward_loss": reward,
            "world_model_done_loss": done,
            "world_model_true_distance": (following - now)[going].norm(dim=1).mean(),
            "world_model_predicted_distance": (outputs[:, :-2] - now)[going].norm(dim=1).mean(),
        }

    def inverse(self, features: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        following = self.features(self.online, self.observation(self.steps, 1))
        logits = self.perceptron("inverse-dynamics", *map(channels_last, (features, following)))
        logits, actions = logits[~self.terminal], self.actions[~self.terminal]
        loss = functional.cross_entropy(logits, actions)
        accuracy = (logits.argmax(1) == actions).double().mean()
        measured = {"inverse_dynamics_loss": loss, "inverse_dynamics_accuracy": accuracy}
        return loss * len(actions) / len(self.steps), measured

    @torch.no_grad()  # type: ignore[untyped-decorator]
    def inject(self) -> None:
        self.injected = True
        for name, parameter in self.online.items():
            if name.startswith("injected"):
                fresh = self.start["injected." + name.partition(".")[2]]
                parameter.copy_(fresh)
                self.target[name].copy_(fresh)
            parameter.requires_grad_(not name.startswith(("head", "injected-copy")))


class ContinualBackprop:
    """Dohare et al. (2024). Every new weight is half of its bound, as in the Go test."""

    def __init__(self, case: Case) -> None:
        self.case, self.readers = case, {"trunk.linear": HEAD[0], HEAD[0]: HEAD[1]}
        self.records = {name: torch.zeros(3, HIDDEN) for name in self.readers}
        self.owed = dict.fromkeys(self.readers, 0.0)

    @torch.no_grad()  # type: ignore[untyped-decorator]
    def step(self, p: Parameters, activations: dict[str, Tensor], adam: torch.optim.AdamW) -> None:
        due = [(name, unit) for name in self.readers for unit in self.age(name, p, activations)]
        for name, unit in due:
            _, mean, age = self.records[name][:, unit]
            weight, outgoing = p[f"{name}.weight"], p[f"{self.readers[name]}.weight"]
            # The trunk starts Xavier-uniform, and the head as PyTorch's layers do.
            bound = math.sqrt(6 / sum(weight.shape) if "trunk" in name else 1 / weight.shape[1])
            weight[unit], p[f"{name}.bias"][unit] = bound / 2, 0
            p[f"{self.readers[name]}.bias"].add_(outgoing[:, unit] * mean / (1 - 0.99**age))
            outgoing[:, unit], self.records[name][:, unit] = 0, 0
            for moment in ("exp_avg", "exp_avg_sq"):
                adam.state[weight][moment][unit] = adam.state[outgoing][moment][:, unit] = 0
                adam.state[p[f"{name}.bias"]][moment][unit] = 0

    def age(self, name: str, p: Parameters, activations: dict[str, Tensor]) -> list[int]:
        utility, mean, age = self.records[name]
        outgoing = p[f"{self.readers[name]}.weight"].abs().mean(0)
        utility.mul_(0.99).add_(0.01 * activations[name].abs().mean(0) * outgoing)
        mean.mul_(0.99).add_(0.01 * activations[name].mean(0))
        mature = age.add_(1) > self.case["Maturity"]
        count, self.owed[name] = divmod(
            self.owed[name] + self.case["ReplacementRate"] * int(mature.sum()), 1
        )
        ranked = torch.where(mature, utility / (1 - 0.99**age), math.inf).argsort(stable=True)
        return [int(unit) for unit in ranked[: int(count)]]


def run(case: Case) -> Case:
    experiment, result = Experiment(case), dict(case)
    p, recycler = experiment.online, ContinualBackprop(case)
    weights, biases = ([t for name, t in p.items() if end in name] for end in ("weight", "bias"))
    groups = [{"params": weights, "weight_decay": case.get("WeightDecay", 0)}, {"params": biases}]
    adam = torch.optim.AdamW(groups, lr=RATE, eps=1e-5, weight_decay=0)
    for update in range(UPDATES):
        if update == case.get("InjectAt"):
            experiment.inject()
        adam.zero_grad()
        loss, measured = experiment.loss()
        if "L2Init" in case:
            distance = sum(((t - experiment.start[name]) ** 2).sum() for name, t in p.items())
            loss = loss + case["L2Init"] * distance
        loss.backward()
        if update == 0:
            result["Measured"] = {
                name: rounded(t) for name, t in {"loss": loss, **measured}.items()
            }
            result["Gradients"] = gradients(p)
        adam.step()
        if "ReplacementRate" in case:
            recycler.step(p, experiment.activations, adam)
    return result | outcome(p, experiment.start)


if __name__ == "__main__":
    print_results(run, CASES)
