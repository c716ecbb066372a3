"""The bytes that pass between dqn and the worker, which protocol.go describes."""

from __future__ import annotations

import os
import select
import struct
import time
from typing import Any, BinaryIO, NamedTuple

COUNT, REQUEST, REPLY = struct.Struct("<I"), struct.Struct("<IIq"), struct.Struct("<4sIId")
START, STEP, CLOSE, STEP_VECTOR = range(4)
TERMINAL, TIMEOUT, LIFE_LOST, FAILED, REPORTS, BUSY = 1, 2, 4, 8, 16, 32

BUSY_SECONDS = 0.2  # between signs of life
POLL_SECONDS = 300e-6  # for which a worker that polls looks for requests before it sleeps

Config = dict[str, Any]  # a gym.Config
# An operation, a slot, and then a level, an action or the bytes of a vector.
Request = tuple[int, int, Any]


class Reply(NamedTuple):
    data: bytes = b""
    reward: float = 0
    flags: int = 0


class Channel:
    """Both ends of the conversation."""

    def __init__(self, requests: BinaryIO, replies: BinaryIO, may_poll: bool) -> None:
        self.requests, self.replies = requests, replies
        self.last_sent = time.monotonic()
        self.may_poll, self.polls = may_poll, False
        self.waiting = select.poll()
        self.waiting.register(requests)

    def read_head(self) -> bytes:
        """Waking a core takes as long as several simple steps, so poll while that pays."""
        until = time.monotonic() + POLL_SECONDS
        while self.polls and time.monotonic() < until and not self.waiting.poll(0):
            os.sched_yield()
        head = self.requests.read(COUNT.size)
        self.polls = self.may_poll and time.monotonic() < until
        return head

    def read_batch(self) -> list[Request]:
        """Return the next requests, or none once dqn has hung up."""
        head = self.read_head()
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
