"""Print what PyTorch makes of ten updates of PPO, A2C and REINFORCE, in float64.

    python scripts/reference/pytorch_policy.py > internal/agents/pg/testdata/pytorch.jsonl

Each line is one case: its options, and then its results.
"""

from __future__ import annotations

from typing import Any

import torch
from pytorch_functional import centred, gradients, outcome, print_results, snapshot
from pytorch_inputs import ACTIONS, Case, fill, images, rounded, tensors, uniform
from pytorch_nets import Module, Style, make_trunk
from torch import Tensor, nn
from torch.distributions import Categorical, Independent, Normal, kl_divergence

STEPS, HIDDEN, CELL = 10, 16, 6
C, GAMMA, EPISODE = 0.2, 0.9, 30  # PPO's clip; REINFORCE's discount and its episodes' length

PLAIN = {"Agent": "ppo", "Net": "mlp", "Side": 2, "Stack": 1, "Critic": "shared"}
PLAIN_BATCH = {"Batch": 12, "Sequence": 1}
CASES: list[Case] = [
    {"Name": "ppo-shared", "Net": "small", "Side": 16, "ClipValues": True},
    {"Name": "ppo-separate-tanh", "Critic": "separate", "Tanh": True},
    {"Name": "ppo-lstm", "Cell": "lstm", "Sequence": 4, "ClipValues": True},
    {"Name": "ppo-gru", "Cell": "gru", "Sequence": 3, "Batch": 15},
    {"Name": "ppo-separate-lstm", "Cell": "lstm", "Sequence": 3, "Critic": "separate"},
    # A deeper net gives both images nearly one policy, and float32 then loses their divergence.
    {"Name": "drac", "ClipValues": True, "Augmented": True},
    {"Name": "ppo-gaussian", "Gaussian": True, "Critic": "separate", "Augmented": True},
    {"Name": "a2c", "Agent": "a2c"},
    {"Name": "reinforce", "Agent": "reinforce", "Critic": "none", "Batch": 600, "Tanh": True},
]


class Policy(Module):  # type: ignore[misc]
    """An actor and its critic. The modules are nested so that they have dqn's names."""

    def __init__(self, case: Case) -> None:
        super().__init__()
        self.case = case
        self.head = nn.ModuleDict({"policy": nn.ModuleDict(), "value": nn.ModuleDict()})
        self.head.policy.output = nn.Linear(CELL if "Cell" in case else HIDDEN, ACTIONS)
        if case.get("Gaussian"):  # with as many dimensions as the others have actions
            self.head.policy["log-deviation"] = nn.ParameterDict({"bias": torch.zeros(ACTIONS)})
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
    ) -> tuple[Any, Tensor, Tensor]:
        """Return the policy and the value of every row, and each sequence's last memory."""
        pixels = observations[:, 0].permute(0, 3, 1, 2).double() / 255
        tops, after = [], []
        for (trunk, head), memory in zip(self.towers, memories.chunk(len(self.towers), 1)):
            top = head.activation(head.hidden(trunk(pixels).flatten(1)))
            if self.parts:
                top, last = unroll(head.cell, top, memory, starts)
                after.append(last)
            tops.append(top)
        outputs = self.head.policy.output(tops[0])
        policy: Any = Categorical(logits=outputs)
        if self.case.get("Gaussian"):
            policy = Independent(Normal(outputs, self.head.policy["log-deviation"].bias.exp()), 1)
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
    actions, usual = (uniform(f"actions{step}", n) * ACTIONS).long(), -2.75
    if case.get("Gaussian"):
        actions, usual = centred(f"actions{step}", n, ACTIONS), -17
    taken = policy.log_prob(actions)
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
        if case.get("Gaussian"):  # only the means move
            normal = other_policy.base_dist
            other_policy = Independent(Normal(normal.loc, normal.scale.detach()), 1)
        drac = kl_divergence(fixed_policy, other_policy) + (other_values - fixed_values) ** 2 / 2
        loss, measured["augmentation_loss"] = loss + 0.1 * drac.mean(), drac
    return loss, {"loss": loss, "log_ratio": ratios.log(), **measured}


def run(case: Case) -> Case:
    net = Policy(case)
    fill(net, "online")
    start, result = snapshot(tensors(net)), dict(case)
    memories = centred("acting-memories", 3, net.memory_size)
    policy, values, memories = net(images("acting", 3, case), memories, torch.zeros(3))
    described = policy.mean if case.get("Gaussian") else policy.logits
    result.update(Policy=rounded(described), Values=rounded(values), Memory=rounded(memories))

    optimizer: Any = torch.optim.Adam(net.parameters(), lr=5e-4, eps=1e-5)
    if case["Agent"] == "a2c":
        optimizer = torch.optim.RMSprop(net.parameters(), lr=7e-4, alpha=0.99, eps=1e-5)
    for step in range(STEPS):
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
