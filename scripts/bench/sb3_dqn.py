"""A peer: Stable-Baselines3's DQN on Pong, with its own Atari wrappers and a fused Adam.

With the option "subprocesses", each game has a process of its own.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import torch
from stable_baselines3 import DQN
from stable_baselines3.common.env_util import make_atari_env
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecFrameStack
from stopwatch import time_peer


def train(settings: dict[str, Any], options: list[str]) -> Iterator[int]:
    torch.set_num_threads(settings["threads"])
    env = make_atari_env(
        "ale_py:ALE/Pong-v5",
        settings["num-envs"],
        env_kwargs={"frameskip": 1},
        vec_env_cls=SubprocVecEnv if "subprocesses" in options else DummyVecEnv,
    )
    model = DQN(
        "CnnPolicy",
        VecFrameStack(env, settings["frame-stack"]),
        learning_rate=settings["learning-rate"],
        buffer_size=20_000,
        learning_starts=settings["warmup-steps"],
        batch_size=settings["batch-size"],
        train_freq=settings["train-every"] // settings["num-envs"],
        n_steps=settings["multi-step"],
        target_update_interval=settings["target-every"],
        exploration_initial_eps=0.05,  # as for most of a run: at ε = 1 it would skip the network
        policy_kwargs={"optimizer_kwargs": {"fused": True}},
        device=settings["device"],
    )
    while True:
        model.learn(settings["log-every"], reset_num_timesteps=False)
        yield model.num_timesteps


if __name__ == "__main__":
    time_peer(train)
