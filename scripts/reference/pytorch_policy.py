"""Print what PyTorch makes of ten updates of PPO, A2C and REINFORCE, in float64.

    python scripts/reference/pytorch_policy.py > internal/agents/pg/testdata/pytorch.jsonl

Each line is one case: its options, and then its results.
"""

from __future__ import annotations

import math
from typing import Any

import torch
from pytorch_functional import centred, gradients, outcome, print_results, snapshot
from pytorch_inputs import ACTIONS, Case, fill, images, rounded, tensors, uniform
from pytorch_nets import Module, Style, make_trunk
from stable_baselines3.common.sb2_compat.rmsprop_tf_like import RMSpropTFLike
from torch import Tensor, nn
from torch.distributions import Categorical, Independent, Normal, kl_divergence

STEPS, HIDDEN, CELL = 10, 16, 6
C, GAMMA, EPISODE = 0.2, 0.9, 30  # PPO's clip; REINFORCE's discount and its episodes' length

PLAIN = {"Agent": "ppo", "Net": "mlp", "Side": 2, "Stack": 1, "Critic": "shared"}
# The actor always has ACTIONS outputs. Those that the choices leave over are a Gaussian's means.
PLAIN_BATCH = {"Batch": 12, "Sequence": 1, "Choices": [ACTIONS]}
CASES: list[Case] = [
    {"Name": "ppo-shared", "Net": "small", "Side": 16, "ClipValues": True},
    {"Name": "ppo-separate-tanh", "Critic": "separate", "Tanh": True},
    {"Name": "ppo-lstm", "Cell": "lstm", "Sequence": 4, "ClipValues": True},
    {"Name": "ppo-gru", "Cell": "gru", "Sequence": 3, "Batch": 15},
    {"Name": "ppo-separate-lstm", "Cell": "lstm", "Sequence": 3, "Critic": "separate"},
    # A deeper net gives both images nearly one policy, and float32 then loses their divergence.
    {"Name": "drac", "ClipValues": True, "Augmented": True},
    {"Name": "ppo-gaussian", "Choices": [], "Critic": "separate", "Augmented": True},
    {"Name": "ppo-many-choices", "Choices": [2, 2, 5, 3, 3], "Augmented": True},
    {"Name": "ppo-mixed", "Choices": [3, 3, 4], "Augmented": True},
    {"Name": "ppo-adam-tf", "Optimizer": "adam-tf"},
    {"Name": "a2c", "Agent": "a2c", "Optimizer": "rmsprop"},
    {"Name": "a2c-rmsprop-tf", "Agent": "a2c", "Optimizer": "rmsprop-tf"},
    {"Name": "reinforce", "Agent": "reinforce", "Critic": "none", "Batch": 600, "Tanh": True},
]


class Product:
    """Independent choices, and a Gaussian if there are log-deviations."""

    def __init__(self, outputs: Tensor, sizes: list[int], log_deviations: Tensor | None) -> None:
        *logits, means = outputs.split([*sizes, ACTIONS - sum(sizes)], 1)
        self.parts: list[Any] = [Categorical(logits=own) for own in logits]
        self.described = torch.cat([*(part.logits for part in self.parts), means], 1)
        self.steady = list(self.parts)  # the same, with no gradient through the deviations
        if log_deviations is not None:
            self.parts.append(Independent(Normal(means, log_deviations.exp()), 1))
            self.steady.append(Independent(Normal(means, log_deviations.detach().exp()), 1))

    def log_prob(self, actions: list[Tensor]) -> Tensor:
        return torch.stack([part.log_prob(own) for part, own in zip(self.parts, actions)]).sum(0)

    def entropy(self) -> Tensor:
        return torch.stack([part.entropy() for part in self.parts]).sum(0)

    def divergence_from(self, fixed: Product) -> Tensor:
        return torch.stack([kl_divergence(p, q) for p, q in zip(fixed.parts, self.steady)]).sum(0)


