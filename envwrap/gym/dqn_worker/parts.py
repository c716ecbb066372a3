"""Takes a space apart: a Dict or a Tuple, however nested, is a list of parts."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy
from gymnasium import spaces

from .errors import Refusal


class Part(NamedTuple):
    path: tuple[Any, ...]  # the keys and indices that lead to it
    space: Any

    @property
    def name(self) -> str:
        return "observation" + "".join(f"[{key!r}]" for key in self.path)

    @property
    def title(self) -> str:
        return f"{self.name} ({type(self.space).__name__})"

    def pick(self, whole: Any) -> Any:
        """Return this part of an observation."""
        try:
            for key in self.path:
                whole = whole[key]
        except (LookupError, TypeError) as error:
            raise Refusal(f"it gave no {self.name}, which its space has") from error
        return whole

    def numbers(self, whole: Any) -> Any:
        """Return this part of an observation as a flat vector, in which a choice is one-hot."""
        value, space = self.pick(whole), self.space
        if isinstance(space, spaces.Box):
            return numpy.asarray(value, space.dtype).ravel()
        if isinstance(space, spaces.Discrete) and type(value) is int and value in space:
            return spaces.flatten(space, value)  # the usual case, and several times as fast
        if isinstance(space, (spaces.Discrete, spaces.MultiDiscrete)):
            sizes = numpy.ravel(space.n if isinstance(space, spaces.Discrete) else space.nvec)
            choices = numpy.ravel(value).astype(int) - numpy.ravel(getattr(space, "start", 0))
            if choices.shape != sizes.shape or ((choices < 0) | (choices >= sizes)).any():
                raise Refusal(f"its {self.name} was {value}, which is not in its space, {space}")
            one_hot = numpy.zeros(sizes.sum(), "<f4")
            one_hot[sizes.cumsum() - sizes + choices] = 1
            return one_hot
        return spaces.flatten(space, value)


def split(space: Any, path: tuple[Any, ...] = ()) -> list[Part]:
    """Return the parts in the order in which Gymnasium flattens them."""
    if isinstance(space, spaces.Dict):
        inner = list(space.spaces.items())
    elif isinstance(space, spaces.Tuple):
        inner = list(enumerate(space.spaces))
    else:
        return [Part(path, space)]
    return [part for key, child in inner for part in split(child, (*path, key))]


def join(space: Any, values: Any) -> Any:
    """Return a member of the space from an iterator over the values of its parts."""
    if isinstance(space, spaces.Dict):
        return {key: join(child, values) for key, child in space.spaces.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(join(child, values) for child in space.spaces)
    return next(values)


def is_numeric(space: Any) -> bool:
    """Report whether each member of a space is the same count of numbers."""
    try:
        return bool(spaces.flatdim(space) > 0)
    except (NotImplementedError, ValueError):
        return False


def is_unbounded(bound: Any) -> Any:
    """Gym's environments often write the largest float for infinity."""
    return numpy.abs(numpy.asarray(bound, float)) > 1e30
