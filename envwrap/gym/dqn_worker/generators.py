"""Makes an environment's random numbers depend on its level, wherever it draws them."""

from __future__ import annotations

import copy
import random
import sys
from typing import Any

import gymnasium
import numpy

from . import twister

SPACES = "action_space", "observation_space"
# NumPy 1.24 added this, which is 100 times as fast as copying the state.
SWAPS_NUMPY = hasattr(numpy.random, "set_bit_generator")


class GlobalGenerators:
    """One environment's own state of the generators of `random`, `numpy.random` and `torch`.

    Environments share a process, so this state is put in place for the length of each call, by a
    with statement.
    """

    def __init__(self) -> None:
        self.python = twister.save()
        self.numpy = numpy.random.MT19937()
        self.torch: Any = None

    def __enter__(self) -> None:
        twister.restore(self.python)
        if SWAPS_NUMPY:
            numpy.random.set_bit_generator(self.numpy)
        else:
            numpy.random.set_state(self.numpy.state)
        if self.torch is not None:
            sys.modules["torch"].set_rng_state(self.torch)

    def __exit__(self, *_: object) -> None:
        self.python = twister.save()
        if not SWAPS_NUMPY:
            self.numpy.state = numpy.random.get_state(legacy=False)
        if "torch" in sys.modules:
            self.torch = sys.modules["torch"].get_rng_state()


def seed_globals(level: int) -> None:
    """None is seeded with the level itself, as a generator of the environment's own may be."""
    random.seed(f"level {level}")
    numpy.random.seed(random.getrandbits(32))
    if "torch" in sys.modules:
        sys.modules["torch"].default_generator.manual_seed(random.getrandbits(32))


def own_spaces(env: Any) -> None:
    """Give an environment copies of the spaces that its class holds, since each has a generator."""
    for name in SPACES:
        if name not in vars(env) and isinstance(getattr(type(env), name, None), gymnasium.Space):
            setattr(env, name, copy.deepcopy(getattr(env, name)))


def seed_own(env: Any, level: int) -> None:
    """Seed what a reset often forgets: self.np_random, and the spaces, whose sample() draws."""
    # Other objects may hold it, so it is seeded in place. In older code it is a RandomState.
    generator = env.np_random
    if isinstance(generator, numpy.random.RandomState):
        generator.seed(level)
    elif isinstance(generator, numpy.random.Generator):
        generator.bit_generator.state = type(generator.bit_generator)(level).state
    for offset, name in enumerate(SPACES, 1):
        if isinstance(space := vars(env).get(name), gymnasium.Space):
            space.seed(level + (offset << 32))
