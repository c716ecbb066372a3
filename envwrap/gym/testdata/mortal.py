"""CartPole, in a process that does not last."""

import os

import gymnasium
import numpy as np


class Mortal(gymnasium.Wrapper):
    """The process ends at its given step, or at the given step of any episode on level 7.

    If it is noisy, no episode is ever played twice.
    """

    steps = 0

    def __init__(self, life=0, poison=0, noisy=False, raises=False):
        super().__init__(gymnasium.make("CartPole-v1"))
        self.life, self.poison, self.noisy, self.raises = life, poison, noisy, raises

    def reset(self, *, seed=None, options=None):
        self.level, self.t = seed, 0
        return super().reset(seed=seed)

    def step(self, action):
        Mortal.steps += 1
        self.t += 1
        if Mortal.steps == self.life or (self.level, self.t) == (7, self.poison):
            if self.raises:
                raise ConnectionError("the simulator hung up")
            os._exit(3)
        observation, reward, *rest = super().step(action)
        return observation, reward + self.noisy * np.random.default_rng().random(), *rest
