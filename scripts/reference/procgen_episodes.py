"""Print episodes of the official Procgen wrapper, for envwrap/procgen's test to match.

It needs Python 3.10 or older, with procgen==0.10.7 and numpy<2:

    python scripts/reference/procgen_episodes.py > envwrap/procgen/testdata/official.jsonl
"""

from __future__ import annotations

import json
import struct
import zlib
from collections.abc import Iterator

import numpy as np
from procgen.env import ENV_NAMES, ProcgenGym3Env

OTHER_MODES = {
    "extreme": ["chaser", "dodgeball", "leaper", "starpilot"],
    "memory": ["caveflyer", "dodgeball", "heist", "jumper", "maze", "miner"],
}
OPTIONS = {
    "use_backgrounds": False,
    "center_agent": False,
    "paint_vel_info": True,
    "restrict_themes": True,
    "use_monochrome_assets": True,
    "use_generated_assets": True,
}
IDLE = 4


def random_actions(level: int) -> Iterator[int]:
    """A linear congruential generator, which the Go test repeats."""
    state = level
    while True:
        state = (state * 1103515245 + 12345) % 2**31
        yield (state >> 16) % 15


def play(game: str, mode: str, level: int, option: str = "", idle: bool = False) -> None:
    """Play one episode, and print the CRC-32 of its frames and rewards in turn."""
    options = {option: OPTIONS[option]} if option else {}
    env = ProcgenGym3Env(
        1, game, distribution_mode=mode, start_level=level, num_levels=1, num_threads=0, **options
    )
    _, observation, _ = env.observe()
    checksum, total, length = 0, 0.0, 0
    for action in random_actions(level):
        checksum = zlib.crc32(observation["rgb"][0].tobytes(), checksum)
        env.act(np.array([IDLE if idle else action]))
        reward, observation, first = env.observe()
        checksum = zlib.crc32(struct.pack("<d", reward[0]), checksum)
        total, length = total + float(reward[0]), length + 1
        if first[0]:
            break
    asked = {"game": game, "mode": mode, "level": level, "option": option, "idle": idle}
    print(json.dumps({**asked, "length": length, "return": total, "checksum": checksum}))


def main() -> None:
    for game in ENV_NAMES:
        for level in (0, 137, 2_000_000_003, 2**31 - 2):
            play(game, "easy", level)
        for level in (5, 1_000_000_001):
            play(game, "hard", level)
    for mode, games in OTHER_MODES.items():
        for game in games:
            play(game, mode, 11)
            play(game, mode, 12)
    for option in OPTIONS:
        play("coinrun", "easy", 137, option)
        play("coinrun", "easy", 0, option)
    play("maze", "easy", 3, idle=True)
    play("jumper", "memory", 3, idle=True)


if __name__ == "__main__":
    main()
