"""Environments for the tests: every kind of observation, and every way to go wrong."""

import os
import signal
import time

import gymnasium
import numpy
from gymnasium import spaces

IMAGE = numpy.arange(3 * 5 * 6, dtype=numpy.uint8).reshape(3, 5, 6)
OBSERVATIONS = {
    "vector": (spaces.Box(-9, 9, (2,), numpy.float64), numpy.array([0.5, -2])),
    "discrete": (spaces.Discrete(3, start=10), 12),
    "grey": (spaces.Box(0, 255, (5, 6), numpy.uint8), IMAGE[0]),
    "channels-first": (spaces.Box(0, 255, (3, 5, 6), numpy.uint8), IMAGE),
    "nan": (spaces.Box(-9, 9, (1,)), numpy.array([numpy.nan])),
    "misshapen": (spaces.Box(-9, 9, (3,)), numpy.zeros(2)),
}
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
    """Its reward is the action. The fault comes at the process's given step, unless it is cured.

    Steps count only once the folder named by since exists.
    """

    steps = 0

    def __init__(self, observation="vector", fault="none", at=1, since=".", forgetful=True):
        self.observation_space, self.observation = OBSERVATIONS[observation]
        self.action_space = spaces.Discrete(2, start=5)
        self.fault, self.at, self.forgetful, self.episodes = FAULTS[fault], at, forgetful, 0
        self.since = since

    def reset(self, *, seed=None, options=None):
        self.episodes += not self.forgetful
        return self.observation, {}

    def step(self, action):
        Faulty.steps += os.path.isdir(self.since)
        if Faulty.steps == self.at and not os.environ.get("CURED"):
            self.fault()
        return self.observation, action + self.episodes, False, False, {}


gymnasium.register("Faulty-v0", Faulty, max_episode_steps=3)
