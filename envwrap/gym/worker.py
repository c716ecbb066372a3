"""Plays Atari and Gymnasium environments for dqn, which embeds this file and starts it.

Its argument is gym.Config as JSON. Requests arrive on descriptor 3 and replies leave on 4, so
nothing that an environment prints can disturb them. protocol.go describes the bytes.
"""

from __future__ import annotations

import json
import os
import random
import signal
import struct
import sys
import traceback
from importlib.metadata import version
from typing import Any, BinaryIO

COUNT, REQUEST, REPLY = struct.Struct("<I"), struct.Struct("<IIq"), struct.Struct("<4sIId")
START, STEP, CLOSE = range(3)
TERMINAL, TIMEOUT, LIFE_LOST, FAILED = 1, 2, 4, 8

Reply = tuple[int, float, bytes]  # flags, reward, frame


class Refusal(Exception):
    """A fault that its message alone explains."""


class Atari:
    """The protocol of Machado et al. (2018), with the frames of Gymnasium's AtariPreprocessing."""

    def __init__(self, config: dict[str, Any]) -> None:
        import ale_py
        import cv2
        import numpy

        self.cv2, self.numpy, self.rules = cv2, numpy, config["Atari"]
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
        self.pristine = self.ale.cloneState(include_rng=True)
        full = self.rules["FullActions"]
        self.actions = self.ale.getLegalActionSet() if full else self.ale.getMinimalActionSet()
        self.no_op = ale_py.Action.NOOP
        self.screens = numpy.zeros((2, *self.ale.getScreenDims()), numpy.uint8)

    def describe(self) -> dict[str, Any]:
        size = self.rules["ScreenSize"]
        return {
            "ID": self.rules["Game"],
            "Spec": {"Height": size, "Width": size, "Channels": 1, "Actions": len(self.actions)},
            "Versions": f"ale-py {version('ale-py')}, OpenCV {self.cv2.__version__}",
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
        return 0, 0, self.frame()

    def step(self, action: int) -> Reply:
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
        return flags, reward, self.frame()

    def frame(self) -> bytes:
        pooled = self.numpy.maximum(*self.screens, out=self.screens[0])
        size = (self.rules["ScreenSize"],) * 2
        return bytes(self.cv2.resize(pooled, size, interpolation=self.cv2.INTER_AREA))

    def render(self) -> Any:
        return self.ale.getScreenRGB()

    def close(self) -> None:
        pass


class Gymnasium:
    """A registered environment. Images stay bytes; any other observation becomes a flat vector."""

    def __init__(self, config: dict[str, Any]) -> None:
        import gymnasium
        import numpy

        self.spaces, self.numpy = gymnasium.spaces, numpy
        module, colon, name = config["ID"].rpartition(":")
        if module:
            sys.path.append(os.getcwd())
            __import__(module)
        alike = [known for known in gymnasium.registry if known.lower() == name.lower()]
        args = {
            **(config["Args"] or {}),
            **({"render_mode": "rgb_array"} if config["Film"] else {}),
        }
        try:
            name = alike[0] if len(alike) == 1 else name
            self.env = gymnasium.make(name, disable_env_checker=True, **args)
        except gymnasium.error.DependencyNotInstalled as error:
            raise Refusal(f"{error}, in a Python of your own, and give it as --python") from error
        except gymnasium.error.Error as error:
            raise Refusal(error) from error
        self.id, self.space = module + colon + self.env.spec.id, self.env.observation_space
        if not isinstance(actions := self.env.action_space, self.spaces.Discrete):
            kind = "continuous" if isinstance(actions, self.spaces.Box) else "not one choice"
            raise Refusal(f"its actions are {kind}, {actions}, and DQN needs a Discrete space")
        self.first_action = int(actions.start)
        self.image = (
            isinstance(self.space, self.spaces.Box)
            and self.space.dtype == numpy.uint8
            and len(self.space.shape) in (2, 3)
        )

    def describe(self) -> dict[str, Any]:
        if self.image:
            spec = image_spec(self.channels_last(self.space.low))
        else:
            spec = {"Height": 1, "Width": 1, "Channels": self.spaces.flatdim(self.space)}
        return {
            "ID": self.id,
            "Spec": {**spec, "Float": not self.image, "Actions": int(self.env.action_space.n)},
            "TimeLimit": self.env.spec.max_episode_steps or 0,
            "Versions": f"gymnasium {version('gymnasium')}, numpy {self.numpy.__version__}",
        }

    def start(self, level: int) -> Reply:
        return 0, 0, self.frame(self.env.reset(seed=level)[0])

    def step(self, action: int) -> Reply:
        observation, reward, terminated, truncated, _ = self.env.step(self.first_action + action)
        if not self.numpy.isfinite(reward):
            raise Refusal(f"it gave a reward of {reward}")
        flags = TERMINAL if terminated else TIMEOUT if truncated else 0
        return flags, float(reward), self.frame(observation)

    def channels_last(self, image: Any) -> Any:
        image = self.numpy.atleast_3d(image)
        first, middle, last = image.shape
        channels_first = first <= 4 < last or first < middle == last
        return image.transpose(1, 2, 0) if channels_first else image

    def frame(self, observation: Any) -> bytes:
        if self.image:
            pixels = self.channels_last(observation).astype(self.numpy.uint8, casting="same_kind")
            return bytes(pixels.tobytes())
        vector = self.spaces.flatten(self.space, observation).astype("<f4")
        if not self.numpy.isfinite(vector).all():
            raise Refusal("it gave an observation that is not finite")
        return bytes(vector)

    def render(self) -> Any:
        return self.env.render()

    def close(self) -> None:
        self.env.close()


def image_spec(image: Any) -> dict[str, Any]:
    return dict(zip(("Height", "Width", "Channels"), image.shape))


def serve(config: dict[str, Any], requests: BinaryIO, send: Any) -> None:
    make = Atari if config["Atari"] else Gymnasium
    spare = [make(config)]
    info = spare[0].describe()
    if config["Film"]:
        spare[0].start(0)
        if (picture := spare[0].render()) is None:
            raise Refusal("it draws no pictures")
        info["Spec"].update(image_spec(picture), Float=False)
    send([(0, 0, json.dumps(info).encode())])

    envs: dict[int, Atari | Gymnasium] = {}

    def answer(operation: int, slot: int, argument: int) -> Reply:
        if operation == CLOSE:
            if slot in envs:
                envs.pop(slot).close()
            return 0, 0, b""
        if slot not in envs:  # made late, since many are never played and a ROM loads slowly
            envs[slot] = spare.pop() if spare else make(config)
        env = envs[slot]
        flags, reward, frame = env.start(argument) if operation == START else env.step(argument)
        return flags, reward, env.render().tobytes() if config["Film"] else frame

    while count := requests.read(COUNT.size):
        batch = requests.read(COUNT.unpack(count)[0] * REQUEST.size)
        send([answer(*request) for request in REQUEST.iter_unpack(batch)])


def explain(error: Exception) -> str:
    if isinstance(error, Refusal):
        return str(error)
    if isinstance(error, ModuleNotFoundError):
        advice = "set PYTHONPATH, or choose --python"
        return f"neither {sys.executable} nor {os.getcwd()} has the module {error.name}; {advice}"
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} ({place.filename}:{place.lineno})"


def main() -> None:
    # Slurm signals every process of a job. dqn then finishes its step and ends the workers itself.
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGUSR1:
        signal.signal(number, lambda *_: None)
    for descriptor in 3, 4:
        os.set_inheritable(descriptor, False)
    with open(3, "rb") as requests, open(4, "wb") as replies:

        def send(batch: list[Reply]) -> None:
            for flags, reward, data in batch:
                replies.write(REPLY.pack(b"dqn1", flags, len(data), reward) + data)
            replies.flush()

        try:
            serve(json.loads(sys.argv[1]), requests, send)
        except Exception as error:
            send([(FAILED, 0, " ".join(explain(error).split()).encode(errors="replace"))])


if __name__ == "__main__":
    main()
