"""An environment for the tests, with every way to go wrong."""

import os
import signal
import time

import gymnasium
from gymnasium import spaces

STOPS = [signal.Signals["SIG" + name] for name in "INT TERM HUP QUIT USR1 USR2 XCPU".split()]
FAULTS = {
    "none": lambda: None,
    "print": lambda: (print("hello from Python"), os.write(1, b"hello from C\n")),
    "signals": lambda: [(signal.raise_signal(each), print("x" * 100_000)) for each in STOPS],
    "raise": lambda: 1 / 0,
    "exit": lambda: os._exit(3),
    "crash": lambda: os.kill(os.getpid(), signal.SIGSEGV),
    "hang": lambda: (open("hanging", "w").close(), time.sleep(1000)),
    "scribble": lambda: os.write(4, b"x" * 100),
}


class Faulty(gymnasium.Env):
    """The fault comes at the process's given step, unless it is cured.

    Steps count only once the folder named by since exists.
    """

    observation_space, action_space = spaces.Discrete(2), spaces.Discrete(2)
    steps = 0

    def __init__(self, fault="none", at=1, since="."):
        self.fault, self.at, self.since = FAULTS[fault], at, since

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        Faulty.steps += os.path.isdir(self.since)
        if Faulty.steps == self.at and not os.environ.get("CURED"):
            self.fault()
        return 0, action, False, False, {}


gymnasium.register("Faulty-v0", Faulty, max_episode_steps=3)
