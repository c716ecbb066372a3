"""A peer: PPO on Procgen in PyTorch, tuned. The rollout is bytes; a minibatch is one pass."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from libenv import Procgen
from pytorch_nets import QNetwork
from stopwatch import time_peer
from torch import nn
from torch.distributions import Categorical
from tuning import tuned


def train(settings: dict[str, Any], options: list[str]) -> Iterator[int]:
    actors, length, device = settings["num-envs"], settings["rollout"], settings["device"]
    gamma, clip = settings["gamma"], settings["ppo-clip"]
    torch.set_num_threads(settings["threads"])
    env = Procgen(Path(os.environ["DQN_RUNTIME"]), settings["env"], actors, settings["threads"])
    width = settings["head-width"]
    trunk = QNetwork(settings["net"]).trunk
    net = nn.Sequential(
        trunk, nn.Flatten(), nn.Linear(2048, width), nn.ReLU(), nn.Linear(width, 16)
    )
    run_net = tuned(net, device, options)
    adam = torch.optim.Adam(
        net.parameters(), settings["learning-rate"], eps=settings["adam-epsilon"], fused=True
    )

    def observe() -> Any:
        return torch.from_numpy(env.frames).to(device)

    def forward(pixels: Any) -> tuple[Any, Any]:
        outputs = run_net(pixels)
        return Categorical(logits=outputs[:, :15], validate_args=False), outputs[:, 15]

    frames = torch.zeros(length, actors, 64, 64, 3, dtype=torch.uint8, device=device)
    actions, logs, rewards, ends, advantages = torch.zeros(5, length, actors, device=device)
    values = torch.zeros(length + 1, actors, device=device)

    @torch.no_grad()  # type: ignore[untyped-decorator]
    def collect() -> None:
        for t in range(length):
            frames[t] = observe()
            policy, values[t] = forward(frames[t])
            actions[t] = policy.sample()
            logs[t] = policy.log_prob(actions[t])
            _, earned, ended = env.step(actions[t].cpu().numpy())
            rewards[t], ends[t] = torch.from_numpy(earned), torch.from_numpy(ended)
        values[length], later = forward(observe())[1], 0
        for t in reversed(range(length)):
            following = (1 - ends[t]) * (values[t + 1] + settings["lambda"] * later)
            advantages[t] = later = rewards[t] + gamma * following - values[t]

    def update(chosen: Any) -> None:
        pixels, taken, old_logs, old_values, gains = (
            x.flatten(0, 1)[chosen] for x in (frames, actions, logs, values[:-1], advantages)
        )
        returns, gains = gains + old_values, (gains - gains.mean()) / (gains.std() + 1e-8)
        policy, new_values = forward(pixels)
        ratios = (policy.log_prob(taken) - old_logs).exp()
        policy_loss = -torch.min(ratios * gains, ratios.clamp(1 - clip, 1 + clip) * gains)
        clipped = old_values + (new_values - old_values).clamp(-clip, clip)
        value_loss = torch.max((new_values - returns) ** 2, (clipped - returns) ** 2) / 2
        loss = policy_loss + settings["value-weight"] * value_loss
        adam.zero_grad()
        (loss - settings["entropy-weight"] * policy.entropy()).mean().backward()
        nn.utils.clip_grad_norm_(net.parameters(), settings["max-grad-norm"])
        adam.step()

    for step in range(0, settings["steps"], actors * length):
        yield step
        collect()
        for _ in range(settings["epochs"]):
            for chosen in torch.randperm(actors * length).chunk(settings["minibatches"]):
                update(chosen)


if __name__ == "__main__":
    time_peer(train)