class Policy(Module):  # type: ignore[misc]
    """An actor and its critic. The modules are nested so that they have dqn's names."""

    def __init__(self, case: Case) -> None:
        super().__init__()
        self.case = case
        self.head = nn.ModuleDict({"policy": nn.ModuleDict(), "value": nn.ModuleDict()})
        self.head.policy.output = nn.Linear(CELL if "Cell" in case else HIDDEN, ACTIONS)
        self.dims = ACTIONS - sum(case["Choices"])
        if self.dims:
            self.head.policy["log-deviation"] = nn.ParameterDict({"bias": torch.zeros(self.dims)})
        if case["Critic"] != "none":
            self.head.value.output = nn.Linear(self.head.policy.output.in_features, 1)
        if case["Critic"] == "shared":
            self.trunk = self.add_tower(self.head)
            self.towers = [(self.trunk, self.head)]
        else:
            roles = ["policy"] if case["Critic"] == "none" else ["policy", "value"]
            self.trunk = nn.ModuleDict({role: self.add_tower(self.head[role]) for role in roles})
            self.towers = [(self.trunk[role], self.head[role]) for role in roles]
        self.parts = {"lstm": 2, "gru": 1, None: 0}[case.get("Cell")]  # of one cell's memory
        self.memory_size = len(self.towers) * self.parts * CELL

    def add_tower(self, head: Any) -> nn.Sequential:
        """Give a head its hidden layer and its cell, and return the trunk that it reads."""
        case, shape = self.case, (3, self.case["Side"], self.case["Side"])
        trunk = make_trunk(case["Net"], shape, Style(1, False, False, False, False))
        head.hidden = nn.Linear(trunk(torch.zeros(1, *shape)).numel(), HIDDEN)
        head.activation = nn.ReLU()
        if case.get("Tanh"):  # which only the mlp cases have
            trunk.activation = head.activation = nn.Tanh()
        if "Cell" in case:
            head.cell = {"lstm": nn.LSTMCell, "gru": nn.GRUCell}[case["Cell"]](HIDDEN, CELL)
        return trunk

    def forward(
        self, observations: Tensor, memories: Tensor, starts: Tensor
    ) -> tuple[Product, Tensor, Tensor]:
        """Return the policy and the value of every row, and each sequence's last memory."""
        pixels = observations[:, 0].permute(0, 3, 1, 2).double() / 255
        tops, after = [], []
        for (trunk, head), memory in zip(self.towers, memories.chunk(len(self.towers), 1)):
            top = head.activation(head.hidden(trunk(pixels).flatten(1)))
            if self.parts:
                top, last = unroll(head.cell, top, memory, starts)
                after.append(last)
            tops.append(top)
        log_deviations = self.head.policy["log-deviation"].bias if self.dims else None
        policy = Product(self.head.policy.output(tops[0]), self.case["Choices"], log_deviations)
        values = torch.zeros(len(pixels))
        if self.case["Critic"] != "none":
            values = self.head.value.output(tops[-1]).flatten()
        return policy, values, torch.cat(after, 1) if after else memories


def unroll(cell: Any, rows: Tensor, memories: Tensor, starts: Tensor) -> tuple[Tensor, Tensor]:
    """Replay each sequence alone. A cell that is given no state starts from zeros."""
    outputs, last, n = [], [], len(memories)
    lstm = isinstance(cell, nn.LSTMCell)
    for memory, sequence, begins in zip(memories, rows.chunk(n), starts.chunk(n)):
        state = memory.chunk(2) if lstm else memory
        for row, begin in zip(sequence, begins):
            state = cell(row, None if begin else state)
            outputs.append(state[0] if lstm else state)
        last.append(torch.cat(state) if lstm else state)
    return torch.stack(outputs), torch.stack(last)


def discounted_returns(rewards: Tensor) -> Tensor:
    discounts = GAMMA ** torch.arange(EPISODE).double()
    episodes = rewards.split(EPISODE)
    return torch.stack([e[t:] @ discounts[: EPISODE - t] for e in episodes for t in range(EPISODE)])


