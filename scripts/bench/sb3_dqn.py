"""A peer: Stable-Baselines3's DQN on Pong, with its own Atari wrappers.

It trains as the dqn settings in its argument say, and prints its steps a second after the first
--log-every steps of learning. With "subprocesses", each environment has a process of its own.
"""

from __future__ import annotations

import json
import sys
import time
from typing import Any

import torch
from stable_baselines3 import DQN
from stable_baselines3.common.env_util import make_atari_env
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecFrameStack


def train(settings: dict[str, Any], subprocesses: bool) -> float:
    torch.set_num_threads(settings["threads"])
    env = make_atari_env(
        "ale_py:ALE/Pong-v5",
        settings["num-envs"],
        env_kwargs={"frameskip": 1},
        vec_env_cls=SubprocVecEnv if subprocesses else DummyVecEnv,
    )
    model = DQN(
        "CnnPolicy",
        VecFrameStack(env, settings["frame-stack"]),
        learning_rate=settings["learning-rate"],
        buffer_size=settings["steps"],
        learning_starts=settings["warmup-steps"],
        batch_size=settings["batch-size"],
        train_freq=settings["train-every"] // settings["num-envs"],
        n_steps=settings["multi-step"],
        target_update_interval=settings["target-every"],
        exploration_initial_eps=0.05,  # as for most of a run: at ε = 1 it would skip the network
        device=settings["device"],
    )
    timed_from = settings["warmup-steps"] + settings["log-every"]
    model.learn(timed_from)
    start = time.perf_counter()
    model.learn(settings["steps"] - timed_from, reset_num_timesteps=False)
    return float((settings["steps"] - timed_from) / (time.perf_counter() - start))


if __name__ == "__main__":
    print(train(json.loads(sys.argv[1]), subprocesses="subprocesses" in sys.argv[2:]))
