"""Times dqn and every peer by one rule."""

from __future__ import annotations

import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple


class Reading(NamedTuple):
    step: int
    seconds: float


class Result(NamedTuple):
    rate: float  # environment steps a second
    peak_bytes: int  # of the trainer's own process, without any workers


def peak_memory(pid: int) -> int:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024


def measure(
    readings: Iterator[Reading], settings: dict[str, Any], seconds: float, pid: int
) -> Result:
    """Time whole windows of --log-every steps, until `seconds` have passed.

    The warm-up and the next window, in which a peer compiles, are left out. Memory is read after
    the first timed window, so that a faster trainer is not charged for its fuller replay.
    """
    window = settings["log-every"]
    untimed = settings.get("warmup-steps", 0) + window
    first, peak_bytes = None, 0
    for reading in readings:
        if reading.step < untimed:
            continue
        if first is None:
            first = reading
        elif (reading.step - first.step) % window == 0:
            peak_bytes = peak_bytes or peak_memory(pid)
            elapsed = reading.seconds - first.seconds
            if elapsed >= seconds:
                return Result((reading.step - first.step) / elapsed, peak_bytes)
    raise EOFError("the trainer ended before it had been timed")


def time_peer(train: Callable[[dict[str, Any], list[str]], Iterator[int]]) -> None:
    """Be a peer's main function, whose arguments are dqn's settings, seconds and any options.

    `train` trains as those settings say, and yields its count of steps at least once a window.
    """
    settings, seconds, options = json.loads(sys.argv[1]), float(sys.argv[2]), sys.argv[3:]
    readings = (Reading(step, time.perf_counter()) for step in train(settings, options))
    print(json.dumps(measure(readings, settings, seconds, os.getpid())))
