"""A peer: Stable-Baselines3's DQN, PPO or SAC.

It trains as the dqn settings in its argument say, and prints its steps a second after any warm-up
and the first --log-every steps. With "subprocesses", each of DQN's games has a process of its own.
"""

from __future__ import annotations

import json
import sys
import time
from typing import Any

import torch
from stable_baselines3 import DQN, PPO, SAC
from stable_baselines3.common.env_util import make_atari_env, make_vec_env
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecFrameStack


def make_dqn(settings: dict[str, Any]) -> Any:
    """It plays Pong, with its own Atari wrappers."""
    env = make_atari_env(
        "ale_py:ALE/Pong-v5",
        settings["num-envs"],
        env_kwargs={"frameskip": 1},
        vec_env_cls=SubprocVecEnv if "subprocesses" in sys.argv[2:] else DummyVecEnv,
    )
    return DQN(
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


def make_ppo(settings: dict[str, Any]) -> Any:
    """Its default nets are ours: separate, with two tanh layers of 64."""
    return PPO(
        "MlpPolicy",
        make_vec_env(settings["env"].removeprefix("gym:"), settings["num-envs"]),
        learning_rate=settings["learning-rate"],
        n_steps=settings["rollout"],
        batch_size=settings["num-envs"] * settings["rollout"] // settings["minibatches"],
        n_epochs=settings["epochs"],
        clip_range_vf=settings["ppo-clip"],
        device=settings["device"],
    )


def make_sac(settings: dict[str, Any]) -> Any:
    """Its default nets are ours: two ReLU layers of 256."""
    return SAC(
        "MlpPolicy",
        settings["env"].removeprefix("gym:"),
        learning_rate=settings["learning-rate"],
        learning_starts=settings["warmup-steps"],
        batch_size=settings["batch-size"],
        tau=settings["target-tau"],
        device=settings["device"],
    )


def train(settings: dict[str, Any]) -> float:
    torch.set_num_threads(settings["threads"])
    model = {"dqn": make_dqn, "ppo": make_ppo, "sac": make_sac}[settings["agent"]](settings)
    untimed = settings.get("warmup-steps", 0) + settings["log-every"]
    model.learn(untimed)
    start = time.perf_counter()
    model.learn(settings["steps"] - untimed, reset_num_timesteps=False)
    return float((settings["steps"] - untimed) / (time.perf_counter() - start))


if __name__ == "__main__":
    print(train(json.loads(sys.argv[1])))