def loss_of(case: Case, net: Policy, step: int) -> tuple[Tensor, dict[str, Tensor]]:
    """Return the loss on one step's batch, and what is compared of it."""
    n = case["Batch"]
    observations = images(f"observations{step}", n, case)
    memories = centred(f"memories{step}", n // case["Sequence"], net.memory_size)
    starts = uniform(f"starts{step}", n) < 0.25
    policy, values, _ = net(observations, memories, starts)
    sizes = case["Choices"]
    draws = uniform(f"actions{step}", n * len(sizes)).view(n, len(sizes))
    actions = [(draws[:, i] * size).long() for i, size in enumerate(sizes)]
    taken = policy.log_prob([*actions, centred(f"actions{step}", n, net.dims)])
    usual = -sum(map(math.log, sizes)) - 1.125 * net.dims  # near the typical log-probability
    entropy = policy.entropy()

    if case["Agent"] == "reinforce":  # with the mean baseline
        returns = discounted_returns(centred(f"rewards{step}", n))
        policy_loss = -((returns - returns.mean()) * taken).mean()
        means = {"policy_loss": policy_loss, "entropy": entropy.mean()}
        return policy_loss - 0.01 * entropy.mean(), means

    advantages, returns = centred(f"advantages{step}", n), centred(f"returns{step}", n)
    squares = (values - returns) ** 2
    if case["Agent"] == "a2c":
        loss = -(advantages * taken).mean() + 0.5 * squares.mean() - 0.01 * entropy.mean()
        return loss, {"loss": loss, "policy_loss": -advantages * taken, "entropy": entropy}

    ratios = (taken - (centred(f"old-policy{step}", n) / 4 + usual)).exp()
    policy_loss = -torch.min(ratios * advantages, ratios.clamp(1 - C, 1 + C) * advantages)
    if case.get("ClipValues"):
        old = centred(f"old-values{step}", n)
        squares = torch.max(squares, (old + (values - old).clamp(-C, C) - returns) ** 2)
    loss = policy_loss.mean() + 0.5 * (squares.mean() / 2) - 0.01 * entropy.mean()
    measured = {"policy_loss": policy_loss, "value_loss": squares / 2, "entropy": entropy}
    if case.get("Augmented"):  # Raileanu et al. (2021)
        with torch.no_grad():
            fixed_policy, fixed_values, _ = net(observations, memories, starts)
        other_policy, other_values, _ = net(255 - observations, memories, starts)
        drac = other_policy.divergence_from(fixed_policy) + (other_values - fixed_values) ** 2 / 2
        loss, measured["augmentation_loss"] = loss + 0.1 * drac.mean(), drac
    return loss, {"loss": loss, "log_ratio": ratios.log(), **measured}


def make_optimizer(case: Case, net: Policy) -> Any:
    if case.get("Optimizer") == "rmsprop":
        return torch.optim.RMSprop(net.parameters(), lr=7e-4, alpha=0.99, eps=1e-5)
    if case.get("Optimizer") == "rmsprop-tf":  # whose first steps are small, unless the rate is not
        return RMSpropTFLike(net.parameters(), lr=0.05, alpha=0.99, eps=1e-5)
    return torch.optim.Adam(net.parameters(), lr=5e-4, eps=1e-5)


def run(case: Case) -> Case:
    net = Policy(case)
    fill(net, "online")
    start, result = snapshot(tensors(net)), dict(case)
    memories = centred("acting-memories", 3, net.memory_size)
    policy, values, memories = net(images("acting", 3, case), memories, torch.zeros(3))
    result.update(Policy=rounded(policy.described), Values=rounded(values))
    result.update(Memory=rounded(memories))

    optimizer = make_optimizer(case, net)
    for step in range(STEPS):
        if case.get("Optimizer") == "adam-tf":  # Kingma and Ba (2015), at the end of section 2
            optimizer.param_groups[0]["eps"] = 1e-5 / math.sqrt(1 - 0.999 ** (step + 1))
        optimizer.zero_grad()
        loss, measured = loss_of(case, net, step)
        loss.backward()
        measured["grad_norm"] = nn.utils.clip_grad_norm_(net.parameters(), 0.5)
        if step == 0:
            result["Measured"] = {name: rounded(t) for name, t in measured.items()}
            result["Gradients"] = gradients(tensors(net))
        optimizer.step()
    return result | outcome(tensors(net), start)


if __name__ == "__main__":
    print_results(run, [PLAIN | PLAIN_BATCH | case for case in CASES])
