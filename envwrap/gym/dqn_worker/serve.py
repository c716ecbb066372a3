"""The worker's loop. Its argument is a gym.Config as JSON.

Requests arrive on descriptor 3 and replies leave on 4, so nothing that an environment prints can
disturb them.
"""

from __future__ import annotations

import ast
import gc
import importlib
import json
import os
import signal
import sys
from typing import Any

from .errors import Refusal, explain
from .protocol import CLOSE, FAILED, START, Channel, Config, Reply, Request

# A terminal or a scheduler may send these to every process of a job. dqn then writes a checkpoint,
# and ends the workers itself.
STOP_SIGNALS = "SIGINT SIGTERM SIGHUP SIGQUIT SIGUSR1 SIGUSR2 SIGXCPU".split()


def import_packages(config: Config) -> None:
    """Import what the games need, without the collector, whose searches add a fifth to that."""
    gc.disable()
    if config["Atari"]:
        sys.modules["gymnasium"] = None  # type: ignore[assignment]  # or ale_py would import it
    importlib.import_module(".atari" if config["Atari"] else ".game", __package__)
    gc.freeze()
    gc.enable()


def new_game(config: Config) -> Any:
    # Each kind is imported late, since a Python may have the packages of only one.
    if config["Atari"]:
        from .atari import Atari

        return Atari(config)
    from .game import Game

    return Game(config)


class Games:
    """The environments of one worker, by slot."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.spare = [new_game(config)]
        self.playing: dict[int, Any] = {}

    def describe(self) -> dict[str, Any]:
        game = self.spare[0]
        info: dict[str, Any] = game.describe()
        if self.config["Film"]:
            game.start(0)
            shape = zip(("Height", "Width", "Channels"), photograph(game).shape)
            info["Spec"].update(shape, Float=False, MaskChannels=0)
        return info

    def answer(self, request: Request) -> Reply:
        operation, slot, argument = request
        if operation == CLOSE:
            if slot in self.playing:
                self.playing.pop(slot).close()
            return Reply()
        if slot not in self.playing:  # made late, since many are never played and ROMs load slowly
            self.playing[slot] = self.spare.pop() if self.spare else new_game(self.config)
        game = self.playing[slot]
        reply: Reply = game.start(argument) if operation == START else game.step(argument)
        if self.config["Film"]:
            return reply._replace(data=photograph(game).tobytes())
        return reply

    def close(self) -> None:
        for game in [*self.spare, *self.playing.values()]:
            game.close()


def photograph(game: Any) -> Any:
    """Return what a game renders, as RGB bytes."""
    picture = game.render()
    if getattr(picture, "ndim", 0) not in (2, 3):
        raise Refusal("it draws no pictures")
    if picture.dtype.kind in "fb" and picture.max() <= 1:
        picture = picture * 255.0 + 0.5
    picture = picture.reshape(*picture.shape[:2], -1).astype("uint8")
    return picture[:, :, :3] if picture.shape[2] >= 3 else picture[:, :, [0, 0, 0]]


def answer_batch(games: Games, batch: list[Request], channel: Channel) -> None:
    """No reply leaves before the last, since it could fill the pipe while dqn reads another."""
    replies: list[Reply] = []
    try:
        for request in batch:
            if replies:
                channel.say_busy()
            replies.append(games.answer(request))
    finally:
        channel.send(*replies)


def serve(config: Config, channel: Channel) -> None:
    import_packages(config)
    if config.get("Check"):
        from .check import check

        report = check(config, channel.say_busy)
        channel.send(Reply(json.dumps(report).encode()))
        return
    games = Games(config)
    channel.send(Reply(json.dumps(games.describe()).encode()))
    while batch := channel.read_batch():
        answer_batch(games, batch, channel)
    games.close()


def restore(pairs: dict[str, Any]) -> Any:
    """Read back a value that JSON lacks, such as a tuple, which arrives as its source."""
    return ast.literal_eval(pairs["__python__"]) if list(pairs) == ["__python__"] else pairs


def main() -> None:
    for name in STOP_SIGNALS:
        signal.signal(signal.Signals[name], lambda *_: None)
    for descriptor in 3, 4:
        os.set_inheritable(descriptor, False)
    settings = os.fsencode(sys.argv.pop())  # an environment may parse the command line
    with open(3, "rb") as requests, open(4, "wb") as replies:
        plain = json.loads(settings)
        # A lone worker shares its run's one core, and isolated ones may outnumber the cores.
        may_poll = plain["Workers"] > 1 and not plain["Isolated"]
        channel = Channel(requests, replies, may_poll)
        try:
            serve(json.loads(settings, object_hook=restore), channel)
        except Exception as error:
            message = " ".join(explain(error, plain).split())
            channel.send(Reply(message.encode(errors="replace"), flags=FAILED))
