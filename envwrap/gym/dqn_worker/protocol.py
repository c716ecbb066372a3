"""The bytes that pass between dqn and the worker, which protocol.go describes."""

from __future__ import annotations

import struct
import time
from typing import Any, BinaryIO, NamedTuple

COUNT, REQUEST, REPLY = struct.Struct("<I"), struct.Struct("<IIq"), struct.Struct("<4sIId")
START, STEP, CLOSE, STEP_VECTOR = range(4)
TERMINAL, TIMEOUT, LIFE_LOST, FAILED, REPORTS, BUSY = 1, 2, 4, 8, 16, 32

BUSY_SECONDS = 0.2  # between signs of life

Config = dict[str, Any]  # a gym.Config
# An operation, a slot, and then a level, an action or the bytes of a vector.
Request = tuple[int, int, Any]


class Reply(NamedTuple):
    data: bytes = b""
    reward: float = 0
    flags: int = 0


class Channel:
    """Both ends of the conversation."""

    def __init__(self, requests: BinaryIO, replies: BinaryIO) -> None:
        self.requests, self.replies = requests, replies
        self.last_sent = time.monotonic()

    def read_batch(self) -> list[Request]:
        """Return the next requests, or none once dqn has hung up."""
        head = self.requests.read(COUNT.size)
        batch = []
        for _ in range(COUNT.unpack(head)[0] if head else 0):
            operation, slot, argument = REQUEST.unpack(self.requests.read(REQUEST.size))
            if operation == STEP_VECTOR:
                argument = self.requests.read(4 * argument)
            batch.append((operation, slot, argument))
        return batch

    def send(self, *replies: Reply) -> None:
        """Send replies in one write."""
        pieces: list[bytes] = []
        for data, reward, flags in replies:
            pieces += REPLY.pack(b"dqn1", flags, len(data), reward), data
        self.replies.write(b"".join(pieces))
        self.replies.flush()
        self.last_sent = time.monotonic()

    def say_busy(self) -> None:
        """Give a sign of life now and then, so that long work does not look like a hang."""
        if time.monotonic() - self.last_sent > BUSY_SECONDS:
            self.send(Reply(flags=BUSY))
