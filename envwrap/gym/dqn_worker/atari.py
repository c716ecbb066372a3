"""Plays Atari games. The frames are those of Gymnasium's AtariPreprocessing."""

from __future__ import annotations

import random
from importlib.metadata import version
from typing import Any

import ale_py
import ale_py.roms
import cv2
import numpy

from .errors import Refusal
from .protocol import LIFE_LOST, TERMINAL, Config, Reply


class Atari:
    """One game, played by the rules of a gym.Atari."""

    def __init__(self, config: Config) -> None:
        self.rules = config["Atari"]
        cv2.setNumThreads(0)
        try:
            rom = ale_py.roms.get_rom_path(self.rules["Game"])
        except OSError as error:
            raise Refusal(f"its ROM is missing or damaged: {error}") from error
        ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)
        self.ale = ale_py.ALEInterface()
        self.ale.setInt("random_seed", 0)
        # The snapshot below fixes ALE's generator, so sticky actions are drawn here instead.
        self.ale.setFloat("repeat_action_probability", 0)
        self.ale.loadROM(rom)
        self.choose_variant()
        self.pristine = self.ale.cloneState(include_rng=True)
        full = self.rules["FullActions"]
        self.actions = self.ale.getLegalActionSet() if full else self.ale.getMinimalActionSet()
        self.no_op = ale_py.Action.NOOP
        self.screens = numpy.zeros((2, *self.ale.getScreenDims()), numpy.uint8)

    def choose_variant(self) -> None:
        """Set the console's switches, which take effect at the next reset."""
        for name, offered, choose in (
            ("Mode", self.ale.getAvailableModes(), self.ale.setMode),
            ("Difficulty", self.ale.getAvailableDifficulties(), self.ale.setDifficulty),
        ):
            if (wanted := self.rules.get(name)) is None:
                continue
            if wanted not in offered:
                choices = ", ".join(map(str, offered))
                raise Refusal(f"it has no --{name.lower()} {wanted}, only {choices}")
            choose(wanted)

    def describe(self) -> dict[str, Any]:
        size = self.rules["ScreenSize"]
        return {
            "ID": self.rules["Game"],
            "Spec": {"Height": size, "Width": size, "Channels": 1, "Actions": len(self.actions)},
            "Versions": f"ale-py {version('ale-py')}, OpenCV {cv2.__version__}",
        }

    def start(self, level: int) -> Reply:
        # Both calls are needed. After reset_game alone, 17 of the 57 usual games remember earlier
        # episodes; after restoreState alone the screen is stale. Reloading the ROM takes 230 ms.
        self.ale.restoreState(self.pristine)
        self.ale.reset_game()
        self.random, self.held = random.Random(level).random, self.no_op
        if self.rules["NoOps"]:
            for _ in range(1 + int(self.random() * self.rules["NoOps"])):
                self.ale.act(self.no_op)
        self.lives = self.ale.lives()
        self.ale.getScreenGrayscale(self.screens[0])
        self.screens[1] = 0
        return Reply(self.fire(Reply(self.frame())).data)

    def step(self, action: Any) -> Reply:
        reply = self.press(action)
        return self.fire(reply) if reply.flags == LIFE_LOST else reply

    def fire(self, reply: Reply) -> Reply:
        """Under FireStarts, go on from a reply by FIRE and the next action, as some games await."""
        if not self.rules["FireStarts"] or self.actions[1] != ale_py.Action.FIRE:
            return reply
        for action in 1, 2:
            later = self.press(action)
            reply = Reply(later.data, reply.reward + later.reward, reply.flags | later.flags)
            if reply.flags & TERMINAL:
                break
        return reply

    def press(self, action: int) -> Reply:
        flags, reward = 0, 0
        for frames_left in reversed(range(self.rules["FrameSkip"])):
            if self.random() >= self.rules["Sticky"]:
                self.held = self.actions[action]
            reward += self.ale.act(self.held)
            if self.ale.game_over(with_truncation=False):
                flags = TERMINAL
                break
            if frames_left < 2:
                self.ale.getScreenGrayscale(self.screens[frames_left])
        lives, self.lives = self.lives, self.ale.lives()
        if self.rules["LifeLoss"] and self.lives < lives:
            flags |= LIFE_LOST
        return Reply(self.frame(), reward, flags)

    def frame(self) -> bytes:
        pooled = numpy.maximum(*self.screens, out=self.screens[0])
        size = (self.rules["ScreenSize"],) * 2
        return bytes(cv2.resize(pooled, size, interpolation=cv2.INTER_AREA))

    def render(self) -> Any:
        return self.ale.getScreenRGB()

    def close(self) -> None:
        pass
