"""Procgen's own vector environment, through ctypes: its official wrapper needs Python 3.10."""

from __future__ import annotations

import ctypes
from pathlib import Path
from typing import Any

import numpy


class Option(ctypes.Structure):
    _fields_ = [
        ("name", ctypes.c_char * 128),
        ("dtype", ctypes.c_int),
        ("count", ctypes.c_int),
        ("data", ctypes.c_char_p),
    ]


class Options(ctypes.Structure):
    _fields_ = [("items", ctypes.POINTER(Option)), ("count", ctypes.c_int)]


def option(name: str, value: str | bool | int) -> Option:
    if isinstance(value, (str, bool)):
        data = value.encode() if isinstance(value, str) else bytes([value])
        return Option(name.encode(), 1, len(data), data)
    return Option(name.encode(), 2, 1, value.to_bytes(4, "little"))


def rows(*arrays: Any) -> Any:
    addresses = [array[i:].ctypes.data for array in arrays for i in range(len(array))]
    return (ctypes.c_void_p * len(addresses))(*addresses)


class Procgen:
    """Easy mode on 200 levels. An episode that ends is restarted within the same step."""

    def __init__(self, runtime: Path, game: str, n: int, threads: int) -> None:
        data = runtime / "procgen" / "data"
        self.library = ctypes.CDLL(str(data / "prebuilt" / "libenv.so"))
        self.library.libenv_make.restype = ctypes.c_void_p
        settings: dict[str, str | bool | int] = {
            "env_name": game,
            "resource_root": f"{data}/assets/",
            "distribution_mode": 0,
            "start_level": 0,
            "num_levels": 200,
            "num_actions": 15,
            "rand_seed": 1,
            "num_threads": threads,
            "center_agent": True,
            "use_backgrounds": True,
        }
        items = (Option * len(settings))(*(option(*pair) for pair in settings.items()))
        self.handle = ctypes.c_void_p(self.library.libenv_make(n, Options(items, len(items))))
        self.frames = numpy.zeros((n, 64, 64, 3), numpy.uint8)
        self.rewards, self.firsts = numpy.zeros(n, numpy.float32), numpy.zeros(n, numpy.uint8)
        self.actions, self.infos = numpy.zeros(n, numpy.int32), numpy.zeros((3, n), numpy.int32)
        self.tables = rows(self.frames), rows(*self.infos), rows(self.actions)
        frames, infos, actions = map(ctypes.addressof, self.tables)
        buffers = frames, self.rewards.ctypes.data, self.firsts.ctypes.data, infos, actions
        self.library.libenv_set_buffers(self.handle, (ctypes.c_void_p * 5)(*buffers))
        self.library.libenv_observe(self.handle)

    def step(self, actions: Any) -> tuple[Any, Any, Any]:
        self.actions[:] = actions
        self.library.libenv_act(self.handle)
        self.library.libenv_observe(self.handle)
        return self.frames, self.rewards, self.firsts
