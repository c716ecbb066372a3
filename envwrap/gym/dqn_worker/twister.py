"""Saves and restores the generator of the module `random`.

Its getstate and setstate convert 625 Python integers, and each takes about as long as a step of
CartPole. So where the state is seen to lie in memory as expected, its bytes are copied instead.
"""

from __future__ import annotations

import random
import struct
import sys
from typing import Any

# CPython's Mersenne Twister, after an object's header: its position, and its words.
LAYOUT = struct.Struct("i624I")
GENERATOR: Any = getattr(random.random, "__self__", None)


def find_memory() -> memoryview | None:
    """Return the generator's own memory, if that holds exactly what getstate reports."""
    if sys.implementation.name != "cpython" or type(GENERATOR) is not random.Random:
        return None
    if random.Random.__basicsize__ < object.__basicsize__ + LAYOUT.size:
        return None
    try:
        import ctypes
    except ImportError:  # a Python may be built without it
        return None
    array = (ctypes.c_char * LAYOUT.size).from_address(id(GENERATOR) + object.__basicsize__)
    memory = memoryview(array).cast("B")
    *words, position = random.getstate()[1]
    return memory if memory.tobytes() == LAYOUT.pack(position, *words) else None


MEMORY = find_memory()


def save() -> Any:
    if MEMORY is None:
        return random.getstate()
    return MEMORY.tobytes(), GENERATOR.gauss_next


def restore(state: Any) -> None:
    if MEMORY is None:
        random.setstate(state)
    else:
        MEMORY[:], GENERATOR.gauss_next = state
