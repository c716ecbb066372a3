"""A peer: the PPO or SAC of SBX, which is Stable-Baselines3 on JAX."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from sbx import PPO, SAC
from stable_baselines3.common.env_util import make_vec_env
from stopwatch import time_peer


def make_ppo(settings: dict[str, Any], env: Any) -> Any:
    """Its actor and critic are separate, with tanh layers, as ours are."""
    return PPO(
        "MlpPolicy",
        env,
        learning_rate=settings["learning-rate"],
        n_steps=settings["rollout"],
        batch_size=settings["num-envs"] * settings["rollout"] // settings["minibatches"],
        n_epochs=settings["epochs"],
        policy_kwargs={"net_arch": [settings["mlp-width"]] * 2},
    )


def make_sac(settings: dict[str, Any], env: Any) -> Any:
    return SAC(
        "MlpPolicy",
        env,
        learning_rate=settings["learning-rate"],
        learning_starts=settings["warmup-steps"],
        batch_size=settings["batch-size"],
        tau=settings["target-tau"],
        policy_kwargs={"net_arch": [settings["mlp-width"]] * 2},
    )


def train(settings: dict[str, Any], _: list[str]) -> Iterator[int]:
    env = make_vec_env(settings["env"].removeprefix("gym:"), settings["num-envs"])
    model = {"ppo": make_ppo, "sac": make_sac}[settings["agent"]](settings, env)
    while True:
        model.learn(settings["log-every"], reset_num_timesteps=False)
        yield model.num_timesteps


if __name__ == "__main__":
    time_peer(train)
