"""Print what PyTorch makes of ten updates of SAC, discrete SAC and TD3, in float64.

    python scripts/reference/pytorch_actor_critic.py > internal/agents/sac/testdata/pytorch.jsonl

The replay holds one episode of twelve steps, the last of them terminal. Every update learns from
all twelve, with other noise and other importance weights.
"""

from __future__ import annotations

import math

import torch
from pytorch_functional import (
    Parameters,
    centred,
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
from torch.distributions import Categorical, Normal

UPDATES, STEPS, VECTOR, HIDDEN, ACTIONS, DIMS = 10, 12, 5, 16, 3, 2
GAMMA, RATE, ACTOR_RATE, TAU = 0.9, 1e-3, 5e-4, 0.1
LOW, HIGH = [-1.0, 0.5], [3.0, 1.5]

CASES: list[Case] = [
    {"Name": "sac", "Agent": "sac"},
    {"Name": "discrete-sac", "Agent": "sac", "Discrete": True},
    {"Name": "td3", "Agent": "td3"},
    # As in Stable-Baselines3, these two learn as if the bounds were -1 and 1.
    {"Name": "scaled-sac", "Agent": "sac", "Scaled": True},
    {"Name": "scaled-td3", "Agent": "td3", "Scaled": True},
]


def network(p: Parameters, name: str, x: Tensor) -> Tensor:
    x = linear(p, f"head.{name}.hidden", linear(p, f"trunk.{name}.linear", x).relu()).relu()
    return linear(p, f"head.{name}.output", x)


class Agent:
    """An actor and two critics, with their losses."""

    def __init__(self, case: Case) -> None:
        self.discrete, self.td3 = bool(case.get("Discrete")), case["Agent"] == "td3"
        outputs = ACTIONS if self.discrete else DIMS if self.td3 else 2 * DIMS
        critic = (VECTOR, ACTIONS) if self.discrete else (VECTOR + DIMS, 1)
        layers = {}
        for name, (reads, gives) in {
            "policy": (VECTOR, outputs),
            "q1": critic,
            "q2": critic,
        }.items():
            layers[f"trunk.{name}.linear"] = [HIDDEN, reads]
            layers[f"head.{name}.hidden"] = [HIDDEN, HIDDEN]
            layers[f"head.{name}.output"] = [gives, HIDDEN]
        shapes = shapes_of(layers) | ({} if self.td3 else {"log-alpha.bias": [1]})
        self.online, self.target = draw(shapes, "online"), draw(shapes, "target")
        self.low, self.high = torch.tensor(LOW), torch.tensor(HIGH)
        if case.get("Scaled"):
            self.low, self.high = -torch.ones(DIMS), torch.ones(DIMS)
        self.centre, self.half = (self.high + self.low) / 2, (self.high - self.low) / 2

    def critics(self, p: Parameters, x: Tensor, actions: Tensor | None) -> Tensor:
        x = x if actions is None else torch.cat([x, actions], 1)
        return torch.stack([network(p, name, x).squeeze(1) for name in ("q1", "q2")])

    def deterministic(self, p: Parameters, x: Tensor) -> Tensor:
        return self.centre + self.half * network(p, "policy", x).tanh()

    def soft_value(self, judge: Parameters, x: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        """Return min Q plus alpha times the entropy, and that entropy."""
        outputs = network(self.online, "policy", x)
        if self.discrete:
            policy = Categorical(logits=outputs)
            value = (policy.probs * self.critics(judge, x, None).amin(0)).sum(1)
            entropy = policy.entropy()
        else:
            mean, spread = outputs.chunk(2, 1)
            normal = Normal(mean, (-5 + 3.5 * (spread.tanh() + 1)).exp())
            drawn = normal.loc + normal.scale * noise
            slope = self.half * (1 - drawn.tanh() ** 2)
            entropy = -(normal.log_prob(drawn) - (slope + 1e-6).log()).sum(1)
            value = self.critics(judge, x, self.centre + self.half * drawn.tanh()).amin(0)
        return value + self.online["log-alpha.bias"].exp().item() * entropy, entropy

    def next_value(self, x: Tensor, noise: Tensor) -> Tensor:
        if not self.td3:
            return self.soft_value(self.target, x, noise)[0]
        actions = self.deterministic(self.target, x) + self.half * (0.2 * noise).clamp(-0.5, 0.5)
        return self.critics(self.target, x, actions.clamp(self.low, self.high)).amin(0)

    def actor_losses(self, x: Tensor, noise: Tensor) -> dict[str, Tensor]:
        if self.td3:
            values = self.critics(self.online, x, self.deterministic(self.online, x))
            return {"actor_loss": -values[0].mean()}
        value, entropy = self.soft_value(self.online, x, noise)
        wanted = 0.89 * math.log(ACTIONS) if self.discrete else -DIMS
        alpha_loss = self.online["log-alpha.bias"].exp()[0] * (entropy.detach() - wanted).mean()
        return {"actor_loss": -value.mean(), "alpha_loss": alpha_loss}


def run(case: Case) -> Case:
    agent, result, measured, first_gradients = Agent(case), dict(case), {}, {}
    p, start = agent.online, snapshot(agent.online)
    critics = {name: t for name, t in p.items() if ".q" in name}
    rest = {name: t for name, t in p.items() if name not in critics}
    rates = [
        {"params": t, "lr": ACTOR_RATE if "policy" in name else RATE} for name, t in rest.items()
    ]
    critic_adam, actor_adam = torch.optim.Adam(critics.values(), RATE), torch.optim.Adam(rates)
    frames, rewards = centred("frames", STEPS + 1, VECTOR), centred("rewards", STEPS)
    x, going = frames[:-1], torch.arange(STEPS) < STEPS - 1
    vectors = (agent.centre + agent.half * centred("actions", STEPS, DIMS)).float().double()
    actions, every = (uniform("actions", STEPS) * ACTIONS).long(), 2 if agent.td3 else 1

    for update in range(1, UPDATES + 1):
        target_noise, actor_noise = (4 * centred(f"noise{update}", STEPS, 2 * DIMS)).chunk(2, 1)
        with torch.no_grad():
            target = rewards + GAMMA * going * agent.next_value(frames[1:], target_noise)
        q = agent.critics(p, x, None if agent.discrete else vectors)
        q = q[:, torch.arange(STEPS), actions] if agent.discrete else q
        critic_adam.zero_grad()
        (uniform(f"weights{update}", STEPS) * (q - target) ** 2).mean(1).sum().backward()
        critic_adam.step()
        if update == 1:
            first_gradients, squares = gradients(critics), ((q - target) ** 2).mean(1)
            measured = {"q1_loss": squares[0], "q2_loss": squares[1], "q1_mean": q[0].mean()}
        if update % every:
            continue
        losses = agent.actor_losses(x, actor_noise)
        actor_adam.zero_grad()
        torch.stack(list(losses.values())).sum().backward()
        actor_adam.step()
        if update == every:
            first_gradients, measured = first_gradients | gradients(rest), measured | losses
        for name, t in agent.target.items():
            t.lerp_(p[name].detach(), TAU)
    result["Measured"] = {name: rounded(t) for name, t in measured.items()}
    return result | {"Gradients": first_gradients} | outcome(p, start)


if __name__ == "__main__":
    print_results(run, CASES)
