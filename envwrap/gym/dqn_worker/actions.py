"""Turns dqn's actions, which are one number or one vector, into members of an action space."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Iterator
from typing import Any, Union

import numpy
from gymnasium import spaces

from .errors import Refusal
from .parts import is_unbounded, join, split
from .protocol import Config

MOST_COMBINATIONS = 4096  # that are numbered; with more, each dimension is a choice of its own
MOST_OPTIONS = 65536  # of all such choices together


def choices_of(space: Any) -> list[range] | None:
    """Return the values of each dimension of a discrete space, or None for any other."""
    if isinstance(space, spaces.Discrete):
        low, sizes = space.start, space.n
    elif isinstance(space, spaces.MultiDiscrete):
        low, sizes = getattr(space, "start", 0 * space.nvec), space.nvec
    elif isinstance(space, spaces.MultiBinary):
        low, sizes = numpy.zeros(space.shape), numpy.full(space.shape, 2)
    elif isinstance(space, spaces.Box) and space.dtype.kind != "f":
        low, sizes = space.low, space.high.astype(float) - space.low + 1
    else:
        return None
    return [range(int(a), int(a) + int(n)) for a, n in zip(numpy.ravel(low), numpy.ravel(sizes))]


def member(space: Any, values: Iterator[float]) -> Any:
    """Return the member of a space that holds the next of some values."""
    if isinstance(space, spaces.Discrete):
        return next(values)
    flat = list(itertools.islice(values, math.prod(space.shape)))
    return numpy.array(flat, space.dtype).reshape(space.shape)


class Choices:
    """Numbers every combination of the discrete dimensions; the last dimension changes fastest."""

    def __init__(self, space: Any, choices: list[range]) -> None:
        self.space, self.choices = space, choices
        self.parts = [part.space for part in split(space)]
        self.sizes = [values.stop - values.start for values in choices]
        self.count = math.prod(self.sizes)

    def decode(self, action: int) -> Any:
        if isinstance(self.space, spaces.Discrete):
            return self.choices[0][action]
        indices = numpy.unravel_index(action, self.sizes)
        values = (options[index] for options, index in zip(self.choices, indices))
        return join(self.space, (member(part, values) for part in self.parts))

    def legal(self, mask: Any) -> Any:
        """Return whether each combination is legal, by a mask of those or of each dimension."""
        if isinstance(mask, (tuple, list)):
            mask = numpy.concatenate([numpy.ravel(piece) for piece in mask])
        flat = numpy.ravel(mask)
        if not ((flat == 0) | (flat == 1)).all() or flat.size not in (sum(self.sizes), self.count):
            raise Refusal(f"its action mask is {flat}, and not {sum(self.sizes)} zeros and ones")
        if flat.size != sum(self.sizes) or len(self.sizes) == 1:
            return flat != 0
        masks = numpy.split(flat != 0, numpy.cumsum(self.sizes)[:-1])
        return functools.reduce(numpy.logical_and.outer, masks).ravel()

    def describe(self) -> dict[str, Any]:
        text = f"{self.count} discrete actions"
        if len(self.sizes) > 1:
            text += f", one for each combination of {self.space}"
        return {"Spec": {"Actions": self.count}, "ActionReading": text}


class Vectors:
    """Lays an action's numbers end to end: each choice, counted from 0, and then each Box's."""

    def __init__(self, space: Any, limit: float) -> None:
        self.space, self.parts = space, [part.space for part in split(space)]
        self.choices = [values for part in self.parts for values in choices_of(part) or []]
        self.discrete = [choices_of(part) is not None for part in self.parts]
        sizes = [values.stop - values.start for values in self.choices]
        if sum(sizes) > MOST_OPTIONS:
            raise Refusal(
                f"the choices in its actions, {space}, have over {MOST_OPTIONS} options, and an "
                "agent needs an output for each; offer fewer by an ActionWrapper in --env-wrappers"
            )
        boxes = [part for part, discrete in zip(self.parts, self.discrete) if not discrete]
        low = numpy.concatenate([[0.0] * len(sizes), *(box.low.ravel() for box in boxes)])
        high = numpy.concatenate([[n - 1.0 for n in sizes], *(box.high.ravel() for box in boxes)])
        self.unbounded = bool(is_unbounded([low, high]).any())
        if self.unbounded and not limit:
            raise Refusal(
                f"its actions, {space}, have an infinite bound, and an agent needs a range; "
                "--action-limit X puts X in the place of infinity"
            )
        self.low = numpy.where(is_unbounded(low), -limit, low)
        self.high = numpy.where(is_unbounded(high), limit, high)
        if (self.low > self.high).any():
            raise Refusal(f"--action-limit {limit:g} leaves none of its actions, {space}")

    def decode(self, action: bytes) -> Any:
        # Rounded to float32, a bound of a float64 Box may lie just outside it.
        clipped = numpy.frombuffer(action, "<f4").astype(float).clip(self.low, self.high)
        if isinstance(self.space, spaces.Box) and not self.choices:  # the usual case
            return clipped.astype(self.space.dtype).reshape(self.space.shape)
        flat = clipped.tolist()
        chosen = (values[round(index)] for values, index in zip(self.choices, flat))
        numbers = iter(flat[len(self.choices) :])
        members = (
            member(part, chosen if discrete else numbers)
            for part, discrete in zip(self.parts, self.discrete)
        )
        return join(self.space, members)

    def legal(self, mask: Any) -> Any:
        raise Refusal(
            "it has an action mask, but its actions are not one choice of at most "
            f"{MOST_COMBINATIONS} combinations"
        )

    def describe(self) -> dict[str, Any]:
        text = f"vectors of {self.low.size}"
        if self.choices:
            text += f" that begin with the choices ({len(self.choices)}, counted from 0)"
        return {
            "Spec": {"ActionDims": self.low.size, "ChoiceDims": len(self.choices)},
            "Low": self.low.astype("f4").tolist(),
            "High": self.high.astype("f4").tolist(),
            "ActionReading": f"{text}, in {self.space}",
        }


Actions = Union[Choices, Vectors]


def choose_actions(space: Any, config: Config) -> Actions:
    parts = [part.space for part in split(space)]
    choices = [choices_of(part) for part in parts]
    for part, own in zip(parts, choices):
        if own is None and not isinstance(part, spaces.Box):
            raise Refusal(
                f"its actions hold {part}, which is neither discrete nor continuous; "
                "make it one or the other by an ActionWrapper in --env-wrappers"
            )
    if None not in choices:
        combined = Choices(space, [values for own in choices for values in own or []])
        one_choice = len(combined.sizes) == 1 and combined.count <= MOST_OPTIONS
        if combined.count <= MOST_COMBINATIONS or one_choice or isinstance(space, spaces.Discrete):
            return combined
    return Vectors(space, config.get("ActionLimit", 0))
