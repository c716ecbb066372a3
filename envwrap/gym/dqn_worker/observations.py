"""Chooses how an observation becomes a frame: a vector of floats, or an image of bytes."""

from __future__ import annotations

from typing import Any, Union

import numpy
from gymnasium import spaces

from .errors import Refusal
from .parts import Part, is_numeric, split
from .pictures import Picture, Planes, channels_come_first, is_array
from .protocol import Config

FLOAT32 = numpy.dtype("<f4")
MOST_PLANES = 64
LEAST_GRID_SIDE = 8  # of an array without channels, which is otherwise taken for a table


class Vector:
    """The parts' numbers, one after another and unscaled."""

    floats = True

    def __init__(self, parts: list[Part], config: Config) -> None:
        self.parts = parts
        self.size = sum(spaces.flatdim(part.space) for part in parts)
        self.shape = 1, 1, self.size
        self.arrays = [Picture(part, config) for part in parts if is_array(part.space)]
        if len(parts) == len(self.arrays) == 1 and config.get("Observations") == "auto":
            # A grid that is already in an image's order keeps its shape, for convolutions.
            grid = self.arrays[0]
            axes, side = len(grid.shape), min(grid.height, grid.width)
            if (axes == 3 and not grid.channels_first) or (axes == 2 and side >= LEAST_GRID_SIDE):
                self.shape = grid.height, grid.width, grid.channels

    def read(self, observation: Any) -> Any:
        if len(self.parts) == 1:
            numbers = self.parts[0].numbers(observation)
        else:
            numbers = numpy.concatenate([part.numbers(observation) for part in self.parts])
        vector = numbers.astype(FLOAT32)
        if False in numpy.isfinite(vector).tobytes():  # all() takes a quarter of a step of CartPole
            raise Refusal("it gave an observation that is not finite")
        if vector.size != self.size:
            raise Refusal(
                f"an observation has {vector.size} numbers, where its space has {self.size}"
            )
        return vector.reshape(self.shape)

    def describe(self) -> str:
        if self.shape[:2] != (1, 1):
            return f"a {size_text(self.shape)} grid of floats, unscaled"
        text = f"a vector of {self.shape[2]} floats, unscaled"
        if flattened := [array.part.name for array in self.arrays if len(array.shape) > 2]:
            text += f"; --observations image would keep the shape of {', '.join(flattened)}"
        return text

    def signature(self) -> Any:
        return [part.path for part in self.parts], self.shape


class Image:
    """The channels of the pictures, stretched to the largest of them, and then the other parts."""

    floats = False

    def __init__(self, pictures: list[Picture], others: list[Part]) -> None:
        self.pictures, self.planes = pictures, [Planes(part) for part in others]
        planes = sum(plane.channels for plane in self.planes)
        if planes > MOST_PLANES:
            raise Refusal(
                f"its observation has {planes} numbers beside its pictures, and the limit is "
                f"{MOST_PLANES}; keep some parts with FilterObservation in --env-wrappers, "
                "or flatten all with --observations vector"
            )
        for picture in pictures:
            if picture.channels_first is None:
                raise Refusal(
                    f"either end of its {picture.part.name}, {picture.shape}, could hold the "
                    "channels; give --image-layout channels-first or channels-last"
                )
            if not picture.bounded:
                raise Refusal(
                    f"its {picture.part.name} has no range; say what is white by --pixel-max"
                )
        self.shape = (
            max(picture.height for picture in pictures),
            max(picture.width for picture in pictures),
            planes + sum(picture.channels for picture in pictures),
        )

    def read(self, observation: Any) -> Any:
        pieces = [self.stretch(picture.read(observation)) for picture in self.pictures]
        for plane in self.planes:
            shape = *self.shape[:2], plane.channels
            pieces.append(numpy.broadcast_to(plane.read(observation), shape))
        return pieces[0] if len(pieces) == 1 else numpy.concatenate(pieces, axis=2)

    def stretch(self, pixels: Any) -> Any:
        for axis, side in enumerate(self.shape[:2]):
            if pixels.shape[axis] != side:
                pixels = pixels.take(numpy.arange(side) * pixels.shape[axis] // side, axis)
        return pixels

    def describe(self) -> str:
        sources = [picture.describe() for picture in self.pictures]
        sources += [plane.describe() for plane in self.planes]
        return f"a {size_text(self.shape)} image of {'; and '.join(sources)}"

    def signature(self) -> Any:
        return [(picture.part.path, picture.factor) for picture in self.pictures], len(self.planes)


Reader = Union[Vector, Image]


def size_text(shape: tuple[int, ...]) -> str:
    return "×".join(map(str, shape))


def choose_reader(space: Any, config: Config) -> tuple[Reader, list[Part]]:
    """Return the reader that --observations asks for, and the parts that it leaves out."""
    mode, parts = config.get("Observations") or "plain", split(space)
    kept = [part for part in parts if is_numeric(part.space)]
    if mode != "plain":  # a text flattens to its characters' codes, which are no quantities
        kept = [part for part in kept if not isinstance(part.space, spaces.Text)] or kept
    paths = [part.path for part in kept]
    left_out = [part for part in parts if part.path not in paths]
    if not kept or (left_out and mode == "plain"):
        remedy = "--observations auto leaves that out" if kept else "encode it with --env-wrappers"
        names = " and ".join(part.title for part in left_out)
        raise Refusal(f"its {names} is no fixed count of numbers; {remedy}")

    arrays = [Picture(part, config) for part in kept if is_array(part.space)]
    pictures = [array for array in arrays if is_picture(array, mode)]
    if mode == "image" and not pictures:
        raise Refusal(
            f"--observations image needs an array of 2 to 4 axes, and its space is {space}"
        )
    if not pictures:
        return Vector(kept, config), left_out
    if mode == "plain" and not pictures[0].white:
        pictures[0].factor, pictures[0].bounded = 1, True
    paths = [picture.part.path for picture in pictures]
    return Image(pictures, [part for part in kept if part.path not in paths]), left_out


def is_picture(array: Picture, mode: str) -> bool:
    if mode in ("image", "vector"):
        return mode == "image"
    if array.bytes and not array.part.path and len(array.shape) < 4:
        return True
    return mode == "auto" and array.is_photograph()


def auto_is_plain(space: Any, config: Config) -> bool:
    """Report whether --observations auto and plain give the same frames."""
    try:
        auto, plain = (
            choose_reader(space, {**config, "Observations": mode})[0] for mode in ("auto", "plain")
        )
    except Refusal:
        return False
    return bool(auto.signature() == plain.signature())


def layout_is_plain(space: Any) -> bool:
    """Report whether --image-layout auto and plain find the same channels."""
    shapes = [part.space.shape for part in split(space) if is_array(part.space)]
    return all(
        bool(channels_come_first(shape[-3:], {"ImageLayout": "auto"}))
        == channels_come_first(shape[-3:], {"ImageLayout": "plain"})
        for shape in shapes
        if len(shape) > 2
    )
