"""Reads the parts of an observation as channels of an image of bytes."""

from __future__ import annotations

from typing import Any

import numpy
from gymnasium import spaces

from .errors import Refusal
from .parts import Part, is_unbounded
from .protocol import Config

# The shorter side from which an array counts as a picture, and not as a table of features.
LEAST_BYTE_SIDE, LEAST_FLOAT_SIDE = 16, 32
MOST_COLOURS = 4


def is_array(space: Any) -> bool:
    return isinstance(space, (spaces.Box, spaces.MultiBinary)) and len(space.shape) in (2, 3, 4)


class Picture:
    """An array with two axes of space, perhaps one of channels, and perhaps first one of frames."""

    def __init__(self, part: Part, config: Config) -> None:
        self.part, self.shape = part, part.space.shape
        self.channels_first = len(self.shape) > 2 and channels_come_first(self.shape[-3:], config)
        self.height, self.width, self.channels = self.arrange(numpy.empty(self.shape, bool)).shape
        self.bytes = part.space.dtype == numpy.uint8
        self.white: float = config.get("PixelMax", 0)  # 0 unless the user says
        self.low = float(numpy.min(getattr(part.space, "low", 0)))
        self.high = float(numpy.max(getattr(part.space, "high", 1)))
        if self.white:
            self.low, self.high = 0, self.white
        self.bounded = self.low < self.high and not is_unbounded([self.low, self.high]).any()
        if part.space.dtype.kind != "f" and 0 <= self.low and 1 <= self.high <= 255:
            # A whole factor keeps whole numbers evenly apart, and is 1 for most pictures.
            self.low, self.factor = 0, 255 // self.high
        else:
            self.factor = 255 / (self.high - self.low) if self.bounded else 1

    def is_photograph(self) -> bool:
        """Report whether convolutions suit it better than a dense layer does."""
        side = min(self.height, self.width)
        if self.bytes:
            return bool(side >= LEAST_BYTE_SIDE)
        colours = self.channels // (self.shape[0] if len(self.shape) == 4 else 1)
        has_colours = len(self.shape) > 2 and colours <= MOST_COLOURS
        return bool(self.bounded and has_colours and side >= LEAST_FLOAT_SIDE)

    def arrange(self, array: Any) -> Any:
        """Return an array of the part's shape as height × width × channels."""
        if array.ndim == 2:
            return array[:, :, None]
        if self.channels_first:
            array = numpy.moveaxis(array, -3, -1)
        return numpy.concatenate(list(array), axis=2) if array.ndim == 4 else array

    def read(self, whole: Any) -> Any:
        array = numpy.asarray(self.part.pick(whole))
        if array.shape != self.shape:
            if array.squeeze().shape != tuple(side for side in self.shape if side != 1):
                raise Refusal(f"its {self.part.name} has the shape {array.shape}, not {self.shape}")
            array = array.reshape(self.shape)
        if array.dtype != numpy.uint8 or self.factor != 1 or self.low != 0:
            array = self.scale(array)
        return self.arrange(array)

    def scale(self, array: Any) -> Any:
        values = array.astype(numpy.float32)
        least, most = values.min(), values.max()
        if not numpy.isfinite([least, most]).all():
            raise Refusal("it gave an observation that is not finite")
        if self.bytes and not self.white and self.high > 1 >= most and (values % 1).any():
            raise Refusal(
                f"its {self.part.name} holds fractions, though its space says bytes up to "
                f"{self.high:g}; correct the space, or give --pixel-max 1"
            )
        pixels = numpy.rint((values - self.low) * self.factor)
        if not self.white and (pixels.min() < 0 or pixels.max() > 255):
            raise Refusal(
                f"its {self.part.name} holds values from {least:g} to {most:g}, outside its "
                f"space's {self.low:g} to {self.high:g}; correct the space, or give --pixel-max or "
                "--observations plain"
            )
        return pixels.clip(0, 255).astype(numpy.uint8)

    def describe(self) -> str:
        text = f"{self.part.name}, {self.part.space.dtype} {self.shape}"
        if len(self.shape) > 2:
            text += f" with channels {'first' if self.channels_first else 'last'}"
        if len(self.shape) == 4:
            text += f" in a stack of {self.shape[0]}"
        return f"{text}, from black at {self.low:g} to white at {self.low + 255 / self.factor:.4g}"


def channels_come_first(shape: tuple[int, ...], config: Config) -> bool | None:
    """A Box does not name its axes, so unless the user does, they are told by their lengths.

    Return None where those leave it open.
    """
    if (layout := config.get("ImageLayout") or "auto") not in ("auto", "plain"):
        return bool(layout == "channels-first")
    first, middle, last = shape
    if first <= MOST_COLOURS < last or first < middle == last:
        return True
    if layout == "plain" or last <= MOST_COLOURS or first == middle:
        return False
    if middle == last or min(middle, last) >= max(first, LEAST_BYTE_SIDE):
        return True
    return False if min(first, middle) >= max(last, LEAST_BYTE_SIDE) else None


class Planes:
    """Numbers that accompany a picture. Each fills a channel, so every position sees it."""

    def __init__(self, part: Part) -> None:
        self.part = part
        flat = spaces.flatten_space(part.space)
        self.channels = flat.shape[0]
        self.unbounded = is_unbounded(flat.low) | is_unbounded(flat.high)
        # An unbounded x becomes asinh(x), which is logarithmic far from 0, and is cut at x = ±1490.
        self.low = numpy.where(self.unbounded, -8.0, flat.low)
        span = numpy.where(self.unbounded, 8.0, flat.high) - self.low
        self.factor = 255 / numpy.where(span > 0, span, 1)

    def read(self, whole: Any) -> Any:
        values = numpy.asarray(self.part.numbers(whole), float)
        if not numpy.isfinite(values).all():
            raise Refusal("it gave an observation that is not finite")
        values = numpy.where(self.unbounded, numpy.arcsinh(values), values)
        return numpy.rint((values - self.low) * self.factor).clip(0, 255).astype(numpy.uint8)

    def describe(self) -> str:
        scale = "on a logarithmic scale" if self.unbounded.any() else "between its bounds"
        return f"{self.part.name}, as a channel for each number, in 256 steps {scale}"
