"""A peer: the SAC of RLtools, which compiles a trainer in C++ for each set of sizes, on MKL."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import gymnasium
from rltools import SAC
from stopwatch import time_peer

STEP_LIMIT = 1_000_000


def train(settings: dict[str, Any], _: list[str]) -> Iterator[int]:
    def make_env() -> Any:
        env = gymnasium.make(settings["env"].removeprefix("gym:"))
        return gymnasium.wrappers.RescaleAction(env, -1, 1)

    width, batch = settings["mlp-width"], settings["batch-size"]
    trainer = SAC(
        make_env,
        interface_name=f"width{width}_batch{batch}",  # each name keeps its own build
        enable_evaluation=False,
        STEP_LIMIT=STEP_LIMIT,
        N_WARMUP_STEPS=settings["warmup-steps"],
        ACTOR_BATCH_SIZE=batch,
        CRITIC_BATCH_SIZE=batch,
        ACTOR_HIDDEN_DIM=width,
        CRITIC_HIDDEN_DIM=width,
        OPTIMIZER_ALPHA=settings["learning-rate"],
    ).State(1)
    for step in range(1, STEP_LIMIT):
        trainer.step()
        yield step


if __name__ == "__main__":
    time_peer(train)
