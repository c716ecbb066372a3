"""Plays a Gymnasium environment."""

from __future__ import annotations

import copy
import functools
import importlib.metadata
import math
import struct
import sys
from typing import Any

import gymnasium
import numpy

from .actions import Choices, choose_actions
from .errors import Refusal
from .generators import GlobalGenerators, own_spaces, seed_globals, seed_own
from .making import layers, lengthens, make, parse_wrappers
from .observations import choose_reader
from .protocol import REPORTS, TERMINAL, TIMEOUT, Config, Reply
from .registry import find

# The packages whose versions decide episodes, by the module that shows them to be in use.
SIMULATORS = {
    "Box2D": "Box2D",
    "highway_env": "highway-env",
    "minatar": "MinAtar",
    "minigrid": "minigrid",
    "mujoco": "mujoco",
}
MASK_KEYS = "action_mask", "action_masks"


class Game:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.id, self.spec = find(config["ID"])
        self.wrappers = parse_wrappers(config.get("Wrappers", ""))
        self.generators = GlobalGenerators()
        self.open()
        self.reader, self.left_out = choose_reader(self.env.observation_space, config)
        self.actions = choose_actions(self.env.action_space, config)
        self.masked: bool = config.get("Mask", False)
        self.report_keys = ["success", "return", *(config.get("InfoKeys") or [])]
        self.observation: Any = None  # the latest, as the environment gave it
        self.info: dict[str, Any] = {}

    def open(self) -> None:
        with self.generators:
            seed_globals(-1)  # so that all instances are alike
            self.env = make(self.spec, self.wrappers, self.config)
        self.layers = layers(self.env)
        own_spaces(self.layers[-1])
        owners = (layer for layer in self.layers if "action_masks" in dir(layer))
        self.mask_owner = next(owners, None)
        self.played = False

    def describe(self) -> dict[str, Any]:
        height, width, channels = self.reader.shape
        info = self.actions.describe()
        mask_channels = self.mask_channels() if self.masked else 0
        info["Spec"].update(Height=height, Width=width, Channels=channels + mask_channels)
        info["Spec"].update(Float=self.reader.floats, MaskChannels=mask_channels)
        return {
            **info,
            "ID": self.id,
            "TimeLimit": self.time_limit(),
            "Versions": versions(),
            "ObservationReading": self.reader.describe(),
        }

    def time_limit(self) -> int:
        """Return the steps after which an episode times out, or 0 if no limit is known."""
        if not lengthens(self.spec, self.config):
            return self.env.spec.max_episode_steps or 0
        # A wrapper within the registered one may still end episodes sooner.
        limiters = (each for each in self.layers if isinstance(each, gymnasium.wrappers.TimeLimit))
        return min((limiter._max_episode_steps for limiter in limiters), default=0)

    def start(self, level: int) -> Reply:
        if self.played and self.config.get("FreshEpisodes"):
            self.close()
            self.open()
        self.played = True
        with self.generators:
            seed_globals(level)
            seed_own(self.layers[-1], level)
            self.observation, self.info = self.env.reset(seed=level, **self.reset_options())
        return Reply(self.frame())

    def reset_options(self) -> dict[str, Any]:
        """Return reset's further arguments: none unless asked, since a wrapper may take none."""
        options = self.config.get("ResetOptions")
        return {"options": copy.deepcopy(options)} if options else {}  # reset may change them

    def step(self, action: Any) -> Reply:
        with self.generators:
            result = self.env.step(self.actions.decode(action))
        self.observation, reward, terminated, truncated, self.info = result
        flags = TERMINAL if terminated else TIMEOUT if truncated else 0
        if (score := number(reward)) is None or not math.isfinite(score):
            raise Refusal(f"it gave a reward of {reward}, which is not one finite number")
        frame = self.frame(terminal=flags == TERMINAL)
        if self.info and not self.config["Film"] and (reports := self.reports()):
            return Reply(frame + reports, score, flags | REPORTS)
        return Reply(frame, score, flags)

    def reports(self) -> bytes:
        """Return the numbers that info has for report_keys, with NaN for the rest; or nothing."""
        info = self.info
        episode = info.get("episode")
        values = [
            info.get("is_success", info.get("success")),
            episode.get("r") if isinstance(episode, dict) else None,
            *map(info.get, self.report_keys[2:]),
        ]
        numbers = [number(value) for value in values]
        if all(found is None for found in numbers):
            return b""
        return struct.pack(f"<{len(numbers)}d", *(math.nan if x is None else x for x in numbers))

    def offered_mask(self) -> Any:
        """Return the environment's own mask for the next action, or None if it gives none."""
        if self.mask_owner is not None:
            with self.generators:
                masks = self.mask_owner.action_masks
                return masks() if callable(masks) else masks
        for holder in self.info, self.observation:
            for key in MASK_KEYS:
                if isinstance(holder, dict) and key in holder:
                    return holder[key]
        return None

    def legal(self) -> Any:
        """Return whether each action is legal, or None if the environment does not say."""
        if not self.actions.choices or (mask := self.offered_mask()) is None:
            return None
        return self.actions.legal(mask)

    def mask_channels(self) -> int:
        if not isinstance(self.actions, Choices):
            raise Refusal("--action-mask needs discrete actions")
        return int(math.ceil(self.actions.count / math.prod(self.reader.shape[:2])))

    def frame(self, terminal: bool = False) -> bytes:
        frame = self.reader.read(self.observation)
        if self.masked:  # laid out as envwrap.Spec.Legal reads it
            height, width, _ = self.reader.shape
            mask = numpy.zeros(height * width * self.mask_channels(), frame.dtype)
            # After a time-out the mask still limits the target. A game that is over need have none.
            if not terminal and (legal := self.legal()) is not None:
                mask[: legal.size] = legal * (1 if self.reader.floats else 255)
            frame = numpy.concatenate([frame, mask.reshape(height, width, -1)], axis=2)
        return bytes(frame.tobytes())

    def render(self) -> Any:
        return self.env.render()

    def close(self) -> None:
        self.env.close()


def number(value: Any) -> float | None:
    """Return the one number that a value holds, whatever its type, or None."""
    if isinstance(value, (float, int)):
        return float(value)
    if value is None or isinstance(value, (str, bytes)):
        return None
    try:
        return float(numpy.asarray(value).item())
    except (TypeError, ValueError):
        return None


@functools.cache
def versions() -> str:
    found = [f"gymnasium {gymnasium.__version__}", f"numpy {numpy.__version__}"]
    for module, package in SIMULATORS.items():
        if module in sys.modules:
            distributions = importlib.metadata.distributions(name=package)
            found += [f"{package} {distribution.version}" for distribution in distributions][:1]
    return ", ".join(found)
