"""Plays as Gymnasium's own code does: the env, the level and the actions are its arguments.

It prints each frame's CRC-32, the reward, and whether the episode or a life ended.
"""

import sys
import zlib

import ale_py
import gymnasium

name, level, *actions = sys.argv[1:]
if name.startswith("ALE/"):
    ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)
    env = gymnasium.make(name, frameskip=1, repeat_action_probability=0)
    env = gymnasium.wrappers.AtariPreprocessing(env, noop_max=0)
else:
    env = gymnasium.make(name)
frame, info = env.reset(seed=int(level))
print(zlib.crc32(frame), 0, "-", "false")
for action in actions:
    lives = info.get("lives", 0)
    frame, reward, terminated, truncated, info = env.step(int(action))
    end = "terminal" if terminated else "timeout" if truncated else "-"
    print(zlib.crc32(frame), f"{reward:g}", end, str(info.get("lives", 0) < lives).lower())
    if end != "-":
        break
