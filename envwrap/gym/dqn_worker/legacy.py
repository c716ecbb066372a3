"""Gives Gymnasium's reset and step to an environment that has, in part or whole, OpenAI Gym's."""

from __future__ import annotations

import inspect
from typing import Any

import gymnasium
from gymnasium import spaces

from .errors import Refusal


def modernise(env: Any) -> Any:
    if isinstance(env, gymnasium.Env):
        return Modern(env)
    if isinstance(env, gymnasium.vector.VectorEnv) or hasattr(env, "possible_agents"):
        raise Refusal("it plays several games or agents at once; name an environment of one")
    for name in "reset", "step", "observation_space", "action_space":
        if not hasattr(env, name):
            raise Refusal(f"it makes a {type(env).__name__}, which has no {name}")
    return Foreign(env)


def reset(env: Any, seed: int | None, options: Any) -> tuple[Any, Any]:
    """Reset an environment that may take no seed, and may return no info."""
    try:
        result = env.reset(seed=seed, options=options)
    except TypeError:
        takes = inspect.signature(env.reset).parameters
        if {"seed", "options"} <= set(takes) or any(
            p.kind == p.VAR_KEYWORD for p in takes.values()
        ):
            raise
        if options and "options" not in takes:
            raise Refusal("its reset takes no options, so --env-reset-options cannot act") from None
        if "seed" not in takes and callable(getattr(env, "seed", None)):
            env.seed(seed)
        arguments = {"seed": seed, "options": options}
        result = env.reset(**{name: arguments[name] for name in arguments if name in takes})
    if isinstance(result, (tuple, list)) and len(result) == 2:
        if isinstance(result[1], dict) or result[1] is None:
            return result[0], result[1] or {}
    return result, {}


def step(env: Any, action: Any) -> Any:
    """Step an environment that may return one `done`, in place of terminated and truncated."""
    result = env.step(action)
    count = len(result) if isinstance(result, (tuple, list)) else 1
    if count not in (4, 5):
        raise Refusal("its step must return (observation, reward, terminated, truncated, info)")
    info = result[-1] if isinstance(result[-1], dict) else {}
    if count == 5:
        return (*result[:4], info)
    if not (isinstance(result[3], dict) or result[3] is None):
        raise Refusal("its step returns four values, and the last is no info; add {} as a fifth")
    observation, reward, done, _ = result
    truncated = bool(done and info.get("TimeLimit.truncated"))
    return observation, reward, bool(done) and not truncated, truncated, info


class Modern(gymnasium.Wrapper):  # type: ignore[misc]
    """Lies beneath the wrappers that gymnasium.make adds, which need the present API."""

    @property
    def spec(self) -> Any:
        return self.env.spec  # gymnasium.make refuses a wrapper that the registration lacks

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        return reset(self.env, seed, options)

    def step(self, action: Any) -> Any:
        return step(self.env, action)


class Foreign(gymnasium.Env):  # type: ignore[misc]
    """Holds an environment that is no gymnasium.Env, such as Unity's Gym wrapper."""

    def __init__(self, game: Any) -> None:
        self.game = game
        self.observation_space = convert(game.observation_space)
        self.action_space = convert(game.action_space)
        if hasattr(game, "action_masks"):
            self.action_masks = game.action_masks

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        return reset(self.game, seed, options)

    def step(self, action: Any) -> Any:
        return step(self.game, action)

    def render(self) -> Any:
        if not hasattr(self.game, "render"):
            return None
        takes_mode = "mode" in inspect.signature(self.game.render).parameters
        return self.game.render(mode="rgb_array") if takes_mode else self.game.render()

    def close(self) -> None:
        if hasattr(self.game, "close"):
            self.game.close()


def convert(space: Any) -> Any:
    """Return Gymnasium's twin of one of Gym's spaces."""
    twins = {
        "Box": lambda: spaces.Box(space.low, space.high, space.shape, space.dtype),
        "Discrete": lambda: spaces.Discrete(space.n, start=getattr(space, "start", 0)),
        "MultiDiscrete": lambda: spaces.MultiDiscrete(space.nvec),
        "MultiBinary": lambda: spaces.MultiBinary(space.n),
        "Tuple": lambda: spaces.Tuple([convert(part) for part in space.spaces]),
        "Dict": lambda: spaces.Dict([(key, convert(part)) for key, part in space.spaces.items()]),
    }
    if isinstance(space, gymnasium.Space):
        return space
    return twins.get(type(space).__name__, gymnasium.Space)()
