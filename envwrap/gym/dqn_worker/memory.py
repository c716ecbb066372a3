"""Finds what an environment keeps across a reset, by comparing its attributes.

A leak that only now and then changes an episode, such as the last action under sticky actions,
would take thousands of steps to show. In the attributes it shows at once.
"""

from __future__ import annotations

import collections
import enum
import inspect
import random
import zlib
from typing import Any

import gymnasium
import numpy

MOST_DEPTH, MOST_VALUES = 4, 5000

# Wrappers whose counts and clocks never reach an episode.
BOOKKEEPERS = "OrderEnforcing", "PassiveEnvChecker", "RecordEpisodeStatistics", "RecordVideo"
# A space's generator is seeded with each level.
OPAQUE = gymnasium.Space, gymnasium.envs.registration.EnvSpec
GENERATORS = numpy.random.Generator, numpy.random.RandomState, random.Random

State = dict[tuple[str, ...], Any]  # comparable values, by the attributes that lead to them


def snapshot(layers: list[Any], seeds: bool = True) -> State:
    """Return the state of some wrappers and their environment, as far as Python can see it.

    Without seeds, it lacks the generators and whatever is named as a seed.
    """
    state: State = {}
    seen = {id(layer) for layer in layers}
    queue: collections.deque[tuple[tuple[str, ...], Any]] = collections.deque(
        ((type(layer).__name__, name), value)
        for layer in layers
        if type(layer).__name__ not in BOOKKEEPERS
        for name, value in attributes(layer).items()
    )
    while queue and len(state) < MOST_VALUES:
        path, value = queue.popleft()
        if not seeds and (isinstance(value, GENERATORS) or "seed" in path[-1].lower()):
            continue
        state[path], children = look_at(value)
        if children and len(path) <= MOST_DEPTH and id(value) not in seen:
            seen.add(id(value))
            queue.extend(((*path, name), child) for name, child in children.items())
    return state


def look_at(value: Any) -> tuple[Any, dict[str, Any]]:
    """Return what can be compared of a value itself, and the values that it holds."""
    if isinstance(value, (bool, int, float, numpy.number, numpy.bool_)):
        return repr(complex(value)), {}  # NaN equals NaN, and 1 equals 1.0
    if value is None or isinstance(value, (str, bytes, enum.Enum)):
        return value, {}
    if isinstance(value, numpy.ndarray):
        return value.shape if value.dtype.hasobject else zlib.crc32(value.tobytes()), {}
    if isinstance(value, numpy.random.Generator):
        return repr(value.bit_generator.state), {}
    if isinstance(value, numpy.random.RandomState):
        _, key, *position = value.get_state()
        return (zlib.crc32(key), position), {}
    if isinstance(value, random.Random) and not isinstance(value, random.SystemRandom):
        return value.getstate(), {}
    if isinstance(value, dict):
        return len(value), {f"[{key!r}]": item for key, item in value.items()}
    if isinstance(value, (list, tuple, collections.deque)):
        return len(value), {f"[{i}]": item for i, item in zip(range(MOST_VALUES), value)}
    if isinstance(value, (set, frozenset)):
        return len(value), {}
    if isinstance(value, OPAQUE) or callable(value) or inspect.ismodule(value):
        return "an object", {}
    return "an object", attributes(value)


def attributes(owner: Any) -> dict[str, Any]:
    """Return an object's attributes, with the defaults that its classes give, but no properties."""
    found: dict[str, Any] = {}
    for holder in *reversed(type(owner).__mro__), owner:
        found.update(getattr(holder, "__dict__", {}))
    return {
        name: value
        for name, value in found.items()
        if not name.startswith("__") and not hasattr(type(value), "__get__")
    }


def differences(first: State, later: State) -> set[str]:
    """Name the attributes that both states have, and that differ."""
    paths = (path for path in first.keys() & later.keys() if first[path] != later[path])
    return {".".join(path).partition(".[")[0] for path in paths}
